"""Finds the places in a file where an anchor's code could be, each with the evidence for it."""

import re
from typing import NamedTuple

from backstory.features.anchors.matcher import tokens
from backstory.features.anchors.matcher.align import Neighbours, equal_pairs, rewrites
from backstory.features.anchors.matcher.sketch import Target
from backstory.features.anchors.matcher.source import Source

_COST_OF_GROWTH = 0.4
_SAME_SHAPE = 0.55
_RENAMED = 0.8
_TELLING_OPENING = 14


def overall(target: Target, source: Source, rows: range) -> float:
    found = tokens.union(source.words[rows.start : rows.stop])
    if not target.rows:
        return _by_hashes(target, source, rows, found)
    # A block that still opens as it did is the same block, however much has been put into it.
    has_grown = target.size > 1 and target.opens(source, rows.start) and target.is_whole(source, rows)
    alike = source.likeness(target.all_words, found, _COST_OF_GROWTH if has_grown else 1.0)
    if 0 < alike < _RENAMED and len(rows) == target.size:
        names = tokens.renamed_names(target.anchor.code, "\n".join(source.rows[rows.start : rows.stop]))
        if names:
            have_vanished = all(
                any(word not in source.rows_by_word for word in tokens.words(name)) for name in names
            )
            return max(alike, _RENAMED if have_vanished else _SAME_SHAPE)
    return alike


def opening(target: Target, source: Source, row: int, otherwise: float) -> float:
    """Compares the first row. One like `try:` names nothing, and says no more than the rest."""
    if not target.rows:
        alike = 1.0 if target.opens(source, row) else otherwise * (0.7 if target.size > 1 else 1)
    else:
        alike = tokens.spelling_likeness(target.rows[0], source.rows[row])
    is_telling = target.size == 1 or (
        len(source.bare[row]) >= _TELLING_OPENING or not target.sketch.own[0] & 1
    )
    return alike if is_telling else min(alike, otherwise)


def same_code(target: Target, source: Source, rows: range) -> range | None:
    """Returns `rows`, with the bare brackets around them that it takes to make the confirmed code."""
    starts, stops = [rows.start], [rows.stop]
    while len(starts) < 3 and starts[-1] > 0 and not source.bare[starts[-1] - 1]:
        starts.append(starts[-1] - 1)
    while len(stops) < 6 and stops[-1] < len(source.rows) and not source.bare[stops[-1]]:
        stops.append(stops[-1] + 1)
    options = (range(start, stop) for start in starts for stop in stops)
    wanted = target.sketch.digest
    return next(
        (each for each in options if tokens.digest(source.rows[each.start : each.stop]) == wanted), None
    )


def _by_hashes(target: Target, source: Source, rows: range, found: tokens.Words) -> float:
    kept = len(target.hashes.intersection(source.hashes[rows.start : rows.stop])) / len(target.hashes)
    fit: float = (min(len(rows), target.size) / max(len(rows), target.size)) ** 0.5
    return max(
        kept * fit, 0.9 * tokens.vocabulary_likeness(target.sketch.vocabulary, tokens.vocabulary(found))
    )


_MOST_COPIES = 50
_EDGE_SUPPORT = 0.5
_SHORT = 40


class Candidate(NamedTuple):
    rows: range
    is_same: bool
    """The code is unchanged, layout aside."""
    likeness: float
    opening_likeness: float
    """This is the likeness of the first row, which names a definition."""
    support: float
    """This is what the old neighbours say for it."""
    fences: int
    """This says on how many sides the very next row is the old neighbour."""
    vacancy: float
    """The neighbours say this much more for a spot where they have closed ranks, as over deleted code."""
    borrowed: float
    """This is the share of its text that the anchor knew as other code: neighbours, or a mere few common
    rows.
    """
    scope: int
    """This is 1 inside the old function or class, below 0 outside it, 0 where that is unknown."""
    is_ragged: bool
    """It is cut off otherwise than the code was: not as many whole statements, or else fewer rows."""
    is_same_copy: bool
    """The file has as many copies of the code as it had, and this one has the anchor's turn among them."""
    assigns_the_same: bool
    """It was edited, and still opens by assigning to the same name."""


