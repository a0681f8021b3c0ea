"""Tells a person's edits from reloads and checkouts, and records them with what changed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz.distance import Levenshtein

from backstory.features import tracking
from backstory.features.memory import Memory
from backstory.formats.diffs import hunk_lines
from backstory.workspace import files as project_files
from backstory.workspace import uncommitted

if TYPE_CHECKING:
    from backstory.event_data import (
        DiagnosticsData,
        EditData,
        FileOperation,
        FileSavedData,
        FilesData,
        ReportedError,
    )

_MOST_LINES = 1000
_LARGEST_DIFF_LINES = 200


def changed_lines(before: Sequence[str], after: Sequence[str]) -> list[int]:
    """Gives their numbers in `after`. Removed lines are numbered on from where they were."""
    numbers: set[int] = set()
    for change in Levenshtein.opcodes(before, after):
        if change.tag != "equal":
            size = max(change.src_end - change.src_start, change.dest_end - change.dest_start)
            numbers.update(range(change.dest_start + 1, change.dest_start + 1 + size))
    return sorted(numbers)[:_MOST_LINES]


def small_diff(before: Sequence[str], after: Sequence[str]) -> str:
    """Gives unified hunks with a line of context, or nothing if the change is too large to teach anything."""
    if Levenshtein.distance(before, after, score_cutoff=_LARGEST_DIFF_LINES) > _LARGEST_DIFF_LINES:
        return ""
    return "\n".join(hunk_lines(before, after, context=1))


_MOST_ERRORS = 20
# For this long, a change made outside the editor can explain a change in the errors.
_RELOAD_SECONDS = 120


class _Doubt(NamedTuple):
    """Holds a change that was found on disk, which a save whose notice is still on its way explains too."""

    stamp: str
    at: float
    edit: "EditData"


class Buffer:
    """Holds an open file's text from when it was last saved, and when its edits were last recorded."""

    def __init__(self, lines: Sequence[str], *, is_new: bool) -> None:
        self._saved = self._recorded = list(lines)
        self._reload = (0.0, "")
        self._doubt: _Doubt | None = None
        self.is_new = is_new
        self.saves_ahead: list[list[str]] = []
        """The editor has saved these texts, while the events before those saves still wait in its queue."""

    def edited(self, memory: Memory, path: str, at: float, *, lines: list[str], operation: str) -> None:
        data: EditData = {
            "lines": changed_lines(self._recorded, lines),
            "by": "editor",
            "operation": operation,
        }
        if lines not in self.saves_ahead and _is_on_disk(memory, path, lines):
            # The editor only caught up with a checkout, an agent's edit or a discard.
            self._reload, self._saved = (at, self._diff(memory, lines)), lines
            self._doubt = _Doubt(_stamp(memory, path), at, data) if data["lines"] else self._doubt
        elif data["lines"]:
            tracking.record(memory, "edit", data, path=path, at=at)
        self._recorded = lines

    def saved(self, memory: Memory, path: str, at: float, *, lines: list[str], automatic: bool) -> None:
        if self._doubt and self._doubt.stamp == _stamp(memory, path):
            # The file was not written again, so what looked like a reload was this very save.
            tracking.record(memory, "edit", self._doubt.edit, path=path, at=self._doubt.at)
        self._doubt = None
        if self.is_new:
            tracking.record(memory, "files", {"operation": "create", "paths": [path], "folders": []}, at=at)
            self.is_new = False
        data: FileSavedData = {"diff": self._diff(memory, lines) or self._reloaded(at), "auto": automatic}
        tracking.record(memory, "file_saved", data, path=path, at=at)
        self._reload, self._saved = (0.0, ""), lines
        del self.saves_ahead[:1]

    def diagnosed(
        self, memory: Memory, path: str, at: float, *, lines: list[str], errors: "list[ReportedError]"
    ) -> None:
        data: DiagnosticsData = {"errors": errors[:_MOST_ERRORS]}
        if lines != self._saved:
            data |= {"unsaved": True, "diff": self._diff(memory, lines)}
        elif diff := self._reloaded(at):
            data |= {"reloaded": True, "diff": diff}
        tracking.record(memory, "diagnostics", data, path=path, at=at)
        self._reload = (0.0, "")

    def _reloaded(self, now: float) -> str:
        at, diff = self._reload
        return diff if now - at < _RELOAD_SECONDS else ""

    def _diff(self, memory: Memory, lines: list[str]) -> str:
        """Redacts first: a changed line can lie in a key block that only its surroundings show."""
        if not small_diff(self._saved, lines):
            return ""
        before, after = (memory.store.redact("\n".join(text)).split("\n") for text in (self._saved, lines))
        return small_diff(before, after)


def diagnosed_closed(memory: Memory, path: str, at: float, *, errors: "list[ReportedError]") -> None:
    """Checkers drop a closed file's errors, which cures nothing."""
    tracking.record(
        memory, "diagnostics", {"errors": errors[:_MOST_ERRORS], "closed": True}, path=path, at=at
    )


def file_operation(
    memory: Memory, at: float, *, operation: "FileOperation", files: list[Path], moved_from: list[Path]
) -> None:
    root = memory.checkout.root
    inside = {file: path for file in (*files, *moved_from) if (path := project_files.relative(root, file))}
    data: FilesData = {
        "operation": operation,
        "paths": [inside[file] for file in files if file in inside and not file.is_dir()],
        "folders": [inside[file] for file in files if file in inside and file.is_dir()],
        "moves": [
            [inside[old], inside[new]]
            for old, new in zip(moved_from, files, strict=False)
            if old in inside and new in inside
        ],
    }
    tracking.record(memory, "files", data, at=at)


def changed_outside(memory: Memory, files: Mapping[Path, bool], at: float) -> None:
    """`files` says of each file that changed on disk whether it is new. What git itself wrote is left out."""
    root = memory.checkout.root
    paths = {
        file.relative_to(root).as_posix(): new for file, new in files.items() if file.is_relative_to(root)
    }
    if not any(tracking.is_own_work(memory, path) for path in paths):
        return
    states = uncommitted.changes(memory.checkout) if memory.checkout.git_dir else dict.fromkeys(paths, "??")
    by_operation: dict[FileOperation, list[str]] = {}
    for path in sorted(paths.keys() & states.keys()):
        if (root / path).is_file():
            is_new = paths[path] and states[path] == "??"
            by_operation.setdefault("create" if is_new else "change", []).append(path)
        elif not paths[path] and not (root / path).exists():
            by_operation.setdefault("delete", []).append(path)
    for operation, changed in by_operation.items():
        tracking.record(memory, "files", {"operation": operation, "paths": changed, "folders": []}, at=at)


def _stamp(memory: Memory, path: str) -> str:
    return project_files.stamp(memory.checkout.root / path)


def _is_on_disk(memory: Memory, path: str, lines: list[str]) -> bool:
    return project_files.read_lines(memory.checkout.root, path) == lines
