"""Keeps checked copies of the store, in a folder beside it. They are numbered, since a clock can jump."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from backstory.errors import StoreError
from backstory.store.pace import Pace, Shared

ROTATING = "rotating"
_DRAFT = ".draft"
_PAGES_A_STEP = 2000
_SMALL_BYTES = 5_000_000
_PATIENT_STARTS = 2
_MOST_STARTS = 20


def folder(store_path: Path) -> Path:
    return store_path.parent / "backups"


def listing(store_path: Path) -> list[Path]:
    """Lists the newest first."""
    return sorted(folder(store_path).glob("[0-9]*-*.db"), reverse=True)


def take(store: Shared, label: str) -> Path:
    """Makes a copy of what is committed, which appears sound and whole or not at all."""
    with draft(store.path) as copy:
        _copy(store, copy)
        if found := damage(copy):
            raise StoreError(f"The store {store.path} is damaged ({found}): run `backstory doctor --repair`")
        with copy.open("r+b") as written:
            os.fsync(written.fileno())
        number = max((int(file.name.partition("-")[0]) for file in listing(store.path)), default=0) + 1
        return copy.replace(copy.with_name(f"{number:06}-{label}.db"))


def _copy(store: Shared, copy: Path) -> None:
    """Locks for one step at a time. SQLite starts again when someone writes, so `forget` is never missed.

    Resting invites writes, so it stops after a few starts, and a store that is never quiet is copied at once.
    """
    pace, starts, left_before = Pace(store), 1, float("inf")

    def between_steps(_status: int, left: int, _total: int) -> None:
        nonlocal starts, left_before
        starts, left_before = starts + (left >= left_before), left
        if starts > _MOST_STARTS:
            raise TimeoutError
        if left and starts <= _PATIENT_STARTS:
            pace.rest()

    copy.touch(mode=0o600)
    with closing(connect(store.path)) as source, closing(connect(copy)) as target:
        target.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        try:
            source.backup(target, pages=_PAGES_A_STEP, progress=between_steps)
        except TimeoutError:
            source.backup(target)


def damage_in_use(store: Shared) -> str | None:
    """Checks a copy of a large store, as nobody can write to a file while it is checked."""
    if store.path.stat().st_size > _SMALL_BYTES:
        with suppress(StoreError), draft(store.path) as copy:
            _copy(store, copy)
            return damage(copy)
    return damage(store.path)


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
