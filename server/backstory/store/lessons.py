"""Stores what waits to be learned from, and the user's rulings. A ruling goes when its exchange does."""

import json
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from backstory.model import Note
from backstory.store import exchanges, notes
from backstory.store.database import Store
from backstory.store.exchanges import Exchange

Way = Literal["exchange", "closely", "commit", "model"]
"""An exchange waits to be read, then to be read closely, and for the user's own model. A commit waits too."""


class Ruling(NamedTuple):
    """A ruling is a sentence in which the user chose, forbade or took back something."""

    exchange: str
    at: float
    text: str
    target: str = ""
    """It takes back this exchange without naming its subject, as in "scratch that"."""


def add_waiting(store: Store, project: str, way: Way, ref: str) -> None:
    store.execute("INSERT OR IGNORE INTO unlearned VALUES (?, ?, ?)", [project, way, ref])


def drop_waiting(store: Store, project: str, way: Way, ref: str) -> None:
    store.execute("DELETE FROM unlearned WHERE project = ? AND way = ? AND ref = ?", [project, way, ref])


def waiting(store: Store, project: str, way: Way, most: int = -1) -> list[str]:
    sql = "SELECT ref FROM unlearned WHERE project = ? AND way = ? LIMIT ?"
    return [ref for (ref,) in store.rows(sql, [project, way, most])]


def waiting_exchanges(store: Store, project: str, way: Way, most: int, first_from: float = 0) -> list[str]:
    """Lists the user's own before the repository's, each in order of time, beginning at `first_from`."""
    sql = """SELECT ref FROM unlearned u LEFT JOIN exchanges e ON e.id = u.ref
             WHERE u.project = ? AND way = ? ORDER BY e.published, e.at < ?, e.at LIMIT ?"""
    return [ref for (ref,) in store.rows(sql, [project, way, first_from, most])]


def exchange_after(store: Store, exchange: Exchange) -> Exchange | None:
    sql = "SELECT id FROM exchanges WHERE project = ? AND session = ? AND at > ? ORDER BY at LIMIT 1"
    found = store.value(sql, [exchange.project, exchange.session, exchange.at])
    return exchanges.get(store, found) if found else None


def add_rulings(store: Store, project: str, rulings: Iterable[tuple[Ruling, Collection[str]]]) -> None:
    """Each comes with the terms by which to find it. Its words are those of a redacted exchange."""
    sql = """INSERT INTO rulings SELECT :project, :exchange, :at, :text, :target, :terms WHERE NOT EXISTS
             (SELECT 1 FROM rulings WHERE exchange = :exchange AND text = :text AND target = :target)"""
    for ruling, terms in rulings:
        store.execute(sql, ruling._asdict() | {"project": project, "terms": " ".join(sorted(terms))})


def rulings_after(store: Store, project: str, at: float, most: int) -> list[tuple[Ruling, set[str]]]:
    sql = """SELECT exchange, at, text, target, terms FROM rulings
             WHERE project = ? AND at > ? ORDER BY at DESC LIMIT ?"""
    return [(Ruling(*row[:4]), set(row[4].split())) for row in store.rows(sql, [project, at, most])]


def from_sources(store: Store, project: str, sources: Collection[str]) -> list[Note]:
    """Lists the notes of any status that quote one of these exchanges or commits."""
    where = """project = :project AND extra IS NOT NULL
               AND json_extract(extra, '$.from') IN (SELECT value FROM json_each(:sources))"""
    return notes.select(store, where, {"project": project, "sources": json.dumps(list(sources))})


def with_source(store: Store, project: str, source: str, most: int) -> list[Note]:
    where = """project = :project AND status = 'current' AND kind = 'pattern' AND source = :source
               ORDER BY created DESC LIMIT :most"""
    return notes.select(store, where, {"project": project, "source": source, "most": most})
