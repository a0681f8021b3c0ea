"""One editor window: its folders, open documents and projects, and the threads that keep it responsive."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from backstory.app import App
from backstory.errors import BackstoryError
from backstory.features import projects, tracking
from backstory.features.memory import Memory
from backstory.features.team import trust
from backstory.lsp.abilities import Abilities
from backstory.lsp.documents import Document, Located
from backstory.lsp.messages import EditorSettings
from backstory.lsp.positions import path_of
from backstory.model import Json, Note

T = TypeVar("T")


class Window:
    """The event loop only edits documents. Whatever can wait for git or the store runs on a thread."""

    def __init__(self, app: App, server: LanguageServer) -> None:
        self.app = app
        self.server = server
        self.session = f"editor:{os.urandom(4).hex()}"
        self.abilities = Abilities()
        self.before_attaching: dict[str, Note] = {}
        self.folders: list[Path] = []
        self.documents: dict[Path, Document] = {}
        self.diagnostics: dict[Path, list[types.Diagnostic]] = {}
        self.memories: dict[Path, Memory] = {}
        self.focused_root: Path | None = None
        self.editor_settings: Json = {}
        self.is_trusted = False
        self.reports_focus = False
        """Until the client does, opening a document stands for focusing it."""
        self.revision = 0
        """The store had this revision after the window's last command. It serves while the store is busy."""
        self._own_files = Path(os.path.realpath(app.home))
        self._writer = ThreadPoolExecutor(1, "writer")
        self._readers = ThreadPoolExecutor(3, "reader")
        self._said: set[str] = set()

    def configure(self, message: EditorSettings) -> None:
        self.editor_settings, self.is_trusted = message.settings, message.trusted

    def in_order(self, work: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        """The work runs after all that was handed over before, so that it sees their effects."""
        return asyncio.wrap_future(self._writer.submit(work, *arguments))

    def aside(self, work: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        """The work runs at once, however long writes have to wait."""
        return asyncio.wrap_future(self._readers.submit(work, *arguments))

    def finish(self, work: Callable[[], None]) -> None:
        """Does the last work, once the event loop has ended. The process must not linger for it."""
        wait([self._writer.submit(work)], timeout=3)
        if "_pages" in vars(self):
            self._pages.cleanup()

    def document(self, uri: str) -> Document | None:
        file = path_of(uri)
        return self.documents.get(file) if file else None

    def buffers(self, memory: Memory) -> dict[str, list[str]]:
        """Gives the open files of that checkout as they are in the editor, by path."""
        root = memory.checkout.root
        return {
            file.relative_to(root).as_posix(): list(document.lines)
            for file, document in list(self.documents.items())
            if file.is_relative_to(root)
        }

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # Some editors turn `[text](command:…)` in a message into a link that runs the command.
        self.server.window_show_message(types.ShowMessageParams(kind, message.replace("](", "] (")))

    def show_page(self, name: str, markdown: str) -> None:
        """LSP can only open files, so the page is a scratch file. Without even that it is a message."""
        if self.abilities.shows_documents:
            self.open_file(self.scratch_file(name, markdown))
        else:
            self.show(markdown)

    def scratch_file(self, name: str, markdown: str) -> Path:
        """Each has a folder of its own, since not every editor reads an open file again."""
        file = Path(tempfile.mkdtemp(dir=self._pages.name), f"{name}.md").resolve()
        file.write_text(markdown, encoding="utf-8")
        return file

    def open_file(self, file: Path) -> bool:
        """Returns whether the editor could be asked."""
        if self.abilities.shows_documents:
            self.server.window_show_document(types.ShowDocumentParams(file.as_uri(), take_focus=True))
        return self.abilities.shows_documents

    @cached_property
    def _pages(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="backstory-", ignore_cleanup_errors=True)

    def say_once(self, problem: str) -> None:
        if problem not in self._said:
            self._said.add(problem)
            self.show(f"Backstory: {problem}", types.MessageType.Warning)

    def locate(self, file: Path, *, on_request: bool = False) -> Located | None:
        """The project comes from the file. One outside every folder starts a project only on request."""
        holder = self._holder(file)
        if file.is_relative_to(self._own_files):
            return None
        root = projects.root_of(file, holder)
        is_wanted = holder or on_request or not self.folders or root.path in self.memories
        if not (is_wanted or self._is_of_a_folder(root.path) or projects.is_known(self.app.store, root)):
            return None
        memory = self.memories.get(root.path) or self._open(root.path)
        return Located(memory, file.relative_to(root.path).as_posix())

    def locate_for(self, uri: object, *, is_about_code: bool = False) -> tuple[Memory, str | None]:
        """Finds the project and the path that a command's optional `uri` picks.

        A file that is merely in view picks a project only among the window's own.
        """
        file = path_of(uri) if isinstance(uri, str) else None
        located = file and self.locate(file, on_request=is_about_code)
        return (
            located if located and (is_about_code or self._is_own(located.memory)) else (self.current(), None)
        )

    def focus(self, memory: Memory) -> None:
        if self._is_own(memory):
            self.focused_root = memory.checkout.root

    def current(self) -> Memory:
        """Gives the project last worked in, else the first folder's."""
        if self.focused_root in self.memories:
            return self.memories[self.focused_root]
        places = (*filter(os.path.isdir, self.folders), *list(self.documents))
        located = next(filter(None, (self.locate(place, on_request=True) for place in places)), None)
        return located.memory if located else self._open(projects.root_of(Path.cwd().resolve(), None).path)

    def _holder(self, file: Path) -> Path | None:
        return max((folder for folder in self.folders if file.is_relative_to(folder)), default=None)

    def _is_own(self, memory: Memory) -> bool:
        root = memory.checkout.root
        return not self.folders or bool(self._holder(root)) or self._is_of_a_folder(root)

    def _is_of_a_folder(self, root: Path) -> bool:
        """A window may show only a part of its project."""
        below = (folder for folder in self.folders if folder.is_relative_to(root))
        return any(projects.root_of(folder, folder).path == root for folder in below)

    def reopen(self) -> None:
        """Takes up changed settings, a new remote or a later `git init`."""
        for root in list(self.memories):
            try:
                self._open(root)
            except BackstoryError:
                if root.is_dir():
                    raise
                del self.memories[root]

    def _open(self, root: Path) -> Memory:
        memory = self.app.open(root, session=self.session, editor_settings=self.editor_settings)
        in_workspace = bool(self.folders) and self._is_own(memory)
        trust.open_in_editor(memory, self.is_trusted and in_workspace)
        is_new = root not in self.memories
        self.memories[root] = memory
        if is_new:
            self._writer.submit(self._begin_session, memory)
        return memory

    def _begin_session(self, memory: Memory) -> None:
        tracking.record(memory, "opened")
        memory.plugins.call("on_session_start", memory=memory)
