"""CodeTour's tours. A step's `commands` and a tour's `when` are never read."""

from collections.abc import Sequence

from pydantic_core import SchemaError, SchemaValidator, core_schema

from backstory.errors import Refusal
from backstory.features.imports.readers.entries import Parsed, Pointer, Source, as_list, as_text, first_text
from backstory.features.imports.readers.json_values import Value
from backstory.formats.loose_json import mapping
from backstory.model import Json


def recognises(record: Json) -> bool:
    return "title" in record and isinstance(record.get("steps"), list) and "text" not in record


def parse(source: Source, values: list[Value]) -> Parsed:
    for line, value in values:
        tour = mapping(value)
        title = as_text(tour.get("title")) or source.stem
        if description := as_text(tour.get("description")):
            yield source.note(f"{title}: {description}", line, "tour")
        for number, step in enumerate(as_list(tour.get("steps")), 1):
            yield from _step(source, f"step {number}", mapping(step), title, as_text(tour.get("ref")))


def matching_line(pattern: str, lines: Sequence[str]) -> int:
    """Finds the first line that matches. The engine is pydantic's, which takes linear time on any pattern."""
    try:
        matcher = SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        raise Refusal("its pattern is not a supported regular expression") from None
    for number, line in enumerate(lines, 1):
        if matcher.isinstance_python(line):
            return number
    raise Refusal("no line matches its pattern")


def _step(source: Source, place: str, step: Json, tour: str, ref: str) -> Parsed:
    description = as_text(step.get("description"))
    if not description:
        yield source.skip(place, "the step has no description")
        return
    pointer = _pointer(step, ref)
    about = first_text(step, "file", "directory", "uri")
    heading = " › ".join(filter(None, (tour, as_text(step.get("title")), "" if pointer else about)))
    yield source.note(f"{heading}: {description}", place, about)._replace(pointer=pointer)


def _pointer(step: Json, ref: str) -> Pointer | None:
    path = as_text(step.get("file"))
    selection = mapping(step.get("selection"))
    start, end = (mapping(selection.get(name)) for name in ("start", "end"))
    first, last = _number(start.get("line")), _number(end.get("line"))
    if last > first and _number(end.get("character")) == 1:
        last -= 1  # The selection stops before the first character of that line.
    line = _number(step.get("line"))
    if path and first and (not line or first <= line <= last + 1):
        return Pointer(path, first, max(first, last), ref=ref)
    if path and line:
        return Pointer(path, line, line, ref=ref)
    pattern = step.get("pattern")
    return Pointer(path, pattern=pattern, ref=ref) if path and pattern and isinstance(pattern, str) else None


def _number(value: object) -> int:
    text = as_text(value).removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 10 else 0
