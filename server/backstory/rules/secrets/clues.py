"""Tells which of some hundred clues a text holds, without searching the text for each."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

_LONGEST_REMEMBERED = 120


class Clues:
    """Words recur from text to text, so it remembers which clues each word may be a part of."""

    def __init__(self, clues: Iterable[str]) -> None:
        self._by_start: dict[str, list[tuple[str, str]]] = {}
        self._all = set(clues)
        for clue in self._all:
            part = max(clue.split(), key=len)
            self._by_start.setdefault(part[:2], []).append((part, clue))
        self._in_word = lru_cache(maxsize=16_384)(self._look_in)

    def held_by(self, lowered: str) -> set[str]:
        words = lowered.split()
        if max(map(len, words), default=0) > _LONGEST_REMEMBERED:
            return set(filter(lowered.__contains__, self._all))
        return set(filter(lowered.__contains__, set(chain.from_iterable(map(self._in_word, words)))))

    def _look_in(self, word: str) -> tuple[str, ...]:
        starts = self._by_start.keys() & chain(word, map(str.__add__, word, word[1:]))
        return tuple([clue for start in starts for part, clue in self._by_start[start] if part in word])
