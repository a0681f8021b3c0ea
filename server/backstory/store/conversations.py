"""Stores one row for each agent conversation. It holds ids, digests and counts, and none of what was said."""

import json

from backstory.model import Json
from backstory.store.database import Store


def progress(store: Store, session: str) -> Json:
    found: Json = json.loads(
        store.value("SELECT progress FROM conversations WHERE session = ?", [session]) or "{}"
    )
    return found


def put(store: Store, session: str, host: str, kept: Json, captured: float = 0, delivered: float = 0) -> None:
    store.execute(
        """INSERT INTO conversations VALUES (?, ?, ?, ?, ?) ON CONFLICT (session) DO UPDATE SET
        captured = max(captured, excluded.captured), delivered = max(delivered, excluded.delivered),
        progress = excluded.progress""",
        [session, host, captured, delivered, json.dumps(kept, separators=(",", ":"))],
    )


def last_contact(store: Store, host: str) -> tuple[float, float]:
    """Returns when a hook of this host last stored something, and last handed memory over. 0 means never."""
    row = store.row("SELECT max(captured), max(delivered) FROM conversations WHERE host = ?", [host])
    return (row[0] or 0, row[1] or 0) if row else (0, 0)


def drop_before(store: Store, host: str, at: float) -> None:
    store.execute("DELETE FROM conversations WHERE host = ? AND max(captured, delivered) < ?", [host, at])
