"""Answers what a checkout's commits did to a file: from the cache where that is whole, else from git."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from backstory.features.history import commits as cached_commits
from backstory.features.history.versions import Version
from backstory.features.memory import Memory
from backstory.formats.commits import Commit, reverts_among
from backstory.rules.paths import is_generated
from backstory.store import commits as cache
from backstory.workspace import commits as repository
from backstory.workspace import files
from backstory.workspace.blobs import Blobs

_VERSIONS_AT_HAND, _READ_AHEAD = 32, 7
_LARGEST_COMMIT = 20
_COMMITS_COUNTED = 200


class Companion(NamedTuple):
    path: str
    times: int
    of: int
    """The file that it accompanies changed this many times."""


def companions(touching: Sequence[Commit], paths: Collection[str]) -> list[Companion]:
    """Counts what changed together with a file, given its commits newest first and the names that it had.

    `workspace.commits.touching` gives the commits from git alone. Sweeping and routine ones say nothing.
    """
    counted = [
        commit
        for commit in touching
        if len(commit.changes) <= _LARGEST_COMMIT and not (commit.is_routine or commit.is_cosmetic)
    ][:_COMMITS_COUNTED]
    times = Counter(path for commit in counted for path in commit.changes if path not in paths)
    return [
        Companion(path, n, len(counted))
        for path, n in times.most_common()
        if n > 1 and not is_generated(path)
    ]


class Past:
    """Serves one question. Close it after use."""

    def __init__(self, memory: Memory, ancestry: repository.Ancestry) -> None:
        self.ancestry = ancestry
        self.root = memory.checkout.root
        self._memory = memory
        self._is_cached = cached_commits.is_current(memory)
        self._blobs = Blobs(self.root)
        self._touching: dict[str, list[Commit]] = {}
        self._makers: dict[tuple[str, str | None], list[Commit]] = {}
        self._versions: dict[str, Version | None] = {}

    def close(self) -> None:
        self._blobs.close()

    @cached_property
    def ignored(self) -> set[str]:
        """The project lists these commits as cosmetic."""
        listed = files.read_lines(self.root, ".git-blame-ignore-revs") or []
        return {line.partition("#")[0].strip().lower() for line in listed}

    def position(self, commit: Commit) -> int:
        return self.ancestry.positions[commit.hash]

    def touching(self, path: str) -> list[Commit]:
        """Lists a file's commits, newest first, with their reverts marked. They may not be redacted."""
        if path not in self._touching:
            store, checkout = self._memory.store, self._memory.checkout.id
            found = (
                cache.touching(store, checkout, path)
                if self._is_cached
                else repository.touching(self.root, [path])
            )
            known = [
                c for c in found if c.hash in self.ancestry.positions and c.hash not in self.ancestry.cut
            ]
            known.sort(key=self.position)
            if not self._is_cached:
                reverts = reverts_among((commit.hash, commit.message) for commit in known)
                known = [commit._replace(reverted_by=reverts.get(commit.hash)) for commit in known]
            self._touching[path] = known
            for commit in known:
                self._makers.setdefault((path, commit.blobs(path)[1]), []).append(commit)
        return self._touching[path]

    def maker(self, path: str, blob: str, after: int) -> Commit | None:
        """Finds the commit that gave the file this content, further back than the position `after`."""
        self.touching(path)
        return next(
            (each for each in self._makers.get((path, blob), ()) if self.position(each) > after), None
        )

    def commits(self, hashes: Sequence[str]) -> list[Commit]:
        if not self._is_cached:
            return repository.read(self.root, hashes, with_changes=False)
        return [
            found for each in hashes if (found := cache.get(self._memory.store, self._memory.scope, each))
        ]

    def at_head(self, path: str) -> tuple[str, Version] | None:
        head = next(iter(self.ancestry.positions), None)
        return self.at(head, path) if head else None

    def at(self, revision: str, path: str) -> tuple[str, Version] | None:
        blob = self._blobs.read(f"{revision}:{path}")
        return (blob.id[: repository.BLOB_DIGITS], Version(blob.content)) if blob else None

    def version(self, blob: str, likely_next: Iterable[str] = ()) -> Version | None:
        """Reads a few of those that will probably be wanted next as well, which saves waiting for each."""
        if blob not in self._versions:
            unread = (name for name in likely_next if name not in self._versions)
            names = list(dict.fromkeys([blob, *islice(unread, _READ_AHEAD)]))
            for name, found in zip(names, self._blobs.read_many(names), strict=False):
                self._versions[name] = Version(found.content) if found else None
            for name in list(self._versions)[:-_VERSIONS_AT_HAND]:
                del self._versions[name]
        return self._versions.get(blob)

    def when_deleted(self, commit: Commit, path: str) -> list[str]:
        """Gives the file's last blob, if an earlier commit than this one had deleted it."""
        earlier = (
            each.blobs(path) for each in self.touching(path) if self.position(each) > self.position(commit)
        )
        return next((before[:1] for before, after in earlier if after is None), [])

    def before(self, commit: Commit, path: str) -> Iterator[str]:
        """Yields the file's blobs from before a commit, newest first."""
        touching = self.touching(path)
        for each in touching[bisect_left(touching, self.position(commit), key=self.position) :]:
            yield from each.blobs(path)[0]
