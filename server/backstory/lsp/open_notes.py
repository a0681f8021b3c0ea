"""The notes in open documents, kept at hand so that hover waits for nothing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from backstory.app import App
from backstory.errors import BackstoryError, StoreError
from backstory.features import anchors
from backstory.features.anchors.live import LiveNotes
from backstory.features.anchors.locate import Locator
from backstory.features.anchors.matcher.sketch import Target
from backstory.lsp.documents import Document
from backstory.lsp.window import Window
from backstory.model import Note
from backstory.workspace.files import stamp


class _Reading(NamedTuple):
    """It holds what the store and the files said about one document."""

    revision: int
    found: list[Note]
    kept: list[Note]
    awaited: frozenset[int] = frozenset()
    """These are the hashes of noted lines that are not here. Writing one may bring its note."""
    homes: tuple[Path, ...] = ()
    """These files have noted code with a copy here. A note stays there as long as its code does."""
    is_private: bool = False
    on_path: Sequence[Note] = ()


class OpenNotes:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._never_waiting = App(window.app.home, wait=0)
        self._readings: WeakKeyDictionary[Document, tuple[_Reading, list[object]]] = WeakKeyDictionary()

    async def of(self, document: Document) -> list[Note]:
        """Gives the notes whose code is in the document now, top to bottom."""
        placed = _placed(document)
        if self._is_out_of_date(document):
            with suppress(
                BackstoryError
            ):  # The scheduler reports a broken store; hover just shows what it has.
                await self._load(document)
            placed = _placed(document)
        return sorted((note for note in placed if not _is_gone(note)), key=lambda note: note.place or ())

    def on_path(self, document: Document) -> Sequence[Note]:
        """Gives the notes on the whole file, as `of` last read them. The critical ones come first."""
        return self._readings[document][0].on_path if document in self._readings else ()

    def _is_out_of_date(self, document: Document) -> bool:
        if document not in self._readings or document.live is None:
            return True
        reading, homes = self._readings[document]
        written, document.live.written = document.live.written, set()
        if not written.isdisjoint(reading.awaited) or homes != list(map(self._state_of, reading.homes)):
            return True
        try:
            return reading.revision != self._never_waiting.revision()
        except StoreError:
            return reading.revision < self._window.revision

    def _state_of(self, file: Path) -> object:
        """Changes when noted code may have left that file, or come back to it."""
        document = self._window.documents.get(file)
        if document is None:
            return stamp(file)
        return (
            {note.id for note in _placed(document) if not _is_gone(note)}
            if document.live
            else document.version
        )

    async def _load(self, document: Document) -> None:
        version, followed = None, None
        while (version, followed) != (document.version, _placed(document)):  # Typing may go on meanwhile.
            version, followed = document.version, _placed(document)
            reading = await self._window.aside(self._read, document, list(document.lines), followed)
        document.live = document.live or LiveNotes([], document.lines, is_private=reading.is_private)
        document.live.take(reading.found, document.lines, reading.kept)
        self._readings[document] = reading, list(map(self._state_of, reading.homes))

    def _read(self, document: Document, lines: list[str], followed: list[Note]) -> _Reading:
        revision = self._window.app.revision()
        document.located = self._window.locate(document.file)
        if document.located is None:
            return _Reading(revision, [], [])
        memory, path = document.located
        files = Locator(memory, self._window.buffers(memory) | {path: lines})
        # A note in its own file stays as it was followed, which knows more than a new search would.
        staying = {(note.id, note.anchor) for note in followed if note.anchor and note.anchor.path == path}
        notes = anchors.on_code(memory)
        others = [note for note in notes if (note.id, note.anchor) not in staying]
        found = anchors.those_in(memory, files, path, others)
        targets = {note.id: Target(note.anchor) for note in others if note.anchor}
        homes = {each.anchor.path for each in targets.values() if each.may_be_in(files.source(path))} - {path}
        absent = targets.keys() - {note.id for note in found}
        return _Reading(
            revision,
            found=found,
            kept=[note for note in notes if (note.id, note.anchor) in staying],
            awaited=frozenset().union(*(targets[note_id].hashes for note_id in absent)),
            homes=tuple(memory.checkout.root / home for home in homes),
            is_private=files.is_private(path),
            on_path=sorted(anchors.on_path(memory, path), key=lambda note: not note.critical),
        )


def _placed(document: Document) -> list[Note]:
    return document.live.places(document.lines) if document.live else []


def _is_gone(note: Note) -> bool:
    return note.place is None or note.place.state == "gone"
