"""Looks for anchors in a checkout's files, with as little reading and matching as will do."""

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
from backstory.workspace.project_files import project_files

Buffers = Mapping[str, Sequence[str]]
"""These are the lines of open editors by path. They stand in for the files, saved or not."""

# This is the size of git's index for about 5,000 files.
_LARGE_INDEX_BYTES = 500_000
_RECENT_EDITS = 30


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

    @cached_property
    def paths(self) -> list[str]:
        return sorted({*project_files(self._memory.checkout), *self._buffers})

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
        """This applies while an agent waits.

        The editor and the terminal still search, and it gets their result.
        """
        git_dir = self._memory.checkout.git_dir
        return bool(self._memory.for_agent and git_dir and size_of(git_dir / "index") > _LARGE_INDEX_BYTES)

    def _sight_nearby(self, anchor: Anchor, last: CachedPlace | None) -> CachedPlace:
        edits = events.latest(self._memory.store, self._memory.project.id, "edit", _RECENT_EDITS)
        nearby = {edit.path for edit in edits if edit.path} | {last.place.path if last else anchor.path}
        place = follow(Target(anchor), self.source, lambda: sorted(nearby))
        if place.state != "gone":
            return CachedPlace(place, self._basis(anchor, place), self._moment)
        # With no basis, the next one who can afford a search makes it.
        return last if last and last.place.state == "gone" else CachedPlace(place, "")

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


def _checksum(lines: Iterable[str]) -> int:
    return crc32("\n".join(lines).encode(errors="replace"))
