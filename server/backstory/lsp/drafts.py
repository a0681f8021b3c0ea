"""Asks for a note's text in editors without the extension. LSP has no input box, so a scratch file opens."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsprotocol import types

from backstory.errors import BackstoryError
from backstory.formats.text import one_line, split_lines
from backstory.lsp.window import Window
from backstory.model import HOUR, Json
from backstory.workspace.files import read_lines, stamp

_HINT = "<!-- Write the note above, then save. -->"
_LOOK_SECONDS = 0.3


@dataclass
class _Draft:
    command: str
    fields: Json
    text: str
    """This is what was last stored, so that one save counts once."""


class Drafts:
    def __init__(self, window: Window, execute: Callable[[str, Json], Awaitable[Any]]) -> None:
        self._window, self._execute = window, execute
        self._drafts: dict[Path, _Draft] = {}
        self._tasks: set[asyncio.Future[None]] = set()
        self._storing = asyncio.Lock()

    def __contains__(self, file: Path) -> bool:
        return file in self._drafts

    def begin(self, command: str, fields: Json, text: str) -> None:
        file = self._window.scratch_file("note", f"{text}\n{_HINT}\n")
        self._drafts[file] = _Draft(command, fields, "")
        self._start(self._watch(file, stamp(file)))
        if not self._window.open_file(file):
            self._window.show(f"Write the note in {file} and save it")

    def saved(self, file: Path, lines: list[str]) -> None:
        self._start(self._store(self._drafts[file], lines))

    def _start(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _watch(self, file: Path, seen: object) -> None:
        """An editor reports a save only to the servers that it runs for that type of file."""
        waited = 0.0
        while True:
            pause = _LOOK_SECONDS if waited < HOUR else 10 * _LOOK_SECONDS
            await asyncio.sleep(pause)
            waited += pause
            if (now := stamp(file)) != seen:
                seen, waited = now, 0
                await self._store(self._drafts[file], read_lines(file.parent, file.name) or [])

    async def _store(self, draft: _Draft, lines: list[str]) -> None:
        text = "\n".join(split_lines("\n".join(lines).replace(_HINT, ""))).strip()
        async with self._storing:
            if text in ("", draft.text):
                return
            try:
                note = await self._execute(draft.command, draft.fields | {"text": text})
            except BackstoryError as error:
                self._window.show(str(error), types.MessageType.Error)
                return
            # Saving it again rewords that note.
            draft.command, draft.text = "backstory.edit", text
            draft.fields = {"id": note["id"], "uri": draft.fields.get("uri")}
            self._window.show(f"Remembered: {one_line(note['text'], 60)}")
