"""Indexes a file's lines for matching. Blank lines are left out; the rest are rows, counted from 0.

Statements and blocks are told apart by indentation alone, so that any language will do.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from math import log

from backstory.features.anchors.matcher.nesting import Statement, counts_in, shape, statements_in
from backstory.features.anchors.matcher.tokens import Words, bare, header_name, short_hash, words

_CARRIES_ON = r"\s*(?:[)\]}{.]|</|(?:end|fi|done|esac|else|elif|elsif|except|catch|finally|rescue|ensure)\b)"
_MOST_STATEMENTS = 3


def statement_count(rows: Sequence[str], span: range) -> int:
    """Counts how many whole statements the span is: 0 if it cuts one short, or is more than a few."""
    stop = span.start
    for count in range(1, _MOST_STATEMENTS + 1):
        stop = _statement_end(rows, stop)
        if stop >= span.stop:
            return count if stop == span.stop else 0
        if _depth(rows[stop]) != _depth(rows[span.start]):
            break
    return 0


def statements(rows: Sequence[str], start: int, count: int) -> range:
    """Returns that many whole statements from `start`, or as many as their block has left."""
    stop = _statement_end(rows, start)
    for _ in range(count - 1):
        if stop < len(rows) and _depth(rows[stop]) == _depth(rows[start]):
            stop = _statement_end(rows, stop)
    return range(start, stop)


def _statement_end(rows: Sequence[str], start: int) -> int:
    depth = _depth(rows[start])
    for row in range(start + 1, len(rows)):
        deeper = _depth(rows[row]) - depth
        if deeper < 0 or (deeper == 0 and not re.match(_CARRIES_ON, rows[row])):
            return row
    return len(rows)


def _depth(row: str) -> int:
    return len(row) - len(row.lstrip())


def parents(rows: Sequence[str]) -> list[int]:
    """Gives for each row the one that opens its block, or -1."""
    found: list[int] = []
    opened: list[tuple[int, int]] = []
    for row, text in enumerate(rows):
        depth = _depth(text)
        while opened and opened[-1][0] > depth:
            opened.pop()
        # A lone `{`, or the `) -> int:` of a long signature, leaves the block to the row that began it.
        carries_on = bool(opened) and opened[-1][0] == depth and text[depth] in "{)"
        if opened and opened[-1][0] == depth and not carries_on:
            opened.pop()
        found.append(opened[-1][1] if opened else -1)
        if not carries_on:
            opened.append((depth, row))
    return found


class Source:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.numbers = [number for number, line in enumerate(lines, 1) if line and not line.isspace()]
        self.rows = [lines[number - 1] for number in self.numbers]
        self.bare = bare("\n".join(self.rows)).split(b"\n") if self.rows else []
        self.hashes = list(map(short_hash, self.bare))

    def rows_of(self, start_line: int, end_line: int) -> range:
        return range(bisect_left(self.numbers, start_line), bisect_right(self.numbers, end_line))

    def lines_of(self, rows: range) -> tuple[int, int]:
        return self.numbers[rows[0]], self.numbers[rows[-1]]

    def text(self, rows: range) -> bytes:
        return b"".join(self.bare[rows.start : rows.stop])

    @cached_property
    def distinct_hashes(self) -> set[int]:
        return set(self.hashes)

    @cached_property
    def rows_by_hash(self) -> dict[int, list[int]]:
        index: dict[int, list[int]] = {}
        for row, value in enumerate(self.hashes):
            index.setdefault(value, []).append(row)
        return index

    def is_unique(self, value: int) -> bool:
        return len(self.rows_by_hash.get(value, ())) == 1

    @cached_property
    def parents(self) -> list[int]:
        return parents(self.rows)

    @cached_property
    def _statements(self) -> list[Statement]:
        return statements_in(self.rows)

    def nesting(self, path: str, rows: range) -> int:
        """Gives 0 in a language where indentation is only layout."""
        return shape(path, self.rows, self._statements, rows) if counts_in(path) else 0

    @cached_property
    def names(self) -> dict[int, int]:
        """Maps the row of each block that has a name of its own in this file to its short hash."""
        named = {row: header_name(self.rows[row]) for row in set(self.parents) if row >= 0}
        counts = Counter(named.values())
        return {row: short_hash(name) for row, name in named.items() if counts[name] == 1 and len(name) > 5}

    def names_around(self, row: int) -> list[int]:
        """Returns the names of the blocks that hold this row, the innermost first."""
        found = []
        while (row := self.parents[row]) >= 0:
            found += [self.names[row]] if row in self.names else []
        return found

    @cached_property
    def words(self) -> list[Words]:
        return [words(row) for row in self.rows]

    @cached_property
    def rows_by_word(self) -> dict[str, list[int]]:
        index: dict[str, list[int]] = {}
        for row, found in enumerate(self.words):
            for word in found:
                index.setdefault(word, []).append(row)
        return index

    @cached_property
    def _word_weights(self) -> dict[str, float]:
        return {word: 1 / log(2 + len(rows) / 2) for word, rows in self.rows_by_word.items()}

    def weigh(self, found: Words) -> float:
        """Words count for less the more often this file uses them."""
        weights = self._word_weights
        return sum([weights.get(word, 1.0) for word in found])

    def likeness(self, old: Words, new: Words, cost_of_additions: float = 1.0) -> float:
        shared = 2 * self.weigh(old & new)
        return shared and shared / (
            shared + self.weigh(old - new) + cost_of_additions * self.weigh(new - old)
        )

    @cached_property
    def _stream(self) -> tuple[bytes, dict[int, int], dict[int, int]]:
        """Returns all bare text, and the offsets in it at which a row starts and stops."""
        offsets = [0, *accumulate(map(len, self.bare))]
        filled = [row for row, text in enumerate(self.bare) if text]
        starts, stops = {offsets[row]: row for row in filled}, {offsets[row + 1]: row + 1 for row in filled}
        return b"".join(self.bare), starts, stops

    def runs(self, length: int, value: int) -> list[range]:
        """Finds the rows whose bare text, however it is wrapped, has this length and short hash."""
        if not length:
            return [range(row, row + 1) for row, text in enumerate(self.bare) if not text]
        stream, starts, stops = self._stream
        fitting = [start for start in starts if start + length in stops]
        equal = (start for start in fitting if short_hash(stream[start : start + length]) == value)
        return [range(starts[start], stops[start + length]) for start in equal]
