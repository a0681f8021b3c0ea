"""Stores chapters, which are kept for good and searchable, each with the name of its readable file."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import count

from backstory.formats.times import file_stamp
from backstory.model import Chapter
from backstory.store import search_index, state
from backstory.store.database import Store

_PARTS = ("happened", "decisions", "outcomes", "continuity", "files")
_HEAD = "id, project, title, started, ended, seconds, contexts, session, tokens, origin, branch"
_NEWEST_FIRST = "ORDER BY ended DESC, rowid DESC"


def put(store: Store, chapter: Chapter) -> Chapter:
    """Adds it, or replaces the one with its id. Gives it as stored: redacted, and with an id."""
    row = chapter._asdict() | {
        "id": chapter.id or os.urandom(6).hex(),
        "title": store.redact(chapter.title),
        "session": store.redact(chapter.session),
        "branch": store.redact(chapter.branch),
        "contexts": store.redacted_json(chapter.contexts),
        "parts": store.redacted_json({part: getattr(chapter, part) for part in _PARTS}),
    }
    columns = [*_HEAD.split(", "), "file", "parts"]
    with store.transaction():
        _outdate(store, "id = ?", row["id"])
        row["file"] = _free_name(store, chapter)
        values = ", ".join(f":{column}" for column in columns)
        store.execute(f"INSERT OR REPLACE INTO chapters ({', '.join(columns)}) VALUES ({values})", row)
        _outdate(store, "id = ?", row["id"])
        stored = get_many(store, [row["id"]])[0]
        index(store, stored)
        state.bump_revision(store)
    return stored


def index(store: Store, chapter: Chapter) -> None:
    search_index.put(store, "chapter", chapter.id, chapter.project, searchable_text(chapter), chapter.ended)


def searchable_text(chapter: Chapter) -> str:
    lines = [chapter.title, *chapter.happened, *chapter.decisions, *chapter.outcomes, *chapter.continuity]
    return "\n".join(filter(None, [*lines, " ".join((*chapter.contexts, *chapter.files))]))


def remove(store: Store, chapter_id: str) -> None:
    with store.transaction():
        _outdate(store, "id = ?", chapter_id)
        store.execute("DELETE FROM chapters WHERE id = ?", [chapter_id])
        search_index.drop(store, "chapter", chapter_id)
        state.bump_revision(store)


def get(store: Store, chapter_id: str) -> Chapter | None:
    return next(iter(get_many(store, [chapter_id])), None)


def get_many(store: Store, chapter_ids: Sequence[str]) -> list[Chapter]:
    return _select(store, "id IN (SELECT value FROM json_each(?))", json.dumps(list(chapter_ids)))


def starting_with(store: Store, prefix: str) -> list[Chapter]:
    return _select(store, "id >= ? AND id < ? || '~' ORDER BY id LIMIT 2", prefix, prefix)


def newest_first(store: Store, project: str, limit: int = -1) -> list[Chapter]:
    return _select(store, f"project = ? {_NEWEST_FIRST} LIMIT ?", project, limit)


def on_branch(store: Store, project: str, branch: str, limit: int) -> list[Chapter]:
    """The newest comes first. An empty name finds the chapters whose branch is not known."""
    return _select(store, f"project = ? AND branch = ? {_NEWEST_FIRST} LIMIT ?", project, branch, limit)


def ended_since(store: Store, project: str, at: float, limit: int) -> list[Chapter]:
    """The newest comes first."""
    return _select(store, f"project = ? AND ended >= ? {_NEWEST_FIRST} LIMIT ?", project, at, limit)


def heads(store: Store, project: str, limit: int = -1) -> list[Chapter]:
    """Lists them newest first and without their lines, which lists and outlines do not need."""
    sql = f"SELECT {_HEAD}, '{{}}' AS parts FROM chapters WHERE project = ? {_NEWEST_FIRST} LIMIT ?"
    return [_to_chapter(row) for row in store.rows(sql, [project, limit])]


def everywhere(store: Store) -> list[Chapter]:
    """Lists the chapters of every project."""
    return [_to_chapter(row) for row in store.rows("SELECT * FROM chapters")]


def files_of_day(store: Store, project: str, day: str) -> dict[str, Chapter]:
    """Lists them by file name, earliest first. `day` is YYYY-MM-DD."""
    sql = "SELECT * FROM chapters WHERE project = ? AND file >= ? AND file < ? || '~' ORDER BY started"
    return {row["file"]: _to_chapter(row) for row in store.rows(sql, [project, day, day])}


def outdated_files(store: Store, limit: int) -> list[tuple[str, str]]:
    """Lists the project and name of files that must be written, or removed if no chapter has that name."""
    rows = store.rows("SELECT project, file FROM outdated_chapter_files LIMIT ?", [limit])
    return [(project, file) for project, file in rows]


def files_written(store: Store, written: Iterable[tuple[str, str]]) -> None:
    store.execute_many("DELETE FROM outdated_chapter_files WHERE project = ? AND file = ?", written)


def outdate_all_files(store: Store, project: str) -> None:
    _outdate(store, "project = ?", project)


def _outdate(store: Store, where: str, value: str) -> None:
    store.execute(
        f"INSERT OR IGNORE INTO outdated_chapter_files SELECT project, file FROM chapters WHERE {where}",
        [value],
    )


def _free_name(store: Store, chapter: Chapter) -> str:
    minute = file_stamp(chapter.started)
    sql = "SELECT file, id FROM chapters WHERE project = ? AND file >= ? AND file < ? || '~'"
    owners: dict[str, str] = dict(map(tuple, store.rows(sql, [chapter.project, minute, minute])))
    own = (name for name, owner in owners.items() if owner == chapter.id)
    names = (f"{minute}.md" if number == 1 else f"{minute}-{number}.md" for number in count(1))
    return next(own, None) or next(name for name in names if name not in owners)


def _select(store: Store, where: str, *values: object) -> list[Chapter]:
    return [_to_chapter(row) for row in store.rows(f"SELECT * FROM chapters WHERE {where}", values)]


def _to_chapter(row: sqlite3.Row) -> Chapter:
    lists = json.loads(row["parts"]) | {"contexts": json.loads(row["contexts"])}
    fields = {name: row[name] for name in _HEAD.split(", ")}
    fields |= {name: tuple(lines) for name, lines in lists.items()}
    return Chapter(**fields)
