"""Turns what a person or an agent changed in session-context.md into changes of notes."""

import re
from typing import TYPE_CHECKING

from backstory.config import NOTE_BYTES
from backstory.errors import Refusal
from backstory.features import notes
from backstory.features.book import promote_queue
from backstory.features.book.working_memory import layout
from backstory.features.book.working_memory.layout import (
    DECISIONS,
    DISCOVERIES,
    FILES,
    PROMOTE,
    STATE,
    TASK,
    Line,
)
from backstory.features.book.working_memory.location import TYPED_AT
from backstory.features.memory import Memory
from backstory.formats import markup
from backstory.model import CRITICAL_MARK, Note
from backstory.rules import rewordings
from backstory.rules.identity import text_digest
from backstory.store import decisions
from backstory.store import notes as stored_notes

if TYPE_CHECKING:
    from backstory.features.book.working_memory.location import Written

_KINDS = {TASK: "task", DECISIONS: "decision", DISCOVERIES: "discovery"}
_REMEMBERED_IDS = 300
_BOX = r"\[([ xX])\]\s+"
_WHEREABOUTS = rf" \(`[^`]+{markup.LINE_RANGE}`(?:, [a-z ]+: may be stale)?\)$"


def take_edits(memory: Memory, text: str, written: "Written") -> None:
    """An editor may save an older copy: its lines are not new, and what it lacks was not removed."""
    lines = list(layout.parse(memory.store.redact(text)))
    shown, earlier = written.get("lines", {}), set(written.get("earlier", ()))
    present = {text_digest(re.sub(f"^{_BOX}", "", line.text)) for line in lines}
    dates = {text_digest(line.text) for line in lines if line.text.startswith(layout.UPDATED)}
    is_latest = bool(lines) and not (dates & earlier) - shown.keys()
    lacking = shown.keys() - present - set(written.get("unsure", ())) if is_latest else set()
    gone = _notes_of(memory, [entry for digest, entry in shown.items() if digest in lacking])
    overwritten = _overwritten(lines, shown, lacking, earlier)
    for line in lines:
        digest = text_digest(re.sub(f"^{_BOX}", "", line.text))
        if re.match(r"\[[xX]\]\s", line.text) and digest in shown:
            for ticked in _notes_of(memory, [shown[digest]]):
                _tick_off(memory, ticked.note)
        elif digest not in earlier and not line.text.lower().startswith(layout.UPDATED.lower()):
            _add(memory, line, gone, overwritten.get(digest, []))
    for line in gone:
        _remove(memory, line)
    memory.write(TYPED_AT, memory.now())


def _overwritten(
    lines: list[Line], shown: dict[str, tuple[str, str | None]], lacking: set[str], earlier: set[str]
) -> dict[str, list[str | None]]:
    """Leads from each new line to the ids of the notes whose lines stood just there."""
    old: dict[tuple[str, str], list[str | None]] = {}
    new: dict[tuple[str, str], list[str]] = {}
    digests = [text_digest(re.sub(f"^{_BOX}", "", line.text)) for line in lines]
    above: dict[str, str] = {}
    for digest, (section, note_id) in shown.items():
        if digest in lacking:
            old.setdefault((section, above.get(section, "")), []).append(note_id)
        elif digest in digests:
            above[section] = digest
    above.clear()
    for digest, line in zip(digests, lines, strict=True):
        if digest in shown:
            above[line.section] = digest
        elif digest not in earlier:
            new.setdefault((line.section, above.get(line.section, "")), []).append(digest)
    return {digest: old.get(place, []) for place in new for digest in new[place]}


def _notes_of(memory: Memory, entries: list[tuple[str, str | None]]) -> list[Line]:
    found = ((section, stored_notes.get(memory.store, note_id)) for section, note_id in entries if note_id)
    return [Line(section, note.text, note) for section, note in found if note and note.status == "current"]


def _add(memory: Memory, line: Line, gone: list[Line], overwritten: list[str | None]) -> None:
    """A line much like one that it was typed over is that note, reworded, and takes it out of `gone`."""
    target, box = re.match(layout.TARGET, line.text), re.match(_BOX, line.text)
    text = re.sub(rf"^(?:{_BOX}|{layout.TARGET}|{CRITICAL_MARK}\s*)+|{_WHEREABOUTS}", "", line.text)
    text = text.encode()[:NOTE_BYTES].decode(errors="ignore")
    if not any(map(str.isalnum, text)):
        return
    before = max(
        (old for old in gone if old.note and old.note.id in overwritten),
        key=lambda old: _likeness(old, text),
        default=None,
    )
    old = before.note if before and _likeness(before, text) >= rewordings.LEAST_SCORE else None
    note = notes.remember(
        memory,
        text,
        kind=None if old else "task" if box else _KINDS.get(line.section),
        critical=CRITICAL_MARK in line.text[:8],
        supersedes=old and old.id,
    )
    gone[:] = [each for each in gone if each.note and each.note.id not in (note.id, old and old.id)]
    _file_under(memory, note, line.section)
    if box and box[1] != " ":
        _tick_off(memory, note)
    if line.section == PROMOTE or target:
        try:
            promote_queue.propose(memory, note.id, target and promote_queue.known_target(target[1]))
        except Refusal as refusal:
            memory.log("working memory", refusal)


def _likeness(old: Line, text: str) -> float:
    """A note that the file showed only the start of cannot be reworded there."""
    if max(len(old.text), len(text)) > 400:
        return 0.0
    return rewordings.score(old.text.casefold(), text.casefold())


def _file_under(memory: Memory, note: Note, section: str) -> None:
    removed = memory.read(decisions.REMOVED_LINES)
    memory.write(decisions.REMOVED_LINES, [note_id for note_id in removed if note_id != note.id])
    if section in (TASK, STATE, FILES):
        typed = [*memory.read(decisions.TYPED).items(), (note.id, section)]
        memory.write(decisions.TYPED, dict(typed[-_REMEMBERED_IDS:]))


def _tick_off(memory: Memory, note: Note | None) -> None:
    if note and note.is_task and not note.is_team:
        notes.done(memory, note.id)


def _remove(memory: Memory, line: Line) -> None:
    """What leaves the file stays in the store."""
    note = line.note
    if note is None or note.is_team:
        return
    if line.section == PROMOTE:
        promote_queue.dismiss(memory, note.id)
    else:
        typed = memory.read(decisions.TYPED)
        memory.write(decisions.TYPED, {key: where for key, where in typed.items() if key != note.id})
        removed = [*memory.read(decisions.REMOVED_LINES), note.id]
        memory.write(decisions.REMOVED_LINES, removed[-_REMEMBERED_IDS:])
