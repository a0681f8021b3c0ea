"""Replaces a damaged store by what can still be read of it, laid over the last good backup."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from backstory.rules.identity import text_digest
from backstory.store import backups
from backstory.store.database import Store

# These keep what a person cannot make again, and hold without the cursors and events of the same moment.
_LASTING = (
    *("projects", "checkouts", "notes", "note_history", "forgotten", "chapters"),
    *("contexts", "context_links", "key_files", "work_spans"),
    *("exchanges", "forgotten_exchanges"),
)
# These are worked out again. Were `synced` kept, a lost note would reach other machines as a deletion.
_DERIVED = ("passage", "history_", "places", "exchange_marks", "synced", "sqlite_")
_UNREADABLE = (sqlite3.Error, UnicodeDecodeError)
_MOST_FAILURES_IN_A_ROW = 3000
# Running servers and cursors remember the highest id that they have seen.
_IDS_SKIPPED = 10_000_000

Row = dict[str, Any]


class Recovery(NamedTuple):
    is_whole: bool
    """Only indexes were damaged."""
    backup: Path | None = None
    salvaged_notes: int = 0
    lost_notes: int | None = 0
    """This is None if not even their number can be read."""


def damaged_copies(store_path: Path) -> list[Path]:
    return sorted(backups.folder(store_path).glob("damaged-*.db"))


def keep_damaged(store_path: Path, label: str) -> Path:
    with backups.draft(store_path) as copy:
        copy.touch(mode=0o600)
        shutil.copyfile(store_path, copy)
        return copy.replace(copy.with_name(f"damaged-{label}-{copy.stem}.db"))


def recover(store_path: Path, *, needs_backup: bool) -> Recovery:
    """Works in place and under its lock, so that running servers carry on with the mended file."""
    with backups.draft(store_path) as copy, closing(backups.connect(store_path)) as old:
        _lock(old)
        recovery = None if needs_backup else _copy_whole(old, copy)
        recovery = recovery or _lay_over_backup(old, copy, _last_good(store_path))
        with closing(backups.connect(copy)) as new:
            _tidy(new)
            try:
                new.backup(old)
            except sqlite3.DatabaseError:
                if _is_database(old):
                    raise
                old.close()
                store_path.write_bytes(b"")  # SQLite writes into no file whose header it cannot read.
                with closing(backups.connect(store_path)) as emptied:
                    new.backup(emptied)
    return recovery


def _lock(old: sqlite3.Connection) -> None:
    try:
        # With a writable schema SQLite also reads a file that was cut short.
        old.executescript("PRAGMA writable_schema = ON; PRAGMA locking_mode = EXCLUSIVE")
        old.executescript("BEGIN EXCLUSIVE; COMMIT")
    except _UNREADABLE as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
            raise


def _is_database(connection: sqlite3.Connection) -> bool:
    with suppress(*_UNREADABLE):
        return bool(connection.execute("SELECT count(*) FROM sqlite_master").fetchone())
    return False


def _last_good(store_path: Path) -> Path | None:
    return next((file for file in backups.listing(store_path) if not backups.damage(file)), None)


def _fresh(copy: Path, backup: Path | None = None) -> Store:
    copy.unlink(missing_ok=True)
    copy.touch(mode=0o600)
    if backup:
        shutil.copyfile(backup, copy)
    return Store(copy, is_backed_up=False)


def _copy_whole(old: sqlite3.Connection, copy: Path) -> Recovery | None:
    with closing(_fresh(copy)) as new, new.transaction():
        for (table,) in new.rows("SELECT name FROM sqlite_master WHERE type = 'table'"):
            rows = () if table.startswith(_DERIVED) else _rows(old, table)
            if not all(row and _put(new, table, row) for row in rows):
                return None
        has_all_notes = _count_lost_notes(old, new) in (0, None)
    return Recovery(is_whole=True) if has_all_notes else None


def _lay_over_backup(old: sqlite3.Connection, copy: Path, backup: Path | None) -> Recovery:
    with closing(_fresh(copy, backup)) as new, new.transaction():
        before = new.value("SELECT count(*) FROM notes")
        for table in _LASTING:
            for row in filter(None, _rows(old, table)):
                if table == "checkouts":
                    # Another checkout may have its number in the backup.
                    _put(new, table, row | {"id": None}, "IGNORE")
                elif row.get("checkout") is None:  # Team notes are read from their file again.
                    _put(new, table, row | {"position": None} if table == "notes" else row)
        salvaged = new.value("SELECT count(*) FROM notes") - before
        return Recovery(False, backup, salvaged, _count_lost_notes(old, new))


def _rows(old: sqlite3.Connection, table: str) -> Iterator[Row | None]:
    """Reads one at a time, to get past a bad page. None stands for what cannot be read."""
    after, failures = -1, 0
    while failures < _MOST_FAILURES_IN_A_ROW:
        try:
            cursor = old.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY 1 LIMIT 1", [after])
            found = cursor.fetchone()
        except _UNREADABLE:
            after, failures = after + 1 + failures // 200, failures + 1
            yield None
            continue
        if found is None or found[0] <= after:
            yield from [None] if found else []
            return
        after, failures = found[0], 0
        yield dict(zip((column[0] for column in cursor.description[1:]), found[1:], strict=True))


def _put(new: Store, table: str, row: Row, on_conflict: str = "REPLACE") -> bool:
    if table == "notes" and row.get("digest") != text_digest(str(row.get("text"))):
        return False
    columns, marks = ", ".join(f'"{column}"' for column in row), ", ".join("?" * len(row))
    try:
        new.connection.execute(
            f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({marks})", list(row.values())
        )
    except sqlite3.IntegrityError:
        return False
    return True


def _count_lost_notes(old: sqlite3.Connection, new: Store) -> int | None:
    """The index of ids often outlives the rows."""
    try:
        ids = {note_id for (note_id,) in old.execute("SELECT id FROM notes INDEXED BY idx_notes_id")}
    except _UNREADABLE:
        return None
    return len(ids - {note_id for (note_id,) in new.rows("SELECT id FROM notes")})


def _tidy(new: sqlite3.Connection) -> None:
    new.executescript(
        f"""PRAGMA secure_delete = ON;
        DELETE FROM synced;
        DELETE FROM note_history
            WHERE rowid NOT IN (SELECT min(rowid) FROM note_history GROUP BY note, at, text);
        INSERT INTO sqlite_sequence SELECT value, 0 FROM json_each('["events", "passages"]')
            WHERE value NOT IN (SELECT name FROM sqlite_sequence);
        UPDATE sqlite_sequence SET seq = seq + {_IDS_SKIPPED} WHERE name IN ('events', 'passages');"""
    )
