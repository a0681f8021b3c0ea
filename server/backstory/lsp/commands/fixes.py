"""Showing a known fix."""

from lsprotocol import types

from backstory.features import notes
from backstory.features.fixes.lookup import fix_parts
from backstory.formats.json_views import note_json
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("fix")
def fix(call: Call, id: str) -> Json:
    note = notes.find(call.memory, id)
    # The extension opens the result. Other editors drop what a code action's command returns.
    if not call.window.reports_focus:
        # Some editors turn `[text](command:…)` in a message into a link.
        message = "\n".join(fix_parts(note.text)).replace("](", "] (")
        call.window.server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return note_json(note)
