"""Asks git about a repository that may be someone else's, and runs nothing that the repository names."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from backstory.model import DETACHED
from backstory.workspace.files import read_text

if TYPE_CHECKING:
    from subprocess import Popen

_HARMLESS_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "core.splitIndex": "false",
    "log.showSignature": "false",
    "safe.bareRepository": "explicit",
    "diff.ignoreSubmodules": "all",
    "diff.suppressBlankEmpty": "false",
}
_HARMLESS_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "none",
}
# These read no working file and write nothing, so they start no filter and no hook.
_ONLY_READS_HISTORY = frozenset(
    """cat-file cherry config diff-tree for-each-ref log ls-files ls-tree merge-base reflog rev-list rev-parse
    show show-ref symbolic-ref var version""".split()
)
# A git hook that calls Backstory sets these, and they would point git at another repository.
_POINT_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_SHOWS_DIFFS = {"diff", "log", "show"}
_DEADLINE = ContextVar("deadline", default=0.0)


class Head(NamedTuple):
    branch: str | None
    """This is None on a detached head."""
    commit: str | None


def run(root: Path, *arguments: str, environment: Mapping[str, str] | None = None) -> str | None:
    """Returns git's output, or None if it fails or is not installed."""
    output = run_bytes(root, *arguments, environment=environment)
    return None if output is None else output.decode(errors="replace").removesuffix("\n")


def run_bytes(root: Path, *arguments: str, environment: Mapping[str, str] | None = None) -> bytes | None:
    command, *rest = arguments
    commands = {} if command in _ONLY_READS_HISTORY else without_commands(root)
    if commands is None:
        return None
    if command in _SHOWS_DIFFS:
        rest = ["--no-ext-diff", "--no-textconv", "--no-color", *rest]
    if command in ("diff", "status"):
        rest = ["--ignore-submodules=all", *rest]
    # They go as options, since git before 2.31 silently ignores settings in the environment.
    options = [part for pair in (_HARMLESS_SETTINGS | commands).items() for part in ("-c", "=".join(pair))]
    variables = _HARMLESS_ENVIRONMENT | dict(environment or {})
    status, output, _ = execute(root, [*options, "--work-tree=.", command, *rest], variables)
    return output if status == 0 else None


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """All that is asked inside shares this much time. Git is then stopped, and counts as having failed."""
    token = _DEADLINE.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def _execute_until(
    deadline: float, command: list[str], variables: Mapping[str, str]
) -> tuple[int, bytes, str]:
    """It goes without GitPython, whose import alone would take much of the time."""
    import subprocess

    try:
        if (left := deadline - time.monotonic()) > 0:
            environment = {**os.environ, **variables}
            done = subprocess.run(command, env=environment, timeout=left, input=b"", capture_output=True)
            return done.returncode, done.stdout, ""
    except (subprocess.TimeoutExpired, OSError, ValueError):
        pass
    return 124, b"", "git did not answer in time"


def start(root: Path, *arguments: str) -> "Popen[bytes] | None":
    """Starts a git that answers on its output what it is asked on its input, and reads no working file."""
    from subprocess import DEVNULL, PIPE, Popen

    options = [part for pair in _HARMLESS_SETTINGS.items() for part in ("-c", "=".join(pair))]
    inherited = {name: value for name, value in os.environ.items() if name not in _POINT_ELSEWHERE}
    try:
        command = ["git", "-C", str(root), *options, *arguments]
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=inherited | _HARMLESS_ENVIRONMENT)
    except (OSError, ValueError):
        return None


