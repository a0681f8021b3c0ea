"""Checks an agent's edit against the rules on its file and the notes on its lines."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from backstory.features import anchors
from backstory.features.agents.hook.conversation import Reply
from backstory.features.agents.hook.record import edited_lines
from backstory.features.anchors.matcher.sketch import Target
from backstory.features.anchors.matcher.tokens import telling_hashes
from backstory.features.memory import Memory
from backstory.formats.transcripts.tool_calls import Change
from backstory.model import Note
from backstory.rules import reach
from backstory.store import notes
from backstory.workspace import files

_QUESTION = (
    "Your edit of {} changed or removed the code that these notes are on. Which is wrong, the edit or the "
    "note? If the note holds, make the code keep to it. If it no longer does, correct it or tell the user:"
)


def answer(memory: Memory, reply: Reply, change: Change, shown: Sequence[str]) -> None:
    file = Path(reply.hook.directory, change.path)
    owner = memory.holding(file, only_known=True)
    if owner is None or not (path := files.relative(owner.checkout.root, file)):
        return
    marked = [line for hunk in change.hunks for line in hunk.lines]
    added, removed = ([line[1:] for line in marked if line.startswith(mark)] for mark in "+-")
    new = Counter(map(str.strip, added)) - Counter(map(str.strip, removed))
    broken = [
        rule
        for rule in anchors.rules_in(owner, path)
        if any(reach.forbidden_in(rule, line) for line in added if line.strip() in new)
        and (
            reach.holds_in(rule, path)
            or any(reach.holds_at(rule, path, line) for line in edited_lines(owner, path, change))
        )
    ]
    if broken:
        reply.add_rules(f"Your edit of {path}", broken)
    edited = [
        note
        for note in _edited(owner, path, change, removed)
        if _key(reply, note) not in shown and note.id not in {rule.id for rule in broken}
    ]
    if edited:
        from backstory.formats import agent_text

        entries = [agent_text.note_entry(note, with_state=False) for note in edited]
        text, count = agent_text.listing(_QUESTION.format(path), entries, reply.room)
        reply.add(text, edited[:count])
        reply.shown += (_key(reply, note) for note in edited[:count])


def _edited(memory: Memory, path: str, change: Change, removed: list[str]) -> list[Note]:
    here = anchors.in_file(memory, path) if change.action != "delete" else []
    stale = [note for note in here if note.is_stale]
    lines = edited_lines(memory, path, change) if stale else []
    found = [
        note
        for note in stale
        if note.place and any(note.place.start_line <= line <= note.place.end_line + 1 for line in lines)
    ]
    if not (removed or change.action == "delete"):
        return found
    taken, present = telling_hashes(removed), {note.id for note in here}
    lost = [
        note
        for note in notes.current(memory.store, memory.scope, path=path, limit=50)
        if note.anchor
        and note.id not in present
        and (
            change.action == "delete"
            or not taken.isdisjoint(Target(note.anchor).hashes)
            or any(len(line.strip()) > 8 and line.strip() in note.anchor.code for line in removed)
        )
    ]
    return found + [note for note in anchors.placed(memory, lost) if note.is_stale]


def _key(reply: Reply, note: Note) -> str:
    return f"{reply.hook.subagent}/asked/{note.id}/{note.updated:.0f}"
