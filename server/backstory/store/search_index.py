"""Keeps the search index in step. Writers call it inside their own transaction."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import filterfalse
from typing import Literal, NamedTuple

from backstory.errors import StoreBusyError, StoreError
from backstory.rules.terms import STOP_WORDS, first_terms, index_terms, passages
from backstory.store import turns
from backstory.store.database import Store

# In SQLite 3.40 each merge adds levels to the index, which counts as damaged at 2,000. A rebuild resets them.
_MOST_LEVELS = 1000
_PAGES_A_STEP = 50

EntryType = Literal["note", "chapter", "message", "commit", "doc"]
HISTORY_TYPES = ("message", "commit", "doc")
OWN_TERMS, HISTORY_TERMS = _TERM_TABLES = "passage_terms", "passage_terms_of_history"
# No term of a text starts with this, so it sets apart the terms of a passage's surroundings.
AROUND = "+"
_MOST_AROUND = 80
_OPENING_CHARACTERS = 200


class Entry(NamedTuple):
    type: EntryType
    ref: str
    project: str | None
    """No project means global."""
    parts: Sequence[str]
    """These texts are already redacted, and no passage spans two of them."""
    at: float
    about: str = ""
    """These words, such as paths, help to find each passage, but are never shown."""
    minor: bool = False
    """A minor entry ranks low and is found by words alone."""


class Cut(NamedTuple):
    """Holds an entry's passages, each between its part and its terms. Making one needs no lock."""

    entry: Entry
    passages: list[tuple[int, str, str]]


def put(store: Store, type: EntryType, ref: str, project: str | None, text: str, at: float) -> None:
    """Indexes text that is already redacted, in place of an earlier entry of any project."""
    drop(store, type, ref)
    _insert(store, [cut(Entry(type, ref, project, [text], at))])


def put_many(store: Store, entries: Iterable[Entry]) -> None:
    """Each takes the place of its project's earlier entry. Forks of one repository share their commits."""
    put_cut(store, map(cut, entries))


def put_cut(store: Store, cuts: Iterable[Cut]) -> None:
    latest = {each.entry[:3]: each for each in cuts}
    with store.transaction():
        sql = "SELECT DISTINCT ref FROM json_each(?) wanted CROSS JOIN passages ON ref = wanted.value"
        indexed = {ref for (ref,) in store.rows(sql, [json.dumps([ref for _, ref, _ in latest])])}
        for type, ref, project in latest:
            if ref in indexed:
                drop(store, type, ref, project)
        _insert(store, latest.values())


def project_term(project: str | None) -> str:
    """Each passage of history holds this term, so that a search by project needs no join."""
    return f"#{(project or '').encode().hex()}"


