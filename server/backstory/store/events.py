"""Stores raw events in the order in which they arrived, finds them again, and drops old ones."""

import json
import sqlite3
from collections.abc import Sequence

from backstory.model import Event, EventKind, EventOf
from backstory.store.database import Store


def add(store: Store, project: str, event: Event) -> int:
    data = store.redacted_json(event.data)
    path = event.path and store.redact(event.path)
    session, branch = store.redact(event.session), store.redact(event.branch)
    with store.transaction():
        event_id = store.execute(
            """INSERT INTO events (project, checkout, session, at, kind, path, data, branch)
            VALUES (?,?,?,?,?,?,?,?)""",
            [project, event.checkout, session, event.at, event.kind, path, data, branch],
        ).lastrowid
        assert event_id is not None
    return event_id


def get(store: Store, event_id: int) -> Event | None:
    row = store.row("SELECT * FROM events WHERE id = ?", [event_id])
    return _to_event(row) if row else None


def after(
    store: Store, checkout: int, event_id: int, limit: int = -1, kinds: Sequence[EventKind] = ()
) -> list[Event]:
    """Without `kinds`, events of every kind count."""
    return _select(store, "id > ? ORDER BY id", checkout, kinds, event_id, limit)


def up_to(
    store: Store, checkout: int, event_id: int, limit: int, kinds: Sequence[EventKind] = ()
) -> list[Event]:
    """Gives the last `limit` events up to and including this one, oldest first."""
    return _select(store, "id <= ? ORDER BY id DESC", checkout, kinds, event_id, limit)[::-1]


def _select(
    store: Store, which: str, checkout: int, kinds: Sequence[EventKind], event_id: int, limit: int
) -> list[Event]:
    of_kind = "kind IN (SELECT value FROM json_each(?)) AND " if kinds else ""
    values = [checkout, *([json.dumps(kinds)] if kinds else []), event_id, limit]
    rows = store.rows(f"SELECT * FROM events WHERE checkout = ? AND {of_kind}{which} LIMIT ?", values)
    return [_to_event(row) for row in rows]


def between(store: Store, checkout: int, first: int, last: int) -> list[Event]:
    sql = "SELECT * FROM events WHERE checkout = ? AND id BETWEEN ? AND ? ORDER BY id"
    return [_to_event(row) for row in store.rows(sql, [checkout, first, last])]


def latest(store: Store, project: str, kind: EventKind, limit: int, since: float = 0) -> list[Event]:
    """The newest comes first."""
    rows = store.rows(
        "SELECT * FROM events WHERE project = ? AND kind = ? AND at >= ? ORDER BY at DESC, id DESC LIMIT ?",
        [project, kind, since, limit],
    )
    return [_to_event(row) for row in rows]


def last_edit_by_another(store: Store, project: str, edit: Event, since: float) -> Event | None:
    """Finds the newest edit of the same file, on the same branch, by another session that has not ended."""
    row = store.row(
        """SELECT * FROM events made WHERE project = :project AND kind = 'edit' AND at >= :since
        AND +checkout = :checkout AND path = :path AND branch = :branch AND session NOT IN (:session, '')
        AND NOT EXISTS (SELECT 1 FROM events WHERE project = :project AND kind = 'closed'
            AND at >= made.at AND session = made.session)
        ORDER BY at DESC LIMIT 1""",
        edit._asdict() | {"project": project, "since": since},
    )
    return _to_event(row) if row else None


def _to_event(row: sqlite3.Row) -> Event:
    data = json.loads(row["data"])
    event: Event = EventOf(
        row["kind"], row["at"], data, row["path"], row["session"], row["checkout"], row["id"]
    )
    return event._replace(branch=row["branch"])


def drop(store: Store, event_id: int) -> None:
    from backstory.store import search_index  # Shell hooks load this module, and never need the index.

    search_index.drop(store, "message", str(event_id))
    store.execute("DELETE FROM events WHERE id = ?", [event_id])


def prompts(store: Store, project: str, checkout: int, since: float, limit: int) -> list[str]:
    """The newest comes first."""
    sql = """SELECT json_extract(data, '$.text') FROM events
        WHERE project = ? AND kind = 'message' AND at >= ? AND +checkout = ?
        AND json_extract(data, '$.role') = 'user' ORDER BY at DESC, id DESC LIMIT ?"""
    return [text for (text,) in store.rows(sql, [project, since, checkout, limit])]


def message_passages(store: Store, project: str, most: int = 200) -> list[tuple[str, str]]:
    """Gives the newest passages of conversations, each after the id of its exchange."""
    sql = """SELECT ref, text FROM passages INDEXED BY passages_of_messages
        WHERE project = ? AND type = 'message' ORDER BY at DESC, id DESC LIMIT ?"""
    return [(ref, text) for ref, text in store.rows(sql, [project, most])]


def of_conversations(store: Store, project: str, after_id: int, limit: int) -> list[Event]:
    """Gives the messages and the agents' edits after an event, in order."""
    sql = """SELECT * FROM events WHERE id > ? AND +project = ?
        AND (+kind = 'message' OR +kind = 'edit' AND json_extract(data, '$.by') = 'agent')
        ORDER BY id LIMIT ?"""
    return [_to_event(row) for row in store.rows(sql, [after_id, project, limit])]


def last_id(store: Store) -> int:
    return int(store.value("SELECT max(id) FROM events") or 0)


def drop_before(store: Store, project: str, at: float, kept: Sequence[int] = ()) -> None:
    sql = "DELETE FROM events WHERE project = ? AND at < ? AND id NOT IN (SELECT value FROM json_each(?))"
    store.execute(sql, [project, at, json.dumps(kept)])
