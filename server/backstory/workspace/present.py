"""Asks git how the work stands now. Ask inside `git.within`: None then also means that time ran out."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from backstory.rules.paths import is_generated
from backstory.workspace import files, git

_MAINLINES = ("main", "master", "trunk", "develop")
_FORMAT = "--format=%x01%H%x00%at%x00%s%x00"
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Commit(NamedTuple):
    id: str
    at: float
    """It was written then. A rebase does not change that."""
    subject: str
    paths: tuple[str, ...] = ()


def uncommitted(root: Path) -> list[str] | None:
    """A folder of nothing but new files is named once, with a slash, since git need not walk it then."""
    listed = git.run(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
    if listed is None:
        return None
    entries = (entry for entry in listed.split("\0") if entry)
    return list(
        dict.fromkeys(each[3:] for each in entries if not (each[:2] == "??" and is_generated(each[3:])))
    )


def commits(root: Path, limit: int, head: str | None = None) -> list[Commit] | None:
    """Gives the newest of the branch, or those that lead to the commit `head`."""
    if head:
        return _commits_in(_of_history(root, "log", _FORMAT, f"-{limit}", head, "--"))
    return _log(root, f"-{limit}", "HEAD")


def own_commits(root: Path, since: float, limit: int) -> list[Commit] | None:
    """Gives what the user committed on any branch, with its files."""
    identity = git.run(root, "var", "GIT_AUTHOR_IDENT") or ""
    author = ["--fixed-strings", f"--author={found[0]}"] if (found := re.search(r"<.+>", identity)) else []
    # The first date of a commit that was rebased is older than the one that git filters by.
    options = (f"-{limit}", f"--since=@{int(since)} +0000", "--no-merges", "--name-only", "--no-renames")
    listed = _log(root, *options, *author, "--branches", "HEAD") if author else None
    return None if listed is None else [commit for commit in listed if commit.at >= int(since)]


def merged_into(root: Path, git_dir: Path, branch: str) -> str | None:
    """Gives a main branch that holds this one."""
    lines = () if branch in _MAINLINES else _MAINLINES
    tip = git.tip(git_dir, branch)
    return next((line for line in lines if holds(root, git.tip(git_dir, line), tip)), None)


def holds(root: Path, line: str | None, tip: str | None) -> bool:
    """Tells whether the commit `line` descends from `tip`, or agrees in every file that `tip` changed."""
    base = line and tip and (tip if line == tip else _of_history(root, "merge-base", line, tip))
    if not (line and tip and base) or base == tip:
        return bool(base)
    listing = ("diff-tree", "-r", "--name-only", "--no-renames", "-z")
    changed = set(filter(None, (_of_history(root, *listing, base, tip) or "").split("\0")))
    differing = _of_history(root, *listing, line, tip) if changed and base != line else None
    return differing is not None and changed.isdisjoint(differing.split("\0"))


def _of_history(root: Path, *arguments: str) -> str | None:
    """What git says of commits that are named by their ids stays true, so a process asks it once."""
    with suppress(LookupError):
        return _answer(root, arguments)
    return None


@lru_cache(64)
def _answer(root: Path, arguments: tuple[str, ...]) -> str:
    if (answer := git.run(root, *arguments)) is None:
        raise LookupError  # Git may only have run out of time.
    return answer


def is_gone(git_dir: Path, branch: str) -> bool:
    """Reads git's files, and gives False where they do not say."""
    common = git.common_dir(git_dir)
    if (common / "reftable").is_dir() or (common / "refs/heads" / branch).is_file():
        return False
    return f" refs/heads/{branch}\n" not in files.read_text(common / "packed-refs")


def stashed_on(git_dir: Path) -> list[str]:
    """Gives the branch of each stash."""
    log = files.tail_of(git.common_dir(git_dir) / "logs/refs/stash", 50_000).decode(errors="replace")
    return re.findall(r"(?m)\t(?:WIP on|On) (\S+): ", log)


def operation(git_dir: Path) -> str | None:
    """Names what git is in the middle of."""
    return next((name for marker, name in _OPERATIONS.items() if (git_dir / marker).exists()), None)


def _log(root: Path, *options: str) -> list[Commit] | None:
    return _commits_in(git.run(root, "log", _FORMAT, *options, "--"))


def _commits_in(listed: str | None) -> list[Commit] | None:
    if listed is None:
        return None
    rows = (row.split("\0") for row in listed.split("\x01") if row.count("\0") == 3)
    return [
        Commit(commit, float(at or 0), subject, tuple(filter(None, paths.split("\n"))))
        for commit, at, subject, paths in rows
    ]
