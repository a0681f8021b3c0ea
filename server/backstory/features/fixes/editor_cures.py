"""Tells which of the errors that an editor shows were cured by an edit, and by which."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from backstory.features.fixes.cures import Cure, changes_in, diff_of
from backstory.model import MINUTE, Event
from backstory.rules.failures import Failure

if TYPE_CHECKING:
    from backstory.event_data import ReportedError

# A slow checker may report on an edit this long after it.
_REPORT_SECONDS = 2 * MINUTE
# An editor that saves at every pause saves half-typed code too.
_AUTO_SAVE_SECONDS = 15


@dataclass(eq=False)
class _Error:
    failure: Failure
    began: Event
    saved: Event | None = None
    """This is the first save that it outlasted."""
    is_detour: bool = False
    """It came up while another error on its line was being fixed."""
    others: frozenset[str] = frozenset()
    """Once it has gone, these are the errors that stood beside it."""
    edits: list[Event] = field(default_factory=list)


@dataclass(eq=False)
class _File:
    standing: list[_Error] = field(default_factory=list)
    gone: list[_Error] = field(default_factory=list)
    """These are no longer reported, but other errors have taken their place."""
    unsaved: list[tuple[_Error, Cure]] = field(default_factory=list)
    """These were cured by an edit to this file that is not saved yet."""
    last_save: Event | None = None


class EditorWatch:
    """Follows the errors that an editor shows, one event at a time."""

    def __init__(self) -> None:
        self._files: dict[str, _File] = {}
        self._last_edit: Event | None = None

    def see(self, event: Event) -> list[Cure]:
        if event.kind == "files" and event.data.get("operation") != "create":
            for path in event.data.get("paths", ()):
                self._files.pop(path, None)
        if event.path is None:
            return []
        file = self._files.setdefault(event.path, _File())
        if event.kind == "diagnostics" and event.data.get("closed"):
            del self._files[event.path]
            return [cure._replace(hunks=()) for _, cure in file.unsaved]
        if event.kind == "diagnostics":
            return self._reported(file, event)
        if event.kind == "file_saved" or (
            event.kind in ("edit", "focus") and event.data.get("by") == "agent"
        ):
            return self._saved(file, event)
        # Typing is reported in batches, so it may arrive after the save that holds it.
        if not (self._last_edit and self._last_edit.path == event.path):
            self._last_edit = event
        return []

    def _saved(self, file: _File, event: Event) -> list[Cure]:
        file.last_save = event
        if diff_of(event):
            self._last_edit = event
        for error in file.standing:
            error.saved = error.saved or event
        for error in file.gone:
            error.edits.append(event)
        cures = [cure._replace(hunks=changes_in([*error.edits, event])) for error, cure in file.unsaved]
        file.unsaved = []
        return cures

    def _reported(self, file: _File, event: Event) -> list[Cure]:
        before, file.standing = file.standing, []
        others = frozenset(error.failure.message for error in before)
        newcomers = []
        for failure in _failures(event):
            same = [error for error in before + file.gone if error.failure.message == failure.message]
            known = min(same, key=lambda error: _gap(error.failure, failure), default=None)
            if known:
                (before if known in before else file.gone).remove(known)
                known.failure = failure
            else:
                newcomers.append(
                    known := _Error(failure, event, None if _is_unsaved(event) else file.last_save)
                )
            file.standing.append(known)
        for error in before:
            if _has_lasted(error, event):
                error.others, error.edits = others, self._saves_that_removed(error, event)
                file.gone.append(error)
        for error in newcomers:
            error.is_detour = any(_gap(error.failure, gone.failure) <= 1 for gone in file.gone)
        return self._undone(file, newcomers) + self._settled(file, event)

    def _saves_that_removed(self, error: _Error, event: Event) -> list[Event]:
        edit = self._last_edit
        if diff_of(event) or not (edit and error.saved and edit.id > max(error.saved.id, error.began.id)):
            return []
        return [edit] if event.at - edit.at <= _REPORT_SECONDS else []

    def _undone(self, file: _File, newcomers: list[_Error]) -> list[Cure]:
        """An error that is back before its cure was saved was not cured."""
        undone = []
        for error in newcomers:
            for old, cure in file.unsaved:
                if old.failure.message == error.failure.message:
                    file.unsaved.remove((old, cure))
                    error.began, error.saved = old.began, old.saved
                    undone.append(cure._replace(hunks=()))
                    break
        return undone

    def _settled(self, file: _File, event: Event) -> list[Cure]:
        settled = [error for error in file.gone if not any(_hides(new, error) for new in file.standing)]
        file.gone = [error for error in file.gone if error not in settled]
        cures = []
        for error in settled:
            hunks = changes_in([*error.edits, event])
            cures.append(Cure(error.failure, error.began, event, hunks, shared=len(settled) > 1))
            typed_in = next((edit.path for edit in error.edits if not diff_of(edit)), None)
            if path := event.path if _is_unsaved(event) else typed_in:
                self._files.setdefault(path, _File()).unsaved.append((error, cures[-1]))
        return cures


def _is_unsaved(event: Event) -> bool:
    return event.kind == "diagnostics" and bool(event.data.get("unsaved"))


def _failures(event: Event) -> list[Failure]:
    errors = event.data.get("errors", []) if event.kind == "diagnostics" else []
    return [Failure(error["message"], _code(error), event.path, error.get("line")) for error in errors]


def _code(error: "ReportedError") -> str:
    code = str(error.get("code") or "")
    return f"TS{code}" if code.isdigit() and error.get("source") in ("ts", "typescript") else code


def _gap(one: Failure, other: Failure) -> int:
    return abs((one.line or 0) - (other.line or 0))


def _has_lasted(error: _Error, now: Event) -> bool:
    if error.saved is None or error.is_detour:
        return False
    is_automatic = error.saved.kind == "file_saved" and error.saved.data.get("auto")
    return not is_automatic or now.at - error.began.at >= _AUTO_SAVE_SECONDS


def _hides(new: _Error, gone: _Error) -> bool:
    """Half-typed code can silence an error anywhere in its file; saved code, one on its own line."""
    if new.failure.message in gone.others:
        return False
    return new.saved is None or _gap(new.failure, gone.failure) <= 1
