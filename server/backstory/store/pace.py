"""Lets others at the store between the steps of long work: a hook at once, anyone else twice a second."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

_BUSY_SECONDS = 0.5
# A writer that has waited a while asks only ten times a second, and would miss a shorter gap.
_GAP_SECONDS = 0.11
_LONGEST_HOOK_SECONDS = 2


class Shared(Protocol):
    """This is what pacing and copying need of the store, which copies itself before it migrates."""

    path: Path
    waiting_room: Path
    is_backed_up: bool
    is_hurried: bool

    @property
    def is_writing(self) -> bool: ...


class Pace:
    def __init__(self, store: Shared) -> None:
        self._store = store
        self._rested = time.monotonic()

    def rest(self) -> None:
        store, began = self._store, time.monotonic()
        is_copy = not store.is_backed_up
        if is_copy or store.is_hurried or store.is_writing:
            return
        while self._is_wanted() and time.monotonic() - began < _LONGEST_HOOK_SECONDS:
            time.sleep(0.01)
        if began - self._rested > _BUSY_SECONDS:
            time.sleep(max(0, began + _GAP_SECONDS - time.monotonic()))
            self._rested = time.monotonic()

    def _is_wanted(self) -> bool:
        with suppress(OSError):
            for mark in list(self._store.waiting_room.iterdir()):
                if abs(time.time() - mark.stat().st_mtime) < _LONGEST_HOOK_SECONDS:
                    return True
                mark.unlink()  # Its hook was killed.
        return False
