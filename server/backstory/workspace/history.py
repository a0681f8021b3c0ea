"""Reads what happened in a repository from git's own logs, however it was done."""

from pathlib import Path
from typing import NamedTuple

from backstory.workspace import files, git

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_ENTRIES_READ = 100


class ReflogEntry(NamedTuple):
    commit: str
    at: float
    subject: str


def stamp(git_dir: Path, branch: str | None) -> str:
    """Gives a mark that changes whenever git's logs do, without starting a process."""
    common = git.common_dir(git_dir)
    watched = [
        git_dir / "HEAD",
        git_dir / "logs/HEAD",
        common / "reftable/tables.list",
        common / "FETCH_HEAD",
    ]
    watched += [common / "refs/heads", common / "refs/heads" / (branch or "")]
    watched += (common / "logs/refs/remotes" / remote / (branch or "") for remote in _remotes(common))
    if is_unfinished(git_dir):
        watched.append(git_dir / "index")
    return " ".join(map(files.stamp, watched))


def reflog(root: Path, ref: str = "HEAD") -> list[ReflogEntry]:
    """The newest comes first."""
    arguments = ("--walk-reflogs", f"-{_ENTRIES_READ}", "--date=unix", "--format=%H%x00%gd%x00%gs", ref, "--")
    rows = (line.split("\0") for line in (git.run(root, "log", *arguments) or "").split("\n") if line)
    return [
        ReflogEntry(commit, float(when.rpartition("{")[2].rstrip("}")), subject)
        for commit, when, subject in rows
    ]


def last_push(root: Path, git_dir: Path, branch: str | None) -> ReflogEntry | None:
    refs = (f"refs/remotes/{remote}/{branch}" for remote in _remotes(git.common_dir(git_dir)) if branch)
    pushes = [
        entry for ref in refs for entry in reflog(root, ref) if entry.subject.startswith("update by push")
    ]
    return max(pushes, key=lambda entry: entry.at, default=None)


def describe(root: Path, commit: str) -> tuple[str, list[str]]:
    """Gives a commit's message and the files that it changed."""
    shown = git.run(root, "show", "--format=%B%x00", "--name-only", "--no-renames", commit, "--") or ""
    message, _, names = shown.partition("\0")
    return message.strip(), [name for name in names.split("\n") if name]


def default_branches(root: Path) -> list[str]:
    """The remote's own comes first."""
    named = git.run(root, "symbolic-ref", "-q", "refs/remotes/origin/HEAD") or ""
    configured = git.run(root, "config", "init.defaultBranch")
    return list(filter(None, [named.removeprefix("refs/remotes/origin/"), configured, *_USUAL_DEFAULTS]))


def mainlines(root: Path, defaults: list[str]) -> list[str]:
    """Gives the refs of those default branches that exist, here or on `origin`."""
    wanted = [f"refs/{place}/{name}" for name in defaults for place in ("heads", "remotes/origin")]
    existing = (git.run(root, "for-each-ref", "--format=%(refname)", *wanted) or "").split("\n")
    return [ref for ref in existing if ref in wanted]


def unmerged_branches(root: Path, lines: list[str]) -> dict[str, str]:
    """Gives the tip of each branch that has commits in none of `lines`."""
    filters = [f"--no-merged={line}" for line in lines]
    listed = git.run(
        root, "for-each-ref", "--format=%(objectname) %(refname:strip=2)", *filters, "refs/heads"
    )
    return {name: tip for tip, _, name in (row.partition(" ") for row in (listed or "").split("\n") if row)}


def is_merged(root: Path, tip: str, line: str) -> bool:
    """A squash or a rebase counts too, since the files that the branch changed are the same in `line`."""
    changed = git.run(root, "diff", "--name-only", "-z", f"{line}...{tip}", "--")
    differing = git.run(root, "diff", "--name-only", "-z", line, tip, "--")
    if changed is None or differing is None:
        return False
    return not set(filter(None, changed.split("\0"))).intersection(differing.split("\0"))


def is_unfinished(git_dir: Path) -> bool:
    return any((git_dir / name).exists() for name in _UNFINISHED)


def has_conflicts(root: Path) -> bool:
    return bool(git.run(root, "ls-files", "--unmerged"))


def _remotes(common: Path) -> list[str]:
    folder = common / "logs/refs/remotes"
    return sorted(entry.name for entry in folder.iterdir()) if folder.is_dir() else ["origin"]
