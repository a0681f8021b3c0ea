"""Notes out of the ai_memory tree's JSON, which a model writes free-hand: key names say what a value is."""

import re
from collections.abc import Iterator
from typing import Any

from backstory.features.imports.readers import json_lines
from backstory.features.imports.readers.entries import (
    Parsed,
    Source,
    SourceEntry,
    as_list,
    as_text,
    first_text,
)
from backstory.formats.loose_json import mapping
from backstory.formats.markup import heading_key
from backstory.formats.times import parse_time
from backstory.model import Json

# The first row whose words are in a key gives the kind of its notes.
_KINDS = (
    ("task", r"^(pending_|completed_)?tasks$|^tasks_created$|^next_actions$"),
    ("architecture", r"^architectur|^constraints$"),
    ("decision", r"decisions"),
    ("solution", r"errors?_|_errors|solutions"),
    ("preference", r"preferences"),
    ("dependency", r"dependencies|version_constraints|compatibility|combinations"),
    ("debt", r"debt|resolution_notes"),
    ("workflow", r"workflow|command_sequences"),
    ("optimization", r"optimization|performance"),
    ("template", r"templates|initialization"),
    ("snippet", r"snippets"),
    ("pattern", r"patterns|conventions"),
    ("discovery", r"insights|discoveries"),
)
# Under these an item is a sentence that stands alone; under other keys it needs the key beside it.
_SENTENCES = ("notes", "context_notes", "session_summary", "recent_activities")
_HEADLINES = (
    *("decision", "task", "insight", "error", "error_pattern", "problem", "pattern", "note", "text"),
    *("title", "name", "description", "solution"),
)
_DATES = ("date", "completed_date", "learned_on", "timestamp", "created", "last_used")
_BOOKKEEPING = re.compile(
    r"((project|context|session)_)?id|project_(name|type|path)|(root|working)_directory|git_(remote|repository)"
    r"|(completed_|migration_|review_|session_)?date|timestamp|created|learned_on|migrated_from|exported_by"
    r"|last_(updated|accessed|active|session|used)|(structure|memory)_version|display_name|status|has_\w+"
    r"|location|statistics|discovery|confidence|frequency|success_rate|priority_levels|frequent_operations"
    r"|(active|paused|completed)_contexts|detection_trigger|session_history|(estimated|actual)_effort"
)
_SNAKE_CASE = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)+")
_EXACT = re.compile(r"code|command|file|path|director|branch|package(s|$)|error")
_DONE = ("completed", "done", "finished")


def notes_in(source: Source, record: Json, **fields: Any) -> Parsed:
    """`fields` are those of the notes, where a value does not tell its own."""
    for key, value in record.items():
        kind = kind_of(key)
        if not _BOOKKEEPING.fullmatch(key):
            yield from _notes(source, key, value, fields | ({"kind": kind} if kind else {}))


def kind_of(key: str) -> str | None:
    return next((kind for kind, words in _KINDS if re.search(words, key)), None)


def describe(value: object, key: str = "") -> str:
    """Spells any value as one run of words."""
    if isinstance(value, dict):
        return "; ".join(f"{words(name)}: {text}" for name, text in _details(value))
    if isinstance(value, list):
        separator = ", " if all(len(as_text(item)) in range(1, 30) for item in value) else "; "
        return separator.join(text for item in value if (text := describe(item, key)))
    text = str(value).lower() if isinstance(value, bool) else as_text(value)
    return words(text) if _SNAKE_CASE.fullmatch(text) and not _EXACT.search(key) else text


def statement(item: object) -> str:
    """Spells an object's main field, then a line for each of its others."""
    record = mapping(item)
    headline = next((name for name in _HEADLINES if as_text(record.get(name))), None)
    if headline is None:
        return describe(item)
    details = (f"{_label(name)}: {text}" for name, text in _details(record) if name != headline)
    return "\n".join([describe(record[headline], headline), *details])


def words(key: str) -> str:
    return key.replace("_", " ").strip()


def _label(key: str) -> str:
    return words(key)[:1].upper() + words(key)[1:]


def _details(record: Json) -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        is_telling = name == "status" and heading_key(as_text(value)) not in (
            *_DONE,
            "pending",
            "accepted",
            "active",
        )
        if (is_telling or not _BOOKKEEPING.fullmatch(name)) and (text := describe(value, name)):
            yield name, f"({text})" if isinstance(value, dict) else text


def _notes(source: Source, key: str, value: object, fields: Json) -> Parsed:
    stands_alone = bool(kind_of(key)) or key in _SENTENCES
    if isinstance(value, dict) and stands_alone and not first_text(value, *_HEADLINES[:5]):
        for name, item in value.items():
            yield from _labelled(source, f"{key}.{name}", name, item, fields)
    elif stands_alone or (isinstance(value, list) and any(isinstance(item, dict) for item in value)):
        for number, item in enumerate(as_list(value), 1):
            yield from _item(source, key, f"{key} item {number}", item, fields, stands_alone)
    else:
        yield from _labelled(source, key, key, value, fields)


def _labelled(source: Source, place: str, name: str, value: object, fields: Json) -> Iterator[SourceEntry]:
    if text := describe(value, name):
        yield source.note(f"{_label(name)}: {text}", place, place, **fields)


def _item(source: Source, key: str, place: str, item: object, fields: Json, stands_alone: bool) -> Parsed:
    record = mapping(item)
    if record.get("type") == "note" and "scope" in record:
        # Exported by Backstory: a whole record, with its text under the name that the tree gives it.
        renamed = {"text" if name == next(iter(record)) else name: value for name, value in record.items()}
        yield from json_lines.parse_record(source, place, renamed)
    elif text := statement(item):
        date = first_text(record, *_DATES)
        if created := parse_time(date):
            fields = fields | {"created": created}
        elif date:
            yield source.skip(
                place, f"kept without its date, {date!r}: not a date, or one that could mean two days"
            )
        if fields.get("kind") == "task" and (
            key.startswith("completed") or heading_key(as_text(record.get("status"))) in _DONE
        ):
            fields = fields | {"status": "done"}
        yield source.note(text if stands_alone else f"{_label(key)}: {text}", place, key, **fields)