def _insert(store: Store, cuts: Iterable[Cut]) -> None:
    with store.transaction():
        id = last_passage(store)
        rows: list[tuple[object, ...]] = []
        terms: dict[str, list[tuple[int, str]]] = {table: [] for table in _TERM_TABLES}
        for entry, pieces in cuts:
            for part, text, words in pieces:
                id += 1
                rows.append((id, *entry[:3], entry.at, text, part, entry.minor))
                terms[_terms_table(entry.type)].append((id, words))
        columns = "id, type, ref, project, at, text, part, minor"
        store.execute_many(f"INSERT INTO passages ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        for table, held in terms.items():
            if held:
                store.execute_many(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", held)


def cut(entry: Entry) -> Cut:
    """How an entry opens says what the rest is about."""
    pieces = [(part, passage) for part, text in enumerate(entry.parts) for passage in passages(text)]
    if entry.type not in HISTORY_TYPES:
        return Cut(entry, [(part, passage, " ".join(index_terms(passage))) for part, passage in pieces])
    opening = pieces[0][1][:_OPENING_CHARACTERS] if len(pieces) > 1 else ""
    around = first_terms(f"{opening} {entry.about}", _MOST_AROUND)
    found = []
    for part, passage in pieces:
        said = index_terms(passage)
        unsaid = filterfalse(STOP_WORDS.__contains__, filterfalse(set(said).__contains__, around))
        own = " ".join([*said, project_term(entry.project)])
        found.append((part, passage, f" {AROUND}".join([own, *unsaid])))
    return Cut(entry, found)


def _terms_table(type: str) -> str:
    return HISTORY_TERMS if type in HISTORY_TYPES else OWN_TERMS


def drop(store: Store, type: EntryType, ref: str, project: str | None = None) -> None:
    """Drops the entry from that project, or from all."""
    sql = "SELECT id FROM passages WHERE ref = ? AND type = ? AND project IS coalesce(?, project)"
    for (passage,) in store.rows(sql, (ref, type, project)):
        store.execute(f"DELETE FROM {_terms_table(type)} WHERE rowid = ?", (passage,))
        store.execute("DELETE FROM passage_vectors WHERE passage = ?", (passage,))
        store.execute("DELETE FROM passages WHERE id = ?", (passage,))


def erase(store: Store, type: EntryType, ref: str) -> None:
    """Leaves no byte of the entry behind. To erase many, `drop` each and `scrub` once."""
    drop(store, type, ref)
    scrub(store, [_terms_table(type)])


def scrub(store: Store, tables: Iterable[str] = _TERM_TABLES) -> None:
    """FTS5 keeps a dropped entry's terms until its segments are merged, which follows the open transaction.

    Its own secure-delete option would make the file unreadable to SQLite before 3.42.
    """
    for table in () if store.is_hurried else tables:
        store.after_commit(table, partial(_merge, store, table))


def _merge(store: Store, table: str) -> None:
    command = f"INSERT INTO {table} ({table}, rank) VALUES (?, ?)"

    def step(pages: int) -> bool:
        before = store.connection.total_changes
        store.execute(command, ["merge", pages])
        return store.connection.total_changes - before > 1

    with store.transaction():
        store.execute(command, ["usermerge", 2])  # Otherwise the steps stop short of one segment.
        step(-_PAGES_A_STEP)  # The sign begins a merge of all segments.
    turns.repeat(store, lambda: step(_PAGES_A_STEP))
    # The index's structure record has the number of levels as a varint, from its fifth byte.
    first, second = store.value(f"SELECT substr(block, 5, 2) FROM {table}_data WHERE id = 10")
    if first & 0x80 and (first & 0x7F) << 7 | second > _MOST_LEVELS:
        store.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")


def clear(store: Store) -> None:
    """Empties the index a few entries at a time. What others add meanwhile stays."""

    def drop_span(span: tuple[int, int]) -> None:
        for table in _TERM_TABLES:
            store.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", span)
        store.execute("DELETE FROM passage_vectors WHERE passage BETWEEN ? AND ?", span)
        store.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", span)

    damaged_up_to = 0
    try:
        turns.each(store, turns.spans(store, "passages", 50), drop_span)
        scrub(store)
    except StoreBusyError:
        raise
    except StoreError:
        damaged_up_to = last_passage(store)
    # Rebuilding from what little content is left also works when the index itself is damaged.
    with store.transaction():
        store.execute("DELETE FROM passages WHERE id <= ?", [damaged_up_to])
        store.execute("DELETE FROM passage_vectors WHERE passage NOT IN (SELECT id FROM passages)")
        for table in _TERM_TABLES:
            store.execute(f"DELETE FROM {table}_content WHERE id NOT IN (SELECT id FROM passages)")
            store.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")


def is_sound(store: Store) -> bool:
    """Tells whether every current note is indexed, and every passage has its terms."""
    missing_notes = """
        SELECT 1 FROM notes n WHERE status = 'current'
        AND NOT EXISTS (SELECT 1 FROM passages WHERE ref = n.id AND type = 'note')"""
    missing_terms = " EXCEPT ".join(f"SELECT rowid FROM {table}" for table in ("passages", *_TERM_TABLES))
    return store.row(f"SELECT 1 WHERE EXISTS ({missing_notes}) OR EXISTS ({missing_terms})") is None


def last_passage(store: Store) -> int:
    """Returns the highest id ever given out. It only falls when the file is replaced by a backup."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'passages'") or 0)
