"""Does long work in short transactions, so that no lock is held for a time that grows with the store."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from backstory.store.database import Store
from backstory.store.pace import Pace

T = TypeVar("T")

_TURN_SECONDS = 0.03


def each(store: Store, items: Iterable[T], work: Callable[[T], object], pace: Pace | None = None) -> None:
    """What earlier turns did stays done if the work fails. Other processes may write between two items."""
    pace, waiting = pace or Pace(store), iter(items)
    is_left = True
    while is_left:
        pace.rest()
        with store.transaction():
            until, is_left = time.monotonic() + _TURN_SECONDS, False
            for item in waiting:
                work(item)
                if is_left := time.monotonic() > until:
                    break


def those(store: Store, items: Iterable[T], work: Callable[[T], bool]) -> list[T]:
    """Does as `each` does, and lists the items for which the work returned true."""
    found: list[T] = []
    each(store, items, lambda item: found.append(item) if work(item) else None)
    return found


def repeat(store: Store, step: Callable[[], object]) -> None:
    """Takes the step until it returns something false."""
    each(store, iter(lambda: bool(step()), False), lambda _: None)


def spans(store: Store, table: str, rows: int = 200) -> Iterator[tuple[int, int]]:
    """Cuts a table into runs of rows, for `rowid BETWEEN ? AND ?`. Rows added later are left out."""
    end = store.value(f"SELECT max(rowid) FROM {table}") or 0
    sql = f"SELECT max(id) FROM (SELECT rowid AS id FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT ?)"
    first = 0
    while first <= end and (last := store.value(sql, [first, rows])) is not None:
        yield first, min(last, end)
        first = last + 1
