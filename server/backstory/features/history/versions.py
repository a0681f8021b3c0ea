"""Finds which lines of an earlier version of a file became which lines of a later one."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from backstory.formats.text import decode

# Formatters add and remove these, and break lines anywhere.
_LAYOUT = b" \t\r\f\v\"'`,;(){}\\"
_TELLING_LENGTH = 12
_CONTEXT_BYTES = 3
_NEARBY_LINES = 25
_MOST_CELLS = 400_000_000


class Version:
    """Holds a file's text. Lines count from 0, and a line's key is its text without layout."""

    def __init__(self, content: bytes) -> None:
        is_plain = content.isascii() and b"\r" not in content and b"\0" not in content
        self.text = content if is_plain else decode(content).encode(errors="replace")

    @cached_property
    def lines(self) -> list[bytes]:
        return self.text.split(b"\n")

    @cached_property
    def keys(self) -> list[bytes]:
        return self.text.translate(None, _LAYOUT).split(b"\n")

    @cached_property
    def telling(self) -> set[bytes]:
        """Two files rarely share one of these keys by chance."""
        return {key for key in self.keys if len(key) >= _TELLING_LENGTH}

    def only_place_of(self, passage: bytes) -> int | None:
        """Gives the line on which the passage starts, if it is there exactly once."""
        at = self.text.find(passage)
        return None if at < 0 or self.text.find(passage, at + 1) >= 0 else self.text.count(b"\n", 0, at)


class Origin(NamedTuple):
    line: int
    novelty: float
    """This is the share of the later line that is new, and 0 where only layout differs."""


class Hunk(NamedTuple):
    old: range
    new: range


class Comparison:
    """Compares two versions, or a stretch of each."""

    def __init__(self, old: Version, new: Version, within: Hunk | None = None) -> None:
        from rapidfuzz.distance import Indel

        self.old, self.new = old, new
        self._whole = before, after = within or Hunk(range(len(old.keys)), range(len(new.keys)))
        # Blank lines and lone brackets would tie unrelated code together.
        old_rows = [row for row in before if old.keys[row]]
        new_rows = [row for row in after if new.keys[row]]
        self.kept: dict[int, int] = {}
        self.hunks: list[Hunk] = []
        blocks = (
            Indel.editops(
                [old.keys[row] for row in old_rows], [new.keys[row] for row in new_rows]
            ).as_matching_blocks()
            if len(old_rows) * len(new_rows) < _MOST_CELLS
            else []
        )
        old_at, new_at = before.start, after.start
        for block in blocks:
            olds, news = old_rows[block.a : block.a + block.size], new_rows[block.b : block.b + block.size]
            if block.size > 1 or (block.size and len(new.keys[news[0]]) >= _TELLING_LENGTH):
                self._add_hunk(Hunk(range(old_at, olds[0]), range(new_at, news[0])))
                self.kept.update(zip(news, olds, strict=True))
                old_at, new_at = olds[-1] + 1, news[-1] + 1
        self._add_hunk(Hunk(range(old_at, before.stop), range(new_at, after.stop)))

    def _add_hunk(self, hunk: Hunk) -> None:
        if _stream(self.old, hunk.old) or _stream(self.new, hunk.new):
            self.hunks.append(hunk)

    @cached_property
    def is_layout_only(self) -> bool:
        return _stream(self.old, self._whole.old) == _stream(self.new, self._whole.new)

    def origins(self, lines: Collection[int], least_likeness: float) -> dict[int, Origin]:
        """Leaves out the lines that are new."""
        found = {line: Origin(self.kept[line], 0) for line in lines if line in self.kept}
        if self.is_layout_only:
            return found | self._reflowed(self._whole, [line for line in lines if line not in found])
        for hunk in self.hunks if len(found) < len(lines) else ():
            if (inside := [line for line in lines if line in hunk.new]) and hunk.old:
                found |= self._reflowed(hunk, inside)
                found |= self._edited(hunk, [line for line in inside if line not in found], least_likeness)
        return found

    def hunk_of(self, line: int) -> Hunk | None:
        return next((hunk for hunk in self.hunks if line in hunk.new), None)

    def is_reworked_near(self, line: int) -> bool:
        """Tells whether more than layout changed close by."""
        near = (
            hunk
            for hunk in self.hunks
            if hunk.new.start - _NEARBY_LINES <= line < hunk.new.stop + _NEARBY_LINES
        )
        return any(_stream(self.old, hunk.old) != _stream(self.new, hunk.new) for hunk in near)

    def _reflowed(self, hunk: Hunk, lines: Sequence[int]) -> dict[int, Origin]:
        """Finds the lines whose text stood between the same neighbours, however it was broken into lines."""
        if not lines:
            return {}
        edge = b"\n" * _CONTEXT_BYTES
        before, after = (
            edge + stream + edge for stream in (_stream(self.old, hunk.old), _stream(self.new, hunk.new))
        )
        old_starts = list(accumulate((len(self.old.keys[row]) for row in hunk.old), initial=0))
        new_starts = list(accumulate((len(self.new.keys[row]) for row in hunk.new), initial=0))
        found = {}
        for line in lines:
            start, length = new_starts[line - hunk.new.start], len(self.new.keys[line])
            probe = after[start : start + length + 2 * _CONTEXT_BYTES]
            places = [
                at
                for at in (before.find(probe, start), before.rfind(probe, 0, start + len(probe)))
                if at >= 0
            ]
            if places:
                at = min(places, key=lambda place: abs(place - start))
                found[line] = Origin(hunk.old[bisect_right(old_starts, at) - 1], 0)
        return found

    def _edited(self, hunk: Hunk, lines: Sequence[int], least_likeness: float) -> dict[int, Origin]:
        from rapidfuzz import fuzz, process

        if not lines:
            return {}
        olds = {row: key for row in hunk.old if (key := self.old.keys[row])}
        news = [key for row in hunk.new if (key := self.new.keys[row])]
        staying = set(news)
        # The fewer lines were replaced, the less alike they need be to be the same line.
        least = least_likeness * (0.5 if len(olds) == len(news) == 1 else 0.85 if len(olds) <= 4 else 1)
        found = {}
        for line in lines:
            key = self.new.keys[line]
            expected = hunk.old.start + (line - hunk.new.start) * len(hunk.old) / len(hunk.new)
            alike = process.extract(key, olds, scorer=fuzz.ratio, score_cutoff=100 * least, limit=20)
            # An old line that is still there as it was did not become this one.
            ranked = [
                (score, -abs(row - expected), row)
                for old, score, row in alike
                if old == key or old not in staying
            ]
            if ranked:
                score, _, row = max(ranked)
                found[line] = Origin(row, 1 - score / 100)
            elif parts := [row for row, old in olds.items() if old not in staying and _is_part(old, key)]:
                row = min(parts, key=lambda row: abs(row - expected))
                found[line] = Origin(row, max(0.1, 1 - len(olds[row]) / len(key)))
        return found


def surroundings(hunk: Hunk, line: int) -> range:
    return range(max(hunk.new.start, line - _NEARBY_LINES), min(hunk.new.stop, line + _NEARBY_LINES))


def moved_from(old: Version, gone: Collection[bytes], new: Version, added: range) -> Comparison | None:
    """Compares added lines with the stretch of `old` that they came from, given the keys that left it."""
    arrived = {key for row in added if len(key := new.keys[row]) >= _TELLING_LENGTH}
    shared = arrived.intersection(gone)
    if not shared or (sum(map(len, shared)) < 60 and shared != arrived):
        return None
    rows = [row for row, key in enumerate(old.keys) if key in shared]
    centre = max(rows, key=lambda centre: sum(abs(row - centre) < len(added) for row in rows))
    reach = len(added) + 5
    return Comparison(
        old, new, Hunk(range(max(0, centre - reach), min(len(old.keys), centre + reach)), added)
    )


def _is_part(one: bytes, other: bytes) -> bool:
    return min(len(one), len(other)) >= _TELLING_LENGTH and (one in other or other in one)


def _stream(version: Version, rows: range) -> bytes:
    return b"".join(version.keys[rows.start : rows.stop])
