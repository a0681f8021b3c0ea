"""Compares texts by meaning without a model, through a file with a vector for each common word.

A hook cannot wait for the model, and the weighted sum of a text's words tells subjects apart nearly as well.
"""

import math
import mmap
import re
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import mul
from pathlib import Path

from backstory.features.memory import Memory
from backstory.rules.terms import STOP_WORDS, stem

ZERO = 128
"""The file has a line with the model's name, one with the words, and then a byte for each dimension."""
_MOST_WORDS = 150
_SAMPLE = 20
_SIGN = b"0" * ZERO + b"1" * ZERO


def path_of(memory: Memory) -> Path:
    return memory.home / "word-vectors.bin"


def words_in(text: str, most: int = _MOST_WORDS) -> list[str]:
    """Lists each word once, with identifiers taken apart."""
    words = dict.fromkeys(map(str.lower, re.findall(r"[^\W\d_][^\W\d_A-Z]{2,}|[A-Z]{3,}(?![a-z])", text)))
    return [word for word in words if word not in STOP_WORDS][:most]


class Lexicon:
    def __init__(self, file: Path) -> None:
        with file.open("rb") as opened:
            self._data = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        self.model, _, passages = self._data.readline().decode().strip().partition("\t")
        self.passages = int(passages or 0)
        """The store had so many when the words were weighed."""
        self._rows = {word: row for row, word in enumerate(self._data.readline().decode().split())}
        self._start = self._data.tell()
        self._width, rest = divmod(len(self._data) - self._start, len(self._rows) or 1)
        if rest or not (self._width and self._rows):
            raise ValueError(f"{file} is cut short")

    def weight(self, word: str) -> float:
        """A rare word has a longer vector. One that is not in the file counts as a usual one, which is 1."""
        row = self._row(word)
        return 1.0 if row is None else self._length(row) / self._usual_length

    @cached_property
    def _usual_length(self) -> float:
        sample = range(0, len(self._rows), len(self._rows) // _SAMPLE + 1)
        return sum(map(self._length, sample)) / len(sample) or 1

    def _length(self, row: int) -> float:
        return math.dist(self._bytes(row), [ZERO] * self._width)

    def likeness(self, words: Iterable[str], others: Iterable[str]) -> list[float]:
        """Gives each word's cosine with the nearest other. The signs alone tell it quickly."""
        known = [signs for signs in map(self._signs, others) if signs is not None]
        apart = (
            min((signs ^ other).bit_count() for other in known)
            if known and signs is not None
            else self._width / 2
            for signs in map(self._signs, words)
        )
        return [math.cos(math.pi * each / self._width) for each in apart]

    def _signs(self, word: str) -> int | None:
        row = self._row(word)
        return None if row is None else int(self._bytes(row).translate(_SIGN), 2)

    def _bytes(self, row: int) -> bytes:
        start = self._start + row * self._width
        return self._data[start : start + self._width]

    def vector(self, words: Iterable[str]) -> list[float]:
        """It has unit length, or is empty if no word is known."""
        rows = {row for word in words if (row := self._row(word)) is not None}
        # One long integer with four bytes for each dimension adds them all at once.
        lanes, total = bytearray(4 * self._width), 0
        for row in rows:
            lanes[::4] = self._bytes(row)
            total += int.from_bytes(lanes, "little")
        sums = [lane - ZERO * len(rows) for lane in array("I", total.to_bytes(len(lanes), "little"))]
        length = math.hypot(*sums)
        return [each / length for each in sums] if length else []

    def _row(self, word: str) -> int | None:
        if word in self._rows:
            return self._rows[word]
        forms = (word.removesuffix("s"), stem(word), stem(word) + "e")
        return next((self._rows[form] for form in forms if form in self._rows), None)


def cosine(one: Sequence[float], other: Sequence[float]) -> float:
    return float(sum(map(mul, one, other)))


def load(memory: Memory) -> Lexicon | None:
    try:
        lexicon = Lexicon(path_of(memory)) if memory.settings.recall.by_meaning else None
    except (OSError, ValueError):
        return None
    return lexicon if lexicon and lexicon.model == memory.settings.recall.model else None
