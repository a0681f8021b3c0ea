"""Reads the MCP memory server's knowledge graph: entities with observations, and relations."""

from collections.abc import Iterator

from backstory.features.imports.readers.entries import Parsed, Source, as_list, as_text, first_text
from backstory.features.imports.readers.json_values import Value
from backstory.features.imports.readers.sections import kind_of
from backstory.formats.loose_json import mapping
from backstory.formats.times import parse_time
from backstory.model import Json


def recognises(record: Json) -> bool:
    return _is_entity(record) or _is_relation(record) or {"entities", "relations"} <= record.keys()


def parse(source: Source, values: list[Value]) -> Parsed:
    for line, record in _records(values):
        if _is_entity(record):
            yield from _entity(source, line, record)
        elif _is_relation(record):
            start, verb, end = (as_text(record[name]) for name in ("from", "relationType", "to"))
            yield source.note(f"{start} {verb.replace('_', ' ')} {end}", line, f"{start}\n{end}")
        else:
            yield source.skip(line, "neither an entity nor a relation")


def _records(values: list[Value]) -> Iterator[tuple[int, Json]]:
    """The server's `read_graph` tool gives the same records in one object."""
    for line, value in values:
        record = mapping(value)
        graph = as_list(record.get("entities")) + as_list(record.get("relations"))
        for item in [record] if "name" in record else graph or [record]:
            yield line, mapping(item)


def _is_entity(record: Json) -> bool:
    is_typed = "entityType" in record or first_text(record, "type", "_type") == "entity"
    return is_typed and bool(as_text(record.get("name")))


def _is_relation(record: Json) -> bool:
    return all(as_text(record.get(name)) for name in ("from", "relationType", "to"))


def _entity(source: Source, line: int, entity: Json) -> Parsed:
    name, entity_type = as_text(entity["name"]), as_text(entity.get("entityType"))
    subject = f"{name} ({entity_type})" if entity_type else name
    observations = as_list(entity.get("observations"))
    if not observations:
        yield source.note(subject, line, name)
    for observation in observations:
        fields = mapping(observation)
        text = as_text(observation) or first_text(fields, "text", "content")
        if not text:
            yield source.skip(line, f"an observation of {name} has no text")
            continue
        created = parse_time(fields.get("timestamp") or entity.get("createdAt") or entity.get("_savedAt"))
        yield source.note(f"{subject}: {text}", line, name, kind=kind_of(entity_type), created=created or 0.0)
