"""An open file. pygls' own class also ends lines at form feeds and U+2028, which misplaces edits."""

from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from backstory.features.anchors.live import LiveNotes
from backstory.features.memory import Memory
from backstory.formats.text import split_lines
from backstory.lsp.positions import index_in, width
from backstory.model import Place


class Located(NamedTuple):
    memory: Memory
    path: str


class Document:
    def __init__(self, uri: str, file: Path, text: str, encoding: str) -> None:
        self.uri = uri
        self.file = file
        self.encoding = encoding
        self.lines = split_lines(text.removeprefix("\ufeff"))
        self.version = 0
        self.located: Located | None = None
        self.live: LiveNotes | None = None

    def apply(self, change: types.TextDocumentContentChangeEvent) -> None:
        if isinstance(change, types.TextDocumentContentChangePartial):
            (first, start), (last, end) = sorted(map(self._clamped, (change.range.start, change.range.end)))
            new = split_lines(self.lines[first][:start] + change.text + self.lines[last][end:])
        else:
            first, last, new = 0, len(self.lines) - 1, split_lines(change.text)
        self.lines[first : last + 1] = new
        self.version += 1
        if self.live:
            self.live.edit(first + 1, last + 1, len(new))

    def range_of(self, place: Place) -> types.Range:
        last = min(place.end_line, len(self.lines)) - 1
        end = types.Position(last, width(self.lines[last], self.encoding))
        return types.Range(types.Position(min(place.start_line - 1, last), 0), end)

    def _clamped(self, position: types.Position) -> tuple[int, int]:
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, index_in(self.lines[position.line], position.character, self.encoding)
