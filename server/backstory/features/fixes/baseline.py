"""Sees edits that no editor or agent reported, by noting how the files stood when a command failed."""

from collections.abc import Iterable
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import TypedDict

from backstory.features.fixes.patches import is_same_file
from backstory.features.memory import Memory
from backstory.formats.diffs import Replacement, replacements_between
from backstory.formats.text import decode, split_lines
from backstory.model import Event
from backstory.rules.failures import Failure
from backstory.rules.paths import is_configuration, is_generated, is_private
from backstory.store.state import Key
from backstory.workspace import files, git
from backstory.workspace.files import written_at
from backstory.workspace.project_files import project_files

_MOST_FILES = 40
_MOST_PATHS = 400
_FILE_BYTES = 200_000
_KEPT_CHARACTERS = 400_000
# Test runs write reports, and a report that changed cured nothing.
_REPORTS = ("", ".xml", ".json", ".txt", ".html", ".csv", ".out", ".info", ".tmp", ".tsbuildinfo")


class Baseline(TypedDict):
    event: int
    """This is the id of the command that failed."""
    branch: str | None
    commit: str | None
    files: dict[str, str | None]


HELD = Key[Baseline | None]("fixes.baseline", None, "checkout")


def take(memory: Memory, failed: Event, failures: Iterable[Failure]) -> Baseline:
    """Holds the files that git could not give back later; None marks one that was too much to hold."""
    head = git.head(memory.checkout.git_dir)
    paths = _changed_since(memory, head.commit) if head.commit else _likely_files(memory, failures)
    held: dict[str, str | None] = dict.fromkeys(paths[:_MOST_PATHS])
    room = _KEPT_CHARACTERS
    for path in paths[:_MOST_FILES]:
        text = _text(memory, files.read_bytes(memory.checkout.root, path, min(_FILE_BYTES, room)))
        if text is not None:
            held[path], room = text, room - len(text)
    return {"event": failed.id, "branch": head.branch, "commit": head.commit, "files": held}


def changes(memory: Memory, baseline: Baseline, *, has_committed: bool) -> list[Replacement] | None:
    """Gives None if the checkout has moved to other code."""
    held, commit = baseline["files"], baseline["commit"]
    head = git.head(memory.checkout.git_dir)
    if head.branch != baseline["branch"] or (head.commit != commit and not has_committed):
        return None
    # A file that is not held was as committed, unless there were too many to list.
    others = _changed_since(memory, commit) if commit and len(held) < _MOST_PATHS else []
    paths = dict.fromkeys([*held, *others])
    hunks = []
    for path in [path for path in paths if held.get(path, "") is not None][: 2 * _MOST_FILES]:
        hunks += _since(memory, path, held[path] if path in held else _committed(memory, commit, path))
    return hunks


def written_between(memory: Memory, start: float, end: float) -> list[Replacement]:
    """Compares files written in the period with git's, for a failure seen too late to note them."""
    root, commit = memory.checkout.root, git.head(memory.checkout.git_dir).commit
    hunks = []
    for path in _changed_since(memory, commit) if commit else ():
        if start < written_at(root / path) <= end and (before := _committed(memory, commit, path)):
            hunks += _since(memory, path, before)
    return hunks


def _since(memory: Memory, path: str, before: str | None) -> list[Replacement]:
    after = _text(memory, files.read_bytes(memory.checkout.root, path, _FILE_BYTES))
    if before is None or after is None or before == after:
        return []
    return replacements_between(path, split_lines(before) if before else [], split_lines(after))


def is_as_committed(memory: Memory, path: str) -> bool:
    commit = git.head(memory.checkout.git_dir).commit
    return commit is not None and path not in _changed_since(memory, commit)


def may_hold(memory: Memory, path: str) -> bool:
    settings = memory.settings
    return not (
        is_private(path, settings.privacy.private_files) or is_generated(path, settings.tracking.ignore)
    )


def _changed_since(memory: Memory, commit: str) -> list[str]:
    root = memory.checkout.root
    paths = chain(git.changed_since(root, commit), filter(_is_source, git.untracked_files(root)))
    return list(islice((path for path in paths if path and _may_read(memory, path)), _MOST_PATHS))


def _likely_files(memory: Memory, failures: Iterable[Failure]) -> list[str]:
    """Without a commit to compare with, these are the files that errors name, then the newest."""
    named = {failure.path for failure in failures if failure.path}
    paths = [path for path in project_files(memory.checkout) if _is_source(path)]
    paths.sort(key=lambda path: written_at(memory.checkout.root / path), reverse=True)
    paths.sort(key=lambda path: not any(is_same_file(path, other) for other in named))
    return [path for path in paths[:_MOST_FILES] if _may_read(memory, path)]


def _may_read(memory: Memory, path: str) -> bool:
    """A link could lead to a private file."""
    return may_hold(memory, path) and files.relative(memory.checkout.root, path) == path


def _is_source(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() not in _REPORTS or is_configuration(path)


def _committed(memory: Memory, commit: str | None, path: str) -> str | None:
    return _text(memory, git.file_at(memory.checkout.root, commit or "", path) or b"")


def _text(memory: Memory, data: bytes | None) -> str | None:
    text = None if data is None or len(data) > _FILE_BYTES else decode(data)
    return None if text is None or "\0" in text else memory.store.redact(text)
