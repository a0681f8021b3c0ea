"""claude-mem's observations and session summaries, from its database or its JSON export."""

import json

from backstory.features.imports.readers.entries import (
    Owner,
    Parsed,
    Source,
    SourceEntry,
    as_list,
    as_text,
    first_text,
    texts,
)
from backstory.features.imports.readers.json_values import Value
from backstory.formats.loose_json import mapping
from backstory.formats.markdown import bullet
from backstory.formats.text import one_line, well_formed
from backstory.formats.times import parse_time
from backstory.model import Chapter, Json, Skip

TABLES = ("observations", "session_summaries")

_KINDS = {"bugfix": "solution", "decision": "decision", "discovery": "discovery"}


def recognises(record: Json) -> bool:
    rows = as_list(record.get("observations")) + as_list(record.get("summaries"))
    return any({"project", "narrative"} & mapping(row).keys() for row in rows)


def parse(source: Source, values: list[Value]) -> Parsed:
    for _, value in values:
        for table, read in (
            ("observations", _observation),
            ("session_summaries", _summary),
            ("summaries", _summary),
        ):
            for number, item in enumerate(as_list(mapping(value).get(table)), 1):
                row = mapping(item)
                # A worktree is recorded as `parent/worktree`.
                project = first_text(row, "merged_into_project", "project").partition("/")[0]
                if project != "observer-sessions":
                    found = read(source, f"{table} row {as_text(row.get('id')) or number}", row)
                    yield (
                        found._replace(owner=Owner(project))
                        if project and isinstance(found, SourceEntry)
                        else found
                    )


def _observation(source: Source, place: str, row: Json) -> SourceEntry | Skip:
    row_type = as_text(row.get("type"))
    if row_type == "sensitive":
        return source.skip(place, "marked as sensitive")
    parts = [as_text(row.get("title")), first_text(row, "narrative", "text", "subtitle")]
    parts += map(bullet, _list_column(row.get("facts")))
    if not any(parts):
        return source.skip(place, "the observation has no text")
    if files := _list_column(row.get("files_modified")):
        parts.append(f"Files: {', '.join(files)}")
    text = "\n".join(filter(None, parts))
    return source.note(text, place, place, kind=_KINDS.get(row_type, "fact"), created=_created(row))


def _summary(source: Source, place: str, row: Json) -> SourceEntry | Skip:
    def column(*names: str) -> tuple[str, ...]:
        return texts([row.get(name) for name in names])

    title = first_text(row, "request", "completed", "learned", "investigated")
    if not title:
        return source.skip(place, "the summary has no text")
    at = _created(row) or source.modified
    chapter = Chapter(
        one_line(title, 80),
        started=at,
        ended=at,
        happened=column("request", "investigated"),
        outcomes=column("completed", "learned"),
        continuity=column("next_steps", "notes"),
        files=_list_column(row.get("files_edited")),
        session=first_text(row, "memory_session_id", "sdk_session_id"),
    )
    return source.entry(chapter, place, place)


def _created(row: Json) -> float:
    return parse_time(row.get("created_at_epoch")) or parse_time(row.get("created_at")) or 0.0


def _list_column(value: object) -> tuple[str, ...]:
    """The column holds JSON text, or one bare value."""
    try:
        return tuple(map(well_formed, texts(json.loads(value) if isinstance(value, str) else value)))
    except (ValueError, RecursionError):
        return texts(value)
