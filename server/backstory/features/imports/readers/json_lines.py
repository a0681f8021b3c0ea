"""Backstory's own exchange format: one record a line."""

from backstory.errors import BackstoryError
from backstory.features.history.exchanges import records as exchange_records
from backstory.features.imports.readers.entries import Parsed, Pointer, Source, SourceEntry
from backstory.features.imports.readers.json_values import Value
from backstory.formats import records
from backstory.formats.loose_json import mapping
from backstory.model import Json


def recognises(record: Json) -> bool:
    has_text = any(name.strip().lower() == "text" for name in record)
    return has_text or record.get("type") in ("chapter", "context", "exchange")


def parse(source: Source, values: list[Value]) -> Parsed:
    for line, record in values:
        yield from parse_record(source, line, record)


def parse_record(source: Source, place: int | str, record: object) -> Parsed:
    if not isinstance(record, dict):
        yield source.skip(place, "a record must be a JSON object")
        return
    problems: list[str] = []
    try:
        yield _entry(source, place, record, problems)
    except BackstoryError as error:
        problems = [str(error)]
    yield from (source.skip(place, problem) for problem in problems)


def _entry(source: Source, place: int | str, record: Json, problems: list[str]) -> SourceEntry:
    if record.get("type") == "chapter" and "title" in record:
        chapter = records.read_chapter(record, problems)
        return source.entry(chapter, place, chapter.id or str(chapter.started))
    if record.get("type") == "exchange" and "text" not in record:
        return source.entry(exchange_records.from_record(record), place)
    if record.get("type") == "context" and "text" not in record:
        context, links = records.read_context(record, problems)
        return source.entry(context, place)._replace(links=links)
    note, history = records.read_note(record, problems)
    pointer = None
    is_gone = mapping(record.get("anchor")).get("state") == "gone"
    if note.anchor and not (note.anchor.code or is_gone or records.is_complete(note)):
        pointer = Pointer(*note.anchor[:3])
        note = note._replace(anchor=None)
    return source.entry(note, place, note.id)._replace(pointer=pointer, history=history)
