"""Reads the sessions that a repository publishes. They are other people's text."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from threading import Event

from backstory.features.history.exchanges import keeping, live
from backstory.features.history.exchanges.from_transcript import exchanges_of
from backstory.features.memory import Memory
from backstory.store import exchanges
from backstory.store.state import Key
from backstory.workspace import published_sessions
from backstory.workspace.published_sessions import Copy

_TIPS = Key[list[str]]("published_tips", [], "checkout")
_READ = Key[dict[str, int]]("published_sessions", {}, "project")
"""This has the size of the longest copy that was read of each session."""
_LOOKED: dict[tuple[Path, int], float] = {}
_LOOK_SECONDS = 60
_AT_ONCE = 20


def keep_current(memory: Memory, stop: Event) -> None:
    """Asking git takes a process, so a server does so only now and then."""
    key = (memory.home, memory.checkout.id)
    if abs(memory.now() - _LOOKED.get(key, 0)) >= _LOOK_SECONDS:
        _LOOKED[key] = memory.now()
        catch_up(memory, stop)


def catch_up(
    memory: Memory, stop: Event | None = None, progress: Callable[[int, int], None] | None = None
) -> None:
    live.catch_up(memory, stop)  # The user's own copy of a session comes first.
    tips = published_sessions.tips(memory.checkout.root) if memory.checkout.git_dir else []
    if not tips or tips == memory.read(_TIPS):
        return
    read = memory.read(_READ)
    copies = published_sessions.longest_copies(memory.checkout.root, tips)
    waiting = [(session, copy) for session, copy in copies.items() if copy.size > read.get(session, 0)]
    for done, (session, copy) in enumerate(waiting):
        if stop and stop.is_set():
            return
        if progress:
            progress(done, len(waiting))
        _read(memory, session, copy)
    memory.write(_TIPS, tips)


def _read(memory: Memory, session: str, copy: Copy) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "session.jsonl")
        published_sessions.write_out(memory.checkout.root, copy, file)
        found = [
            each._replace(published=True, branch=each.branch or copy.branch or None)
            for each in exchanges_of(memory, file, session, memory.now())
        ]
    changes = keeping.changes(memory, found)
    for start in range(0, len(changes), _AT_ONCE):
        with memory.store.transaction():
            for change in changes[start : start + _AT_ONCE]:
                if keeping.is_still_due(memory, change):
                    exchanges.put(memory.store, change.exchange)
    with memory.store.transaction():
        memory.write(_READ, memory.read(_READ) | {session: copy.size})
