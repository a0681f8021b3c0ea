"""Reads the repository's commits and documents into the cache: in the background, for a moment, or whole."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event

from backstory.errors import StoreError
from backstory.features.history import commits, documents
from backstory.features.memory import Memory
from backstory.store import commits as cache
from backstory.store import decisions, projects

# SQLite's writers poll for the lock, so without a rest between batches they might never get it.
_REST_SECONDS = 0.02

Report = Callable[[str, int, int], None]
"""It is told a stage's name, how much of it is done, and its total."""


def keep_current(memory: Memory, stop: Event, report: Report = lambda *_: None) -> None:
    """A server's background thread calls this every few seconds. With nothing new it starts no process."""
    for step in _steps(memory):
        report(*step)
        if stop.wait(_REST_SECONDS):
            return


def catch_up_briefly(memory: Memory, seconds: float = 2.0) -> bool:
    """Suits the terminal, where no server may be running. Tells whether all has been read."""
    began = time.monotonic()
    with suppress(StoreError), memory.store.waiting_at_most(0.1):
        return all(done == due or time.monotonic() - began < seconds for _, done, due in _steps(memory))
    return False


def read_all(memory: Memory, report: Report) -> None:
    for step in _steps(memory):
        report(*step)


def _steps(memory: Memory) -> Iterator[tuple[str, int, int]]:
    if not memory.settings.tracking.enabled or memory.read(decisions.UNTRACKED):
        return
    _forget_removed_checkouts(memory)
    for done, due in commits.read(memory):
        yield "Reading commits", done, due
    for done, due in documents.read(memory):
        yield "Reading documents", done, due


def _forget_removed_checkouts(memory: Memory) -> None:
    """Agents make and remove worktrees by the dozen."""
    cached = cache.checkouts(memory.store)
    for seen in projects.checkouts(memory.store):
        if (
            seen.id
            and seen.id in cached
            and seen.project == memory.project.id
            and not Path(seen.root).is_dir()
        ):
            documents.forget_checkout(memory, seen.id)
            commits.forget_checkout(memory, seen.id)
