"""Keeps checked copies of the store, in a folder beside it. They are numbered, since a clock can jump."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from backstory.errors import StoreError

ROTATING = "rotating"
_DRAFT = ".draft"


class Lockable(Protocol):
    """This is what a copy needs of the store, which takes one itself before it migrates."""

    path: Path

    def transaction(self) -> AbstractContextManager[None]: ...


def folder(store_path: Path) -> Path:
    return store_path.parent / "backups"


def listing(store_path: Path) -> list[Path]:
    """Lists the newest first."""
    return sorted(folder(store_path).glob("[0-9]*-*.db"), reverse=True)


def take(store: Lockable, label: str) -> Path:
    """Makes a copy of what is committed, which appears sound and whole or not at all."""
    with draft(store.path) as copy:
        # This takes the write lock, so that `forget` either comes first or finds the draft.
        with store.transaction():
            copy.touch(mode=0o600)
            with closing(connect(store.path)) as source, closing(connect(copy)) as target:
                target.execute("PRAGMA journal_mode = OFF")
                source.backup(target)
        if found := damage(copy):
            raise StoreError(f"The store {store.path} is damaged ({found}): run `backstory doctor --repair`")
        number = max((int(file.name.partition("-")[0]) for file in listing(store.path)), default=0) + 1
        return copy.replace(copy.with_name(f"{number:06}-{label}.db"))


def rotate(store_path: Path, keep: int) -> None:
    """Those from before a migration are counted apart, so that a few days do not push them out."""
    everything = listing(store_path)
    for is_rotating in (True, False):
        for file in [file for file in everything if (ROTATING in file.name) == is_rotating][keep:]:
            with suppress(OSError):
                file.unlink()


def drafts(store_path: Path) -> list[Path]:
    """Lists the files of a copy that is being made, or was when its process was killed."""
    return list(folder(store_path).glob(f"*{_DRAFT}*"))


@contextmanager
def draft(store_path: Path) -> Iterator[Path]:
    file = folder(store_path) / f"{os.urandom(4).hex()}{_DRAFT}"
    try:
        file.parent.mkdir(mode=0o700, exist_ok=True)
        yield file
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise StoreError(f"A copy of the store cannot be written in {file.parent}: {cause}") from error
    finally:
        with suppress(OSError):
            file.unlink()


def damage(file: Path) -> str | None:
    """Says what SQLite finds wrong with a database. One that is merely out of reach raises StoreError."""
    try:
        with closing(connect(file)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except (sqlite3.Error, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise StoreError(f"{file} cannot be checked: {error}") from error
        return str(error)
    return None if verdict == "ok" else str(verdict).splitlines()[-1]


def schema_of(file: Path) -> int | None:
    with suppress(OSError, sqlite3.Error), closing(connect(file)) as connection:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])
    return None


def connect(file: Path) -> sqlite3.Connection:
    """Opens a database without creating or migrating it."""
    file.stat()
    return sqlite3.connect(file, timeout=30, isolation_level=None)
