"""Reviewing a note whose code has changed or is gone."""

from lsprotocol import types

from backstory.features import anchors, notes
from backstory.formats.json_views import note_json
from backstory.lsp.dispatch import Call, command
from backstory.lsp.messages import Range
from backstory.model import Json, Note


@command("confirm")
def confirm(call: Call, id: str) -> Json:
    return note_json(
        anchors.confirm(call.memory, _as_followed(call, notes.find(call.memory, id)), call.buffers)
    )


@command("attach")
def attach(call: Call, id: str, range: Range) -> Json:
    path, first, last, _ = call.code_at(range)
    return note_json(
        anchors.attach(call.memory, notes.find(call.memory, id), path, first, last, call.buffers)
    )


@command("changes")
def changes(call: Call, id: str) -> Json:
    return anchors.changes(
        call.memory, _as_followed(call, notes.find(call.memory, id)), call.buffers
    )._asdict()


@command("show")
def show(call: Call, id: str) -> Json:
    """A click on a lens. The extension opens a menu instead; other editors get the whole note."""
    note = notes.placed(call.memory, notes.find(call.memory, id), call.buffers)
    if not call.window.reports_focus:
        message = note.text.replace("](", "] (")  # Some editors make a link of `[text](command:…)`.
        call.window.server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return note_json(note)


def _as_followed(call: Call, note: Note) -> Note:
    """With the place that hover shows, which can be known from the typing where a search would give up."""
    documents = list(call.window.documents.values())
    root = call.memory.checkout.root
    places = (each.live.settled(note) for each in documents if each.live and each.file.is_relative_to(root))
    return note._replace(place=next(filter(None, places), None))
