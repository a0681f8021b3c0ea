"""Turns what the editor reports into events. They wait in a queue, so that no keystroke waits for a write."""

import os
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from lsprotocol import types

from backstory.errors import StoreError
from backstory.features import tracking
from backstory.features.fixes.lookup import fix_gist, fix_parts, known_for
from backstory.features.memory import Memory
from backstory.features.saves import snapshots
from backstory.features.tracking import editor
from backstory.features.tracking.editor import Buffer
from backstory.formats.text import one_line
from backstory.lsp.documents import Document
from backstory.lsp.positions import path_of
from backstory.lsp.window import Window

if TYPE_CHECKING:
    from backstory.event_data import CommandData, FileOperation, FocusData, ReportedError

# Documents that change this close together were changed by one operation, not by typing.
_ONE_OPERATION_SECONDS = 0.25
# A file watcher repeats, a little later, what the editor has already reported.
_ECHO_SECONDS = 10
_LONGEST_QUEUE = 20_000


class Tracker:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._queue: deque[Callable[[], object]] = deque(maxlen=_LONGEST_QUEUE)
        self._buffers: dict[Path, Buffer] = {}
        self._typed: dict[Path, tuple[float, str]] = {}
        self._last_change = (0.0, "")
        self._errors: dict[Path, list[str]] = {}
        self._reported: dict[Path, float] = {}
        self._watched: dict[str, bool] = {}
        self._auto_saving: set[Path] = set()
        self._offered: set[str] = set()

    def opened(self, document: Document) -> None:
        self._buffers[document.file] = Buffer(document.lines, is_new=not os.path.lexists(document.file))
        if not self._window.reports_focus:
            self.focused(document.file, None)

    def changed(self, document: Document) -> None:
        now = self._window.app.clock()
        at, operation = self._last_change
        self._last_change = (now, operation if now - at < _ONE_OPERATION_SECONDS else os.urandom(4).hex())
        self._typed[document.file] = self._last_change

    def will_save(self, document: Document, reason: types.TextDocumentSaveReason) -> None:
        if reason == types.TextDocumentSaveReason.AfterDelay:
            self._auto_saving.add(document.file)

    def saved(self, document: Document) -> None:
        file, lines = document.file, list(document.lines)
        self._buffers[file].saves_ahead.append(lines)
        self.take_typing()
        self._reported[file] = self._window.app.clock()
        automatic = file in self._auto_saving
        self._auto_saving.discard(file)
        self._about(file, partial(self._buffers[file].saved, lines=lines, automatic=automatic))

    def closed(self, document: Document) -> None:
        self.take_typing()
        self._buffers.pop(document.file, None)

    def focused(self, file: Path, position: types.Position | None) -> None:
        self.take_typing()
        self._last_change = (0.0, "")
        cursor: FocusData = {"line": position.line + 1, "character": position.character} if position else {}

        def focus(memory: Memory, path: str, at: float) -> None:
            self._window.focus(memory)
            tracking.record(memory, "focus", cursor, path=path, at=at)

        self._about(file, focus)

    def diagnostics(self, file: Path, diagnostics: list[types.Diagnostic]) -> None:
        errors: list[ReportedError] = [
            {
                "message": found.message,
                "line": found.range.start.line + 1,
                "source": found.source,
                "code": found.code,
            }
            for found in diagnostics
            if found.severity in (None, types.DiagnosticSeverity.Error)
        ]
        messages = [error["message"] for error in errors]
        # Editors repeat them, and typing above an error moves it. An open file's first report always
        # counts, as it may clear an error of an earlier session.
        if messages == self._errors.get(file, None if file in self._buffers else []):
            return
        self._errors[file] = messages
        self.take_typing()
        document = self._window.documents.get(file)
        if document:
            self._about(
                file, partial(self._buffers[file].diagnosed, lines=list(document.lines), errors=errors)
            )
        else:
            self._about(file, partial(editor.diagnosed_closed, errors=errors))

    def command(self, folder: Path | None, line: str, exit_code: int | None, output: str) -> None:
        self.take_typing()
        data: CommandData = {"command": line, "exit_code": exit_code, "output": output}
        if exit_code is None:
            self._in(folder, lambda memory, _at: snapshots.before_command(memory, line, folder))
        else:
            self._in(folder, lambda memory, at: tracking.record(memory, "command", data, at=at))
        if exit_code:
            self._in(folder, lambda memory, _at: self._offer_fix(memory, line, output))

    def _offer_fix(self, memory: Memory, line: str, output: str) -> None:
        """Each fix is offered once in a window, since a failing command is run again and again."""
        for note in known_for(memory, output)[:1]:
            if note.id not in self._offered:
                self._offered.add(note.id)
                offer = {
                    "id": note.id,
                    "uri": memory.checkout.root.as_uri(),
                    "command": one_line(memory.store.redact(line), 200),
                    "error": one_line(fix_parts(note.text)[0], 200),
                    "gist": one_line(fix_gist(note.text), 70),
                }
                self._window.server.protocol.notify("backstory/knownFix", offer)

    def debug(self, folder: Path | None, phase: Literal["start", "end"], name: str) -> None:
        self._in(
            folder, lambda memory, at: tracking.record(memory, "debug", {"phase": phase, "name": name}, at=at)
        )

    def file_operation(self, operation: "FileOperation", files: list[Path], moved_from: list[Path]) -> None:
        self.take_typing()
        self._reported |= dict.fromkeys((*files, *moved_from), self._window.app.clock())
        for file in files:
            if file in self._buffers:
                self._buffers[file].is_new = False
        if files:
            self._in(
                files[0],
                partial(editor.file_operation, operation=operation, files=files, moved_from=moved_from),
            )

    def watched(self, changes: list[tuple[str, bool]]) -> None:
        """Takes the URIs that changed on disk, each with whether it was created."""
        for uri, was_created in changes:
            self._watched[uri] = was_created or self._watched.get(uri, False)

    def take_typing(self) -> None:
        typed, self._typed = self._typed, {}
        for file, (at, operation) in typed.items():
            lines = list(self._window.documents[file].lines)
            step = partial(self._buffers[file].edited, lines=lines, operation=operation)
            self._about(file, step, at)

    def take_watched(self) -> None:
        now = self._window.app.clock()
        self._reported = {file: at for file, at in self._reported.items() if now - at < _ECHO_SECONDS}
        watched, self._watched = self._watched, {}
        if watched:
            self._queue.append(partial(self._changed_outside, watched, set(self._reported), now))

    def drain(self) -> None:
        """It runs on the writer's thread. An event that meets a busy store stays for the next time."""
        while self._queue:
            job = self._queue.popleft()
            try:
                job()
            except StoreError:
                self._queue.appendleft(job)
                raise
            except Exception as error:
                self._window.app.log("editor event", error)

    def _changed_outside(self, watched: dict[str, bool], reported: set[Path], at: float) -> None:
        named = ((path_of(uri), was_created) for uri, was_created in watched.items())
        files = {file: new for file, new in named if file and reported.isdisjoint((file, *file.parents))}
        for memory in list(self._window.memories.values()):
            editor.changed_outside(memory, files, at)

    def _about(
        self, file: Path, step: Callable[[Memory, str, float], object], at: float | None = None
    ) -> None:
        when = at or self._window.app.clock()

        def job() -> None:
            if located := self._window.locate(file):
                step(located.memory, located.path, when)

        self._queue.append(job)

    def _in(self, place: Path | None, step: Callable[[Memory, float], object]) -> None:
        if place:
            self._about(place, lambda memory, _path, at: step(memory, at))
        else:
            at = self._window.app.clock()
            self._queue.append(lambda: step(self._window.current(), at))
