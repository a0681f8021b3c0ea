"""Keeps each model's vectors of the passages, and says which are still to be made."""

import json
import math
import sqlite3
from collections.abc import Iterable, Sequence

from backstory.store.database import Store

_WAITING = """p.id > :after AND NOT EXISTS (
    SELECT 1 FROM passage_vectors WHERE passage = p.id AND model = :model) AND NOT p.minor"""
_IS_OWN = "p.type IN ('note', 'chapter')"


def waiting(
    store: Store,
    model: str,
    project: str | None,
    *,
    history: bool,
    after: int = 0,
    most: int = -1,
    recent: float = math.inf,
) -> list[int]:
    """Lists the notes and chapters, or else the history, with no vector yet and an id above `after`.

    The project's own come first. Then come those that say more than a subject line or are from the time
    `recent` on: conversations, which thousands of documents must not hold up, and the rest by date.
    """
    sql = f"""
        SELECT json_group_array(id) FROM (
            SELECT p.id FROM passages p WHERE {_WAITING} AND ({_IS_OWN}) != :history
            ORDER BY p.project IS NOT :project, :history AND length(p.text) < 80 AND p.at < :recent,
                p.type != 'message', p.at DESC, p.id
            LIMIT :most)"""
    values = {"model": model, "project": project, "history": history, "after": after, "most": most}
    ids: list[int] = json.loads(store.value(sql, values | {"recent": recent}))
    return ids


def count_waiting(store: Store, model: str) -> int:
    return int(store.value(f"SELECT count(*) FROM passages p WHERE {_WAITING}", {"model": model, "after": 0}))


def texts(store: Store, passages: Sequence[int], project: str | None = None) -> list[tuple[int, str]]:
    """With a project, it leaves out those of the others."""
    sql = """
        SELECT p.id, p.text FROM json_each(:ids) wanted CROSS JOIN passages p ON p.id = wanted.value
        WHERE coalesce(p.project = :project, 1)"""
    rows = store.rows(sql, {"ids": json.dumps(passages), "project": project})
    return [(row["id"], row["text"]) for row in rows]


def add(store: Store, model: str, vectors: Iterable[tuple[int, bytes]]) -> None:
    """A passage that was erased while its vector was being made gets none."""
    store.execute_many(
        "INSERT OR IGNORE INTO passage_vectors SELECT NULL, ?, id, ? FROM passages WHERE id = ?",
        [(model, vector, passage) for passage, vector in vectors],
    )


def made_after(store: Store, model: str, project: str | None, id: int, most: int) -> list[sqlite3.Row]:
    """Gives rows of a vector's id, its passage and its bytes, for a project and global notes or for all."""
    sql = """
        SELECT v.id, v.passage, v.vector FROM passage_vectors v CROSS JOIN passages p ON p.id = v.passage
        WHERE v.id > :id AND v.model = :model AND coalesce(p.project = :project, 1)
        ORDER BY v.id LIMIT :most"""
    return store.rows(sql, {"model": model, "project": project, "id": id, "most": most})


def last_made(store: Store) -> int:
    """Returns the highest id ever given out. It only falls when the file is replaced by a backup."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'passage_vectors'") or 0)


def keep_only(store: Store, model: str) -> None:
    store.execute("DELETE FROM passage_vectors WHERE model != ?", [model])
