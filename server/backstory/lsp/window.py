"""One editor window: its folders, open documents and projects, and the threads that keep it responsive."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from backstory.app import App
from backstory.errors import BackstoryError
from backstory.features import projects, tracking
from backstory.features.memory import Memory
from backstory.features.team import trust
from backstory.lsp.documents import Document, Located
from backstory.lsp.messages import EditorSettings
from backstory.lsp.positions import path_of
from backstory.model import Json
from backstory.rules.paths import is_generated
from backstory.workspace.roots import find_root

T = TypeVar("T")


class Window:
    """The event loop only edits documents. Whatever can wait for git or the store runs on a thread."""

    def __init__(self, app: App, server: LanguageServer) -> None:
        self.app = app
        self.server = server
        self.session = f"editor:{os.urandom(4).hex()}"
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
        """That of the store after this window's last command, for when the store is too busy to ask."""
        self._writer = ThreadPoolExecutor(1, "writer")
        self._readers = ThreadPoolExecutor(3, "reader")
        self._said: set[str] = set()

    def configure(self, message: EditorSettings) -> None:
        self.editor_settings, self.is_trusted = message.settings, message.trusted

    def in_order(self, work: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        """After all that was handed over before, so that it sees their effects."""
        return asyncio.wrap_future(self._writer.submit(work, *arguments))

    def aside(self, work: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
        """At once, however long writes have to wait."""
        return asyncio.wrap_future(self._readers.submit(work, *arguments))

    def finish(self, work: Callable[[], None]) -> None:
        """The last work, once the event loop has ended. The process must not linger for it."""
        wait([self._writer.submit(work)], timeout=3)

    def document(self, uri: str) -> Document | None:
        file = path_of(uri)
        return self.documents.get(file) if file else None

    def buffers(self, memory: Memory) -> dict[str, list[str]]:
        """The open files of that checkout as they are in the editor, by path."""
        root = memory.checkout.root
        return {
            file.relative_to(root).as_posix(): list(document.lines)
            for file, document in list(self.documents.items())
            if file.is_relative_to(root)
        }

    def say_once(self, problem: str) -> None:
        if problem not in self._said:
            self._said.add(problem)
            self.server.window_show_message(
                types.ShowMessageParams(types.MessageType.Warning, f"Backstory: {problem}")
            )

    def locate(self, file: Path, *, on_request: bool = False) -> Located | None:
        """The project comes from the file. A stray file outside every folder starts one only on request."""
        holder = max((folder for folder in self.folders if file.is_relative_to(folder)), default=None)
        folder = next(parent for parent in (file, *file.parents) if os.path.isdir(parent))
        if holder and is_generated(file.relative_to(holder).as_posix()):
            folder = holder  # A dependency has a manifest of its own, yet is no project.
        root = find_root(folder, holder)
        is_wanted = holder or on_request or not self.folders or root.git_dir or root.path in self.memories
        if not (is_wanted or projects.is_known(self.app.store, root)):
            return None
        memory = self.memories.get(root.path) or self._open(root.path)
        return Located(memory, file.relative_to(root.path).as_posix())

    def locate_for(self, uri: object) -> tuple[Memory, str | None]:
        """The project and the path that a command's optional `uri` picks."""
        file = path_of(uri) if isinstance(uri, str) else None
        return (file and self.locate(file, on_request=True)) or (self.current(), None)

    def current(self) -> Memory:
        """The project last worked in, else the first folder's."""
        if self.focused_root in self.memories:
            return self.memories[self.focused_root]
        folder = next(filter(os.path.isdir, self.folders), None) or next(iter(self.documents), None)
        located = self.locate(folder or Path.cwd().resolve(), on_request=True)
        assert located is not None
        return located.memory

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
        in_workspace = any(root.is_relative_to(f) or f.is_relative_to(root) for f in self.folders)
        trust.open_in_editor(memory, self.is_trusted and in_workspace)
        is_new = root not in self.memories
        self.memories[root] = memory
        if is_new:
            self._writer.submit(self._begin_session, memory)
        return memory

    def _begin_session(self, memory: Memory) -> None:
        tracking.record(memory, "opened")
        memory.plugins.call("on_session_start", memory=memory)
