"""Stores notes, their earlier wordings, and the marks that keep forgotten ones from coming back."""

import json
import os
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from backstory.model import FROM_REPOSITORY, Anchor, Note, NoteStatus, Scope, with_own_kind
from backstory.rules.identity import text_digest
from backstory.store import state
from backstory.store.database import Store

_COLUMNS = (
    *("id", "project", "checkout", "text", "digest", "kind", "context", "critical", "source", "status"),
    *("superseded_by", "created", "updated", "path", "anchor", "origin", "extra"),
)
_INSERT = f"INSERT INTO notes ({', '.join(_COLUMNS)}) VALUES ({', '.join(f':{c}' for c in _COLUMNS)})"
_UPDATE = f"UPDATE notes SET {', '.join(f'{c} = :{c}' for c in _COLUMNS[1:])} WHERE id = :id"
# Where the team has reworded a note, the team's note names it in its origin and stands in for it.
REWORDED = "team-over:"
IN_CHECKOUT = f"""({{0}}.checkout IS NULL OR (:team AND {{0}}.checkout = :checkout))
    AND (:team OR coalesce({{0}}.source, '') NOT IN {FROM_REPOSITORY})
    AND coalesce({{0}}.id, '') NOT IN (SELECT substr(origin, {len(REWORDED) + 1}) FROM notes
        WHERE origin GLOB '{REWORDED}*' AND :team AND +checkout = :checkout)"""
_THIS_CHECKOUT = IN_CHECKOUT.format("notes")
_VISIBLE = f"(project = :project OR project IS NULL) AND {_THIS_CHECKOUT}"


class Wording(NamedTuple):
    at: float
    text: str
    why: str


class Tombstone(NamedTuple):
    id: str
    project: str | None
    digest: str
    origin: str | None
    at: float


def add(store: Store, note: Note) -> Note:
    """Returns the note as stored: redacted, and with an id."""
    return _write(store, _INSERT, note if note.id else note._replace(id=os.urandom(6).hex()))


def update(store: Store, note: Note) -> Note:
    return _write(store, _UPDATE, note)


def _write(store: Store, statement: str, note: Note) -> Note:
    note = note._replace(
        text=store.redact(note.text),
        context=note.context and store.redact(note.context),
        source=store.redact(note.source),
        anchor=note.anchor and note.anchor._replace(code=store.redact(note.anchor.code)),
    )
    from backstory.store import search_index  # Shell hooks read notes, and never need the index.

    row = note._asdict() | {
        "digest": text_digest(note.text),
        "path": note.anchor and note.anchor.path,
        "anchor": note.anchor and json.dumps(note.anchor._asdict()),
        "extra": store.redacted_json(note.extra) if note.extra else None,
    }
    with store.transaction():
        store.execute(statement, row)
        if note.status == "current":
            search_index.put(store, "note", note.id, note.project, note.text, note.created)
        else:
            search_index.drop(store, "note", note.id)
        state.bump_revision(store)
    return note


def get(store: Store, note_id: str) -> Note | None:
    return next(iter(select(store, "id = :id", {"id": note_id})), None)


def get_many(store: Store, note_ids: Sequence[str]) -> list[Note]:
    return select(store, "id IN (SELECT value FROM json_each(:ids))", {"ids": json.dumps(list(note_ids))})


def starting_with(store: Store, prefix: str) -> list[Note]:
    return select(store, "id >= :prefix AND id < :prefix || '~' LIMIT 100", {"prefix": prefix})


def with_text(store: Store, scope: Scope, text: str) -> list[Note]:
    """Finds notes of any status with these very words."""
    where = f"digest = :digest AND (+project = :project OR +project IS NULL) AND {_THIS_CHECKOUT}"
    return select(store, where, scope._asdict() | {"digest": text_digest(store.redact(text))})


def with_origin(store: Store, scope: Scope, origin: str) -> list[Note]:
    where = f"origin = :origin AND (+project = :project OR +project IS NULL) AND {_THIS_CHECKOUT}"
    return select(store, where, scope._asdict() | {"origin": origin})


def of_team(store: Store, checkout: int) -> list[Note]:
    return select(store, "origin GLOB 'team*' AND +checkout = :checkout", {"checkout": checkout})


def replaced_by(store: Store, note_id: str) -> list[Note]:
    return select(store, "superseded_by = :id", {"id": note_id})


def current(
    store: Store,
    scope: Scope,
    *,
    kind: str | None = None,
    context: str | None = None,
    path: str | None = None,
    anchored: bool = False,
    critical: bool = False,
    automatic: bool = False,
    reaching: bool = False,
    imported: bool | None = None,
    status: NoteStatus = "current",
    limit: int = -1,
) -> list[Note]:
    """Lists the notes newest first. `path` is the file in which the note was last confirmed.

    Those that are `reaching` have paths or are rules.
    """
    filters = {
        "kind = :kind": kind,
        "context = :context": context,
        "path = :path": path,
        "path IS NOT NULL": anchored,
        "critical = 1": critical,
        "source LIKE 'auto%'": automatic,
        """instr(extra, '"paths"') + instr(extra, '"never"') > 0""": reaching,
        "source LIKE 'import%'": imported,
        "source NOT LIKE 'import%'": imported is False,
    }
    where = " AND ".join(["status = :status", _THIS_CHECKOUT, *(sql for sql, on in filters.items() if on)])
    # Left to itself, the planner walks every note by date to spare a sort of these few.
    index = ""
    if path or anchored:
        index = "INDEXED BY notes_on_code"
    elif reaching:
        index = "INDEXED BY notes_reaching"
    elif critical:
        index = "INDEXED BY notes_critical"
    order = "ORDER BY created DESC, position DESC LIMIT :limit"
    own, everywhere = (
        f"SELECT * FROM (SELECT * FROM notes {index} WHERE {owner} AND {where} {order})"
        for owner in ("project = :project", "project IS NULL")
    )
    values = {"kind": kind, "context": context, "path": path, "status": status, "limit": limit}
    return [
        to_note(row) for row in store.rows(f"{own} UNION ALL {everywhere} {order}", scope._asdict() | values)
    ]


