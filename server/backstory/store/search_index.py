"""Keeps the search index and each model's vectors in step. Writers call it inside their own transaction.

Vectors are made in the order of passages, so one id says how far a model has got.
"""

from collections.abc import Iterable
from typing import Literal

from backstory.rules.terms import index_terms, passages
from backstory.store import state
from backstory.store.database import Store

# In SQLite 3.40 each merge adds levels to the index, which counts as damaged at 2,000. A rebuild resets them.
_MERGES_A_REBUILD = 50
_MERGES = state.Key[int]("index_merges", 0, "store")

EntryType = Literal["note", "chapter", "message"]


def put(store: Store, type: EntryType, ref: str, project: str | None, text: str, at: float) -> None:
    """Indexes text that is already redacted, in place of an earlier entry. No project means global."""
    drop(store, type, ref)
    for passage in passages(text):
        store.execute(
            "INSERT INTO passages (type, ref, project, at, text) VALUES (?, ?, ?, ?, ?)",
            (type, ref, project, at, passage),
        )
        store.execute(
            "INSERT INTO passage_terms (rowid, terms) VALUES (last_insert_rowid(), ?)",
            (" ".join(index_terms(passage)),),
        )


def drop(store: Store, type: EntryType, ref: str) -> None:
    for (passage,) in store.rows("SELECT id FROM passages WHERE ref = ? AND type = ?", (ref, type)):
        store.execute("DELETE FROM passage_terms WHERE rowid = ?", (passage,))
        store.execute("DELETE FROM passage_vectors WHERE passage = ?", (passage,))
        store.execute("DELETE FROM passages WHERE id = ?", (passage,))


def erase(store: Store, type: EntryType, ref: str) -> None:
    """Leaves no byte of the entry behind. To erase many, `drop` each and `scrub` once."""
    drop(store, type, ref)
    scrub(store)


def scrub(store: Store) -> None:
    """FTS5 keeps a dropped entry's terms until its segments are merged.

    Its own secure-delete option would make the file unreadable to SQLite before 3.42.
    """
    with store.transaction():
        merges = (_MERGES.read(store) + 1) % _MERGES_A_REBUILD
        _MERGES.write(store, merges)
        command = "optimize" if merges else "rebuild"
        store.execute("INSERT INTO passage_terms (passage_terms) VALUES (?)", [command])


def clear(store: Store) -> None:
    store.execute("DELETE FROM passage_vectors")
    store.execute("DELETE FROM passages")
    # Emptying the content and rebuilding from it also works when the index itself is damaged.
    store.execute("DELETE FROM passage_terms_content")
    store.execute("INSERT INTO passage_terms (passage_terms) VALUES ('rebuild')")


def is_sound(store: Store) -> bool:
    """Tells whether every current note is indexed, and every passage has its terms."""
    missing_notes = """
        SELECT 1 FROM notes n WHERE status = 'current'
        AND NOT EXISTS (SELECT 1 FROM passages WHERE ref = n.id AND type = 'note')"""
    missing_terms = "SELECT id FROM passages EXCEPT SELECT rowid FROM passage_terms"
    return store.row(f"SELECT 1 WHERE EXISTS ({missing_notes}) OR EXISTS ({missing_terms})") is None


def last_embedded(store: Store, model: str) -> int:
    return int(store.value("SELECT max(passage) FROM passage_vectors WHERE model = ?", [model]) or 0)


def texts_after(store: Store, passage: int, most: int) -> list[tuple[int, str]]:
    rows = store.rows("SELECT id, text FROM passages WHERE id > ? ORDER BY id LIMIT ?", [passage, most])
    return [(row["id"], row["text"]) for row in rows]


def count_waiting(store: Store, model: str) -> int:
    return int(store.value("SELECT count(*) FROM passages WHERE id > ?", [last_embedded(store, model)]))


def add(store: Store, model: str, vectors: Iterable[tuple[int, bytes]]) -> None:
    """A passage that was erased while its vector was being made gets none."""
    store.execute_many(
        "INSERT OR IGNORE INTO passage_vectors SELECT ?, id, ? FROM passages WHERE id = ?",
        [(model, vector, passage) for passage, vector in vectors],
    )


def after(store: Store, model: str, passage: int, most: int) -> list[tuple[int, bytes]]:
    sql = (
        "SELECT passage, vector FROM passage_vectors WHERE model = ? AND passage > ? ORDER BY passage LIMIT ?"
    )
    return [(row["passage"], row["vector"]) for row in store.rows(sql, [model, passage, most])]


def last_passage(store: Store) -> int:
    """Returns the highest id ever given out. It only falls when the file is replaced by a backup."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'passages'") or 0)


def keep_only(store: Store, model: str) -> None:
    store.execute("DELETE FROM passage_vectors WHERE model != ?", [model])
