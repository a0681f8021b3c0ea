"""Caches where a checkout holds each note's code."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from backstory.model import Note, Place, Scope
from backstory.store import notes
from backstory.store.database import Store


class CachedPlace(NamedTuple):
    place: Place
    basis: str
    """These are checksums of what the place was worked out from. It holds for as long as they do."""
    searched: float = 0.0
    """Files untouched since this moment are known not to have the code that is gone."""


def load(store: Store, checkout: int, note_ids: Iterable[str]) -> dict[str, CachedPlace]:
    rows = store.rows(
        "SELECT note, basis, searched, path, start_line, end_line, state FROM places "
        "WHERE checkout = ? AND note IN (SELECT value FROM json_each(?))",
        [checkout, json.dumps(list(note_ids))],
    )
    return {note: CachedPlace(Place(*place), basis, searched) for note, basis, searched, *place in rows}


def notes_seen_in(store: Store, scope: Scope, path: str) -> list[Note]:
    seen = "SELECT note FROM places WHERE checkout = :checkout AND path = :path"
    where = f"id IN ({seen}) AND +status = 'current' AND {notes.IN_CHECKOUT.format('notes')}"
    return notes.select(store, where, scope._asdict() | {"path": path})


def left_unsearched(store: Store, checkout: int, limit: int) -> list[Note]:
    where = "id IN (SELECT note FROM places WHERE checkout = :checkout AND basis = '') LIMIT :limit"
    return notes.select(store, where, {"checkout": checkout, "limit": limit})


def save(store: Store, checkout: int, sightings: Mapping[str, CachedPlace]) -> None:
    """A note that was forgotten in the meantime gets no row."""
    with store.transaction():
        store.execute_many(
            "INSERT OR REPLACE INTO places SELECT id, ?, ?, ?, ?, ?, ?, ? FROM notes WHERE id = ?",
            [(checkout, *seen.place, seen.basis, seen.searched, note) for note, seen in sightings.items()],
        )