def count(store: Store, scope: Scope, kind: str | None = None) -> int:
    where = f"{_VISIBLE} AND status = 'current'" + (" AND kind = :kind" if kind else "")
    return int(store.value(f"SELECT count(*) FROM notes WHERE {where}", scope._asdict() | {"kind": kind}))


def select(store: Store, where: str, parameters: dict[str, Any]) -> list[Note]:
    """Only the store's own modules call this, since features know no SQL."""
    return [to_note(row) for row in store.rows(f"SELECT * FROM notes WHERE {where}", parameters)]


def keep_wording(store: Store, note_id: str, wording: Wording) -> None:
    values = [note_id, wording.at, store.redact(wording.text), wording.why]
    store.execute("INSERT INTO note_history VALUES (?, ?, ?, ?)", values)


def wordings(store: Store, note_id: str) -> list[Wording]:
    rows = store.rows("SELECT at, text, why FROM note_history WHERE note = ? ORDER BY at, rowid", [note_id])
    return [Wording(*row) for row in rows]


def remove(store: Store, note_id: str) -> None:
    """Removes the note and its earlier wordings, and leaves no mark against its return."""
    from backstory.store import search_index

    with store.transaction():
        store.execute("DELETE FROM notes WHERE id = ?", [note_id])
        store.execute("DELETE FROM note_history WHERE note = ?", [note_id])
        search_index.drop(store, "note", note_id)
        state.bump_revision(store)


def add_tombstone(store: Store, tombstone: Tombstone) -> None:
    store.execute("INSERT OR REPLACE INTO forgotten VALUES (?, ?, ?, ?, ?)", tombstone)


def tombstones(store: Store) -> list[Tombstone]:
    return [Tombstone(*row) for row in store.rows("SELECT * FROM forgotten")]


def was_forgotten(store: Store, project: str | None, note: Note) -> bool:
    return bool(
        store.row(
            "SELECT 1 FROM forgotten WHERE (id = ? OR digest = ? OR origin = ?) "
            "AND (project IS ? OR project IS NULL)",
            [note.id, text_digest(store.redact(note.text)), note.origin, project],
        )
    )


def to_note(row: sqlite3.Row) -> Note:
    note = Note(
        text=row["text"],
        kind=row["kind"],
        id=row["id"],
        project=row["project"],
        context=row["context"],
        critical=bool(row["critical"]),
        created=row["created"],
        updated=row["updated"],
        source=row["source"],
        status=row["status"],
        superseded_by=row["superseded_by"],
        anchor=Anchor(**json.loads(row["anchor"])) if row["anchor"] else None,
        origin=row["origin"],
        checkout=row["checkout"],
        extra=json.loads(row["extra"]) if row["extra"] else {},
    )
    return with_own_kind(note)


def has_origin(store: Store, prefix: str) -> bool:
    query = "SELECT 1 FROM notes WHERE origin >= :prefix AND origin < :prefix || '~' LIMIT 1"
    return store.row(query, {"prefix": prefix}) is not None


def by_origin(store: Store, prefix: str) -> list[Note]:
    """Lists current notes of every project, newest first. What came with a repository stays in it."""
    where = "origin >= :prefix AND origin < :prefix || '~' AND +status = 'current' AND checkout IS NULL"
    return select(store, f"{where} ORDER BY +created DESC, +position DESC", {"prefix": prefix})


def touched(store: Store, project: str, since: float, until: float, limit: int) -> list[Note]:
    """Gives the notes that were written or finished in the course of work, oldest first."""
    where = f"""position IN (
            SELECT position FROM notes
            WHERE project = :project AND status = 'current' AND created BETWEEN :since AND :until
            UNION ALL SELECT position FROM notes
            WHERE project = :project AND status = 'done' AND updated BETWEEN :since AND :until)
        AND checkout IS NULL AND source NOT LIKE 'import%' AND source NOT IN {FROM_REPOSITORY}
        ORDER BY updated DESC, position DESC LIMIT :limit"""
    values = {"project": project, "since": since, "until": until, "limit": limit}
    return select(store, where, values)[::-1]


def replaced_wordings(store: Store, project: str, since: float) -> list[tuple[str, str | None]]:
    """Gives the earlier words of superseded or corrected notes, each with its new ones, oldest first."""
    sql = """SELECT old.updated AS at, old.text, new.text FROM notes old
        LEFT JOIN notes new ON new.id = old.superseded_by AND new.checkout IS NULL
        WHERE (old.project = :project AND old.status = 'superseded'
            OR old.project IS NULL AND old.status = 'superseded') AND old.updated >= :since
        UNION ALL SELECT history.at, history.text, note.text FROM note_history history
        CROSS JOIN notes note ON note.id = history.note
        WHERE history.at >= :since AND coalesce(note.project, :project) = :project AND note.checkout IS NULL
        ORDER BY at"""
    return [(old, new) for _, old, new in store.rows(sql, {"project": project, "since": since})]
