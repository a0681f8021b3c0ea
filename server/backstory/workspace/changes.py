"""Reads one change from git: which two states it lies between, its files and their hunks."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from backstory.errors import Refusal
from backstory.formats.diffs import hunk_lines
from backstory.formats.text import decode, one_line, split_lines
from backstory.rules.paths import is_generated
from backstory.workspace import files, git, history
from backstory.workspace.blobs import Blobs
from backstory.workspace.roots import is_home

Side = Literal["before", "after"]

_PATCH = ("--patch", "--unified=0", "--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop", "dev", "next", "canary")
_DEEPEN = "run `git fetch --unshallow` (with actions/checkout, set `fetch-depth: 0`)"


class Span(NamedTuple):
    """A change starts at `base`. It ends at the commit `tip`, else in the index or the working files."""

    base: str
    tip: str | None = None
    staged: bool = False
    label: str = ""
    index_file: str | None = None
    """`git commit -a` stages into an index of its own, which it names to its hooks."""


class Edit(NamedTuple):
    """The `old` lines became the `new` ones. An empty range starts at the line that follows it."""

    old: range
    new: range


class FileChange(NamedTuple):
    old_path: str | None
    path: str | None
    """It is None for a deleted file, as `old_path` is for a new one."""
    edits: list[Edit]

    @property
    def name(self) -> str:
        return self.path or self.old_path or ""


def span_of(root: Path, git_dir: Path, asked: str | None, *, staged: bool = False) -> Span:
    """Takes `A..B`, `A...B`, `A^!` for one commit, or `A` for all since there. None means the branch."""
    refs, asked = _Refs(root, git_dir), (asked or "").strip()
    if not asked:
        base, label = (refs.head(), "") if staged else refs.start_of_branch()
        return Span(base, None, staged, "the staged changes" if staged else label)
    one = asked.removesuffix("^!")
    ends = [one] if one != asked else re.split(r"\.\.\.?", asked, maxsplit=1)
    if staged and (one != asked or len(ends) > 1):
        raise Refusal("--staged ends at the index, so give only where to start, or no range")
    if one != asked:
        return Span(refs.parent(tip := refs.commit(one)), tip, label=f"commit {tip[:7]}")
    if len(ends) == 1:
        base = refs.head() if asked == "HEAD" else refs.fork(asked, "HEAD")
        return Span(base, None, staged, f"the work since {asked}")
    start, end = (each or "HEAD" for each in ends)
    return Span(refs.fork(start, end), refs.commit(end), label=asked)


class _Refs:
    def __init__(self, root: Path, git_dir: Path) -> None:
        self._root, self._git_dir = root, git_dir
        self._cut = files.read_text(git.common_dir(git_dir) / "shallow").split()

    def head(self) -> str:
        return git.head(self._git_dir).commit or self._nothing()

    def commit(self, name: str) -> str:
        verify = ("rev-parse", "-q", "--verify", f"{name}^{{commit}}")
        if not name.startswith("-") and (found := git.run(self._root, *verify)):
            return found
        if not git.accepts(self._root):
            raise Refusal(f"Git cannot read {self._root}: see what `git status` says there")
        shown = one_line(name, 80)
        branch = re.split(r"[~^@]", shown)[0].removeprefix("origin/")
        target = "refs/remotes/origin/" if shown.startswith("origin/") else ""
        fetch = f"git fetch origin {branch}:{target}{branch}"
        if re.fullmatch(r"HEAD|[0-9a-f]{7,64}|-.*|.*\s.*|", branch):
            fetch = "git fetch origin"
        if self._cut:
            raise Refusal(f"This shallow clone lacks {shown}: {_DEEPEN}, and `{fetch}`")
        raise Refusal(f"There is no commit {shown} here: check the spelling, or run `{fetch}`")

    def parent(self, commit: str) -> str:
        if commit in self._cut:
            raise Refusal(f"This shallow clone lacks the parent of {commit[:7]}: {_DEEPEN}")
        return git.run(self._root, "rev-parse", "-q", "--verify", f"{commit}^") or self._nothing()

    def fork(self, start: str, end: str) -> str:
        """What `start` has gained since the two parted is not this change's doing."""
        first = self.commit(start)
        if found := git.run(self._root, "merge-base", first, self.commit(end)):
            return found
        if self._cut:
            raise Refusal(f"This shallow clone lacks the commit where {end} left {start}: {_DEEPEN}")
        return first

    def start_of_branch(self) -> tuple[str, str]:
        head = git.head(self._git_dir)
        if head.commit is None:
            return self._nothing(), "the uncommitted work"
        if target := os.environ.get("GITHUB_BASE_REF") if head.branch is None else None:
            return self.fork(f"origin/{target}", "HEAD"), f"the work since origin/{target}"
        names = history.default_branches(self._root)
        if head.branch not in _USUAL_DEFAULTS:
            # A clone takes for the default whichever branch its source had checked out.
            names.sort(key=lambda name: name == head.branch)
            names = [name for name in names if not (self._cut and name == head.branch)]
        existing = history.mainlines(self._root, names)
        for name in names:
            both = (f"refs/remotes/origin/{name}", f"refs/heads/{name}")
            refs = [ref for ref in both if ref in existing and ref != f"refs/heads/{head.branch}"]
            if refs:
                shown = refs[-1].split("/", 2)[2]
                nearest = git.run(self._root, "merge-base", head.commit, *refs)
                return nearest or self.fork(shown, "HEAD"), f"the work since {shown}"
            if name == head.branch:
                return head.commit, "the uncommitted work"
        if self._cut:
            # Such a clone does not know the default branch's name.
            fetch = 'git fetch origin "refs/heads/*:refs/remotes/origin/*"'
            raise Refusal(f"This shallow clone lacks the default branch: {_DEEPEN}, and `{fetch}`")
        return head.commit, "the uncommitted work (no default branch was found: name a range for more)"

    def _nothing(self) -> str:
        """Gives the id of the empty tree, which depends on the repository's hash function."""
        return git.run(self._root, "hash-object", "-t", "tree", os.devnull) or "HEAD"


