"""Raw events, in the order in which they arrived.

Finding a forgotten note's words in tables that are not its own.
"""

import json
import sqlite3
from collections.abc import Sequence

from backstory.model import Event, EventKind
from backstory.store import search_index
from backstory.store.database import Store


def add(store: Store, project: str, event: Event) -> int:
    data = store.redacted_json(event.data)
    path = event.path and store.redact(event.path)
    with store.transaction():
        event_id = store.execute(
            "INSERT INTO events (project, checkout, session, at, kind, path, data) VALUES (?,?,?,?,?,?,?)",
            [project, event.checkout, store.redact(event.session), event.at, event.kind, path, data],
        ).lastrowid
        assert event_id is not None
        if event.kind == "message":
            search_index.put(store, "message", str(event_id), project, json.loads(data)["text"], event.at)
    return event_id


def get(store: Store, event_id: int) -> Event | None:
    row = store.row("SELECT * FROM events WHERE id = ?", [event_id])
    return to_event(row) if row else None


def after(store: Store, checkout: int, event_id: int, limit: int = -1) -> list[Event]:
    rows = store.rows(
        "SELECT * FROM events WHERE checkout = ? AND id > ? ORDER BY id LIMIT ?", [checkout, event_id, limit]
    )
    return [to_event(row) for row in rows]


def latest(store: Store, project: str, kind: EventKind, limit: int, since: float = 0) -> list[Event]:
    """Newest first."""
    rows = store.rows(
        "SELECT * FROM events WHERE project = ? AND kind = ? AND at >= ? ORDER BY at DESC, id DESC LIMIT ?",
        [project, kind, since, limit],
    )
    return [to_event(row) for row in rows]


def to_event(row: sqlite3.Row) -> Event:
    data = json.loads(row["data"])
    return Event(row["kind"], row["at"], data, row["path"], row["session"], row["checkout"], row["id"])


def drop_events_with(store: Store, traces: Sequence[str]) -> None:
    """Messages, commands, their output and commits. The caller scrubs the search index afterwards."""
    if not traces:
        return
    holds = " OR ".join(["instr(lower(data), lower(?))"] * len(traces))
    spelled = [json.dumps(trace, ensure_ascii=False)[1:-1] for trace in traces]
    for (event_id,) in store.rows(f"SELECT id FROM events WHERE {holds}", spelled):
        search_index.drop(store, "message", str(event_id))
        store.execute("DELETE FROM events WHERE id = ?", [event_id])
