"""Reviews one change. It needs only the repository, and adds the user's own notes where there is a store."""

from contextlib import closing
from pathlib import Path

from backstory.config import Settings
from backstory.features.memory import Memory
from backstory.features.review import on_paths, outdated, precedents
from backstory.features.review.findings import TYPES, Found, Review, finding_json
from backstory.features.review.known import known_notes
from backstory.features.review.noted_code import NotedCode
from backstory.workspace.changes import Change, Span


def review(root: Path, span: Span, settings: Settings, memory: Memory | None = None) -> Review:
    with closing(Change(root, span)) as change:
        findings = [finding_json(found, change, settings) for found in found_in(change, settings, memory)]
        return Review(findings=findings, reviewed=span.label, files=len(change.files))


def found_in(change: Change, settings: Settings, memory: Memory | None) -> list[Found]:
    """The gravest come first."""
    if not change.files:
        return []
    known, code = known_notes(change, memory), NotedCode(change, settings)
    reaching = [
        note._replace(place=code.place("after", note.anchor)) if note.anchor else note
        for note in (each.note for each in known)
        if note.paths or note.never
    ]
    found = [*code.findings(known), *on_paths.findings(change, reaching)]
    gone = {each.note.id for each in found if each.note and each.type == "gone"}
    found += outdated.findings(change, [each for each in known if each.note.id not in gone])
    found += precedents.companions(change)
    if memory is None or memory.scope.team:  # A revert's reason is the repository's text.
        found += precedents.reverted(change)
    return sorted(
        found, key=lambda f: (TYPES.index(f.type), not (f.note and f.note.critical), f.path, f.line)
    )
