"""Reads and writes what `sync` exchanges: files of immutable records, each named after its content."""

import json
from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from backstory.errors import Refusal
from backstory.formats.text import one_line
from backstory.formats.validation import explained
from backstory.model import Json, LinkKind

_FORMAT = 1
_BATCH_BYTES = 10_000_000

Id = Annotated[str, Field(pattern=r"^[\w.-]{1,128}$")]
Moment = Annotated[float, Field(ge=0, lt=32e9)]
Stamp = tuple[Moment, Moment, str]
"""It holds when a field changed, when it was then confirmed, and what settles a tie."""
Shape = TypeVar("Shape", bound=BaseModel)


class Record(BaseModel):
    """A record holds one version of one thing."""

    format: Literal[1] = 1
    type: str
    project: str = ""
    """A `project` record in the same file describes the writer's id. It is empty for global things."""
    name: str
    at: Moment = 0.0
    version: str = ""
    value: Json | None
    """None says that it was removed."""
    stamps: dict[str, Stamp] | None = None
    """A note's fields last changed then. The first release neither writes nor reads them."""
    into: Id | None = None
    """A removed note was a copy of this one."""


class ProjectValue(BaseModel):
    id: Annotated[str, Field(pattern=r"^\w[\w.-]{0,127}$")]
    name: Annotated[str, Field(max_length=300)]
    remote: str | None = None
    root_commit: str | None = None
    known_as: list[str] = []
    """`STREAM/ID` for each project of another store that the writer takes to be this one."""


class TombstoneValue(BaseModel):
    id: Id
    digest: Id
    origin: str | None = None
    at: Moment
    spares: list[str] | None = None
    """The writer had these notes with the same words, and kept them."""


class WordingValue(BaseModel):
    note: Id
    at: Moment
    text: Annotated[str, Field(pattern=r"\S")]
    why: Annotated[str, Field(max_length=100)]


class SpanValue(BaseModel):
    context: str
    started: Moment
    ended: Moment


class LinkValue(BaseModel):
    source: str
    kind: LinkKind
    target: str


class KeyFileValue(BaseModel):
    context: str
    path: str
    interest: Annotated[float, Field(ge=0, lt=1e12)]
    line: Annotated[int, Field(ge=0, lt=2**31)]
    character: Annotated[int, Field(ge=0, lt=2**31)]
    at: Moment


def write(projects: Iterable[Record], records: Iterable[Record]) -> Iterator[tuple[str, bytes]]:
    """Returns the files' names and contents.

    Each file can be read alone, and stays under the size that git hosts accept.
    """
    head, body = b"".join(map(_line, projects)), bytearray()
    for record in records:
        body += _line(record)
        if len(body) > _BATCH_BYTES:
            yield _named(head + body)
            body.clear()
    if body:
        yield _named(head + body)


def read(line: str) -> Record:
    try:
        return Record.model_validate_json(line)
    except ValidationError as error:
        if any(problem["loc"] == ("format",) for problem in error.errors()):
            raise Refusal(f"it is not in format {_FORMAT}: upgrade Backstory to read it") from error
        raise Refusal(one_line(explained(error), 200)) from error


def checked(shape: type[Shape], value: Json | None) -> Shape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise Refusal(one_line(explained(error), 200)) from error


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _line(record: Record) -> bytes:
    unused = {name for name in ("stamps", "into") if getattr(record, name) is None}
    return record.model_dump_json(exclude=unused).encode() + b"\n"


def _named(content: bytes) -> tuple[str, bytes]:
    return f"{sha256(content).hexdigest()[:20]}.jsonl", content
