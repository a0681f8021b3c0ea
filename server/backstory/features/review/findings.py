"""Holds what a review finds, and gives each finding its piece of the diff."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict, get_args

from backstory.config import Settings
from backstory.formats.json_views import NoteJson, note_json
from backstory.formats.text import cut_end
from backstory.model import Note
from backstory.rules.paths import is_private
from backstory.rules.secrets.redaction import redact
from backstory.workspace.changes import Change, Edit, Side

FindingType = Literal["broken", "changed", "gone", "reverted", "outdated", "companion", "applies"]
TYPES: tuple[FindingType, ...] = get_args(FindingType)
FAILING = ("broken", "changed", "gone")

_MOST_LINES = 6
_WIDTH = 160


class Found(NamedTuple):
    type: FindingType
    path: str
    line: int
    message: str
    note: Note | None = None
    commit: str | None = None
    old_path: str | None = None
    edits: Sequence[Edit] = ()


class Finding(TypedDict):
    type: FindingType
    path: str
    line: int
    message: str
    hunk: str
    note: NotRequired[NoteJson]
    commit: NotRequired[str]


class Review(TypedDict):
    findings: list[Finding]
    reviewed: str
    files: int
    page: NotRequired[str]


def finding_json(found: Found, change: Change, settings: Settings) -> Finding:
    """A review is posted where others read it, so all of its text is redacted."""
    patterns = settings.privacy.patterns
    finding = Finding(
        type=found.type,
        path=found.path,
        line=max(1, found.line),
        message=redact(found.message, patterns),
        hunk=_hunk(found, change, settings),
    )
    if note := found.note:
        safe = note._replace(text=redact(note.text, patterns), project=note.project or _own(note))
        finding["note"] = note_json(safe.with_extra({"never": [redact(t, patterns) for t in note.never]}))
    if found.commit:
        finding["commit"] = found.commit
    return finding


def _own(note: Note) -> str | None:
    """An entry that was read without a store names no project, and is not global."""
    return "" if note.source == "team" else None


def _hunk(found: Found, change: Change, settings: Settings) -> str:
    if any(is_private(path, settings.privacy.private_files) for path in (found.path, found.old_path or "")):
        return ""

    def marked(mark: str, side: Side, path: str | None, span: range) -> list[str]:
        lines, first = change.lines(side, path) if span else [], span.start - 1
        shown = slice(first, first + min(len(span), _MOST_LINES))
        # The lines can be the middle of a key or a private passage, which only the whole file shows.
        if any("PRIVATE KEY" in line or "<private" in line.lower() for line in lines[: shown.stop]):
            lines = redact("\n".join(lines), settings.privacy.patterns).split("\n")
        safe = redact("\n".join(lines[shown]), settings.privacy.patterns).split("\n") if lines[shown] else []
        more = [f" … {len(span) - _MOST_LINES} more"] if len(span) > _MOST_LINES else []
        return [mark + cut_end(line, _WIDTH) for line in safe] + more

    return "\n".join(
        line
        for edit in found.edits[:3]
        for line in marked("-", "before", found.old_path, edit.old)
        + marked("+", "after", found.path, edit.new)
    )


def added_line(number: int) -> Edit:
    return Edit(range(0), range(number, number + 1))
