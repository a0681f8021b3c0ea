"""Does the book's part in a tick. When idle, it reads a few small rows and one file's date."""

from typing import TypedDict

from backstory.features.book import (
    chapters,
    current_state,
    files,
    retention,
    scrub,
    stretches,
    working_memory,
)
from backstory.features.memory import Memory
from backstory.model import Event
from backstory.store import saves, state
from backstory.store.state import Key

_MOST_NEW_SAVES = 20


class _Basis(TypedDict, total=False):
    revision: int
    save: int
    is_stale: bool
    state: str


_SHOWN = Key[_Basis]("shown", {}, "checkout")


def on_events(memory: Memory, events: list[Event]) -> None:
    stretches.follow(memory, events)
    retention.follow(memory, events)


def upkeep(memory: Memory) -> None:
    chapters.write_finished(memory)
    retention.tidy_if_due(memory)
    shown = memory.read(_SHOWN)
    if _basis(memory) == shown and not working_memory.needs_attention(memory):
        return
    scrub.drop_replaced(memory)
    # It is taken first, so that what changes meanwhile is written by the next tick.
    basis = _basis(memory)
    files.write_chapters(memory)
    newest = saves.newest_first(memory.store, memory.project.id, _MOST_NEW_SAVES, memory.checkout.id)
    files.write_snapshots(memory, [save for save in newest if save.id > shown.get("save", 0)])
    files.write_current(memory)
    memory.write(_SHOWN, basis)


def _basis(memory: Memory) -> _Basis:
    """The readable files are as they should be until this changes."""
    last = saves.newest_first(memory.store, memory.project.id, 1, memory.checkout.id)
    return {
        "revision": state.revision(memory.store),
        "save": last[0].id if last else 0,
        "is_stale": current_state.stale_since(memory) is not None,
        "state": current_state.mark(memory),
    }
