"""Remembers when tracking was stopped, since transcripts and the spool are read after the fact."""

from collections.abc import Callable

from backstory.features.memory import Memory
from backstory.store import decisions
from backstory.store.state import Key

_MOST_SPANS = 500
_KEYS = (decisions.PAUSED_TIMES, decisions.UNTRACKED_TIMES, decisions.DISABLED_TIMES)


def paused_times(memory: Memory, undated_since: float = 0) -> Callable[[float | None], bool]:
    """Returns a test of whether tracking was stopped at a time.

    What has no time is taken to be from a pause if there was one after `undated_since`.
    """
    spans = [
        (start, float("inf") if end is None else end) for key in _KEYS for start, end in memory.read(key)
    ]
    return lambda at: any(end > undated_since if at is None else start <= at < end for start, end in spans)


def mark(memory: Memory, key: Key[decisions.Spans], is_stopped: bool, at: float) -> None:
    spans = memory.read(key)
    if is_stopped == bool(spans and spans[-1][1] is None):
        return
    if is_stopped:
        spans.append((at, None))
    else:
        spans[-1] = (spans[-1][0], at)
    if len(spans) > _MOST_SPANS:
        spans[:2] = [
            (spans[0][0], spans[1][1])
        ]  # The oldest two become one, which hides more and never less.
    memory.write(key, spans)
