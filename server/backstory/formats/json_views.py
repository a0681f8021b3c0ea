"""Makes the JSON that every front door gives for a value."""

import re
from typing import Literal, TypedDict, cast

from backstory.errors import Refusal
from backstory.formats import markup
from backstory.formats.text import one_line
from backstory.formats.times import from_iso, iso
from backstory.model import AnchorState, Json, Note, NoteStatus, Place, Save


class PlaceJson(TypedDict):
    path: str
    start_line: int
    end_line: int
    state: AnchorState


_Learned = TypedDict("_Learned", {"from": str | None})


class _Disputed(TypedDict, total=False):
    disputed: bool


class NoteJson(_Learned, _Disputed):
    id: str
    text: str
    kind: str
    scope: Literal["project", "global"]
    context: str | None
    critical: bool
    created: str
    source: str
    status: NoteStatus
    anchor: PlaceJson | None
    paths: list[str]
    never: list[str]


class Correction(TypedDict):
    text: str
    at: str


class SaveJson(TypedDict):
    id: int
    at: str
    triggers: list[str]
    has_patch: bool
    state: Json


def note_json(note: Note) -> NoteJson:
    place = shown_place(note)
    value: NoteJson = {
        "id": note.shown_id,
        "text": note.text,
        "kind": note.kind,
        "scope": "global" if note.project is None else "project",
        "context": note.context,
        "critical": note.critical,
        "created": iso(note.created),
        "source": note.source,
        "from": source if isinstance(source := note.extra.get("from"), str) else None,
        "status": note.status,
        "anchor": place and cast(PlaceJson, place._asdict()),
        "paths": list(note.paths),
        "never": list(note.never),
    }
    if note.is_disputed:
        value["disputed"] = True
    return value


def note_from_json(value: NoteJson) -> Note:
    """Gives as much of the note as showing it takes. The JSON does not say whose project it is in."""
    return Note(
        value["text"],
        value["kind"],
        value["id"],
        project=None if value["scope"] == "global" else "",
        context=value["context"],
        critical=value["critical"],
        created=from_iso(value["created"]),
        source=value["source"],
        status=value["status"],
        place=Place(**value["anchor"]) if value["anchor"] else None,
        extra={
            "paths": value.get("paths", []),
            "never": value.get("never", []),
            "disputed": value.get("disputed", 0),
        },
    )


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
    """Gives the file, first line and last line of `FILE:LINE[-LINE]`."""
    found = re.fullmatch(f"(.+){markup.LINE_RANGE}", label.strip())
    if not found:
        raise Refusal(f"{one_line(label, 60)!r} is not FILE:LINE or FILE:LINE-LINE")
    return found[1], int(found[2]), int(found[3] or found[2])


def save_json(save: Save) -> SaveJson:
    return {
        "id": save.id,
        "at": iso(save.at),
        "triggers": list(save.triggers),
        "has_patch": save.has_patch,
        "state": dict(save.state),
    }
