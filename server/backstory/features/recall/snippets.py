"""Picks the part of a text that shows why it matched."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from backstory.formats.text import one_line
from backstory.rules.terms import index_terms, is_unspaced, stem

_WIDTH = 160
_LEAD_IN = 30

Span = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    marks: tuple[Span, ...] = ()
    """This says where the query's words stand in `text`. A match by meaning alone has none."""


def snippet(text: str, terms: Iterable[str]) -> Snippet:
    line = one_line(text)
    marks = _marks(line, wanted) if (wanted := set(terms)) else []
    start = 0
    if marks and len(line) > _WIDTH:
        densest = max(marks, key=lambda mark: _variety(line, marks, mark[0]))
        start = min(max(densest[0] - _LEAD_IN, 0), len(line) - _WIDTH)
        if start and (space := line.find(" ", start, densest[0])) >= 0:
            start = space + 1
    end = start + _WIDTH
    opening, closing = "…" if start else "", "…" if end < len(line) else ""
    shift = len(opening) - start
    shown = tuple((first + shift, last + shift) for first, last in _within(marks, start, end))
    return Snippet(opening + line[start:end] + closing, shown)


def _variety(line: str, marks: list[Span], start: int) -> int:
    """A word that is said again shows nothing more, and a long one says more than a short one."""
    shown = _within(marks, start, start + _WIDTH - _LEAD_IN)
    return sum(map(len, {line[first:last].casefold() for first, last in shown}))


def _within(marks: list[Span], start: int, end: int) -> list[Span]:
    return [mark for mark in marks if start <= mark[0] and mark[1] <= end]


def _marks(line: str, terms: set[str]) -> list[Span]:
    unspaced = {term for term in terms if is_unspaced(term)}
    stems = {stem(term) for term in terms - unspaced}
    marks = [found.span() for term in unspaced for found in re.finditer(term, line)]
    for word in re.finditer(r"\w+(?:[-./:']+\w+)*[+#]*", line):
        if any(stem(term) in stems for term in index_terms(word[0])):
            marks.append(word.span())
    return sorted(marks)
