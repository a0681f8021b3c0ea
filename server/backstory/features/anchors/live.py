"""Keeps an open editor's notes on their lines while the user types. It reads no file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backstory.features.anchors import at
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.match import locate, rewritten_in_place, shared_start
from backstory.features.anchors.matcher.nesting import counts_in
from backstory.features.anchors.matcher.sketch import Target
from backstory.features.anchors.matcher.source import Source
from backstory.features.anchors.matcher.tokens import bare, digest, telling_hashes, without_values
from backstory.model import Anchor, Note, Place

_RECOGNISABLE = 0.6


class Edit(NamedTuple):
    """The `old` lines became the `new` ones. Both start at the same line."""

    old: range
    new: range

    def shift(self, span: range) -> range:
        """Returns where the span is afterwards. It grows to cover an edit that touches it."""
        growth = len(self.new) - len(self.old)
        if self.old.start >= span.stop:
            return span
        if self.old.stop <= span.start:
            return range(span.start + growth, span.stop + growth)
        return range(min(span.start, self.new.start), max(span.stop + growth, self.new.stop))

    def touches(self, span: range) -> bool:
        return self.old.start < span.stop and span.start < self.old.stop

    def tears(self, span: range) -> bool:
        """Tells whether it may have taken an end of the span away. Typing within one line does not."""
        is_inside = span.start < self.old.start and self.old.stop < span.stop
        return self.touches(span) and not is_inside and not (len(self.old) == 1 and self.new)


def difference(old: Sequence[str], new: Sequence[str]) -> Edit:
    """Returns one edit that covers all that differs, and every place that an insertion could have."""
    shorter = min(len(old), len(new))
    same_head, same_tail = shared_start(old, new), shared_start(old[::-1], new[::-1])
    if same_head == len(old) == len(new):
        return Edit(range(0), range(0))
    head, tail = min(same_head, shorter - same_tail), min(same_tail, shorter - same_head)
    return Edit(range(head + 1, len(old) - tail + 1), range(head + 1, len(new) - tail + 1))


def cut(lines: Sequence[str], span: range) -> Sequence[str]:
    return lines[span.start - 1 : span.stop - 1] if span else []


def untouched_span(was: Sequence[str], lines: Sequence[str], span: range) -> range | None:
    """Finds the very same lines, where an edit beside them has only widened the span a little."""
    starts = range(span.start, span.stop - len(was) + 1)
    options = (range(start, start + len(was)) for start in (starts if len(starts) <= 3 else ()))
    return next((option for option in options if cut(lines, option) == was), None)


def retyped_span(was: Sequence[str], lines: Sequence[str], span: range) -> range | None:
    """Returns `span` without the lines typed above or below the code, or None if an end is unrecognisable."""
    now = cut(lines, span)
    filled = [number for number, line in zip(span, now, strict=False) if line.strip()]
    if not (was and filled):
        return None
    added = max(0, len(now) - len(was))
    first, last = _most_like(was[0], now[: added + 1]), _most_like(was[-1], now[::-1][: added + 1])
    is_rewrapped = added and bare("".join(now)) == bare("".join(was))
    if is_rewrapped:
        return range(filled[0], filled[-1] + 1)
    if first is None or last is None:
        return None
    return range(span.start + first, span.start + len(now) - last) or None


def _most_like(line: str, options: Sequence[str]) -> int | None:
    def kept(option: str) -> float:
        old, new = line.strip(), option.strip()
        ends = shared_start(old, new) + shared_start(old[::-1], new[::-1])
        return 2.0 if old == new else min(ends, len(old), len(new)) / max(1, len(old))

    shares = [kept(option) for option in options]
    best = max(shares)
    return shares.index(best) if best >= _RECOGNISABLE and shares.count(best) == 1 else None


_MOST_EDITS = 200
_WIDE_EDIT = 100


class LiveNotes:
    """Edits are only noted down. They are worked through when someone asks, and only notes that lost an
    end are searched for."""

    def __init__(self, notes: Iterable[Note], lines: Sequence[str], *, is_private: bool = False) -> None:
        self._comparable = without_values if is_private else list[str]
        self._lines = self._comparable(lines)
        self._edits: list[Edit] = []
        self._is_rewritten = False
        self._followers: dict[str, _Follower] = {}
        self.written: set[int] = set()
        """These are the hashes of the lines that have been written, until the caller clears them."""
        self.take(notes, lines)

    def take(self, found: Iterable[Note], lines: Sequence[str], kept: Iterable[Note] = ()) -> None:
        """The notes are now those `found` in `lines`, and those `kept`, which stay where they are."""
        self.places(lines)
        self._followers = {note.id: self._followers[note.id].of(note) for note in kept} | {
            note.id: _Follower(note, note.anchor, note.place, self._lines)
            for note in found
            if note.anchor and note.place
        }

    def edit(self, start_line: int, end_line: int, new_line_count: int) -> None:
        """The old lines from `start_line` to `end_line` were replaced by this many lines."""
        old = range(start_line, end_line + 1)
        if len(old) > _WIDE_EDIT or len(self._edits) >= _MOST_EDITS:
            self._is_rewritten = True
        else:
            self._edits.append(Edit(old, range(start_line, start_line + new_line_count)))

    def places(self, lines: Sequence[str]) -> list[Note]:
        """Lists every note with its place in `lines`, the text after all edits. Gone ones are among them."""
        if self._edits or self._is_rewritten:
            self._catch_up(self._comparable(lines))
        return [follower.note for follower in self._followers.values()]

    def settled(self, note: Note) -> Place | None:
        """Returns the note's place if it is known without work, so that another thread may ask."""
        follower = self._followers.get(note.id)
        if self._edits or self._is_rewritten or not follower or follower.note.anchor != note.anchor:
            return None
        return None if follower.is_gone else follower.note.place

    def _catch_up(self, lines: list[str]) -> None:
        made = [difference(self._lines, lines)] if self._is_rewritten else self._edits
        written: set[range] = set()
        for edit in made:
            written = {edit.new, *map(edit.shift, written)}
        hashes = telling_hashes(line for span in written for line in cut(lines, span))
        everyone = self._followers.values()
        lost = [each for each in everyone if not each.keeps_up(made, lines, hashes, self._is_rewritten)]
        source = Source(lines if lost else [])
        for follower in lost:
            follower.search(source, written)
        self.written |= hashes
        self._lines, self._edits, self._is_rewritten = lines, [], False


