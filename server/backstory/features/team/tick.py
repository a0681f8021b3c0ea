"""Keeps a checkout's team notes in step with its `.memory.md`."""

from typing import TYPE_CHECKING

from backstory.config import TEAM_FILE
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.store import state
from backstory.store.state import Key
from backstory.workspace import files

if TYPE_CHECKING:
    from backstory.features.team.read import Report

# A file is read again by a release that reads more from it.
_READER = 2
_LAST_READ: "Key[Report]" = Key("team", {}, "checkout")


def upkeep(memory: Memory) -> None:
    """Looks at one file's date, unless that file or the notes have changed."""
    if memory.read(_LAST_READ).get("basis") != _basis(memory):
        from backstory.features.team import read  # Hooks load it only when it has work.

        stamp = files.stamp(memory.checkout.root / TEAM_FILE)
        with memory.store.transaction():
            found = read.refresh(memory)
            memory.write(_LAST_READ, found | {"basis": _basis(memory, stamp)})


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