class Search:
    """Looks for one anchor in one file."""

    def __init__(self, target: Target, source: Source) -> None:
        self._target, self._source = target, source
        self._sketch = sketch = target.sketch
        self._equal = equal_pairs(sketch, source)
        self._assigned = _assigned(target.anchor.code)
        self._neighbours = Neighbours(self._equal, target.size)
        self._copies = source.runs(sketch.length, sketch.run)
        is_as_many = 1 < len(self._copies) == sketch.copies > sketch.copy
        self._same_copy = self._copies[sketch.copy] if is_as_many else None
        self._headers = set(sketch.headers).intersection(source.names.values()) if sketch.headers else set()

    def unchanged(self) -> list[Candidate]:
        def distance(rows: range) -> int:
            moved = abs(self._source.numbers[rows.start] - self._target.anchor.start_line)
            return 0 if rows == self._same_copy or self._scope(rows.start) > 0 else moved

        return [self._candidate(rows, 1.0) for rows in sorted(self._copies, key=distance)[:_MOST_COPIES]]

    def edited(self) -> list[Candidate]:
        target, source = self._target, self._source
        spans = rewrites(target, source, self._equal).difference(self._copies)
        return [self._candidate(rows, overall(target, source, rows)) for rows in spans]

    def _candidate(self, span: range, alike: float) -> Candidate:
        target, source = self._target, self._source
        same = same_code(target, source, span) if alike > 0.95 else None
        rows = same or span
        first_line = source.lines[source.numbers[rows.start] - 1]
        above, below = self._support(rows)
        support, scope = above + below, self._scope(rows.start)
        if same and len(self._copies) < self._sketch.copies:
            # A copy has been deleted. Had it been ours, the twin beside it would inherit one side.
            support = 2 * min(above, below)
            scope = -2 if scope == 0 and self._sketch.headers else scope
        is_stray = same is not None and scope <= 0 and self._is_short_and_in_new_company(rows)
        is_ragged = not target.is_whole(source, rows) if self._sketch.statements else len(rows) < target.size
        return Candidate(
            rows,
            is_same=same is not None,
            likeness=alike,
            opening_likeness=1.0 if same else opening(target, source, rows.start, alike),
            support=0.0 if is_stray else support,
            fences=0 if is_stray else self._fences(rows),
            vacancy=0.0 if same else max(0.0, self._neighbours.closed_ranks - support),
            borrowed=0.0 if same else self._borrowed(rows),
            scope=scope,
            is_ragged=is_ragged and not same,
            is_same_copy=span == self._same_copy,
            assigns_the_same=not same and self._assigned != "" and self._assigned == _assigned(first_line),
        )

    def _is_short_and_in_new_company(self, rows: range) -> bool:
        """Renaming a function changes one row above its code. If both differ, this may be a later copy."""
        now = self._source.hashes[max(0, rows.start - 2) : rows.start][::-1]
        was = [mark >> 1 for mark in self._sketch.above[-2:]][::-1]
        is_familiar = any(now[step : step + 1] == was[step : step + 1] for step in (0, 1))
        return bool(self._sketch.headers) and self._sketch.length < _SHORT and not is_familiar

    def _support(self, rows: range) -> tuple[float, float]:
        """Code that opened or closed its file has that edge for a neighbour."""
        edge, rest = _EDGE_SUPPORT * self._target.has_surroundings, len(self._source.rows) - rows.stop
        return (
            self._neighbours.above(rows) if self._sketch.above else edge / (1 + rows.start),
            self._neighbours.below(rows) if self._sketch.below else edge / (1 + rest),
        )

    def _borrowed(self, rows: range) -> float:
        target, source = self._target, self._source
        if len(rows) < target.size and target.common_hashes.issuperset(source.hashes[rows.start : rows.stop]):
            return 1.0
        known = (row for row in rows if source.hashes[row] in target.neighbour_hashes)
        return sum(len(source.bare[row]) for row in known) / max(1, len(source.text(rows)))

    def _fences(self, rows: range) -> int:
        hashes = self._source.hashes
        now = hashes[max(0, rows.start - 1) : rows.start], hashes[rows.stop : rows.stop + 1]
        was = self._sketch.above[-1:], self._sketch.below[:1]
        return sum(new == [mark >> 1 for mark in old] for new, old in zip(now, was, strict=True))

    def _scope(self, row: int) -> int:
        if not self._headers:
            return 0
        if not self._headers <= set(self._source.names_around(row)):
            return -1
        return int(self._sketch.headers[0] in self._headers)


def _assigned(code: str) -> str:
    found = re.match(r"\s*(?:\w+ ){0,3}([\w.]{4,}) *:?=(?!=)", code[:200])
    return found[1] if found else ""