class Change:
    """Holds the changed files, and reads any file on either side. Close it after use."""

    def __init__(self, root: Path, span: Span) -> None:
        self.root, self.span = root, span
        self._blobs = Blobs(root)
        self._after_blobs: dict[str, str | None] = {}
        self._lines: dict[tuple[Side, str], Sequence[str]] = {}
        self._environment = {"GIT_INDEX_FILE": span.index_file} if span.index_file else {}

    def close(self) -> None:
        self._blobs.close()

    @property
    def _ends(self) -> list[str]:
        return [*(["--cached"] if self.span.staged else []), self.span.base, *filter(None, [self.span.tip])]

    def among(self, folder: Path, pathspecs: Sequence[str]) -> set[str]:
        """Names the changed files that git's path arguments mean when they are given in `folder`."""
        parts = (re.split(r"^(:[!^]|:\([\w,]*\)|)", each, maxsplit=1) for each in pathspecs)
        from_root = [
            magic
            + (
                path
                if path[:2] == ":/" or "top" in magic
                else os.path.relpath(folder.resolve() / path, self.root)
            )
            for _, magic, path in parts
        ]
        options = ("--name-only", "-z", "--no-renames", *self._ends)
        return set((git.run(self.root, "diff", *options, "--", *from_root) or "").split("\0"))

    @cached_property
    def files(self) -> list[FileChange]:
        span, ends = self.span, self._ends
        options = ("--raw", "-z", "--no-abbrev", "--find-renames", "--diff-filter=u", *_PATCH)
        output = git.run_bytes(self.root, "diff", *options, *ends, "--", environment=self._environment)
        if output is None:
            raise Refusal("Git could not compare the two states. In a partial clone, fetch their files first")
        listed, _, patch = output.partition(b"\0\0")
        named = list(self._named(listed))
        if not (span.tip or span.staged or is_home(self.root)):
            new = [path for path in git.untracked_files(self.root) if not is_generated(path)]
            self._after_blobs |= dict.fromkeys(new, "")
            named += ((None, path) for path in new)
        sections = re.split(r"(?m)^diff --git ", patch.decode(errors="replace"))
        by_header = dict(section.partition("\n")[::2] for section in sections)
        return [
            FileChange(old, new, self._edits(old, new, by_header.get(f"a/{old or new} b/{new or old}")))
            for old, new in named
        ]

    def _named(self, listed: bytes) -> Iterator[tuple[str | None, str | None]]:
        fields = iter(listed.decode(errors="replace").split("\0"))
        for field in fields:
            if field.startswith(":"):
                *_, blob, status = field.split()
                old = next(fields)
                new = next(fields) if status[0] in "RC" else old
                self._after_blobs.setdefault(old, None)
                self._after_blobs[new] = None if status == "D" else blob
                yield None if status[0] in "AC" else old, None if status == "D" else new

    def _edits(self, old: str | None, new: str | None, patch: str | None) -> list[Edit]:
        """Git has no usable hunks for a new file that it does not track, for UTF-16 or for odd line ends."""
        if patch is None or re.search(r"(?m)^Binary files |\r(?!\n)", patch):
            before, after = self.lines("before", old), self.lines("after", new)
            patch = "\n".join(hunk_lines(before, after, context=0))
        headers = re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", patch)
        return [Edit(_range(*header[:2]), _range(*header[2:])) for header in headers]

    def content(self, side: Side, path: str) -> bytes | None:
        if side == "after" and path in self._after_blobs:
            if (name := self._after_blobs[path]) is None:
                return None
            if not (self.span.tip or self.span.staged):
                return files.read_bytes(self.root, path)
        else:
            name = f"{self.span.base}:{path}"
        blob = self._blobs.read(name)
        return blob and blob.content

    def lines(self, side: Side, path: str | None) -> Sequence[str]:
        """A missing or binary file has none. Ask for `files` first."""
        if path is None:
            return []
        key = (side if path in self._after_blobs else "before", path)
        if key not in self._lines:
            text = decode(self.content(*key) or b"")
            self._lines[key] = split_lines(text) if text and "\0" not in text else []
        return self._lines[key]

    def added(self, file: FileChange) -> list[tuple[int, str]]:
        return _numbered(self.lines("after", file.path), [edit.new for edit in file.edits])

    def removed(self, file: FileChange) -> list[tuple[int, str]]:
        return _numbered(self.lines("before", file.old_path), [edit.old for edit in file.edits])

    @cached_property
    def paths_before(self) -> set[str]:
        listed = git.run(self.root, "ls-tree", "-r", "-z", "--name-only", self.span.base) or ""
        return set(filter(None, listed.split("\0")))

    @cached_property
    def paths_after(self) -> set[str]:
        kept = self.paths_before - {file.old_path for file in self.files}
        return kept | {file.path for file in self.files if file.path}


def _range(start: str, count: str) -> range:
    first = int(start) + (count == "0")
    return range(first, first + int(count or 1))


def _numbered(lines: Sequence[str], spans: list[range]) -> list[tuple[int, str]]:
    return [(number, lines[number - 1]) for span in spans for number in span if number <= len(lines)]


def recent_commits(root: Path, revision: str, most: int) -> list[str]:
    return (git.run(root, "rev-list", "--no-merges", f"-{most}", revision, "--") or "").split()


class Undoing(NamedTuple):
    commit: str
    message: str
    patch: str


def undoings(root: Path, revision: str, most: int) -> list[Undoing]:
    """Lists the newest commits that call themselves reverts, each with its patch."""
    wanted = ("-i", "-E", r"--grep=^(\w+(\([^)]*\))?: *)?revert(s|ed)?\b", "--grep=This reverts commit")
    options = ("--no-merges", "--no-notes", "--find-renames", f"-{most}", "--format=%x00%H%n%B%x00", *_PATCH)
    fields = (git.run(root, "log", *wanted, *options, revision, "--") or "").split("\0")
    pairs = zip(fields[1::2], fields[2::2], strict=False)
    return [Undoing(*head.partition("\n")[::2], patch) for head, patch in pairs]
