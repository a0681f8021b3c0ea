"""Lines up the rows that an anchor remembers with a file's rows, to find spans that could be its code.

Remembered rows are numbered from the first row of the anchor's own code, so those above it are negative.
"""

from collections.abc import Iterator, Sequence
from math import log1p, log2
from typing import NamedTuple

from backstory.features.anchors.matcher.sketch import Sketch, Target
from backstory.features.anchors.matcher.source import Source, statements
from backstory.features.anchors.matcher.tokens import Words, union

_MOST_SEEDS = 12
_MOST_CHAINS = 5
_LOOK_BACK = 40
_TELLING_LENGTH = 24
_SIMILAR = 0.5
_MOST_SIMILAR_ROWS = 60


class Pair(NamedTuple):
    new: int
    old: int
    weight: float
    """This is how much the pair proves, up to 1 for a long line that occurs once."""


def equal_pairs(sketch: Sketch, source: Source) -> list[Pair]:
    """Pairs rare rows that are unchanged, with the common ones (`}`, `else:`) that touch them."""
    marks = dict(enumerate(sketch.above + sketch.own + sketch.below, -len(sketch.above)))
    found: dict[tuple[int, int], Pair] = {}

    def extend(old: int, new: int, step: int) -> None:
        while old in marks and 0 <= new < len(source.rows) and marks[old] >> 1 == source.hashes[new]:
            if (old, new) in found:
                return
            copies = max(len(source.rows_by_hash[source.hashes[new]]), 1 + (marks[old] & 1))
            found[old, new] = Pair(new, old, _telling(source, new) / copies**0.75)
            old, new = old + step, new + step

    for old, mark in marks.items():
        rows = source.rows_by_hash.get(mark >> 1, ())
        for new in rows if len(rows) <= _MOST_SEEDS else ():
            extend(old, new, 1)
            extend(old - 1, new - 1, -1)
    return list(found.values())