def execute(root: Path, arguments: list[str], variables: Mapping[str, str]) -> tuple[int, bytes, str]:
    """Returns the exit status, output and error text of git, with no safeguards."""
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # Otherwise a missing git fails the import.
    for inherited in _POINT_ELSEWHERE:
        os.environ.pop(inherited, None)
    if deadline := _DEADLINE.get():
        return _execute_until(deadline, ["git", "-C", str(root), *arguments], variables)
    from git import Git, GitError

    try:
        status, output, errors = Git().execute(
            ["git", "-C", str(root), *arguments],
            env=dict(variables),
            with_exceptions=False,
            with_extended_output=True,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    except (GitError, OSError, ValueError):
        return 127, b"", "git is not installed, or cannot be started"
    return status, output, errors


def without_commands(root: Path) -> dict[str, str] | None:
    """Returns the settings that switch off every hook and the repository's filters, or None if none can.

    From git 2.54 on, hooks can be named in the configuration, where `core.hooksPath` does not reach them.
    """
    listed = run_bytes(root, "config", "-z", "--show-scope", "--name-only", "--list")
    fields = os.fsdecode(listed or b"").split("\0")
    settings = {}
    for scope, key in zip(fields[::2], fields[1::2], strict=False):
        if scope in ("local", "worktree") and key.startswith("filter."):
            settings[key] = "false" if key.endswith(".required") else ""
        elif key.startswith("hook.") and key.endswith(".event"):
            settings |= {key: "", key.removesuffix("event") + "enabled": "false"}
    return None if listed is None or any("=" in key for key in settings) else settings


def common_dir(git_dir: Path) -> Path:
    """Returns the git directory that a repository's worktrees share."""
    return _resolved(git_dir, _read(git_dir / "commondir"))


@lru_cache(64)
def _resolved(folder: Path, relative: str) -> Path:
    return Path(os.path.realpath(folder / relative))


def head(git_dir: Path | None) -> Head:
    """Reads git's files, since hooks cannot afford a process."""
    if git_dir is None:
        return Head(None, None)
    common = common_dir(git_dir)
    if (common / "reftable").is_dir():
        here = {"GIT_DIR": str(git_dir)}
        branch = run(git_dir, "symbolic-ref", "-q", "--short", "HEAD", environment=here)
        return Head(branch, run(git_dir, "rev-parse", "-q", "--verify", "HEAD", environment=here))
    pointer = _read(git_dir / "HEAD")
    if not pointer.startswith("ref: refs/") or ".." in pointer:
        return Head(None, _commit_id(pointer))
    ref = pointer.removeprefix("ref: ")
    return Head(ref.removeprefix("refs/heads/"), _commit_in_files(common, ref))


def tip(git_dir: Path, branch: str) -> str | None:
    """Gives the newest commit of a local branch."""
    common, ref = common_dir(git_dir), f"refs/heads/{branch}"
    if (common / "reftable").is_dir():
        return run(git_dir, "rev-parse", "-q", "--verify", ref, environment={"GIT_DIR": str(git_dir)})
    return None if ".." in ref else _commit_in_files(common, ref)


def _commit_in_files(common: Path, ref: str) -> str | None:
    commit = _read(common / ref)
    if not commit:
        packed = _read(common / "packed-refs").split("\n")
        commit = next((line.split()[0] for line in packed if line.endswith(f" {ref}")), "")
    return _commit_id(commit)


def branch_of_work(git_dir: Path | None) -> str:
    """A rebase detaches the head for a while, which is not leaving the branch. Without git it is empty."""
    if git_dir is None:
        return ""
    rebased = (_read(git_dir / folder / "head-name") for folder in ("rebase-merge", "rebase-apply"))
    named = (ref.removeprefix("refs/heads/") for ref in rebased if ref.startswith("refs/heads/"))
    return head(git_dir).branch or next(named, DETACHED)


def remote_url(git_dir: Path) -> str | None:
    """Returns the address of `origin`, or else of the first remote."""
    urls: dict[str, str] = {}
    for section, key, value in _configuration(common_dir(git_dir) / "config"):
        if section.startswith("[remote ") and key == "url":
            urls.setdefault(section, value)
    return urls.get('[remote "origin"]') or next(iter(urls.values()), None)


def core_settings(git_dir: Path) -> dict[str, str]:
    """Returns the `core` section in force, by lower-case key. Conditional includes are not followed."""
    own = os.environ.get("GIT_CONFIG_GLOBAL")
    users = [Path(own)] if own else [user_folder() / "config", Path(os.path.expanduser("~/.gitconfig"))]
    entries = (entry for file in (*users, common_dir(git_dir) / "config") for entry in _configuration(file))
    return {key: value for section, key, value in entries if section == "[core]"}


def user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")


def _configuration(file: Path, depth: int = 0) -> Iterator[tuple[str, str, str]]:
    """Yields the section, key and value of each setting."""
    section = ""
    for line in map(str.strip, _read(file).split("\n")):
        if line.startswith("["):
            name, _, line = line.partition("]")
            section = f"{name.lower()}]"
        key, has_value, value = line.partition("=")
        key, value = key.strip().lower(), value.strip()
        value = value[1:].partition('"')[0] if value[:1] == '"' else value.partition("#")[0].partition(";")[0]
        value = value.strip().replace("\\\\", "\\")
        if (section, key) == ("[include]", "path") and depth < 2:
            yield from _configuration(file.parent / os.path.expanduser(value), depth + 1)
        else:
            yield section, key, value if has_value else "true"


def root_commit(root: Path) -> str | None:
    return run(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")


def has_commit(root: Path, commit: str) -> bool:
    return run(root, "cat-file", "-e", f"{commit}^{{commit}}") is not None


def was_cloned(git_dir: Path) -> bool:
    return "\tclone: " in _read(git_dir / "logs" / "HEAD").partition("\n")[0]


def is_installed(root: Path) -> bool:
    return run(root, "version") is not None


def accepts(root: Path) -> bool:
    """Git refuses a repository that is damaged or belongs to another user."""
    return run(root, "rev-parse", "--git-dir") is not None


def file_at(root: Path, ref: str, path: str) -> bytes | None:
    """Returns what a file held at a commit, branch or tag, or None if it was not there."""
    return (
        run_bytes(root, "cat-file", "blob", f"{ref}:./{path}") if re.fullmatch(r"\w[\w./+-]*", ref) else None
    )


def changed_since(root: Path, commit: str) -> list[str]:
    """Lists the tracked files that now differ from the commit."""
    return _paths(run(root, "diff", "--name-only", "-z", commit, "--"))


def untracked_files(root: Path) -> list[str]:
    return _paths(run(root, "ls-files", "-z", "-o", "--exclude-standard"))


def last_commit_of(root: Path, path: str) -> str | None:
    """Returns the commit that last changed a file, or None if the file is not committed as it is now."""
    only = ("--", f":(literal){path}")
    if run(root, "status", "--porcelain", *only) != "":
        return None
    return run(root, "log", "-1", "--format=%H", *only) or None


def _paths(listed: str | None) -> list[str]:
    return [path for path in (listed or "").split("\0") if path]


def _commit_id(text: str) -> str | None:
    return text if re.fullmatch(r"[0-9a-f]{40,64}", text) else None


def _read(path: Path) -> str:
    return read_text(path).strip()
