"""Holds vectors in memory, and finds those that lie nearest to a question."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SCALE = 127


def packed(vector: NDArray[np.float32]) -> bytes:
    """Uses a byte for each dimension, which takes a quarter of the space and keeps the order of hits."""
    return np.round(vector * (_SCALE / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


class Nearness:
    """Holds the cosine between one question and each passage."""

    def __init__(self, ids: NDArray[np.int64], cosines: NDArray[np.float32]) -> None:
        self._ids = ids
        self._cosines = cosines
        # Among a few passages the middle one may well be an answer, so it is no measure of chance.
        self.usual = float(np.median(cosines[:: len(ids) // 1000 + 1])) if len(ids) >= 30 else 0.0

    def best_first(self, most: int) -> list[int]:
        distances = -self._cosines
        rows = np.argpartition(distances, most)[:most] if most < len(distances) else slice(None)
        ids: list[int] = self._ids[rows][np.argsort(distances[rows], kind="stable")].tolist()
        return ids

    def of(self, passages: Sequence[int]) -> dict[int, float]:
        """Leaves out those that have no vector."""
        rows = np.searchsorted(self._ids, passages).clip(max=len(self._ids) - 1)
        return dict(zip(self._ids[rows].tolist(), self._cosines[rows].tolist(), strict=True))


class Vectors:
    """Holds passages' vectors, added in rising order of id."""

    def __init__(self, dimensions: int) -> None:
        self._ids = np.zeros(0, np.int64)
        self._rows = np.zeros((0, dimensions), np.float32)
        self.last_id = 0

    def extend(self, vectors: Sequence[tuple[int, bytes]]) -> None:
        """An empty vector stands for a passage that the model cannot read."""
        self.last_id = vectors[-1][0]
        ids = np.array([id for id, blob in vectors if blob], np.int64)
        numbers = np.frombuffer(b"".join(blob for _, blob in vectors), np.int8)
        new = numbers.reshape(len(ids), self._rows.shape[1]).astype(np.float32)
        start, end = len(self._ids), len(self._ids) + len(ids)
        if end > len(self._rows):
            # Spare rows take no memory until they are written, and spare each new note a copy of all.
            rows = np.empty((2 * end, self._rows.shape[1]), np.float32)
            rows[:start] = self._rows[:start]
            self._rows = rows
        self._rows[start:end] = new / np.linalg.norm(new, axis=1, keepdims=True).clip(min=1)
        self._ids = np.concatenate([self._ids, ids])

    def near(self, question: NDArray[np.float32]) -> Nearness | None:
        if not len(self._ids):
            return None
        # Unlike `@`, einsum wakes no pool of threads that then spin while the user compiles.
        return Nearness(self._ids, np.einsum("ij,j->i", self._rows[: len(self._ids)], question))
