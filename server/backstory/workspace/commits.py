"""Reads commits, their order and the versions of files from git, and needs no store."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from backstory.formats.commits import Commit, reverts_among
from backstory.workspace import files, git

MOST_COMMITS = 200_000
"""Older commits than these are not looked at, which bounds the time and memory that a history takes."""

BLOB_DIGITS = 16
# So many fit the command line of Windows, even as SHA-256.
_HASHES_A_COMMAND = 400
# Finding renames would read the files themselves, which a partial clone lacks.
_CHANGES = ("--raw", "-c", "--root", "--no-renames", "--no-abbrev")
_LOG = ("log", "-z", "--no-notes", "--encoding=UTF-8", "--format=%x00%H %at %ct %aN%n%B")


class Ancestry:
    """Knows the commits that lead to a head. Each comes before its parents, and otherwise newest first."""

    def __init__(self, listed: str, cut: frozenset[str]) -> None:
        self._listed = listed
        self.positions = {line.partition(" ")[0]: at for at, line in enumerate(listed.splitlines())}
        self.cut = frozenset(cut & self.positions.keys())
        """A shallow clone ends at these, so what they changed is not known."""

    @cached_property
    def merged_by(self) -> dict[str, str]:
        """Maps each commit of a merged branch to the merge that brought it, which names its pull request."""
        parents = {commit: rest for commit, *rest in map(str.split, self._listed.splitlines())}
        merged: dict[str, str] = {}
        seen: set[str] = set()
        tips = [(commit, "") for commit in list(parents)[:1]]
        while tips:
            commit, merge = tips.pop()
            while commit in parents and commit not in seen:
                seen.add(commit)
                if merge:
                    merged[commit] = merge
                first, *others = parents[commit] or [""]
                tips += [(other, commit) for other in others]
                commit = first
        return merged


def basis(git_dir: Path | None) -> str:
    """Gives a mark that changes with the head and the clone's depth. It is empty without commits."""
    commit = git.head(git_dir).commit
    return f"{commit} {files.stamp(git.common_dir(git_dir) / 'shallow')}" if git_dir and commit else ""


def ancestry(root: Path, git_dir: Path | None) -> Ancestry | None:
    """Returns None where git cannot say."""
    try:
        return _ancestry(root, git_dir, basis(git_dir))
    except LookupError:
        return None


@lru_cache(maxsize=2)
def _ancestry(root: Path, git_dir: Path | None, basis: str) -> Ancestry:
    if not (git_dir and basis):
        return Ancestry("", frozenset())
    listed = git.run(
        root, "rev-list", "--parents", "--date-order", f"-{MOST_COMMITS}", basis.split()[0], "--"
    )
    if listed is None:
        raise LookupError  # Unlike a result, this is not cached.
    return Ancestry(listed, frozenset(files.read_text(git.common_dir(git_dir) / "shallow").split()))


def read(root: Path, hashes: Sequence[str], *, with_changes: bool = True) -> list[Commit]:
    options = (*(_CHANGES if with_changes else ()), "--no-walk=unsorted")
    return [
        commit
        for start in range(0, len(hashes), _HASHES_A_COMMAND)
        for commit in _log(root, *options, *hashes[start : start + _HASHES_A_COMMAND], "--")
    ]


def touching(root: Path, paths: Sequence[str], revision: str = "HEAD") -> list[Commit]:
    """Lists the commits that changed any of the files, newest first, each with all that it changed."""
    literal = [f":(literal){path}" for path in paths]
    found = _log(root, *_CHANGES, "--full-diff", "--full-history", "--date-order", revision, "--", *literal)
    return [commit for commit in found if any(path in commit.changes for path in paths)]


def on_other_branches(root: Path) -> set[str]:
    listed = git.run(root, "rev-list", f"-{MOST_COMMITS}", "--branches", "--remotes", "--not", "HEAD", "--")
    return set((listed or "").split())


def reverts(root: Path, revision: str = "HEAD") -> dict[str, str]:
    """Maps each commit that stands reverted to its revert."""
    listed = git.run(root, "log", "-z", "--date-order", f"-{MOST_COMMITS}", "--format=%H %B", revision, "--")
    rows = (row.partition(" ") for row in (listed or "").split("\0") if row)
    return reverts_among((commit, message) for commit, _, message in rows)


def _log(root: Path, *arguments: str) -> list[Commit]:
    # A setting of the user's must not make a single path's log follow renames.
    fields = iter((git.run(root, *_LOG, "--no-follow", *arguments) or "").split("\0"))
    commits: list[Commit] = []
    changes: dict[str, str] = {}
    for field in fields:
        if (field := field.lstrip("\n")).startswith(":"):
            changes[next(fields, "")] = _blobs(field)
        elif field:
            header, _, message = field.partition("\n")
            commit, at, committed, author = header.split(" ", 3)
            changes = {}
            message = message.replace("\r\n", "\n").strip()
            commits.append(Commit(commit, _time(at), _time(committed), author, message, changes))
    return commits


def _blobs(change: str) -> str:
    """Git gives modes, blobs and a status. Nearly every change has one parent."""
    words = change.split()
    if len(words) == 5:
        return f"{words[2][:BLOB_DIGITS]} {words[3][:BLOB_DIGITS]}"
    return " ".join([blob[:BLOB_DIGITS] for blob in words[len(words) // 2 : -1]])


def _time(seconds: str) -> float:
    """A commit can carry no date, or one that no calendar has."""
    return float(seconds) if seconds.isdigit() and len(seconds) <= 10 else 0.0
