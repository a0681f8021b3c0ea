"""Keeps a checkout's team notes in step with its `.memory.md`."""

from backstory.config import TEAM_FILE
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.store import state
from backstory.workspace import files


def upkeep(memory: Memory) -> None:
    """Looks at one file's date, unless that file or the notes have changed."""
    if memory.checkout_state("team", {}).get("basis") != _basis(memory):
        from backstory.features.team import read  # Hooks load it only when it has work.

        stamp = files.stamp(memory.checkout.root / TEAM_FILE)
        with memory.store.transaction():
            found = read.refresh(memory)
            memory.put_checkout_state("team", found | {"basis": _basis(memory, stamp)})


def problem(memory: Memory) -> str | None:
    """Why the file is not read, if it is not."""
    found: str | None = memory.checkout_state("team", {}).get("problem")
    return found


def hint(memory: Memory, note: Note) -> str | None:
    """After a change to a note: what it takes for the team to see that change."""
    unshared = memory.checkout_state("team", {}).get("unshared", {})
    if note.id not in unshared:
        return None
    line, can_promote = unshared[note.id]
    remedy = f"run `backstory promote {note.id} --to {TEAM_FILE}`" if can_promote else "delete it there"
    return f"{TEAM_FILE}:{line} still has it as it was: for the team, {remedy}"


def _basis(memory: Memory, stamp: str | None = None) -> list[object] | None:
    stamp = files.stamp(memory.checkout.root / TEAM_FILE) if stamp is None else stamp
    wanted = memory.settings.team
    return [stamp, wanted.semantic, wanted.episodic, state.revision(memory.store)] if stamp else None
