"""Remembers when each path was last imported, so that a session is offered again only once it has grown."""

import os
from contextlib import suppress
from pathlib import Path

from backstory.features.memory import Memory
from backstory.rules.identity import text_digest
from backstory.store.state import Key

_IMPORTED = Key[dict[str, float]]("imported_paths", {}, "project")
"""This maps the digests of paths to times by the clock of the files."""
_MOST = 500


def mark(memory: Memory, path: Path, began: float) -> None:
    with memory.store.transaction():
        times = memory.read(_IMPORTED) | {text_digest(str(path)): began}
        memory.write(_IMPORTED, dict(sorted(times.items(), key=lambda item: item[1])[-_MOST:]))


def clear(memory: Memory) -> None:
    """An import that is undone may have held any session."""
    memory.write(_IMPORTED, {})


def changed_since(memory: Memory, files: list[Path]) -> list[Path]:
    """Keeps those that were written after the last import of them, or of a folder above them."""
    times, found = memory.read(_IMPORTED), []
    for file in files:
        real = Path(os.path.realpath(file))
        # A database's latest changes are in the file beside it.
        paths = (str(real).removesuffix("-wal"), *map(str, real.parents))
        imported = max(times.get(text_digest(path), 0) for path in paths)
        with suppress(OSError):
            found += [file] if real.stat().st_mtime >= imported else []
    return found
