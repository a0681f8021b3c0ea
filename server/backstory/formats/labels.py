"""Lists what is said beside a note's text. Each view picks from these labels and lays them out itself."""

from typing import NamedTuple

from backstory.formats.text import one_line
from backstory.model import AnchorState, Note

STALE_WORDING: dict[AnchorState, str] = {
    "fresh": "",
    "changed": "changed since: may be stale",
    "gone": "code gone: may be stale",
}


class Labels(NamedTuple):
    """A label that does not apply is empty."""

    kind: str
    status: str
    scope: str
    context: str
    author: str


def reach_of(note: Note) -> list[str]:
    """Says which paths the note is on, and what it forbids."""
    never = ", ".join(f'"{one_line(text, 100)}"' for text in note.never[:10])
    said = (note.paths and f"on {one_line(', '.join(note.paths), 200)}", never and f"never {never}")
    return [each for each in said if each]


def kind_name(note: Note) -> str:
    name = {"fact": "note", "solution": "known fix"}.get(note.kind, note.kind)
    return name.replace("_", " ").capitalize()


def labels_of(note: Note) -> Labels:
    return Labels(
        note.kind,
        "disputed" if note.is_disputed else "" if note.status == "current" else note.status,
        "global" if note.project is None else "",
        note.context or "",
        "" if note.source == "user" else "automatic" if note.is_automatic else f"from {note.source}",
    )
