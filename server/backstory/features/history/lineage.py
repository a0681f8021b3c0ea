"""Follows lines back through the commits that shaped them, past reformats, renames, moves and reverts.

`git blame` stops at the last commit that touched a line, and `git log -L` at the first move.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from backstory.features.history.past import Past
from backstory.features.history.versions import Comparison, Hunk, Origin, Version, moved_from, surroundings
from backstory.formats.commits import Commit
from backstory.workspace import files, git

_MARGIN = 2
_LEAST_LIKENESS, _LEAST_LIKENESS_IF_COSMETIC = 0.62, 0.45
# Any edit earns this share of its line: one changed character can be the whole point.
_LEAST_EDIT = 0.25
_FADED = 0.08
_FILES_SEARCHED = 40
_LINES_OF_A_COPY, _BYTES_OF_A_COPY = 3, 50
_FEW_FILES, _FEW_LINES = 4, 6


class Thread(NamedTuple):
    """Stands for one of the lines that were asked about, as it was in some version."""

    asked: int
    line: int
    weight: float
    """This is how much of the asked line is still to be explained."""
    is_edited_since: bool = False


@dataclass
class Share:
    commit: Commit
    path: str
    weight: float = 0
    lines: set[int] = field(default_factory=set)
    edited_since: set[int] = field(default_factory=set)
    is_cosmetic: bool = False


class Source(NamedTuple):
    """Is an earlier version of some file. `blob` is what git calls it."""

    path: str
    blob: str
    version: Version


Other = tuple[Source, Callable[[], Version | None] | None]
"""This is another file before a change, and what reads it after the change, unless that deleted it."""


class Lineage:
    """Lines count from 0 here."""

    def __init__(self, past: Past, path: str, text: Version, lines: Sequence[int]) -> None:
        self.shares: dict[str, Share] = {}
        self.moves: dict[str, Share] = {}
        """These commits took lines from the share's path, which is empty for a move within a file.

        The newest is first.
        """
        self.tried: dict[str, tuple[Commit, Commit]] = {}
        """Each is a commit that changed this place, with its revert."""
        self.committed: dict[int, float] = {}
        """This says by when each line had its present text, layout aside, here or where it was copied."""
        self.uncommitted: set[int] = set()
        self.renamed_from: set[str] = set()
        self.is_cut_off = False
        """This is set when the clone lacks what lies further back."""
        self._past = past
        self._rejoined: set[tuple[str, int]] = set()
        self._waiting: dict[tuple[int, str], tuple[Commit, Version, list[Thread]]] = {}
        weights = {line: _importance(text.keys[line]) for line in lines if text.keys[line]}
        total = sum(weights.values())
        self._weights = {line: weight / total for line, weight in weights.items()}
        if weights:
            self._from_working_tree(path, text, [Thread(line, line, 1) for line in weights])
        while self._waiting:
            place = min(self._waiting)
            self._step(place[1], *self._waiting.pop(place))

    @property
    def undone(self) -> set[str]:
        return {commit.hash for pair in self.tried.values() for commit in pair}

    def _from_working_tree(self, path: str, text: Version, threads: list[Thread]) -> None:
        def others() -> Iterator[Other]:
            for other in _likeliest(path, dict.fromkeys(git.changed_since(self._past.root, "HEAD"), False)):
                if head := self._past.at_head(other):
                    now = files.read_bytes(self._past.root, other)
                    yield Source(other, *head), None if now is None else partial(Version, now)

        head = self._past.at_head(path)
        if head and head[1].text == text.text:
            self._carry(Source(path, *head), -1, threads)
            return
        parents = [Comparison(head[1], text)] if head else []
        sources = [Source(path, *head)] if head else []
        found = self._origins(
            text, threads, list(zip(sources, parents, strict=True)), others, _LEAST_LIKENESS
        ).found
        for thread in threads:
            source, origin = found.get(thread.line, (None, Origin(0, 1)))
            if origin.novelty:
                self.uncommitted.add(thread.asked)
            if source:
                self._carry(
                    source, -1, [thread._replace(line=origin.line, is_edited_since=origin.novelty > 0)]
                )

    def _carry(self, source: Source, after: int, threads: list[Thread]) -> None:
        """Hands the threads to the commit that made their version."""
        maker = self._past.maker(source.path, source.blob, after)
        if maker is None:
            self.is_cut_off = True
            return
        place = (self._past.position(maker), source.path)
        self._waiting.setdefault(place, (maker, source.version, []))[2].extend(threads)

    def _carry_unchanged(self, source: Source, after: int, text: Version, threads: list[Thread]) -> bool:
        """Carries the threads on if their whole passage is in the source, which spares comparing."""
        rows = [thread.line for thread in threads]
        first = max(0, min(rows) - _MARGIN)
        line = source.version.only_place_of(b"\n".join(text.lines[first : max(rows) + _MARGIN + 1]))
        if line is not None:
            self._carry(source, after, [Thread(a, row + line - first, w, e) for a, row, w, e in threads])
        return line is not None

    def _past_copy(
        self, path: str, commit: Commit, change: Comparison, threads: list[Thread]
    ) -> list[Thread]:
        """A branch did not bring what was there before it was merged: its commit only copied that.

        This takes such lines to the main line, and returns the other threads.
        """
        ancestry = self._past.ancestry
        merge = ancestry.merged_by.get(commit.hash)
        new = [t for t in threads if t.line not in change.kept and (merge, t.asked) not in self._rejoined]
        if not (merge and new and (found := self._past.at(f"{merge}^1", path))):
            return threads
        kept = Comparison(found[1], change.new).kept
        copied = [thread for thread in new if thread.line in kept]
        if copied:
            self._rejoined.update((merge, thread.asked) for thread in copied)
            there = [thread._replace(line=kept[thread.line]) for thread in copied]
            # A copy of the whole file has the very content of the original.
            is_whole = found[0] == commit.blobs(path)[1]
            self._carry(Source(path, *found), ancestry.positions[commit.hash if is_whole else merge], there)
        return [thread for thread in threads if thread not in copied]

    def _step(self, path: str, commit: Commit, text: Version, threads: list[Thread]) -> None:
        past, position = self._past, self._past.position(commit)
        # A file that was deleted and brought back goes on from what it last held.
        blobs = commit.blobs(path)[0] or past.when_deleted(commit, path)
        parents = [
            Source(path, blob, version)
            for blob in blobs
            if (version := past.version(blob, past.before(commit, path)))
        ]
        if len(parents) < len(blobs):
            self.is_cut_off = True
            return
        if any(self._carry_unchanged(parent, position, text, threads) for parent in parents):
            return
        compared = [(parent, Comparison(parent.version, text)) for parent in parents]
        if len(compared) == 1 and not (threads := self._past_revert(path, commit, compared[0][1], threads)):
            return
        change = compared[0][1] if compared else Comparison(Version(b""), text)
        if not (threads := self._past_copy(path, commit, change, threads)):
            return
        is_cosmetic = commit.is_cosmetic or commit.hash in past.ignored
        least = _LEAST_LIKENESS_IF_COSMETIC if is_cosmetic else _LEAST_LIKENESS
        search = self._origins(text, threads, compared, lambda: self._others(path, commit), least)
        if len(compared) == 1 and not is_cosmetic:
            self._credit_small_changes(path, commit, compared[0][1], threads)
        for thread in threads:
            source, origin = search.found.get(thread.line, (None, Origin(0, 1)))
            original = None if source or thread.is_edited_since else search.copied.get(thread.line)
            if original and (maker := past.maker(original.path, original.blob, position)):
                self.committed.setdefault(thread.asked, maker.committed)
            if origin.novelty:
                self._credit(path, commit, thread, min(1, _LEAST_EDIT + origin.novelty), is_cosmetic)
            elif source and not is_cosmetic and len(compared) < 2 and not thread.is_edited_since:
                self._note_move(path, commit, thread, source, origin, compared[0][1] if compared else None)
            if origin.novelty and not is_cosmetic:
                thread = thread._replace(weight=thread.weight * (1 - origin.novelty), is_edited_since=True)
            if source and thread.weight > _FADED:
                self._carry(source, position, [thread._replace(line=origin.line)])

    def _note_move(
        self,
        path: str,
        commit: Commit,
        thread: Thread,
        source: Source,
        origin: Origin,
        change: Comparison | None,
    ) -> None:
        """A line also moves when the code around it is reworked, as when it is put inside a condition."""
        if change is None or source.path != path:
            is_moved = source.path not in self.renamed_from
        elif change.is_layout_only:
            is_moved = False
        else:
            is_touched = change.new.lines[thread.line].rstrip() != change.old.lines[origin.line].rstrip()
            hunk = change.hunk_of(thread.line)
            is_moved = bool(hunk and origin.line not in hunk.old) or (
                is_touched and change.is_reworked_near(thread.line)
            )
        if is_moved:
            came_from = "" if source.path == path else source.path
            self.moves.setdefault(commit.hash, Share(commit, came_from)).lines.add(thread.asked)

    def _credit(self, path: str, commit: Commit, thread: Thread, part: float, is_cosmetic: bool) -> None:
        share = self.shares.setdefault(commit.hash, Share(commit, path, is_cosmetic=is_cosmetic))
        share.weight += self._weights[thread.asked] * thread.weight * part
        share.lines.add(thread.asked)
        if thread.is_edited_since:
            share.edited_since.add(thread.asked)
        elif part >= _LEAST_EDIT and not is_cosmetic:
            self.committed.setdefault(thread.asked, commit.committed)

    def _credit_small_changes(
        self, path: str, commit: Commit, change: Comparison, threads: list[Thread]
    ) -> None:
        """A deletion among the lines leaves no line to follow, and a small fix may lie in brackets alone."""
        old, new = change.old, change.new
        rows = {thread.line: thread for thread in threads}
        for hunk in change.hunks:
            if (
                hunk.new.start - 1 in rows
                and hunk.new.stop in rows
                and not any(new.keys[row] for row in hunk.new)
            ):
                self._credit(path, commit, rows[hunk.new.stop], _LEAST_EDIT * 0.9, False)
        if len(commit.changes) > _FEW_FILES or (change.hunks and change.is_layout_only):
            return
        restyled = [row for row, was in change.kept.items() if new.lines[row] != old.lines[was]]
        # Beside a real change, new indentation or a trailing comma only follows from it.
        ignored = b"\"'" + (b" \t," if change.hunks else b"")
        for row in rows.keys() & restyled if len(restyled) <= _FEW_LINES else ():
            if new.lines[row].translate(None, ignored) != old.lines[change.kept[row]].translate(
                None, ignored
            ):
                self._credit(path, commit, rows[row], _LEAST_EDIT * 0.9, False)

    def _past_revert(
        self, path: str, revert: Commit, change: Comparison, threads: list[Thread]
    ) -> list[Thread]:
        """Takes the lines that a revert put back to where they were before, and returns the other threads."""
        past = self._past
        undone = [commit for commit in past.touching(path) if commit.reverted_by == revert.hash]
        near = [
            hunk
            for hunk in (change.hunks if undone else ())
            if any(hunk.new.start - _MARGIN <= thread.line < hunk.new.stop + _MARGIN for thread in threads)
        ]
        if not near:
            return threads
        self.tried |= {commit.hash: (commit, revert) for commit in undone}
        blob = next(iter(undone[-1].blobs(path)[0]), None)
        if not (blob and (before := past.version(blob))):
            return threads
        kept = Comparison(before, change.new).kept
        restored = [thread for thread in threads if thread.line in kept and thread.line not in change.kept]
        for thread in restored:
            self._carry(
                Source(path, blob, before),
                past.position(undone[-1]),
                [thread._replace(line=kept[thread.line])],
            )
        return [thread for thread in threads if thread not in restored]

    def _others(self, path: str, commit: Commit) -> Iterator[Other]:
        """Yields the other files that the commit changed, before and after."""
        sides = {other: commit.blobs(other) for other in commit.changes}
        renamed = [
            other for other, (before, after) in sides.items() if not after and sides[path][1] in before
        ]
        is_deleted = {other: not after for other, (before, after) in sides.items() if before}
        others = renamed or _likeliest(path, is_deleted)
        for at, other in enumerate(others):
            (blob, *_), after = sides[other]
            if version := self._past.version(
                blob, () if at == 0 else (sides[each][0][0] for each in others[at:])
            ):
                yield Source(other, blob, version), partial(self._past.version, after) if after else None

    def _origins(
        self,
        text: Version,
        threads: list[Thread],
        parents: list[tuple[Source, Comparison]],
        others: Callable[[], Iterable[Other]],
        least_likeness: float,
    ) -> "_Search":
        """Finds where each line came from: the same place, elsewhere in the file, or another file."""
        search = _Search(text, {thread.line for thread in threads}, parents, least_likeness)
        for source, change in parents:
            search.take(source, change, search.unsettled)
        for source, change in parents if search.unsettled else ():
            gone = {source.version.keys[row] for hunk in change.hunks for row in hunk.old}
            search.take_moved(source, gone)
        for source, after in others() if search.missing else ():
            shared = text.telling.intersection(source.version.keys)
            if shared and not (parents or after) and 2 * len(shared) >= len(text.telling):
                if 2 * len(shared) >= len(source.version.telling):
                    self.renamed_from.add(source.path)
                search.take(source, Comparison(source.version, text), search.unsettled)
            if shared.intersection(search.nearby):
                staying = after() if after else None
                search.take_moved(source, shared.difference(staying.keys if staying else ()))
            if not search.missing:
                break
            if shared:
                search.note_copies(source)
        return search


@dataclass
class _Search:
    """Keeps the closest origin so far of each wanted line."""

    text: Version
    wanted: set[int]
    parents: list[tuple[Source, Comparison]]
    least_likeness: float
    found: dict[int, tuple[Source, Origin]] = field(default_factory=dict)
    copied: dict[int, Source] = field(default_factory=dict)
    """These lines were in another file with their neighbours, and stayed there."""

    @property
    def missing(self) -> set[int]:
        return self.wanted - self.found.keys()

    @property
    def unsettled(self) -> set[int]:
        return self.missing | {line for line, (_, origin) in self.found.items() if origin.novelty}

    @property
    def nearby(self) -> set[bytes]:
        """Lists the keys of the lines that were added around the unsettled ones."""
        return {self.text.keys[row] for added in self._stretches() for row in added}

    def take(self, source: Source, change: Comparison, lines: set[int]) -> None:
        for line, origin in change.origins(lines, self.least_likeness).items():
            if line not in self.found or origin.novelty < self.found[line][1].novelty:
                self.found[line] = source, origin

    def take_moved(self, source: Source, gone: set[bytes]) -> None:
        for added in () if gone.isdisjoint(self.text.telling) else self._stretches():
            if change := moved_from(source.version, gone, self.text, added):
                self.take(source, change, self.unsettled.intersection(added))

    def note_copies(self, source: Source) -> None:
        keys, theirs = self.text.keys, set(source.version.keys)
        lines = [line for line in self.missing - self.copied.keys() if keys[line] in theirs]
        held = b"\n".join([b"", *filter(None, source.version.keys), b""]) if lines else b""
        for line in lines:
            before = list(filter(None, keys[max(0, line - 20) : line]))[1 - _LINES_OF_A_COPY :]
            near = before + list(filter(None, keys[line : line + 20]))[:_LINES_OF_A_COPY]
            starts = range(len(near) - _LINES_OF_A_COPY + 1)
            runs = (b"\n".join([b"", *near[at : at + _LINES_OF_A_COPY], b""]) for at in starts)
            if any(len(run) >= _BYTES_OF_A_COPY and run in held for run in runs):
                self.copied[line] = source

    def _stretches(self) -> list[range]:
        whole = Hunk(range(0), range(len(self.text.keys)))
        found: list[range] = []
        for line in sorted(self.unsettled):
            if not found or line not in found[-1]:
                hunk = self.parents[0][1].hunk_of(line) if self.parents else None
                found.append(surroundings(hunk or whole, line))
        return found


def _importance(key: bytes) -> float:
    """Whoever asks about code and its comments wants to know about the code."""
    return float(min(len(key), 60) ** 0.5) * (0.25 if key.startswith((b"*", b"/*", b"//", b"#")) else 1)


def _likeliest(path: str, is_deleted: dict[str, bool]) -> list[str]:
    """Picks the files that code most likely came from: deleted ones, namesakes and neighbours."""
    file = PurePosixPath(path)

    def is_heir(other: PurePosixPath) -> bool:
        return other.stem == file.stem or is_deleted[str(other)]

    def likelihood(other: PurePosixPath) -> int:
        nearness = (
            7 if other.parent == file.parent else 2 * (file.parent.name in (other.parent.name, other.stem))
        )
        return 5 * (other.stem == file.stem) + 4 * is_deleted[str(other)] + nearness

    others = [PurePosixPath(other) for other in is_deleted if other != path]
    alike = [other for other in others if other.suffix == file.suffix or is_heir(other)]
    return [str(other) for other in sorted(alike, key=likelihood, reverse=True)[:_FILES_SEARCHED]]
