"""Runs the steps of a tick in their order."""

from collections.abc import Callable
from typing import Any

from backstory.errors import StoreError
from backstory.features import gathering
from backstory.features.agents.hook import spool, standby
from backstory.features.book import tick as book_tick
from backstory.features.contexts import tick as contexts_tick
from backstory.features.fixes import habits
from backstory.features.fixes import tick as fixes_tick
from backstory.features.history.exchanges import keeping, live
from backstory.features.lessons import background
from backstory.features.memory import Memory
from backstory.features.saves import snapshots
from backstory.features.saves import tick as saves_tick
from backstory.features.team import tick as team_tick
from backstory.features.tracking import cursors, failing, git
from backstory.model import DAY
from backstory.store.state import Key

_EVENTS_A_TRANSACTION = 200
_TIDIED = Key[float]("tidied", 0, "checkout")

# Outside the transaction, since they ask git or touch files. Each is cheap when it has nothing to do.
_BEFORE: tuple[Callable[[Memory], object], ...] = (
    spool.upkeep,
    team_tick.upkeep,
    git.look,
    fixes_tick.upkeep,
    habits.upkeep,
)
_ANNOTATORS = (failing.annotate, contexts_tick.annotate)
_READERS = (gathering.on_events, saves_tick.on_events, book_tick.on_events)
_AFTER = (live.upkeep, background.learn_unless_in_hook, saves_tick.settle, book_tick.upkeep, standby.upkeep)
_DAILY = (contexts_tick.archive_unused, snapshots.thin_out)


def tick(memory: Memory) -> None:
    for step in _BEFORE:
        _guarded(step, memory)
    while cursors.unread(memory, cursors.TICK, 1):
        with memory.store.transaction():
            _act_on_new_events(memory)
    for step in _AFTER:
        _guarded(step, memory)
    if abs(memory.now() - memory.read(_TIDIED)) >= DAY:
        with memory.store.transaction():
            memory.write(_TIDIED, memory.now())
            for step in _DAILY:
                _guarded(step, memory)
        _guarded(keeping.let_go, memory)


def _act_on_new_events(memory: Memory) -> None:
    """The cursor moves in the transaction of the effects, so no two processes act on one event."""
    new = cursors.unread(memory, cursors.TICK, _EVENTS_A_TRANSACTION)
    if not cursors.advance(memory, cursors.TICK, new):
        return
    for annotate in _ANNOTATORS:
        new = _guarded(annotate, memory, new) or new
    for on_events in _READERS:
        _guarded(on_events, memory, new)


def _guarded(step: Callable[..., Any], memory: Memory, *arguments: Any) -> Any:
    """One feature's failure must not stop the others, or hold the cursor on a bad event for good."""
    try:
        return step(memory, *arguments)
    except StoreError:
        raise
    except Exception as error:
        memory.log(f"{step.__module__}.{step.__name__}", error)
        return None
