"""Decides where an anchor's code is, in its own file first and then wherever it may have moved.

In doubt it is nowhere, since the wrong code is worse than none.

Rivals are the look-alikes that existed when the anchor was made, and must never pass for its code. Each is 16
bits of a hash, then 8 of the score that it had. One in the anchor's own file is known by its text, and one in
another file by that file's path.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from backstory.features.anchors.matcher.candidates import Candidate, Search
from backstory.features.anchors.matcher.sketch import Target
from backstory.features.anchors.matcher.source import Source, statements
from backstory.features.anchors.matcher.tokens import digest, short_hash
from backstory.model import Place

_WEAKEST = -30
_MOST = 32
_INSIDE = b"\n"


def name_of(target: Target, source: Source, candidate: Candidate) -> bytes:
    """Uses its first row, so that a look-alike is still known once edited, unless the code itself
    opens so.
    """
    rows = candidate.rows
    text = source.text(rows) if target.opens(source, rows.start) else source.bare[rows.start]
    return _INSIDE * (candidate.scope > 0) + text


def to_beat(target: Target, path: str, source: Source, candidate: Candidate) -> int:
    """Returns the best score of the look-alikes that this could be.

    One in the code's own function can be no twin from elsewhere.
    """
    name = name_of(target, source, candidate)
    keys = {_key(name), _key(_INSIDE + name), _key(path.encode(errors="replace"))}
    return _WEAKEST + max((entry & 0xFF for entry in target.sketch.rivals if entry >> 8 in keys), default=0)


def entries(scores: Mapping[bytes, int]) -> tuple[int, ...]:
    """The strongest come first."""
    ranked = sorted(((score, name) for name, score in scores.items() if score > _WEAKEST), reverse=True)
    return tuple(_key(name) << 8 | min(score - _WEAKEST, 0xFF) for score, name in ranked[:_MOST])


def _key(name: bytes) -> int:
    return short_hash(name) & 0xFFFF


_SURE = 55
_MARGIN = 3
_LEAD_OVER_LOOK_ALIKE = 22
_REMNANT_LIKENESS = 0.6
_WRAPPED_ROWS = 6


class Match(NamedTuple):
    score: int
    place: Place
    is_remnant: bool = False
    """So little of a block is left that this may be a stub, with the code itself somewhere else."""


def locate(target: Target, path: str, source: Source) -> Match | None:
    """Finds the anchor's code in this file, which need not be the one that it was confirmed in."""
    if path == target.anchor.path and (rows := _undisturbed(target, source)):
        return Match(_SURE, _place(target, path, source, rows, is_same=True))

    def beats_rivals(points: int, candidate: Candidate) -> bool:
        if candidate.is_same_copy and candidate.scope > 0:
            return points > 0
        lead = _MARGIN if candidate.is_same and candidate.scope >= 0 else _LEAD_OVER_LOOK_ALIKE
        return points > max(0, to_beat(target, path, source, candidate) + lead)

    ranked = [entry for entry in scored(target, path, source) if beats_rivals(*entry)]
    if not ranked:
        return None
    (top, best), *others = ranked
    if any(_is_as_good(best, other) and top - points < _MARGIN for points, other in others):
        return None
    rows = best.rows if best.is_same else _to_its_end(target, source, best.rows)
    place = _place(target, path, source, rows, is_same=best.is_same)
    return Match(top, place, target.size > 2 and best.likeness < _REMNANT_LIKENESS)


def _place(target: Target, path: str, source: Source, rows: range, *, is_same: bool) -> Place:
    is_fresh = is_same and target.is_nested_alike(source, rows)
    return Place(path, *source.lines_of(rows), "fresh" if is_fresh else "changed")


def _to_its_end(target: Target, source: Source, rows: range) -> range:
    """A block that gained many rows in its middle lines up only in part. It opens and ends as it did."""
    count, last = target.sketch.statements, target.sketch.own[-1] >> 1
    if target.size < 2:
        return rows
    start = rows.start
    while count and start >= 0 and not target.opens(source, start):
        start = source.parents[start]
    if count and start >= 0 and target.size > count:
        whole = statements(source.rows, start, count)
        if whole.stop >= rows.stop and (start == rows.start or source.hashes[whole.stop - 1] == last):
            return whole
    # A part of a block ends where its last row now is, if no other row is like that one.
    ends = source.rows_by_hash.get(last, [])
    if target.opens(source, rows.start) and len(ends) == 1 and last not in target.common_hashes:
        parent = source.parents[rows.start]
        holder = statements(source.rows, rows.start if parent < 0 else parent, 1)
        if rows.stop <= ends[0] < holder.stop:
            return range(rows.start, ends[0] + 1)
    return rows


def rewritten_in_place(target: Target, source: Source) -> Place | None:
    """Finds what stands between the old neighbours of a line, however little it is like that line."""
    sketch, hashes = target.sketch, source.hashes
    if not (target.size == 1 and target.has_surroundings):
        return None

    def side(marks: Iterable[int], rows: Iterable[int]) -> list[int]:
        """Goes outwards while the neighbours are as they were, and lists those that were unique."""
        same = takewhile(lambda pair: pair[0] >> 1 == hashes[pair[1]], zip(marks, rows, strict=False))
        return [row for mark, row in same if not mark & 1]

    found = []
    starts = [row + 1 for row in source.rows_by_hash.get(sketch.above[-1] >> 1, ())] if sketch.above else [0]
    for start in (row for row in starts if row < len(hashes) and hashes[row] not in target.neighbour_hashes):
        for stop in {start + 1, statements(source.rows, start, 1).stop if sketch.statements else start + 1}:
            if (
                hashes[stop : stop + 1] != [mark >> 1 for mark in sketch.below[:1]]
                or stop - start > _WRAPPED_ROWS
            ):
                continue
            above = side(reversed(sketch.above), range(start - 1, -1, -1))
            below = side(sketch.below, range(stop, len(hashes)))
            # Neighbours that other code has too, such as `}`, do not say which place this is.
            if any(source.is_unique(hashes[row]) for row in above + below):
                found.append(range(start, stop))
    return Place(target.anchor.path, *source.lines_of(found[0]), "changed") if len(found) == 1 else None


