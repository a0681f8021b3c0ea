"""The first argument of every command. Each door has its own kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from backstory.app import App
from backstory.errors import Refusal
from backstory.features.memory import Memory
from backstory.formats.json_views import parse_place
from backstory.model import Note

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and how much there is."""


class Selection(NamedTuple):
    """An editor sends it as an LSP range in the document that `uri` names."""

    first: int
    last: int


class Call:
    in_editor = False
    may_ask = False
    """Says whether somebody is at a terminal to answer a question."""

    def __init__(self, app: App, open_memory: Callable[[], Memory]) -> None:
        self.app = app
        self.open_memory = open_memory
        self.before_attaching: dict[str, Note] = {}
        """An editor's window keeps these for Undo."""

    @cached_property
    def memory(self) -> Memory:
        memory = self.open_memory()
        self.prepare(memory)
        return memory

    def prepare(self, memory: Memory) -> None:
        """Brings the memory up to date before its first use, where no server does that."""

    @property
    def buffers(self) -> dict[str, list[str]]:
        """Gives the open files as they are in the editor, by path."""
        return {}

    @property
    def folder(self) -> Path:
        """Relative paths start here."""
        return self.memory.checkout.root

    def file(self, path: str) -> Path:
        """Finds a file or folder anywhere on this machine."""
        return self.folder / Path(path).expanduser()

    def project_path(self, file: str) -> str:
        """Names a file of the project from its root."""
        return self.memory.project_path(self._named(file))

    def enter(self, file: str, *, only_known: bool = True) -> str:
        """From here on the command works in the project that holds the file. Returns its path there."""
        named = self.memory.checkout.root / self._named(file)
        self.memory = self.memory.holding(named, only_known=only_known) or self.memory
        return self.memory.project_path(named)

    def _named(self, file: str) -> Path | str:
        return file

    def code_at(self, where: str | Selection) -> tuple[str, int, int]:
        """Gives the path, first line and last line of `FILE:LINE[-LINE]` or of a selection.

        The command goes on in that file's project.
        """
        if isinstance(where, Selection):
            raise Refusal("A note can only sit on a file: save the document first")
        file, first, last = parse_place(where)
        return self.enter(file, only_known=False), first, last

    def followed(self, note: Note) -> Note:
        """Gives the note the place that an editor knows from the typing, where a search would give up."""
        return note

    def tick(self) -> None:
        """Acts on what the command has recorded, for a result that depends on it."""
        self.app.tick(self.memory)

    def warn(self, problem: str) -> None:
        """Tells the user of something beside the result."""

    def show(self, text: str) -> None:
        """Shows a result in an editor that would drop it."""

    def show_page(self, name: str, markdown: str) -> None:
        """Opens a longer result in an editor."""

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        yield lambda _stage, _done, _total: None
