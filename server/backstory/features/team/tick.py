"""Keeps a checkout's team notes in step with its `.memory.md`."""

import time
from typing import TYPE_CHECKING

from backstory.config import TEAM_FILE
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.store import notes, state
from backstory.store.state import Key
from backstory.workspace import files

if TYPE_CHECKING:
    from backstory.features.team.read import Report

# A file is read again by a release that reads more from it.
_READER = 2
_SECONDS_IN_A_HOOK = 0.1
_LAST_READ: "Key[Report]" = Key("team", {}, "checkout")


def upkeep(memory: Memory) -> None:
    """Looks at one file's date, unless that file or the notes have changed."""
    if memory.read(_LAST_READ).get("basis") != _basis(memory):
        from backstory.features.team import read  # Hooks load it only when it has work.

        stamp = files.stamp(memory.checkout.root / TEAM_FILE)
        with memory.store.transaction():
            found = read.refresh(memory)
            memory.write(_LAST_READ, found | {"basis": _basis(memory, stamp)})
    if waiting := memory.read(_LAST_READ).get("without_code"):
        _give_code(memory, waiting)


def _give_code(memory: Memory, waiting: list[str]) -> None:
    """Reading the files is slow, so it holds no lock, and a hook leaves most of it to later ticks."""
    from backstory.features.team import read

    began, found = time.process_time(), {}
    for note_id in waiting:
        found[note_id] = read.with_code(memory, note_id)
        if memory.in_hook and time.process_time() - began > _SECONDS_IN_A_HOOK:
            break
    with memory.store.transaction():
        report, stamp = memory.read(_LAST_READ), files.stamp(memory.checkout.root / TEAM_FILE)
        is_current = report.get("basis") == _basis(memory, stamp)
        for before, after in filter(None, found.values()):
            if notes.get(memory.store, before.id) == before:
                notes.update(memory.store, after)
        if is_current:
            left = [note_id for note_id in report.get("without_code", []) if note_id not in found]
            memory.write(_LAST_READ, report | {"without_code": left, "basis": _basis(memory, stamp)})


def problem(memory: Memory) -> str | None:
    """Says why the file is not read, if it is not."""
    return memory.read(_LAST_READ).get("problem")


def hint(memory: Memory, note: Note) -> str | None:
    """Says what it takes for the team to see a change to the note."""
    unshared = memory.read(_LAST_READ).get("unshared", {})
    if note.id not in unshared:
        return None
    line, can_promote = unshared[note.id]
    remedy = f"run `backstory promote {note.shown_id} --to {TEAM_FILE}`" if can_promote else "delete it there"
    return f"{TEAM_FILE}:{line} still has it as it was: for the team, {remedy}"


def _basis(memory: Memory, stamp: str | None = None) -> list[object] | None:
    stamp = files.stamp(memory.checkout.root / TEAM_FILE) if stamp is None else stamp
    wanted = memory.settings.team
    return [stamp, _READER, wanted.semantic, wanted.episodic, state.revision(memory.store)] if stamp else None
