"""What happened lately, and letting go of what no longer did."""

from backstory.model import Event, Note
from backstory.store import events, notes, search_index
from backstory.store.database import Store


def events_between(store: Store, checkout: int, first: int, last: int) -> list[Event]:
    sql = "SELECT * FROM events WHERE checkout = ? AND id BETWEEN ? AND ? ORDER BY id"
    return [events.to_event(row) for row in store.rows(sql, [checkout, first, last])]


def prompts(store: Store, project: str, checkout: int, since: float, limit: int) -> list[str]:
    """Newest first."""
    sql = """SELECT json_extract(data, '$.text') FROM events
        WHERE project = ? AND kind = 'message' AND at >= ? AND +checkout = ?
        AND json_extract(data, '$.role') = 'user' ORDER BY at DESC, id DESC LIMIT ?"""
    return [text for (text,) in store.rows(sql, [project, since, checkout, limit])]


def notes_touched(store: Store, project: str, since: float, until: float, limit: int) -> list[Note]:
    """Those that were written or finished in the course of work, oldest first."""
    where = """position IN (
            SELECT position FROM notes
            WHERE project = :project AND status = 'current' AND created BETWEEN :since AND :until
            UNION ALL SELECT position FROM notes
            WHERE project = :project AND status = 'done' AND updated BETWEEN :since AND :until)
        AND checkout IS NULL AND source NOT LIKE 'import%'
        ORDER BY updated DESC, position DESC LIMIT :limit"""
    values = {"project": project, "since": since, "until": until, "limit": limit}
    return notes.select(store, where, values)[::-1]


def replaced_wordings(store: Store, project: str, since: float) -> list[tuple[str, str | None]]:
    """What notes said before they were superseded or corrected, and what holds instead; oldest first."""
    sql = """SELECT old.updated AS at, old.text, new.text FROM notes old
        LEFT JOIN notes new ON new.id = old.superseded_by AND new.checkout IS NULL
        WHERE (old.project = :project AND old.status = 'superseded'
            OR old.project IS NULL AND old.status = 'superseded') AND old.updated >= :since
        UNION ALL SELECT history.at, history.text, note.text FROM note_history history
        CROSS JOIN notes note ON note.id = history.note
        WHERE history.at >= :since AND coalesce(note.project, :project) = :project AND note.checkout IS NULL
        ORDER BY at"""
    return [(old, new) for _, old, new in store.rows(sql, {"project": project, "since": since})]


def message_passages(store: Store, project: str) -> list[tuple[str, str]]:
    """The searchable ones, newest first, each after the id of its message."""
    sql = """SELECT ref, text FROM passages INDEXED BY passages_of_messages
        WHERE project = ? AND type = 'message' ORDER BY at DESC, id DESC"""
    return [(ref, text) for ref, text in store.rows(sql, [project])]


def searchable_messages(store: Store, project: str) -> list[str]:
    return list(dict(message_passages(store, project)))


def keep_searchable(store: Store, project: str, most: int) -> None:
    with store.transaction():
        for ref in searchable_messages(store, project)[most:]:
            search_index.drop(store, "message", ref)


def drop_events_before(store: Store, project: str, at: float) -> None:
    """Except messages that are still searchable."""
    store.execute(
        """DELETE FROM events WHERE project = :project AND at < :at AND id NOT IN (
            SELECT CAST(ref AS INTEGER) FROM passages INDEXED BY passages_of_messages
            WHERE project = :project AND type = 'message')""",
        {"project": project, "at": at},
    )
