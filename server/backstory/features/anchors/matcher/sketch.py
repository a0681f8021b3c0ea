"""Writes down what an anchor keeps besides its code, as hashes only, and reads it back for a search."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from backstory.features.anchors.matcher.source import Source, statement_count, statements
from backstory.features.anchors.matcher.tokens import Words, digest, short_hash, union, vocabulary, words
from backstory.model import Anchor

UNKNOWN = -2
"""This stands for the marks in the middle of a long region, which are not kept."""

_VERSION = "a1"
_NUMBERS = 8
_CONTEXT_ROWS = 24
_OWN_ROWS = 400
_MOST_ROWS = 5_000_000
_PORTABLE_CONTEXT_ROWS = 6
_PORTABLE_ROWS = 24
_PORTABLE_RIVALS = 3


class Sketch(NamedTuple):
    """A mark is a row's short hash, then one bit that is set if the file had that row more than once."""

    length: int
    """This is the length of the bare text, which `run` is the short hash of."""
    run: int
    digest: int
    vocabulary: int
    statements: int
    """This is how many whole statements the code is, or 0."""
    copies: int
    """This says how often the file had this very text, and which of those the anchor is on."""
    copy: int
    above: tuple[int, ...]
    own: tuple[int, ...]
    below: tuple[int, ...]
    headers: tuple[int, ...]
    """These are the names of the innermost blocks that hold it, such as its function and class."""
    rivals: tuple[int, ...] = ()
    """This is what looked like the code already. `match.py` describes the format."""
    nesting: int = 0
    """This is from `nesting.py`, or 0. It is stored as a rival with no score, which older releases ignore."""


def draw(source: Source, rows: range) -> Sketch:
    def marks(start: int, stop: int) -> tuple[int, ...]:
        return tuple(
            value << 1 | (not source.is_unique(value)) for value in source.hashes[max(start, 0) : stop]
        )

    text, code = source.text(rows), source.rows[rows.start : rows.stop]
    copies = source.runs(len(text), short_hash(text))
    return Sketch(
        length=len(text),
        run=short_hash(text),
        digest=digest(code),
        vocabulary=vocabulary(union(map(words, code))),
        statements=statement_count(source.rows, rows),
        copies=len(copies),
        copy=sum(other.start < rows.start for other in copies),
        above=marks(rows.start - _CONTEXT_ROWS, rows.start),
        own=marks(rows.start, rows.stop),
        below=marks(rows.stop, rows.stop + _CONTEXT_ROWS),
        headers=tuple(source.names_around(rows.start)[:2]),
    )


def sketch_of(anchor: Anchor) -> Sketch:
    """An anchor whose surroundings are missing or unreadable is known by its code alone."""
    try:
        return _decode(anchor.surroundings)
    except ValueError:
        code = Source(anchor.code.split("\n"))
        alone = (
            draw(code, range(len(code.rows))) if code.rows else Sketch(0, 0, 0, 0, 0, 0, 0, (), (), (), ())
        )
        return alone._replace(copies=0)


def encode(sketch: Sketch, own_rows: int = _OWN_ROWS) -> str:
    half = own_rows // 2
    own = sketch.own if len(sketch.own) <= own_rows else sketch.own[:half] + sketch.own[-half:]
    numbers = [len(sketch.own), sketch.length, sketch.run, sketch.digest, sketch.vocabulary]
    numbers += [sketch.statements, sketch.copies, sketch.copy]
    rivals = (sketch.nesting << 8,) * bool(sketch.nesting) + sketch.rivals
    lists = (sketch.above, own, sketch.below, sketch.headers, rivals)
    return ".".join([_VERSION, *(f"{number:x}" for number in numbers), *map(_pack, lists)])


