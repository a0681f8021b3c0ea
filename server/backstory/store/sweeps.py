"""Goes through whole tables a few rows at a time, so that nobody waits for it."""

import json
from collections.abc import Callable, Sequence

from backstory.model import Chapter, Note
from backstory.store import chapters, notes, search_index, turns
from backstory.store.database import Store

_ROWS = 50


def drop_events_with(store: Store, traces: Sequence[str]) -> None:
    """Drops the events that hold a forgotten note's words. The caller then scrubs the search index."""
    holds = "EXISTS (SELECT 1 FROM json_each(?) trace WHERE instr(lower(data), lower(trace.value)))"
    spelled = json.dumps([json.dumps(trace, ensure_ascii=False)[1:-1] for trace in traces])

    def drop(span: tuple[int, int]) -> None:
        sql = f"SELECT id FROM events WHERE id BETWEEN ? AND ? AND {holds}"
        for (event_id,) in store.rows(sql, [*span, spelled]):
            search_index.drop(store, "message", str(event_id))
            store.execute("DELETE FROM events WHERE id = ?", [event_id])

    turns.each(store, turns.spans(store, "events", _ROWS) if traces else (), drop)


def drop_conversation(store: Store, project: str, session: str, since: float, until: float) -> None:
    """Drops what was said, run and changed in a time of one session, whichever host it is named after."""
    sql = """DELETE FROM events WHERE id BETWEEN :first AND :last
        AND +project = :project AND +kind IN ('message', 'edit', 'command')
        AND substr(session, instr(session, ':') + 1) = :session AND (:session != '' OR kind = 'message')
        AND min(at, coalesce(json_extract(data, '$.at'), at)) < :until AND +at >= :since"""
    values = {"project": project, "session": session, "since": since, "until": until}
    spans = turns.spans(store, "events")
    turns.each(store, spans, lambda span: store.execute(sql, values | {"first": span[0], "last": span[1]}))


def each_note(store: Store, work: Callable[[Note], object]) -> None:
    """Visits the current notes of every project, each in the transaction in which it was read."""

    def visit(span: tuple[int, int]) -> None:
        where = "position BETWEEN :first AND :last AND +status = 'current'"
        for note in notes.select(store, where, {"first": span[0], "last": span[1]}):
            work(note)

    turns.each(store, turns.spans(store, "notes", _ROWS), visit)


def each_chapter(store: Store, work: Callable[[Chapter], object], clues: Sequence[str] = ("",)) -> None:
    """Visits the chapters of every project that hold one of these pieces of lower-case text."""
    holds = "EXISTS (SELECT 1 FROM json_each(?) clue WHERE instr(lower(title || parts), clue.value))"

    def visit(span: tuple[int, int]) -> None:
        sql = f"SELECT id FROM chapters WHERE rowid BETWEEN ? AND ? AND {holds}"
        found = [chapter_id for (chapter_id,) in store.rows(sql, [*span, json.dumps(list(clues))])]
        for chapter in chapters.get_many(store, found):
            work(chapter)

    turns.each(store, turns.spans(store, "chapters", _ROWS // 5), visit)