def choose(matches: Iterable[Match | None]) -> Match | None:
    """Returns the best of several files' matches, unless another is as good."""
    ranked = sorted(filter(None, matches), reverse=True)
    if not ranked or (len(ranked) > 1 and ranked[0].score - ranked[1].score < _MARGIN):
        return None
    return ranked[0]


def scored(target: Target, path: str, source: Source) -> list[tuple[int, Candidate]]:
    """Lists the file's candidates with their scores, the best first."""
    if not (target.size and source.rows):
        return []
    search, is_home = Search(target, source), path == target.anchor.path
    found = [(_score(target, candidate, is_home=is_home), candidate) for candidate in search.unchanged()]
    if not target.has_surroundings and is_home and len(found) == 1:
        return [(_SURE, found[0][1])]
    if all(points < _SURE for points, _ in found):
        found += [(_score(target, candidate, is_home=is_home), candidate) for candidate in search.edited()]
    return sorted(found, key=lambda entry: (-entry[0], entry[1].rows.start, entry[1].rows.stop))


def _score(target: Target, candidate: Candidate, *, is_home: bool) -> int:
    """Returns about ten times the log of the odds that this is the code: above 0 it more likely is than not.

    The weights come from a fit to real histories, with the true code also cut out or swapped for other code.
    """
    length = target.sketch.length
    content = (2 * candidate.likeness + candidate.opening_likeness) / 3
    closeness = max(0.0, candidate.likeness - 0.7) / 0.3
    loneliness = max(0.0, 1 - candidate.support / 2 - candidate.fences / 4)
    keeps_its_turn = candidate.is_same_copy and candidate.scope >= 0 and (is_home or candidate.support > 1)
    return round(
        -78
        + 82 * content
        # Neighbours cannot make up for code that is hardly alike: something else may have taken its place.
        - 80 * max(0.0, 0.5 - content)
        # Long code that is nearly the same speaks for itself, wherever it is. A short line is anybody's.
        + (30 * closeness + 8 * candidate.is_same) * min(1.0, length / 100)
        - 32 * loneliness * max(0.0, 1 - length / 40)
        + 15 * candidate.support
        + 5 * candidate.fences
        - 6 * candidate.vacancy
        + 13 * candidate.scope
        - 46 * candidate.borrowed
        - (24 if target.sketch.statements else 10) * candidate.is_ragged
        + 25 * keeps_its_turn
        + 10 * (candidate.assigns_the_same and candidate.support > 1)
    )


def _undisturbed(target: Target, source: Source) -> range | None:
    """Returns the old lines, if they and all the remembered neighbours are just as they were."""
    sketch = target.sketch
    rows = source.rows_of(target.anchor.start_line, target.anchor.end_line)
    above = source.hashes[max(0, rows.start - len(sketch.above)) : rows.start]
    around = above + source.hashes[rows.stop : rows.stop + len(sketch.below)]
    is_intact = rows and around == [mark >> 1 for mark in sketch.above + sketch.below]
    return rows if is_intact and digest(source.rows[rows.start : rows.stop]) == sketch.digest else None


def _is_as_good(best: Candidate, other: Candidate) -> bool:
    is_apart = best.rows.stop <= other.rows.start or other.rows.stop <= best.rows.start
    return is_apart and other.likeness >= best.likeness


Reader = Callable[[str], Source]
"""This gives a file by its path. One that is missing is empty."""

_MOST_SEARCHED_FILES = 3000
_FAMILIES = {
    **dict.fromkeys(("jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"), "js"),
    **dict.fromkeys(("h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "m", "mm"), "c"),
    "yml": "yaml",
    "scss": "css",
}


def follow(target: Target, read: Reader, list_paths: Callable[[], Iterable[str]]) -> Place:
    anchor = target.anchor
    match = locate(target, anchor.path, read(anchor.path))
    if match is None or match.is_remnant:
        moved = choose(locate(target, path, read(path)) for path in likely_files(target, read, list_paths()))
        if moved and (match is None or moved.place.state == "fresh"):
            match = moved
    place = match.place if match else rewritten_in_place(target, read(anchor.path))
    return place or Place(anchor.path, anchor.start_line, anchor.end_line, "gone")


def likely_files(target: Target, read: Reader, paths: Iterable[str]) -> Iterator[str]:
    """Lists other files of the same type or name that share telling lines with the anchor, the
    nearest first.
    """
    home = target.anchor.path
    stem, suffix = _name_parts(home)
    named = ((path, *_name_parts(path)) for path in paths if path != home)
    kin = [path for path, its_stem, its_suffix in named if its_stem == stem or its_suffix == suffix]
    kin.sort(key=lambda path: -shared_start(path, home))
    return (path for path in kin[:_MOST_SEARCHED_FILES] if target.may_be_in(read(path)))


def _name_parts(path: str) -> tuple[str, str]:
    """Returns the stem, and a suffix that is the same for all of a family of languages."""
    stem, dot, suffix = path.lower().rpartition("/")[2].rpartition(".")
    return (stem, _FAMILIES.get(suffix, suffix)) if dot else (suffix, "")


def shared_start(one: Iterable[str], other: Iterable[str]) -> int:
    """Counts how many lines or characters the two begin with in common."""
    count = 0
    for mine, theirs in zip(one, other, strict=False):
        if mine != theirs:
            break
        count += 1
    return count
