"""Ties imported notes to the code that their source points at, and only ever to code in this project."""

from functools import lru_cache

from backstory.errors import BackstoryError
from backstory.features import anchors
from backstory.features.anchors.locate import Locator
from backstory.features.imports.readers.codetour import matching_line
from backstory.features.imports.readers.entries import Pointer, SourceEntry
from backstory.features.memory import Memory
from backstory.formats.text import decode, split_lines
from backstory.model import Anchor, Note, Skip
from backstory.workspace import git
from backstory.workspace.files import relative


class Anchoring:
    def __init__(self, memory: Memory, skips: list[Skip]) -> None:
        self._memory = memory
        self._skips = skips
        self._files = Locator(memory)
        self._lines_at = lru_cache(maxsize=64)(self._read_at)
        self._commit_of = lru_cache(self._last_commit)

    def anchored(self, note: Note, entry: SourceEntry) -> Note:
        """Where the code cannot be found the note is kept, and is reported."""
        wanted = entry.pointer or note.anchor
        if wanted is None:
            return note
        path = relative(self._memory.checkout.root, wanted.path.replace("\\", "/"))
        if path is None or note.project != self._memory.project.id:
            self._skips.append(
                Skip(entry.where, f"kept without its anchor: {wanted.path} is not in its project")
            )
            return note._replace(anchor=None)
        if isinstance(wanted, Anchor):
            return note._replace(anchor=wanted._replace(path=path))
        try:
            return self._captured(note, wanted._replace(path=path), entry)
        except BackstoryError as error:
            self._skips.append(Skip(entry.where, f"kept, but its code is gone: {error}"))
            return note._replace(anchor=Anchor(path, wanted.start_line or 1, wanted.end_line or 1))

    def _captured(self, note: Note, pointer: Pointer, entry: SourceEntry) -> Note:
        then = self._lines_at(pointer.ref, pointer.path)
        start, end = pointer.start_line, pointer.end_line
        if pointer.pattern:
            lines = then or self._files.lines(pointer.path) or []
            start = end = matching_line(pointer.pattern, lines)
        elif then is None and entry.format == "codetour":
            # The best guess is that its line numbers were right when the tour was last committed.
            then = self._lines_at(self._commit_of(entry.file), pointer.path)
            note = note._replace(extra={**note.extra, anchors.UNVERIFIED: True})
        files = self._files if then is None else Locator(self._memory, {pointer.path: then})
        return note._replace(anchor=anchors.capture_in(self._memory, files, pointer.path, start, end))

    def _last_commit(self, file: str) -> str:
        """Returns nothing if the file is not in the repository as it is now."""
        checkout = self._memory.checkout
        return (git.last_commit_of(checkout.root, file) if checkout.git_dir else None) or ""

    def _read_at(self, ref: str, path: str) -> list[str] | None:
        checkout = self._memory.checkout
        data = git.file_at(checkout.root, ref, path) if checkout.git_dir else None
        return None if data is None else split_lines(decode(data))
