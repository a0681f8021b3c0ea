"""Keeps background work off the interpreter while somebody types, since both would take turns at it."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# A hover follows its keystroke within this time. People type more slowly, so the work goes on between keys.
_QUIET_SECONDS = 0.015
_quiet_until = 0.0


def note_keystroke() -> None:
    global _quiet_until
    _quiet_until = time.monotonic() + _QUIET_SECONDS


def between_keystrokes(items: Iterable[T]) -> Iterator[T]:
    """It waits once for each item at most, so a key that is held down does not stop the work."""
    for item in items:
        if (left := _quiet_until - time.monotonic()) > 0:
            time.sleep(left)
        yield item
