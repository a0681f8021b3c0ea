"""Asks for a note's text in editors without the extension. LSP has no input box, so a scratch file opens."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from backstory.errors import Refusal
from backstory.lsp.window import Window
from backstory.model import Json

_HINT = "<!-- Write the note above, then save. -->"


class Draft(NamedTuple):
    command: str
    fields: Json
    folder: tempfile.TemporaryDirectory[str]


class Drafts:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._open: dict[Path, Draft] = {}

    def __contains__(self, file: Path) -> bool:
        return file in self._open

    def begin(self, command: str, fields: Json, text: str) -> None:
        abilities = self._window.server.client_capabilities.window
        if not (abilities and abilities.show_document and abilities.show_document.support):
            raise Refusal(f"{command} needs `text`")
        folder = tempfile.TemporaryDirectory(prefix="backstory-")
        file = Path(folder.name, "note.md").resolve()
        file.write_text(f"{text}\n{_HINT}\n", encoding="utf-8")
        self._open[file] = Draft(command, fields, folder)
        self._window.server.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))

    def saved(self, file: Path, lines: list[str]) -> tuple[str, Json]:
        """Gives the command that the draft was for, now with its text."""
        draft = self._open[file]
        return draft.command, draft.fields | {"text": "\n".join(line for line in lines if line != _HINT)}

    def stored_as(self, file: Path, note_id: str) -> None:
        """Saving it again rewords that note."""
        if draft := self._open.get(file):
            fields = {"id": note_id, "uri": draft.fields.get("uri")}
            self._open[file] = draft._replace(command="backstory.edit", fields=fields)

    def close(self, file: Path) -> None:
        if draft := self._open.pop(file, None):
            draft.folder.cleanup()