def portable(anchor: Anchor) -> str:
    """Writes surroundings as one word of at most about 200 characters, by which another clone finds
    the code.
    """
    sketch = sketch_of(anchor)
    context = max(_PORTABLE_CONTEXT_ROWS, (_PORTABLE_ROWS - len(sketch.own)) // 2)
    shorter = sketch._replace(
        above=sketch.above[-context:], below=sketch.below[:context], rivals=sketch.rivals[:_PORTABLE_RIVALS]
    )
    return encode(shorter, _PORTABLE_ROWS - 2 * _PORTABLE_CONTEXT_ROWS)


def _decode(text: str) -> Sketch:
    version, *fields = text.split(".")
    size, length, run, code, bits, statements, copies, copy = (
        abs(int(field, 16)) for field in fields[:_NUMBERS]
    )
    above, own, below, headers, rivals = map(_unpack, fields[_NUMBERS:])
    is_sound = own and len(own) <= size <= _MOST_ROWS and statements <= size and length <= _MOST_ROWS
    if version != _VERSION or not is_sound:
        raise ValueError(text)
    half = len(own) // 2
    own = own[:half] + (UNKNOWN,) * (size - len(own)) + own[half:]
    nesting = next((entry >> 8 for entry in rivals if not entry & 0xFF), 0)
    rivals = tuple(entry for entry in rivals if entry & 0xFF)
    return Sketch(
        length, run, code, bits, statements, copies, copy, above, own, below, headers, rivals, nesting
    )


def _pack(values: Iterable[int]) -> str:
    return b2a_base64(b"".join(value.to_bytes(3) for value in values), newline=False).decode()


def _unpack(text: str) -> tuple[int, ...]:
    data = a2b_base64(text, strict_mode=True)
    return tuple(int.from_bytes(data[start : start + 3]) for start in range(0, len(data), 3))


_TELLING_LENGTH = 16
_NEAR_ROWS = 3


class Target:
    def __init__(self, anchor: Anchor) -> None:
        self.anchor = anchor
        self.sketch = sketch_of(anchor)
        self.size = len(self.sketch.own)
        self.hashes = {mark >> 1 for mark in self.sketch.own if mark != UNKNOWN}
        self.has_surroundings = self.sketch.copies > 0

    @cached_property
    def rows(self) -> list[str]:
        """Returns None where the code was not kept, or redaction took lines out of it."""
        rows = [line for line in self.anchor.code.split("\n") if line.strip()]
        return rows if len(rows) == self.size else []

    @cached_property
    def words(self) -> list[Words]:
        return [words(row) for row in self.rows]

    @cached_property
    def all_words(self) -> Words:
        return union(self.words)

    @cached_property
    def neighbour_hashes(self) -> set[int]:
        return {mark >> 1 for mark in self.sketch.above + self.sketch.below} - self.hashes

    @cached_property
    def common_hashes(self) -> set[int]:
        """Returns the hashes of the code's rows that the file also had elsewhere."""
        return {mark >> 1 for mark in self.sketch.own if mark & 1}

    @cached_property
    def _near_hashes(self) -> set[int]:
        marks = self.sketch.above[-_NEAR_ROWS:] + self.sketch.below[:_NEAR_ROWS]
        return {*self.hashes, *(mark >> 1 for mark in marks)}

    def opens(self, source: Source, row: int) -> bool:
        return source.hashes[row] == self.sketch.own[0] >> 1

    def is_whole(self, source: Source, rows: range) -> bool:
        """Tells whether these rows are as many whole statements as the code was."""
        count = self.sketch.statements
        return count > 0 and statements(source.rows, rows.start, count) == rows

    def is_nested_alike(self, source: Source, rows: range) -> bool:
        """Tells whether the same text also lies in its blocks as it did."""
        path, now = self.anchor.path, source.rows[rows.start : rows.stop]
        if now == self.rows:
            return True
        if self.sketch.nesting:
            return source.nesting(path, rows) == self.sketch.nesting
        # An anchor of an earlier release knows only how its own rows lay.
        was, alone = (Source(code).nesting(path, range(len(code))) for code in (self.rows, now))
        return not self.rows or was == alone

    def may_be_in(self, source: Source) -> bool:
        """This quick test spares most files the search: they have no telling row of the code or near it."""
        shared = self._near_hashes & source.distinct_hashes
        length = sum(len(source.bare[source.hashes.index(value)]) for value in shared)
        return bool(shared) and length >= min(_TELLING_LENGTH, self.sketch.length)
