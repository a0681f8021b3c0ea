"""Checks a change against rules, and against the other notes on its paths."""

from collections import Counter
from collections.abc import Iterator, Sequence

from backstory.features.review.findings import Found, added_line
from backstory.formats.markdown import code
from backstory.formats.text import plural
from backstory.model import Note
from backstory.rules import reach
from backstory.workspace.changes import Change, Edit


def findings(change: Change, notes: Sequence[Note]) -> Iterator[Found]:
    """A rule on code must come with its place after the change."""
    has_rules = any(note.never for note in notes)
    added = {file.path: change.added(file) for file in change.files if file.path and has_rules}
    texts = {path: "\n".join(line for _, line in lines) for path, lines in added.items()}
    for note in notes:
        suspects = {path: added[path] for path in added if any(text in texts[path] for text in note.never)}
        broken = list(_broken(change, note, suspects)) if suspects else []
        yield from broken or _applying(change, note)


def _broken(change: Change, rule: Note, added: dict[str, list[tuple[int, str]]]) -> Iterator[Found]:
    # A line that only moves, or is indented anew, within the rule's reach adds nothing.
    moved = Counter(
        line.strip()
        for file in change.files
        if file.old_path and (reach.holds_in(rule, file.old_path) or (rule.anchor and file.path in added))
        for _, line in change.removed(file)
    )
    for path, lines in added.items():
        for number, line in lines:
            if (text := reach.forbidden_in(rule, line)) and reach.holds_at(rule, path, number):
                moved[line.strip()] -= 1
                if moved[line.strip()] < 0:
                    message = f"This line adds {code(text)}, which a rule forbids"
                    yield Found("broken", path, number, message, rule, edits=[added_line(number)])


def _applying(change: Change, note: Note) -> Iterator[Found]:
    """A note is named once, however many of its files changed."""
    covered = [
        file for file in change.files if note.paths and file.edits and reach.covers(note.paths, file.name)
    ]
    if not covered:
        return
    file = next((file for file in covered if file.path), covered[0])
    edit = file.edits[0]
    if not file.path and not any(reach.covers(note.paths, path) for path in change.paths_after):
        if _was_moved(change, file.name):
            return
        message = "This change removes all that a note is about"
        yield Found("gone", file.name, 1, message, note, None, file.old_path, [edit])
        return
    others = f" and {plural(len(covered) - 1, 'other file')}" if len(covered) > 1 else ""
    shown = Edit(edit.old[:2], edit.new[:2])
    message = f"A note applies to this file{others}"
    yield Found("applies", file.name, edit.new.start, message, note, None, file.old_path, [shown])


def _was_moved(change: Change, path: str) -> bool:
    """Git sees no rename until the new file is added."""
    new = (file.path for file in change.files if not file.old_path)
    return any(change.lines("after", each) == change.lines("before", path) for each in new)
