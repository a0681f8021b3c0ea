"""The JSON that every front door gives for a value."""

import re

from backstory.errors import Refusal
from backstory.formats import markup
from backstory.formats.text import one_line
from backstory.formats.times import iso
from backstory.model import Json, Note, Place, Save


def note_json(note: Note) -> Json:
    place = shown_place(note)
    return {
        "id": note.id,
        "text": note.text,
        "kind": note.kind,
        "scope": "global" if note.project is None else "project",
        "context": note.context,
        "critical": note.critical,
        "created": iso(note.created),
        "source": note.source,
        "status": note.status,
        "anchor": place and place._asdict(),
    }


def shown_place(note: Note) -> Place | None:
    """An anchor that was not looked for, as in another project, is never called fresh."""
    if note.place or not note.anchor:
        return note.place
    return Place(note.anchor.path, note.anchor.start_line, note.anchor.end_line, "gone")


def place_label(place: Place) -> str:
    lines = (
        f"{place.start_line}"
        if place.start_line == place.end_line
        else f"{place.start_line}-{place.end_line}"
    )
    return f"{place.path}:{lines}"


def parse_place(label: str) -> tuple[str, int, int]:
    """File, first and last line of `FILE:LINE[-LINE]`."""
    found = re.fullmatch(f"(.+){markup.LINE_RANGE}", label.strip())
    if not found:
        raise Refusal(f"{one_line(label, 60)!r} is not FILE:LINE or FILE:LINE-LINE")
    return found[1], int(found[2]), int(found[3] or found[2])


def save_json(save: Save) -> Json:
    return {
        "id": save.id,
        "at": iso(save.at),
        "triggers": list(save.triggers),
        "has_patch": save.has_patch,
        "state": dict(save.state),
    }
