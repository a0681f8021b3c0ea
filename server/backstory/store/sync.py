"""Reads and writes for `sync` across all projects, and keeps the versions that it has seen."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple, TypedDict

from backstory.errors import Refusal
from backstory.model import Note
from backstory.rules.identity import text_digest
from backstory.store import notes, state
from backstory.store.contexts import Span
from backstory.store.database import Store


class LastSync(TypedDict):
    at: float
    problem: str | None


LAST_SYNC = state.Key[LastSync | None]("last_sync", None, "store")


class Key(NamedTuple):
    type: str
    project: str
    """Empty for what has an id, which is the same everywhere."""
    name: str


class Version(NamedTuple):
    """Of two, the greater wins on every machine."""

    at: float
    id: str


class Seen(NamedTuple):
    version: Version
    digest: str
    """This digests the value in this store at that version. It is empty for one that was removed."""


@contextmanager
def alone(store: Store) -> Iterator[None]:
    """Keeps other syncs out, and nobody else. SQLite's lock works anywhere, and ends with the process."""
    file = store.path.with_name("sync.lock")
    with suppress(OSError):
        file.touch(mode=0o600)
    with store.explained(), closing(sqlite3.connect(file, timeout=store.wait, isolation_level=None)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise Refusal("Another sync is running: try again when it has ended") from error
            raise
        yield


def is_forgotten(store: Store, note_id: str) -> bool:
    return bool(store.row("SELECT 1 FROM forgotten WHERE id = ?", [note_id]))


def seen(store: Store) -> dict[Key, Seen]:
    return {Key(*row[:3]): Seen(Version(*row[3:5]), row[5]) for row in store.rows("SELECT * FROM synced")}


def put_seen(store: Store, news: Mapping[Key, Seen]) -> None:
    rows = [(*key, *found.version, found.digest) for key, found in news.items()]
    store.execute_many("INSERT OR REPLACE INTO synced VALUES (?, ?, ?, ?, ?, ?)", rows)


def own_notes(store: Store) -> list[Note]:
    """Lists the notes of every project and status. Team notes travel with their repository."""
    return notes.select(store, "checkout IS NULL", {})


def notes_with_digest(store: Store, digest: str) -> list[Note]:
    return notes.select(store, "digest = :digest AND checkout IS NULL", {"digest": digest})


def is_said_elsewhere(store: Store, note_id: str, text: str) -> bool:
    sql = """SELECT 1 FROM notes WHERE digest = ? AND id != ?
        UNION ALL SELECT 1 FROM note_history WHERE text = ? AND note != ? LIMIT 1"""
    return bool(store.row(sql, [text_digest(text), note_id, text, note_id]))


def forgotten_at(store: Store, text: str) -> float:
    """Returns when a note with these words was last forgotten, or 0."""
    return float(store.value("SELECT max(at) FROM forgotten WHERE digest = ?", [text_digest(text)]) or 0)


def put_span(store: Store, project: str, span: Span) -> None:
    """Adds a stretch of work, or lengthens the one that began at the same time, and its context's time."""
    values = {"project": project} | span._asdict()
    same = "project = :project AND ended >= :started AND context = :context AND started = :started"
    with store.transaction():
        values["known"] = store.value(f"SELECT total(ended - started) FROM work_spans WHERE {same}", values)
        store.execute(f"DELETE FROM work_spans WHERE {same}", values)
        store.execute("INSERT INTO work_spans VALUES (NULL, :project, :context, :started, :ended)", values)
        store.execute(
            "UPDATE contexts SET seconds = seconds + :ended - :started - :known "
            "WHERE project = :project AND name = :context",
            values,
        )


def timed_seconds(store: Store, project: str, context: str) -> float:
    sql = "SELECT total(ended - started) FROM work_spans WHERE project = ? AND context = ?"
    return float(store.value(sql, [project, context]))
