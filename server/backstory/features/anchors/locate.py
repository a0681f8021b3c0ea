"""Looks for anchors in a checkout's files, with as little reading and matching as will do."""

import time
from binascii import crc32
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from backstory.features.anchors.matcher.match import follow
from backstory.features.anchors.matcher.sketch import Target
from backstory.features.anchors.matcher.source import Source
from backstory.features.anchors.matcher.tokens import without_values
from backstory.features.memory import Memory
from backstory.model import Anchor, Place
from backstory.rules.paths import is_private
from backstory.store import events
from backstory.store.places import CachedPlace
from backstory.workspace import files
from backstory.workspace.files import read_lines, size_of
from backstory.workspace.gitignore import is_ignored
from backstory.workspace.project_files import files_near, project_files

Buffers = Mapping[str, Sequence[str]]
"""These are the lines of open editors by path. They stand in for the files, saved or not."""

AWAITS_CODE = ""
"""An anchor has this for its commit until the code at its lines has been read."""

# This is the size of git's index for about 5,000 files.
_LARGE_INDEX_BYTES = 500_000
_RECENT_EDITS = 30
# A hook matches in no file larger than this, reads no more than this of other files, and stops after this.
_HOOK_FILE_BYTES, _HOOK_OTHER_BYTES, _HOOK_SECONDS = 500_000, 60_000, 0.25