def similar_pairs(own_words: Sequence[Words], settled: set[int], source: Source) -> Iterator[Pair]:
    """Pairs each row that is not `settled` with the rows most like it among those that share a rare word."""
    index = source.rows_by_word
    unsettled = [old for old in range(len(own_words)) if old not in settled]
    for old in unsettled[:: 1 + len(unsettled) // _MOST_SIMILAR_ROWS]:
        holders = sorted((index[word] for word in own_words[old] if word in index), key=lambda r: (len(r), r))
        rows = {row for some in holders[:3] if len(some) <= 40 for row in some}
        ranked = sorted((source.likeness(own_words[old], source.words[row]), row) for row in rows)[-4:]
        alike = [(likeness, row) for likeness, row in ranked if likeness >= _SIMILAR]
        for likeness, row in alike:
            rivals = sum(other >= likeness - 0.1 for other, _ in alike)
            yield Pair(row, old, 0.8 * likeness**2 * _telling(source, row) / rivals**0.75)


def chains(pairs: list[Pair]) -> list[list[Pair]]:
    """Returns runs of pairs in the same order on both sides, the most convincing first. They share
    no pair.
    """
    pairs = sorted(pairs)
    scores, links = _best_predecessors(pairs)
    used: set[int] = set()
    found = []
    for position in sorted(range(len(pairs)), key=lambda end: -scores[end]):
        chain = []
        while position >= 0 and position not in used:
            used.add(position)
            chain.append(pairs[position])
            position = links[position]
        found += [chain[::-1]] if chain else []
    # The first are mostly branches of the best one. Moved code scores less, but on its own.
    heaviest = sorted(found[_MOST_CHAINS:], key=lambda chain: -sum(pair.weight for pair in chain))
    return found[:_MOST_CHAINS] + heaviest[:_MOST_CHAINS]


def _best_predecessors(pairs: list[Pair]) -> tuple[list[float], list[int]]:
    """Gives each pair the score of the best chain that ends with it, and the pair before it there or -1."""
    scores: list[float] = []
    links: list[int] = []
    for position, (new, old, weight) in enumerate(pairs):
        best, link = 0.0, -1
        for earlier in range(position - 1, max(position - _LOOK_BACK, -1), -1):
            score = scores[earlier]
            if score > best:
                earlier_new, earlier_old, _ = pairs[earlier]
                if earlier_new < new and earlier_old < old:
                    score -= _gap_cost(old - earlier_old - 1, new - earlier_new - 1)
                    if score > best:
                        best, link = score, earlier
        scores.append(best + weight)
        links.append(link)
    return scores, links


def _gap_cost(removed: int, added: int) -> float:
    shift = abs(added - removed)
    return 0.12 * log2(1 + shift) + 0.01 * shift + 0.01 * min(added, removed)


def _telling(source: Source, row: int) -> float:
    return min(len(source.bare[row]) + 1, _TELLING_LENGTH) / _TELLING_LENGTH


_FADE = 0.85
_LOOK_AHEAD = 12


class Side:
    """Holds the neighbours on one side, counted outwards. Each adds its weight to the nearer ones."""

    def __init__(self, pairs: list[Pair]) -> None:
        self._worth: list[tuple[int, int, float]] = []
        for new, old, weight in sorted(pairs, reverse=True):
            self._worth.append((new, old, weight + _FADE * self._best(new + 1, old + 1, -_LOOK_AHEAD)))

    def support(self, row: int) -> float:
        """Scores a place whose first row beyond it is `row`. 0 is none; 1 takes about three unique lines."""
        return log1p(self._best(row, 0, 0))

    def _best(self, row: int, neighbour: int, since: int) -> float:
        return max(
            (
                worth * _kept(old - neighbour, new - row)
                for new, old, worth in self._worth[since:]
                if new >= row and old >= neighbour
            ),
            default=0.0,
        )


def _kept(removed: int, added: int) -> float:
    """Says how much of a neighbour's word still counts across rows that were removed or added in between."""
    return 0.85 ** min(removed, added) / (1 + 0.6 * abs(added - removed))


class Neighbours:
    def __init__(self, pairs: list[Pair], size: int) -> None:
        # Mirrored, the rows above can be counted outwards like those below.
        self._above = Side([Pair(-new, -old - 1, weight) for new, old, weight in pairs if old < 0])
        self._below = Side([Pair(new, old - size, weight) for new, old, weight in pairs if old >= size])
        follows = {new + 1 for new, old, _ in pairs if old == -1}
        seams = [range(new, new) for new, old, _ in pairs if old == size and new in follows]
        self.closed_ranks = max((self.above(seam) + self.below(seam) for seam in seams), default=0.0)

    def above(self, rows: range) -> float:
        return self._above.support(1 - rows.start)

    def below(self, rows: range) -> float:
        return self._below.support(rows.stop)


_WIDEST_GAP = 40
_KIN = 0.3
_TELLING_NEIGHBOURS = 0.3


def rewrites(target: Target, source: Source, equal: list[Pair]) -> set[range]:
    """Finds where the code would be if it had been edited.

    What was whole statements may have grown or shrunk.
    """
    spans = set(filter(None, _along_chains(target, source, equal)))
    count = target.sketch.statements
    starts = {rows.start for rows in spans} if count else set()
    if target.size > count:  # The row that opens a block may be the one that was rewritten.
        starts |= {source.parents[start] for start in starts if 0 <= source.parents[start] >= start - 2}
    return spans | {statements(source.rows, start, count) for start in starts}


def _along_chains(target: Target, source: Source, equal: list[Pair]) -> Iterator[range]:
    settled = {pair.old for pair in equal if pair.weight > 0.7}
    taken = {pair[:2] for pair in equal}
    similar = [pair for pair in similar_pairs(target.words, settled, source) if pair[:2] not in taken]
    for chain in chains(equal + similar):
        own = [pair for pair in chain if 0 <= pair.old < target.size]
        before = next((pair for pair in reversed(chain) if pair.old < 0), None)
        after = next((pair for pair in chain if pair.old >= target.size), None)
        if own:
            yield _around(target, source, own, before, after)
        if sum(pair.weight for pair in chain if not 0 <= pair.old < target.size) >= _TELLING_NEIGHBOURS:
            yield from _between(target, source, before, after)


def _around(
    target: Target, source: Source, own: list[Pair], before: Pair | None, after: Pair | None
) -> range:
    """Grows the paired rows by what became of the unpaired ones at either end."""
    first, last = own[0], own[-1]
    up = range(first.new - 1, before.new if before else -1, -1)
    down = range(last.new + 1, after.new if after else len(source.rows))
    head = _reach(target, source, range(first.old), up, fenced=bool(before and before.old == -1))
    lost = range(last.old + 1, target.size)
    tail = _reach(target, source, lost, down, fenced=bool(after and after.old == target.size))
    return range(first.new - head, last.new + 1 + tail)


def _reach(target: Target, source: Source, lost: range, room: range, *, fenced: bool) -> int:
    """Counts how many rows of `room` stand for the `lost` ones. A fence is the old neighbour at its
    far end.
    """
    if not lost or (fenced and len(room) <= len(lost)):
        return min(len(lost), len(room))
    if not target.words:
        return len(lost) if fenced else 0
    wanted = union(target.words[lost.start : lost.stop])
    likeness, count = _best_prefix(source, wanted, room[: 2 * len(lost) + 6])
    return count if likeness >= _KIN else 0


def _between(target: Target, source: Source, before: Pair | None, after: Pair | None) -> Iterator[range]:
    """Goes by the neighbours alone: the gap that they leave, and the most alike stretch of it."""
    if before and after:
        gap, was = range(before.new + 1, after.new), range(before.old + 1, after.old)
        if len(gap) == len(was):
            yield gap[-was.start :][: target.size]
        elif len(was) == target.size and len(gap) <= 2 * target.size + 4:
            yield gap
    elif before:
        gap = range(before.new + 1, min(before.new - before.old + target.size + 3, len(source.rows)))
        yield gap[-before.old - 1 :][: target.size]
    elif after:
        gap = range(max(0, after.new - after.old - 3), after.new)
        yield gap[: len(gap) - (after.old - target.size)][-target.size :]
    else:
        return
    if target.words and target.size <= _WIDEST_GAP and 0 < len(gap) <= _WIDEST_GAP + target.size:
        wanted, longest = union(target.words), 2 * target.size + 4
        options = ((*_best_prefix(source, wanted, range(row, gap.stop)[:longest]), row) for row in gap)
        _, count, start = max(options, key=lambda option: (option[0], -option[1]))
        yield range(start, start + count)


def _best_prefix(source: Source, wanted: Words, rows: range) -> tuple[float, int]:
    """Returns how many of the first `rows` are most like the wanted words, and how alike they are."""
    best, best_count = 0.0, 0
    seen: Words = frozenset()
    total, shared = source.weigh(wanted), 0.0
    for count, row in enumerate(rows, 1):
        new = source.words[row] - seen
        seen |= new
        total += source.weigh(new)
        shared += source.weigh(new & wanted)
        if shared and 2 * shared / total > best:
            best, best_count = 2 * shared / total, count
    return best, best_count
