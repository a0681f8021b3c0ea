"""Holds a file's lines, and finds in them what an earlier change wrote and where definitions start."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from backstory.features.history.exchanges import fingerprints

_DEFINITION = r"""(?x) (?:^(?!\w+\((?:async\b|[("']))
    | \b(?:def|class|func|fn|fun|function|type|interface|struct|enum)\s(?:\([^)]*\)\s)?
    | ^(?:export\s)?(?:const|let|var)\s | ^\s+(?:(?:async|public|private|static)\s)*(?=\w+\(.*\{$)
    ) ([A-Za-z_]\w*) \s? [(=:<{]"""
_KEYWORDS = ("if", "for", "while", "switch", "catch", "return", "else", "function")
_MOST_CODE = 15_000
_STILL_THERE = 0.6


class Code:
    def __init__(self, path: str, lines: Sequence[str]) -> None:
        self.path, self.lines = path, lines

    @cached_property
    def _rows(self) -> dict[int, list[int]]:
        rows: dict[int, list[int]] = {}
        for row, line in enumerate(self.lines):
            if words := fingerprints.words_of(line):
                rows.setdefault(fingerprints.of_words(words), []).append(row)
        return rows

    @cached_property
    def definitions(self) -> dict[int, str]:
        search = re.compile(_DEFINITION).search
        found = ((row, search(line[:200])) for row, line in enumerate(self.lines))
        return {row: name[1] for row, name in found if name and name[1] not in _KEYWORDS}

    def block(self, row: int, reach: int) -> list[int]:
        """Gives the lines within reach that belong to the same definition."""
        first = max([row - reach, 0, *(start for start in self.definitions if start <= row)])
        end = min([row + reach + 1, len(self.lines), *(start for start in self.definitions if start > row)])
        return [each for each in range(first, end) if self.lines[each].strip()]

    def text_of(self, rows: Iterable[int]) -> str:
        return " ".join(self.lines[row][:200] for row in rows if 0 <= row < len(self.lines))[:_MOST_CODE]

    def rows_of(self, written: Collection[int]) -> list[int]:
        """It is empty if much of that has been rewritten. A line that repeats could be anyone's."""
        there = [self._rows[line] for line in written if line in self._rows]
        if len(there) < _STILL_THERE * len(written):
            return []
        fewest = min(map(len, there), default=0)
        return sorted(row for rows in there if len(rows) == fewest <= 3 for row in rows)