class Locator:
    """Finds code in a checkout's files as they are at one moment. Each is read at most once."""

    def __init__(self, memory: Memory, buffers: Buffers | None = None) -> None:
        self._memory = memory
        self._buffers = buffers or {}
        self._moment = files.file_time()
        self._lines: dict[str, Sequence[str] | None] = dict(self._buffers)
        self._sources: dict[str, Source] = {}
        self._checksums: dict[str, int] = {}
        self._touched: dict[float, list[str]] = {}
        self._near: dict[str, list[str]] = {}
        self._bytes_left = _HOOK_OTHER_BYTES
        self._began = time.process_time()

    @cached_property
    def paths(self) -> list[str]:
        listed = self._lately_changed if self._memory.in_hook else project_files(self._memory.checkout)
        return sorted({*listed, *self._buffers})

    def lines(self, path: str) -> Sequence[str] | None:
        if path not in self._lines:
            self._lines[path] = read_lines(self._memory.checkout.root, path)
        return self._lines[path]

    def is_private(self, path: str) -> bool:
        return is_private(path, self._memory.settings.privacy.private_files)

    def source(self, path: str) -> Source:
        if path not in self._sources:
            lines = self.lines(path) or []
            self._sources[path] = Source(without_values(lines) if self.is_private(path) else lines)
        return self._sources[path]

    def sight(self, anchor: Anchor, last: CachedPlace | None) -> CachedPlace:
        """Finds where the code is, anywhere in the checkout."""
        if last and last.place.state != "gone" and last.basis == self._basis(anchor, last.place):
            return last
        if self._is_beyond_a_hook(anchor.path) or self._names_only_lines(anchor):
            return last if last and last.place.state == "gone" else CachedPlace(_unchecked(anchor, last), "")
        if self._is_too_large_to_search:
            return self._sight_nearby(anchor, last)
        if last and last.basis == self._basis(anchor, last.place):
            touched = self._touched_since(last.searched)
            if not touched:
                return last
            if follow(Target(anchor), self.source, lambda: touched).state == "gone":
                return last._replace(searched=self._moment)
        place = follow(Target(anchor), self.source, lambda: self.paths)
        return CachedPlace(place, self._basis(anchor, place), self._moment)

    def place_in(self, path: str, anchor: Anchor, last: CachedPlace | None) -> Place | None:
        """Finds where the code is, if that is in this file. The checkout is not searched."""
        if self._is_beyond_a_hook(path) or self._names_only_lines(anchor):
            place = self.sight(anchor, last).place if anchor.path == path else last and last.place
            return place if place and place.path == path and place.state != "gone" else None
        target = Target(anchor)
        if anchor.path != path and not target.may_be_in(self.source(path)):
            return None
        if last and last.place.state != "gone" and last.basis == self._basis(anchor, last.place):
            place = last.place
        else:
            place = follow(
                target, self.source, lambda: {path, *self._buffers, last.place.path if last else path}
            )
        return place if place.path == path and place.state != "gone" else None

    @cached_property
    def _is_too_large_to_search(self) -> bool:
        """An agent waits, so the search is left to a server's upkeep, the editor or the terminal."""
        memory, git_dir = self._memory, self._memory.checkout.git_dir
        is_large = git_dir and size_of(git_dir / "index") > _LARGE_INDEX_BYTES
        return memory.in_hook or bool(memory.for_agent and is_large)

    def _names_only_lines(self, anchor: Anchor) -> bool:
        """A typed team note may still wait for its code. Any other note without code is gone."""
        is_waiting = anchor.commit == AWAITS_CODE and not (anchor.code or anchor.surroundings)
        return is_waiting and anchor.start_line <= len(self.lines(anchor.path) or ())

    def _is_beyond_a_hook(self, path: str) -> bool:
        return self._memory.in_hook and (
            time.process_time() - self._began > _HOOK_SECONDS
            or size_of(self._memory.checkout.root / path) > _HOOK_FILE_BYTES
        )

    @cached_property
    def _lately_changed(self) -> list[str]:
        edits = events.latest(self._memory.store, self._memory.project.id, "edit", _RECENT_EDITS)
        return list(dict.fromkeys(edit.path for edit in edits if edit.path))

    def _sight_nearby(self, anchor: Anchor, last: CachedPlace | None) -> CachedPlace:
        """Looks in the note's file, where it was last seen, in recent edits, and once in the files around."""
        checkout, seen_in = self._memory.checkout, last.place.path if last else anchor.path
        was_gone = last is not None and last.place.state == "gone"

        def nearby() -> list[str]:
            folder = anchor.path.rpartition("/")[0]
            if not was_gone and folder not in self._near:
                self._near[folder] = files_near(checkout.root, folder) if self._memory.in_hook else []
            edited = files.touched_since(checkout.root, self._lately_changed, last.searched if last else 0)
            return list(dict.fromkeys([seen_in, *edited, *([] if was_gone else self._near[folder])]))

        def read(path: str) -> Source:
            if path not in (anchor.path, seen_in, *self._sources):
                if (size := size_of(checkout.root / path)) > self._bytes_left:
                    return Source([])
                self._bytes_left -= size
            return self.source(path)

        place = follow(Target(anchor), read, nearby)
        if place.path not in (anchor.path, seen_in) and is_ignored(checkout, place.path):
            place = Place(*anchor[:3], "gone")
        if place.state != "gone":
            return CachedPlace(place, self._basis(anchor, place), self._moment)
        # With no basis, the next one who can afford a search makes it.
        return last if last and was_gone else CachedPlace(place, "", self._moment)

    def _basis(self, anchor: Anchor, place: Place) -> str:
        if place.state == "gone":
            return f"{_checksum(map(str, anchor)):x} {self._listing:x}"
        return (
            f"{_checksum(map(str, anchor)):x} {self._checksum(anchor.path):x} {self._checksum(place.path):x}"
        )

    def _touched_since(self, moment: float) -> list[str]:
        if moment not in self._touched:
            on_disk = files.touched_since(self._memory.checkout.root, self.paths, moment)
            self._touched[moment] = list({*on_disk, *self._buffers})
        return self._touched[moment]

    @cached_property
    def _listing(self) -> int:
        return _checksum(self.paths)

    def _checksum(self, path: str) -> int:
        if path not in self._checksums:
            self._checksums[path] = _checksum(self.lines(path) or ())
        return self._checksums[path]


def _unchecked(anchor: Anchor, last: CachedPlace | None) -> Place:
    """Code that could not be looked at is never called fresh."""
    return Place(*(last.place if last else anchor)[:3], "changed")


def _checksum(lines: Iterable[str]) -> int:
    return crc32("\n".join(lines).encode(errors="replace"))
