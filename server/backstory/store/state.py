"""Stores small JSON values by key: cursors, tallies and caches. Callers redact what came from outside."""

import json
from typing import Any, Generic, Literal, TypeVar

from backstory.store.database import Store

T = TypeVar("T")


class Key(Generic[T]):
    """Names one value in the table, with its type. `Memory.read` and `Memory.write` take it.

    A feature declares its keys beside its code, except those in `decisions`. Names and JSON are released.
    """

    def __init__(self, name: str, default: T, per: Literal["checkout", "project", "store"]) -> None:
        self.name = name
        self.per = per
        self._default = json.dumps(default)

    def read(self, store: Store, owner: object = None) -> T:
        """`owner` is the id of the checkout or project, or whatever else tells two values apart."""
        stored = store.value("SELECT value FROM state WHERE key = ?", [self._row(owner)])
        value: T = json.loads(self._default if stored is None else stored)
        return value

    def write(self, store: Store, value: T, owner: object = None) -> None:
        put(store, self._row(owner), value)

    def delete(self, store: Store, owner: object = None) -> None:
        delete(store, self._row(owner))

    def _row(self, owner: object) -> str:
        return self.name if owner is None else f"{self.name}:{owner}"


def get(store: Store, key: str, default: Any = None) -> Any:
    value = store.value("SELECT value FROM state WHERE key = ?", [key])
    return default if value is None else json.loads(value)


def put(store: Store, key: str, value: Any) -> None:
    store.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", [key, json.dumps(value)])


def delete(store: Store, key: str) -> None:
    store.execute("DELETE FROM state WHERE key = ?", [key])


_REVISION = Key[int]("revision", 0, "store")


def revision(store: Store) -> int:
    """Grows whenever a note or a chapter changes, in any process."""
    return _REVISION.read(store)


def bump_revision(store: Store) -> None:
    store.execute(
        "INSERT INTO state VALUES ('revision', 1) ON CONFLICT (key) DO UPDATE SET value = value + 1"
    )
