"""Changes the branch at the user's wish. Git runs as it would for them, with their hooks and filters."""

import re
from pathlib import Path

from backstory.errors import Refusal
from backstory.workspace import git

_CAUSES = {
    "would be overwritten|already exists, no checkout": "files that are not committed are in the way",
    r"index\.lock": "another git command is running",
    "already (?:checked out|used by worktree)": "it is open in another worktree",
    "resolve your current index|needs merge": "a conflict is not resolved yet",
    "CONFLICT": "it conflicts with the code as it is now",
}


def local(root: Path) -> dict[str, str]:
    """Maps each branch to the folder in which it is checked out, or to nothing."""
    listed = git.run(root, "for-each-ref", "--format=%(refname:strip=2) %(worktreepath)", "refs/heads")
    return {name: folder for name, _, folder in (row.partition(" ") for row in (listed or "").splitlines())}


def changed_files(root: Path) -> list[str]:
    """Lists the tracked files with uncommitted work. New files stay where they are through a switch."""
    listed = git.run(root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    if listed is None:
        raise Refusal("Git cannot say what is uncommitted here, so the branch stays as it is")
    return [entry[3:] for entry in listed.split("\0") if entry]


def switch(root: Path, branch: str, *, stash: bool) -> None:
    """If the switch fails, what was stashed for it is put back."""
    before, left = _newest_stash(root), _branch(root)
    if stash:
        _change(root, "The work could not be stashed", "stash", "push", "-m", f"Before resuming {branch}")
    try:
        _change(root, f"Git cannot switch to {branch}", "switch", "--no-overwrite-ignore", "--", branch)
    except Refusal:
        if _branch(root) != left:
            return  # Only the user's post-checkout hook failed.
        if _newest_stash(root) != before:
            _change(root, "The switch failed, and your work is in the stash", "stash", "pop", "--index")
        raise


def unstash(root: Path, branch: str) -> None:
    """Brings back the newest stash that was made on the branch."""
    listed = git.run(root, "log", "--walk-reflogs", "--format=%gs", "refs/stash", "--") or ""
    for place, subject in enumerate(listed.splitlines()):
        if subject.startswith((f"On {branch}: ", f"WIP on {branch}: ")):
            return _change(root, "The stash is kept, but did not apply", "stash", "pop", f"stash@{{{place}}}")
    raise Refusal(f"Nothing is stashed on {branch}")


def _branch(root: Path) -> str | None:
    return git.run(root, "symbolic-ref", "-q", "HEAD")


def _newest_stash(root: Path) -> str | None:
    return git.run(root, "rev-parse", "-q", "--verify", "refs/stash")


def _change(root: Path, failure: str, *arguments: str) -> None:
    status, output, errors = git.execute(root, list(arguments), {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"})
    if status:
        said = output.decode(errors="replace") + errors
        causes = (cause for words, cause in _CAUSES.items() if re.search(words, said))
        raise Refusal(f"{failure}: {next(causes, f'run `git {arguments[0]}` in a terminal to see why')}")
