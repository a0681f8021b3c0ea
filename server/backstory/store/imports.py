"""Keeps the log of imports, and does the bulk reads and removals that importing and exporting need."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from backstory.model import Json, Note
from backstory.store import notes, search_index, turns
from backstory.store.database import Store
from backstory.store.notes import Wording

RecordType = Literal["note", "chapter", "context", "exchange"]


class Import(NamedTuple):
    id: int
    path: str
    at: float


class ImportedRow(NamedTuple):
    type: RecordType
    project: str
    ref: str
    """It is an id, or a context's name."""
    updated: float = 0.0
    """The import left it so, which tells whether it was touched since."""
    before: Json | None = None
    """This record was replaced. It is None if this one is new."""


def begin(store: Store, project: str, path: str, at: float) -> int:
    cursor = store.execute("INSERT INTO imports VALUES (NULL, ?, ?, ?)", [project, store.redact(path), at])
    return cursor.lastrowid or 0


def log(store: Store, import_id: int, changes: Iterable[ImportedRow]) -> None:
    rows = ([import_id, *change[:4], change.before and json.dumps(change.before)] for change in changes)
    store.execute_many("INSERT INTO import_changes VALUES (?, ?, ?, ?, ?, ?)", rows)


def newest_first(store: Store, project: str) -> list[Import]:
    rows = store.rows("SELECT id, path, at FROM imports WHERE project = ? ORDER BY id DESC", [project])
    return [Import(*row) for row in rows]


def latest(store: Store, project: str) -> Import | None:
    return next(iter(newest_first(store, project)), None)


def changes(store: Store, import_id: int) -> list[ImportedRow]:
    rows = store.rows('SELECT * FROM import_changes WHERE "import" = ? ORDER BY rowid DESC', [import_id])
    return [
        ImportedRow(*row[1:5])._replace(before=row["before"] and json.loads(row["before"])) for row in rows
    ]


def count_stored(store: Store, import_id: int) -> int:
    """Counts how many of its changes the store really holds."""
    return int(
        store.value(
            """SELECT count(*) FROM import_changes AS c WHERE "import" = ? AND CASE type
               WHEN 'note' THEN EXISTS (SELECT 1 FROM notes WHERE id = c.ref)
               WHEN 'exchange' THEN EXISTS (SELECT 1 FROM exchanges WHERE id = c.ref)
               WHEN 'chapter' THEN EXISTS (SELECT 1 FROM chapters WHERE id = c.ref)
               ELSE EXISTS (SELECT 1 FROM contexts WHERE project = c.project AND name = c.ref) END""",
            [import_id],
        )
    )


def drop(store: Store, import_id: int) -> None:
    some = 'SELECT rowid FROM import_changes WHERE "import" = ? LIMIT 500'
    sql = f"DELETE FROM import_changes WHERE rowid IN ({some})"
    turns.repeat(store, lambda: store.execute(sql, [import_id]).rowcount)
    store.execute("DELETE FROM imports WHERE id = ?", [import_id])
    search_index.scrub(store)


def all_notes(store: Store, project: str) -> list[Note]:
    """Lists the project's and the global notes, of any status, in the order in which they were stored."""
    return notes.select(
        store, "project = :project OR project IS NULL ORDER BY position", {"project": project}
    )


def promoted_notes(store: Store) -> list[Note]:
    return notes.select(store, "json_extract(extra, '$.promoted') IS NOT NULL", {})


def all_wordings(store: Store) -> dict[str, list[Wording]]:
    found = defaultdict(list)
    for note_id, *wording in store.rows("SELECT note, at, text, why FROM note_history ORDER BY at, rowid"):
        found[note_id].append(Wording(*wording))
    return found


def note_ids(store: Store) -> set[str]:
    """Returns every id that is or was in use."""
    return {note_id for (note_id,) in store.rows("SELECT id FROM notes UNION ALL SELECT id FROM forgotten")}


def drop_wordings(store: Store, note_id: str) -> None:
    store.execute("DELETE FROM note_history WHERE note = ?", [note_id])


def drop_context(store: Store, project: str, name: str) -> None:
    store.execute("DELETE FROM contexts WHERE project = ? AND name = ?", [project, name])
    store.execute("DELETE FROM context_links WHERE project = ? AND ? IN (source, target)", [project, name])
