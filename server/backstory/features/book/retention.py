"""Tidies the store, so that it does not grow with time. Notes and chapters are never dropped."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

from backstory.features.book import chapters, files
from backstory.features.history.exchanges import keeping, live
from backstory.features.memory import Memory
from backstory.model import DAY, HOUR, MINUTE, Event
from backstory.store import contexts
from backstory.store import events as stored_events
from backstory.store.state import Key

_KEY_FILE_DAYS = 365
# Errors come in bursts.
_ERROR_REST = 10 * MINUTE


class _Tidying(TypedDict, total=False):
    last: float
    due: str
    """It says why the next tick must tidy."""


_TIDYING = Key[_Tidying]("compaction", {}, "project")


class Strategy(NamedTuple):
    name: str
    run: Callable[[Memory, str], object]
    """It is told why the store is tidied: count, time, window, session_end or error."""


def register_compaction_strategies() -> list[Strategy]:
    return [
        Strategy("fold", _fold_abandoned_work),
        Strategy("messages", lambda memory, _why: keeping.let_go(memory)),
        Strategy("retention", _let_go_of_old_events),
        Strategy("snapshots", lambda memory, _why: files.thin_out_snapshots(memory)),
    ]


def follow(memory: Memory, events: list[Event]) -> None:
    why = next(filter(None, (_occasion(memory, event) for event in events)), None)
    if not why and any(event.kind == "message" for event in events):
        most, since = memory.settings.retention.compact_entries, memory.read(_TIDYING).get("last", 0)
        entries = stored_events.latest(memory.store, memory.project.id, "message", most, since)
        why = "count" if len(entries) >= most else None
    if why:
        tidying = memory.read(_TIDYING)
        tidying["due"] = why
        memory.write(_TIDYING, tidying)


def tidy_if_due(memory: Memory) -> None:
    if not _why_due(memory):
        return
    with memory.store.transaction():
        why = _why_due(memory)  # Another window may have been first.
        memory.write(_TIDYING, _Tidying(last=memory.now()))
    if why:
        for strategy in memory.plugins.rows("register_compaction_strategies", Strategy):
            memory.plugins.guarded(strategy.name, strategy.run, memory, why)


def _why_due(memory: Memory) -> str | None:
    kept = memory.read(_TIDYING)
    is_time = abs(memory.now() - kept.get("last", 0)) >= memory.settings.retention.compact_hours * HOUR
    return kept.get("due") or ("time" if is_time else None)


def _occasion(memory: Memory, event: Event) -> str | None:
    if event.kind == "usage" and memory.settings.window.warn_percent in event.data.get("crossed", ()):
        return "window"
    if not memory.settings.retention.compact_on_events:
        return None
    if any(signal.endswith(("_failed", "error_lasted")) for signal in event.signals):
        last = memory.read(_TIDYING).get("last", 0)
        return "error" if event.at - last >= _ERROR_REST else None
    return "session_end" if event.kind == "closed" else None


def _fold_abandoned_work(memory: Memory, _why: str) -> None:
    """A worktree can be removed before its last chapter has closed."""
    for other in chapters.others(memory):
        chapters.write_finished(other)


def _let_go_of_old_events(memory: Memory, _why: str) -> None:
    store, project, now = memory.store, memory.project.id, memory.now()
    limits = memory.settings.retention
    if live.upkeep(memory):
        return  # Old messages have yet to become exchanges.
    # The latest messages outlive other events, but never their exchanges.
    at_hand = stored_events.latest(store, project, "message", limits.messages, keeping.oldest_kept(memory))
    stored_events.drop_before(store, project, now - limits.event_days * DAY, [each.id for each in at_hand])
    contexts.drop_key_files_before(store, project, now - _KEY_FILE_DAYS * DAY)
