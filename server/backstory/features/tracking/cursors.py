"""Keeps each reader's place in a checkout's events, so that it acts on every event once."""

from collections.abc import Sequence

from backstory.features.memory import Memory
from backstory.model import DETACHED, Event, EventKind
from backstory.store import events
from backstory.store.state import Key
from backstory.workspace.git import branch_of_work

TICK = Key[int]("cursor", 0, "checkout")
"""Like every cursor, it holds the id of the last event that its reader acted on."""


def unread(memory: Memory, cursor: Key[int], limit: int, kinds: Sequence[EventKind] = ()) -> list[Event]:
    return events.after(memory.store, memory.checkout.id, memory.read(cursor), limit, kinds)


def branch_of_first_release(memory: Memory) -> str:
    """Its state names no branch, so it belongs to the one that its events name last."""
    recent = events.up_to(memory.store, memory.checkout.id, memory.read(TICK), 50, ["git"])
    for event in reversed(recent):
        if event.kind == "git" and not event.branch and event.data["action"] != "merged":
            return event.data.get("branch") or DETACHED
    return branch_of_work(memory.checkout.git_dir)


def advance(memory: Memory, cursor: Key[int], read: Sequence[Event]) -> bool:
    """Call it in the transaction of the effects. It gives False if another process was first."""
    if not read or memory.read(cursor) >= read[0].id:
        return False
    memory.write(cursor, read[-1].id)
    return True
