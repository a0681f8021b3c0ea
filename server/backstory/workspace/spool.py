"""Keeps a folder of small files for each checkout, which stands in for a store that cannot be written."""

import os
from binascii import crc32
from contextlib import suppress
from pathlib import Path

from backstory.errors import Refusal
from backstory.workspace import files
from backstory.workspace.files import names_in

_MOST_ENTRIES = 5000


def folder(home: Path, root: Path) -> Path:
    return home / "spool" / f"{crc32(os.fsencode(root)):08x}"


def add(home: Path, root: Path, at: float, text: str) -> None:
    if len(waiting(home, root)) >= _MOST_ENTRIES:
        raise Refusal(f"{_MOST_ENTRIES:,} events are waiting for the store, so new ones are dropped")
    files.write_atomically(folder(home, root) / f"{at:.6f}-{os.getpid()}.json", text)


def waiting(home: Path, root: Path) -> list[Path]:
    """Lists the oldest first."""
    place = folder(home, root)
    return [place / name for name in sorted(names_in(place)) if name.endswith(".json")]


def remove(entry: Path) -> None:
    with suppress(OSError):
        entry.unlink()
