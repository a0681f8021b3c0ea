"""Reviewing a note whose code has changed or is gone."""

from typing import Annotated, TypedDict

from backstory.commands.call import Call, Selection
from backstory.commands.definition import Arg, command
from backstory.errors import Refusal
from backstory.features import anchors, notes
from backstory.formats.json_views import NoteJson, note_json


class Changes(TypedDict):
    confirmed: str
    current: str
    diff: str


@command("confirm", writes=True)
def confirm(call: Call, id: str) -> NoteJson:
    """Say that a note still holds for its code as it is now."""
    note = notes.find(call.memory, id)
    if note.is_withdrawn:
        note = notes.keep(call.memory, id)
    return note_json(anchors.confirm(call.memory, call.followed(note), call.buffers))


@command("attach", writes=True)
def attach(
    call: Call,
    id: str,
    at: str | None = None,
    *,
    range: Annotated[Selection | None, Arg(only="editor")] = None,
) -> NoteJson:
    """Put a note on other code, or on code for the first time."""
    where = range or at
    if where is None:
        raise Refusal("Say which code the note is for: give `range` or `at`")
    note, code = notes.find(call.memory, id), call.code_at(where)
    attached = anchors.attach(call.memory, note, *code, call.buffers)
    call.before_attaching[note.id] = note
    return note_json(attached)


@command("attach.undo", only="editor")
def undo_attach(call: Call, id: str) -> NoteJson:
    """Put a note back where it was before this window last attached it."""
    before = call.before_attaching.pop(notes.find(call.memory, id).id, None)
    if before is None:
        raise Refusal("That note was not attached in this window, so there is nothing to undo")
    return note_json(notes.placed(call.memory, anchors.put_back(call.memory, before), call.buffers))


@command("changes")
def changes(call: Call, id: str) -> Changes:
    """Show how a note's code differs from when the note was last confirmed."""
    found = anchors.changes(call.memory, call.followed(notes.find(call.memory, id)), call.buffers)
    return {"confirmed": found.confirmed, "current": found.current, "diff": found.diff}