class _Follower:
    def __init__(self, note: Note, anchor: Anchor, place: Place, lines: Sequence[str]) -> None:
        self.note, self.is_gone = note, place.state == "gone"
        self._path, self._target = place.path, Target(anchor)
        self._span = range(place.start_line, place.end_line + 1)
        # These hold the whole text in which the code was first and last seen, and where in it.
        self._first = self._last = (lines, range(0) if self.is_gone else self._span)
        self._copies_left: int | None = None

    def of(self, note: Note) -> "_Follower":
        self.note = note._replace(place=self.note.place)
        return self

    def keeps_up(self, made: list[Edit], lines: list[str], written: set[int], is_rough: bool) -> bool:
        """Settles the place where that takes no search. `is_rough` edits only say what area changed."""
        if self.is_gone:
            return written.isdisjoint(self._target.hashes) and written.isdisjoint(
                telling_hashes(cut(*self._last))
            )
        span, is_touched, is_torn = self._span, False, False
        for edit in made:
            if edit.touches(span):
                is_touched, is_torn = True, is_torn or is_rough or edit.tears(span)
            span = edit.shift(span)
        if not is_touched:
            if span != self._span and self.note.place:
                self._span = span
                self.note = at(self.note, Place(self._path, span[0], span[-1], self.note.place.state))
            return True
        found = (untouched_span if is_torn else retyped_span)(cut(*self._last), lines, span)
        if found:
            self._settle(lines, found)
        return bool(found)

    def search(self, source: Source, written: set[range]) -> None:
        first_lines, first_span = self._first
        if source.lines == first_lines:
            found: range | None = first_span
        else:
            found = self._located(self._target, source) or self._recognised(source, written)
        if not found and (place := rewritten_in_place(self._target, source)):
            found = range(place.start_line, place.end_line + 1)
        if found:
            self._settle(source.lines, found)
        elif self.note.place:
            self.is_gone, self.note = True, at(self.note, self.note.place._replace(state="gone"))

    def _located(self, target: Target, source: Source) -> range | None:
        match = locate(target, self._path, source)
        return range(match.place.start_line, match.place.end_line + 1) if match else None

    def _recognised(self, source: Source, written: set[range]) -> range | None:
        """Looks for the code as it was last seen, which can be far from how it was confirmed."""
        lines, span = self._last
        if not "".join(cut(lines, span)).strip():
            return None
        before = Source(lines)
        seen = Target(anchor_at(self._path, span[0], span[-1], lambda _: before))
        return self._located(seen, source) or self._pasted(seen, source, written)

    def _pasted(self, seen: Target, source: Source, written: set[range]) -> range | None:
        """Code too short to be sure of is still followed if one more copy of it has just been put in."""
        spans = map(source.lines_of, source.runs(seen.sketch.length, seen.sketch.run))
        copies = [range(first, last + 1) for first, last in spans]
        others = seen.sketch.copies - 1 if self._copies_left is None else self._copies_left
        self._copies_left = len(copies)
        new = [
            copy for copy in copies if any(copy.start in put and len(put) <= len(copy) + 4 for put in written)
        ]
        return new[0] if len(new) == 1 and len(copies) > others else None

    def _settle(self, lines: Sequence[str], span: range) -> None:
        code, sketch = cut(lines, span), self._target.sketch
        is_same = len(bare("".join(code))) == sketch.length and digest(code) == sketch.digest
        if is_same and counts_in(self._path) and "\n".join(code) != self._target.anchor.code:
            source = Source(lines)
            is_same = self._target.is_nested_alike(source, source.rows_of(span[0], span[-1]))
        self.note = at(self.note, Place(self._path, span[0], span[-1], "fresh" if is_same else "changed"))
        self._span, self._last = span, (lines, span)
        self.is_gone, self._copies_left = False, None
