"""Zeroes the unused space inside a store's pages.

SQLite zeroes a deleted row, but not the copies left where it lay before a page was split. VACUUM would, but
it locks everybody out for as long as it takes to write the whole file. So the space between each page's cell
pointers and its cells, which SQLite never reads, is cleared a few pages at a time under SQLite's own lock.
The offsets are those of https://sqlite.org/fileformat2.html, which SQLite promises never to change.
"""

import os
from contextlib import closing
from typing import BinaryIO

from backstory.errors import StoreError
from backstory.store import backups
from backstory.store.database import Store
from backstory.store.pace import Pace

_PAGES_A_TURN = 1500
_TREE_PAGE = (1, 5)
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_LOCK_BYTE = 1 << 30
_CHANGE_COUNTERS = (24, 92)


def clear(store: Store) -> None:
    if not store.value("PRAGMA auto_vacuum") or store.value("PRAGMA journal_mode") == "wal":
        store.rows("VACUUM")  # Another program has changed the file's layout.
        return
    size, pace = store.value("PRAGMA page_size"), Pace(store)
    # As the file shrinks, pages move towards its start. Going the same way misses none.
    for last in range(store.value("PRAGMA page_count"), 2, -_PAGES_A_TURN):
        pace.rest()
        try:
            with store.explained(), closing(backups.connect(store.path)) as lock:
                lock.execute("BEGIN EXCLUSIVE")
                # Closing the file drops all of this process's locks on it. No other thread has one now.
                with store.path.open("r+b", buffering=0) as file:
                    _clear_pages(file, size, range(max(3, last - _PAGES_A_TURN + 1), last + 1))
        except OSError as error:
            raise StoreError(f"The store {store.path} cannot be written: {error.strerror}") from error


def _clear_pages(file: BinaryIO, size: int, numbers: range) -> None:
    usable = size - _read(file, 20, 1)[0]
    pages = _read(file, (numbers.start - 1) * size, len(numbers) * size)
    gaps = []
    for index, number in enumerate(numbers[: len(pages) // size]):
        gap = _gap(pages[index * size : index * size + usable])
        if gap and _is_in_a_tree(file, number, size, usable):
            gaps.append(((number - 1) * size + gap.start, len(gap)))
    if gaps:
        # A new count makes every connection read its pages again, and not write the old bytes back.
        count = (int.from_bytes(_read(file, _CHANGE_COUNTERS[0], 4)) + 1) % (1 << 32)
        for offset in _CHANGE_COUNTERS:
            _write(file, offset, count.to_bytes(4))
        for offset, length in gaps:
            _write(file, offset, bytes(length))
        os.fsync(file.fileno())


def _gap(page: bytes) -> range | None:
    """Returns the page's unused space, if anything is left in it."""
    if page[0] not in _HEADER_BYTES:
        return None
    start = _HEADER_BYTES[page[0]] + 2 * int.from_bytes(page[3:5])
    stop = int.from_bytes(page[5:7]) or 65536
    is_dirty = start < stop <= len(page) and page.count(0, start, stop) < stop - start
    return range(start, stop) if is_dirty else None


def _is_in_a_tree(file: BinaryIO, number: int, size: int, usable: int) -> bool:
    """Another kind of page may begin with the same byte, so the file's map of its pages is asked."""
    run = usable // 5 + 1
    its_map = (number - 2) // run * run + 2
    its_map += its_map == _LOCK_BYTE // size + 1
    offset = (its_map - 1) * size + 5 * (number - its_map - 1)
    return number > its_map and _read(file, offset, 1)[0] in _TREE_PAGE


def _read(file: BinaryIO, offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length)


def _write(file: BinaryIO, offset: int, data: bytes) -> None:
    file.seek(offset)
    file.write(data)
