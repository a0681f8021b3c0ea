"""Hashes code by its words alone, so that spacing, quotes, commas and line breaks make no difference."""

import re
from binascii import crc32
from collections.abc import Iterable, Sequence

RUN = 3
"""A run has this many words."""


def words_of(line: str) -> list[str]:
    return re.findall(r"\w+", line)


def of_lines(lines: Iterable[Sequence[str]]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(of_words(words) for words in lines if words))


def of_runs(words: Sequence[str]) -> list[int]:
    """Gives the hash of the run that starts at each word."""
    return [of_words(words[start : start + RUN]) for start in range(len(words) - RUN + 1)]


def of_words(words: Sequence[str]) -> int:
    return crc32(" ".join(words).encode(errors="replace"))
