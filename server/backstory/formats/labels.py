"""Lists what is said beside a note's text. Each view picks from these labels and lays them out itself."""

from typing import NamedTuple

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


def labels_of(note: Note) -> Labels:
    return Labels(
        note.kind,
        "" if note.status == "current" else note.status,
        "global" if note.project is None else "",
        note.context or "",
        "" if note.source == "user" else "automatic" if note.is_automatic else f"from {note.source}",
    )
