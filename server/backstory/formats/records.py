"""Turns a note, chapter or context into one complete JSON record, and back.

Reading is lenient. Only a record without its main field is refused; any other field that cannot be read
takes its default and is named in `problems`.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from backstory.errors import Refusal
from backstory.formats import validation
from backstory.formats.markup import heading_key
from backstory.formats.text import one_line
from backstory.formats.times import parse_time
from backstory.model import (
    NOTE_KINDS,
    Anchor,
    Chapter,
    Context,
    ContextStatus,
    Json,
    LinkKind,
    Note,
    NoteStatus,
    with_own_kind,
)

THIS_PROJECT = ""
"""A record's note has this project unless it is global. The reader knows which one it stands for."""

History = Sequence[tuple[float, str, str]]
"""Each earlier wording of a note has when it was replaced, its text, and why."""

Links = Sequence[tuple[str, str]]
"""Each link of a context has its kind, and the context that it leads to."""


def note_record(note: Note, history: History = ()) -> Json:
    record: Json = {
        "type": "note",
        **{name: getattr(note, name) for name in _NOTE_FIELDS},
        "scope": "global" if note.project is None else "project",
        "created": _stamp(note.created),
        "updated": _stamp(note.updated),
        "anchor": note.anchor._asdict() if note.anchor else None,
        "history": [{"at": _stamp(at), "text": text, "why": why} for at, text, why in history],
    }
    # Fields that came from another tool go back where they stood, unless one of ours has that name.
    clashing = {name: value for name, value in note.extra.items() if name.lower() in _RESERVED}
    others = {name: value for name, value in note.extra.items() if name not in clashing}
    return record | others | ({"extra": clashing} if clashing else {})


def chapter_record(chapter: Chapter) -> Json:
    fields = {name: list(v) if isinstance(v, tuple) else v for name, v in chapter._asdict().items()}
    del fields["project"]
    if not chapter.branch:
        del fields["branch"]  # So the record of an earlier chapter stays as it was synced.
    return {"type": "chapter", **fields, "started": _stamp(chapter.started), "ended": _stamp(chapter.ended)}


def context_record(context: Context, links: Links = ()) -> Json:
    times = {name: _stamp(getattr(context, name)) for name in ("created", "last_worked", "updated")}
    linked = [{"kind": kind, "target": target} for kind, target in links]
    return {"type": "context", **context._asdict(), **times, "links": linked}


def read_note(record: Json, problems: list[str]) -> tuple[Note, History]:
    """Returns the note and its history. Times and a source that the record lacks are left empty."""
    read, unread = _validate(_NoteRecord, record, problems)
    if unread.get("type") == "note":
        del unread["type"]
    note = Note(
        **{name: getattr(read, name) for name in _NOTE_FIELDS},
        project=None if read.scope == "global" else THIS_PROJECT,
        created=read.created,
        updated=read.updated,
        anchor=read.anchor.as_anchor() if read.anchor else None,
    ).with_extra(unread | read.extra)
    note = with_own_kind(note)
    return note, [(wording.at, wording.text, wording.why) for wording in read.history]


def is_complete(note: Note) -> bool:
    """Says whether it came out of a store, so that its id means the same note everywhere."""
    return bool(note.id and note.updated and note.source)


def read_chapter(record: Json, problems: list[str]) -> Chapter:
    read, _ = _validate(_ChapterRecord, record, problems)
    return Chapter(**dict(read))._replace(ended=read.ended or read.started)


def read_context(record: Json, problems: list[str]) -> tuple[Context, Links]:
    read, _ = _validate(_ContextRecord, record, problems)
    return Context(**read.model_dump(exclude={"links"})), [(link.kind, link.target) for link in read.links]


def _stamp(at: float) -> str | None:
    return datetime.fromtimestamp(at, UTC).isoformat() if at else None


def _time(value: object) -> float:
    at = parse_time(value)
    if at is None:
        raise ValueError("not a date, or one that could mean two days")
    return at


def _keyword(value: object) -> object:
    return heading_key(value) if isinstance(value, str) else value


def _kind(value: str) -> str:
    value = value.replace(" ", "_")
    if value not in NOTE_KINDS:
        raise ValueError("not a kind of note")
    return value


Time = Annotated[float, BeforeValidator(_time)]
Seconds = Annotated[float, Field(ge=0, lt=1e12)]
Line = Annotated[int, Field(ge=1, lt=2**31)]
Keyword = BeforeValidator(_keyword)


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _AnchorRecord(_Record):
    path: str
    start_line: Line
    end_line: Line | None = None
    code: str = ""
    surroundings: str = ""
    commit: Annotated[str, Field(pattern="^[0-9a-f]{7,64}$")] | None = None

    def as_anchor(self) -> Anchor:
        return Anchor(**dict(self))._replace(end_line=max(self.start_line, self.end_line or 0))


class _WordingRecord(_Record):
    at: Time
    text: str
    why: str = "edited"


class _NoteRecord(_Record):
    text: Annotated[str, Field(strict=True, pattern=r"\S")]
    id: str = ""
    kind: Annotated[str, Keyword, AfterValidator(_kind)] = "fact"
    scope: Annotated[Literal["project", "global"], Keyword] = "project"
    context: str | None = None
    critical: bool = False
    created: Time = 0.0
    updated: Time = 0.0
    source: str = ""
    status: Annotated[NoteStatus, Keyword] = "current"
    superseded_by: str | None = None
    origin: str | None = None
    anchor: _AnchorRecord | None = None
    history: list[_WordingRecord] = []
    extra: Json = {}


class _ChapterRecord(_Record):
    title: str
    started: Time
    ended: Time = 0.0
    happened: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    continuity: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    session: str = ""
    tokens: Annotated[int, Field(ge=0, lt=2**53)] = 0
    seconds: Seconds = 0.0
    id: str = ""
    origin: str | None = None
    branch: str = ""


class _LinkRecord(_Record):
    kind: LinkKind
    target: str


class _ContextRecord(_Record):
    links: list[_LinkRecord] = []
    name: str
    status: Annotated[ContextStatus, Keyword] = "paused"
    reason: str = ""
    seconds: Seconds = 0.0
    created: Time = 0.0
    last_worked: Time = 0.0
    updated: Time = 0.0


_NOTE_FIELDS = ("id", "text", "kind", "context", "critical", "source", "status", "superseded_by", "origin")
_RESERVED = {"type", *_NoteRecord.model_fields}

R = TypeVar("R", bound=_Record)


def _validate(shape: type[R], record: Json, problems: list[str]) -> tuple[R, Json]:
    """Returns the record as `shape`, and the fields that have no place in it or could not be read."""
    fields = shape.model_fields
    known: dict[str, Any] = {}
    unread: Json = {}
    for name, value in record.items():
        field = name.strip().lower()
        if field not in fields:
            unread[name] = value
        elif value is not None and value != "":
            known[field] = value
    try:
        return shape.model_validate(known), unread
    except ValidationError as failure:
        errors = {path[0]: why for path, why in validation.problems(failure)}
    for name, why in errors.items():
        if fields[name].is_required():
            raise Refusal(f'the record has no usable "{name}"')
        unread[name] = known.pop(name)
        problems.append(f'kept without its "{name}", {one_line(repr(unread[name]), 40)}: {why}')
    return shape.model_validate(known), unread
