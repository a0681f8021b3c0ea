"""Finds the notes whose code a change edits or removes.

The diff decides whether the code was touched, and the matcher only what became of it. So a note that was
stale already is no finding until its code is edited again.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from backstory.config import TEAM_FILE, Settings
from backstory.errors import Refusal
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.match import follow
from backstory.features.anchors.matcher.sketch import Target
from backstory.features.anchors.matcher.source import Source
from backstory.features.anchors.matcher.tokens import digest, without_values
from backstory.features.review.findings import Found
from backstory.features.review.known import Known
from backstory.model import Anchor, Place
from backstory.rules.paths import is_private
from backstory.workspace import files
from backstory.workspace.changes import Change, Edit, FileChange, Side


class NotedCode:
    def __init__(self, change: Change, settings: Settings) -> None:
        self._change, self._settings = change, settings
        self._source, self._hashes = cache(self._read), cache(self._all_hashes)
        self._everything = cache(self._all_text)
        self._by_old_path = {file.old_path: file for file in change.files if file.old_path}
        self._by_path = {file.path: file for file in change.files if file.path}

    def _read(self, side: Side, path: str) -> Source:
        lines = self._change.lines(side, path)
        is_secret = is_private(path, self._settings.privacy.private_files)
        return Source(without_values(lines) if is_secret else lines)

    def place(self, side: Side, anchor: Anchor) -> Place:
        """Code that is neither in its own file nor in a changed one counts as gone."""
        changed = self._by_old_path if side == "before" else self._by_path
        target = Target(anchor)
        if not (anchor.code or anchor.surroundings):
            return Place(*anchor[:3], "fresh" if side == "before" else "changed")  # A person typed the lines.
        if anchor.path not in changed and target.hashes.isdisjoint(self._hashes(side)):
            return Place(*anchor[:3], "gone")
        return follow(target, partial(self._source, side), lambda: changed)

    def _all_hashes(self, side: Side) -> set[int]:
        changed = self._by_old_path if side == "before" else self._by_path
        return set().union(*(self._source(side, path).distinct_hashes for path in changed))

    def findings(self, known: Sequence[Known]) -> Iterator[Found]:
        for each in known:
            if each.note.anchor and (found := self._fate(each, each.note.anchor)):
                yield from self._unless_settled(each, found)

    def _fate(self, known: Known, anchor: Anchor) -> Found | None:
        earlier = known.earlier and known.earlier.anchor
        was = self.place("before", earlier or anchor)
        file = self._by_old_path.get(was.path)
        if was.state == "gone":
            return self._fate_of_new_code(known, anchor)
        if file is None or not (edits := self._touching(file, was)):
            return None
        now = self._edited_in_place(file, was) or self._searched(file, was)
        if now is None or now.state == "fresh":
            return None
        note = known.note._replace(place=now)
        if now.state == "gone":
            line = min(edits[0].new.start, len(self._change.lines("after", file.path)) - 1)
            message = "This change removes the code of a note"
            return Found("gone", file.name, line, message, note, None, file.old_path, edits)
        inside = [edit.new.start for edit in edits if now.start_line <= edit.new.start <= now.end_line]
        if now.path != file.path:
            edits = [Edit(range(was.start_line, was.end_line + 1), range(now.start_line, now.end_line + 1))]
        line = inside[0] if inside and now.path == file.path else now.start_line
        message = "This change edits the code of a note"
        return Found("changed", now.path, line, message, note, None, file.old_path, edits)

    def _edited_in_place(self, file: FileChange, was: Place) -> Place | None:
        """Where most of the lines stay, the diff says where the code is, which spares a search."""
        before, after = self._source("before", was.path), self._source("after", file.path or "")
        rows = before.rows_of(was.start_line, was.end_line)
        kept = [n for n in before.numbers[rows.start : rows.stop] if not any(n in e.old for e in file.edits)]
        if not (file.path and 2 * len(kept) > len(rows)):
            return None
        text = before.text(rows)
        if self._everything("after").count(text) >= self._everything("before").count(text):
            return None  # It may only have moved, or be laid out anew.
        first, last = _shifted(was.start_line, file.edits), _shifted(was.end_line, file.edits)
        now = after.rows_of(first.start, last.stop - 1)
        return Place(file.path, *after.lines_of(now), "changed") if now else None

    def _all_text(self, side: Side) -> bytes:
        changed = self._by_old_path if side == "before" else self._by_path
        return b"\n".join(b"".join(self._source(side, path).bare) for path in changed)

    def _searched(self, file: FileChange, was: Place) -> Place | None:
        try:
            seen = anchor_at(*was[:3], partial(self._source, "before"), self._by_old_path)
        except Refusal:
            return None  # A person typed lines that the file does not have.
        return None if self._has_every_copy(seen, file) else self.place("after", seen)

    def _fate_of_new_code(self, known: Known, anchor: Anchor) -> Found | None:
        """The change both wrote the code and, after the note was made, edited it."""
        file = self._by_path.get(anchor.path)
        if file is None or known.earlier or (now := self.place("after", anchor)).state != "changed":
            return None
        lines = range(now.start_line, now.end_line + 1)
        if now.path != file.path or not any(_overlap(edit.new, lines) for edit in file.edits):
            return None
        message = "This change edits the code of a note"
        note, edits = known.note._replace(place=now), [Edit(range(0), lines)]
        return Found("changed", now.path, now.start_line, message, note, None, None, edits)

    def _touching(self, file: FileChange, place: Place) -> list[Edit]:
        """Gives the edits within the place. Lines put right below it count if they carry its block on."""
        lines = range(place.start_line, place.end_line + 1)
        before, after = self._change.lines("before", file.old_path), self._change.lines("after", file.path)

        def carries_on(edit: Edit) -> bool:
            if edit.old.start != lines.stop or not edit.new or lines.stop - 1 > len(before):
                return False
            new = "".join(after[edit.new.start - 1 : edit.new.start])
            return not edit.old and bool(new.strip()) and _depth(new) > _depth(before[lines.start - 1])

        return [
            _within(edit, lines)
            for edit in file.edits
            if (edit.old.start < lines.stop and lines.start < edit.old.stop) or carries_on(edit)
        ]

    def _has_every_copy(self, seen: Anchor, file: FileChange) -> bool:
        """Among exact twins the matcher may not know which is which, but none of them was edited."""
        sketch, source = Target(seen).sketch, self._source("after", file.path or "")
        copies = source.runs(sketch.length, sketch.run)
        same = [rows for rows in copies if digest(source.rows[rows.start : rows.stop]) == sketch.digest]
        return len(same) >= sketch.copies > 1

    def _unless_settled(self, known: Known, found: Found) -> Iterator[Found]:
        note, earlier, own = known.note, known.earlier, known.own
        if earlier and earlier.text != note.text:
            return
        is_reworded = known.reworded > 0 and known.reworded >= files.written_at(
            self._change.root / found.path
        )
        if is_reworded and not own:
            return
        is_anew = earlier is None or earlier.anchor != note.anchor
        if is_anew and self._is_fresh(note.anchor):
            return
        if own and (is_reworded or (own.anchor and own.anchor.code and self._is_fresh(own.anchor))):
            share = f"run `backstory promote {note.shown_id} --to {TEAM_FILE}`"
            message = f"You settled this note only for yourself. For the team and its CI, {share}"
            found = found._replace(type="applies", message=message)
        yield found

    def _is_fresh(self, anchor: Anchor | None) -> bool:
        return anchor is not None and self.place("after", anchor).state == "fresh"


def _shifted(line: int, edits: Sequence[Edit]) -> range:
    """Gives the lines that stand in its place after the edits."""
    for edit in edits:
        if line in edit.old:
            return _within(edit, range(line, line + 1)).new
    line += sum(len(edit.new) - len(edit.old) for edit in edits if edit.old.stop <= line)
    return range(line, line + 1)


def _overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _within(edit: Edit, lines: range) -> Edit:
    """Cuts a wide hunk down to the noted lines, and to what stands across from them."""
    if not (old := _overlap(edit.old, lines)):
        return edit
    skipped = min(old.start - edit.old.start, max(0, len(edit.new) - len(old)))
    return Edit(old, edit.new[skipped:] if old.stop == edit.old.stop else edit.new[skipped:][: len(old)])


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
