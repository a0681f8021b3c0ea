"""Holds vectors in memory, and finds those that lie nearest to a question."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SCALE = 127
# This many vectors, widened to floats, still fit the processor's cache.
BLOCK = 256
# Floats are searched three times as fast as bytes, in four times the memory. They may take 25 MB.
_WIDE_BLOCKS = 64


def packed(vector: NDArray[np.float32]) -> bytes:
    """Uses a byte for each dimension, which takes a quarter of the space and keeps the order of hits."""
    return np.round(vector * (_SCALE / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


class Nearness:
    """Holds the cosine between one question and each passage."""

    def __init__(self, ids: NDArray[np.int64], cosines: NDArray[np.float32]) -> None:
        """The ids are in rising order."""
        self._ids = ids
        self._cosines = cosines
        sample = np.sort(cosines[:: len(ids) // 1000 + 1])
        # Among a few passages the middle one may well be an answer, so it is no measure of chance.
        self.usual = float(sample[len(sample) // 2]) if len(ids) >= 30 else 0.0

    def among(self, passages: Sequence[int]) -> "Nearness | None":
        is_among = np.isin(self._ids, passages)
        return Nearness(self._ids[is_among], self._cosines[is_among]) if is_among.any() else None

    def best_first(self, most: int) -> list[int]:
        distances = -self._cosines
        rows = np.argpartition(distances, most)[:most] if most < len(distances) else slice(None)
        ids: list[int] = self._ids[rows][np.argsort(distances[rows], kind="stable")].tolist()
        return ids

    def of(self, passages: Sequence[int]) -> dict[int, float]:
        """Leaves out those that have no vector."""
        rows = np.searchsorted(self._ids, passages).clip(max=len(self._ids) - 1)
        return dict(zip(self._ids[rows].tolist(), self._cosines[rows].tolist(), strict=True))


class _Block(NamedTuple):
    ids: NDArray[np.int64]
    rows: NDArray[np.int8 | np.float32]
    lengths: NDArray[np.float32]


class Vectors:
    """Holds passages' vectors in blocks, so that a new one copies few others."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._blocks: list[_Block] = []
        self._order: tuple[NDArray[np.int64], NDArray[np.intp]] | None = None
        self.last_made = 0
        self.last_passage = 0

    def extend(self, vectors: Sequence[tuple[int, bytes]]) -> None:
        """An empty vector stands for a passage that the model cannot read."""
        ids = np.array([id for id, blob in vectors if blob], np.int64)
        if not len(ids):
            return
        rows = np.frombuffer(b"".join(blob for _, blob in vectors), np.int8).reshape(-1, self._dimensions)
        if self._blocks and len(self._blocks[-1].ids) + len(ids) <= BLOCK:
            last = self._blocks.pop()
            ids, rows = np.concatenate([last.ids, ids]), np.concatenate([last.rows, rows])
        wide = rows.astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", wide, wide)).clip(min=1)
        self._blocks.append(_Block(ids, rows, lengths))
        self._order = None

    def near(self, question: NDArray[np.float32]) -> Nearness | None:
        if not self._blocks:
            return None
        if self._order is None:
            # A vector that was made on the spot comes a second time once it is stored.
            self._order = np.unique(np.concatenate([block.ids for block in self._blocks]), return_index=True)
            kind = np.float32 if len(self._blocks) <= _WIDE_BLOCKS else np.int8
            self._blocks = [each._replace(rows=each.rows.astype(kind, copy=False)) for each in self._blocks]
        ids, rows = self._order
        # Unlike `@`, einsum wakes no pool of threads that then spin while the user compiles.
        cosines = [
            np.einsum("ij,j->i", block.rows.astype(np.float32, copy=False), question) / block.lengths
            for block in self._blocks
        ]
        return Nearness(ids, np.concatenate(cosines)[rows])
