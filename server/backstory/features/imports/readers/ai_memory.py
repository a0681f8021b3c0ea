"""Reads the ai_memory tree, in its flat first form and its hierarchical second one."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, get_args

from backstory.features.imports.readers import json_lines
from backstory.features.imports.readers.ai_memory_notes import describe, kind_of, notes_in, statement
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
from backstory.formats.loose_json import mapping
from backstory.formats.text import one_line
from backstory.formats.times import parse_time
from backstory.model import MINUTE, Chapter, Context, ContextStatus, Json

_LAYOUT = re.compile(
    r"(?P<root>.*?)/(?P<backup>backup-[^/]*/)?(?:(?P<system>system)|(?P<shared>learning|sessions|templates)/[^/]+"
    r"|projects/(?P<flat>[^/]+)|projects/(?P<id>[^/]+)/(?:project|(?P<part>contexts|knowledge|sessions)/[^/]+))"
    r"\.json",
    re.IGNORECASE,
)
_TELLING_KEYS = {
    *("memory_version", "structure_version", "project_name", "context_id", "architecture_decisions"),
    *("technical_decisions", "key_decisions", "pending_tasks", "context_notes", "learned_patterns"),
    *("tasks_completed", "session_outcome", "work_summary", "technical_insights", "error_solutions"),
    *("debt_items", "code_patterns", "package_dependencies", "error_patterns", "command_sequences"),
}
_SESSION_KEYS = {"session_id", "session_date", "session_outcome", "work_summary", "tasks_completed"}
_KNOWLEDGE_KINDS = {"architecture": "architecture", "patterns": "pattern", "technical-debt": "debt"}


class Document(NamedTuple):
    source: Source
    record: Json


def recognises(record: Json) -> bool:
    return not _TELLING_KEYS.isdisjoint(record)


class Place(NamedTuple):
    """A file's path says this much about it."""

    tree: str
    role: str = ""
    """`system`, `project`, `flat` for a project of the first form, or the name of its folder."""
    project: str = ""
    is_backup: bool = False


def place_of(path: str) -> Place | None:
    match = _LAYOUT.fullmatch(path)
    if match is None:
        return None
    role = match["system"] or match["shared"] or match["part"] or ("flat" if match["flat"] else "project")
    return Place(match["root"], role.lower(), match["id"] or match["flat"] or "", bool(match["backup"]))


def is_flat(path: str) -> bool:
    place = place_of(path)
    return place is not None and place.role == "flat" and not place.is_backup


def parse(documents: list[Document]) -> Parsed:
    """Reads the files of one tree, which is read whole since one file says whose the others are."""
    files = [
        (place_of(source.path) or _alone(source, record), source, record) for source, record in documents
    ]
    # Templates are invented examples, and the default project is a placeholder.
    files = [
        file for file in files if file[0].role not in ("system", "templates") and file[0].project != "default"
    ]
    projects = {place.project: record for place, _, record in files if place.role in ("project", "flat")}
    is_only_backup = all(place.is_backup for place, _, _ in files)
    for place, source, record in files:
        if place.is_backup and place.role != "sessions" and not is_only_backup:
            continue  # Of a backup, only the sessions are not repeated outside it.
        owner = None if place.role == "learning" else _owner_of(place, record, projects)
        for found in _file(source, record, place.role):
            yield found._replace(owner=owner) if isinstance(found, SourceEntry) else found


def _alone(source: Source, record: Json) -> Place:
    return Place(source.path, "project", source.stem) if "project_name" in record else Place(source.path)


def _file(source: Source, record: Json, role: str) -> Parsed:
    created = _time(record, "last_updated", "last_session", "created")
    if role == "learning":
        yield from notes_in(source, record, project=None, created=created)
    elif role == "sessions" or _SESSION_KEYS & record.keys():
        yield from _session(source, record)
    elif source.name == "_index.json":
        yield from _index(source, record)
    elif role == "contexts" or "context_id" in record:
        yield from _context(source, record, created)
    else:
        yield from notes_in(source, record, kind=_KNOWLEDGE_KINDS.get(source.stem, "fact"), created=created)


def _owner(project: Json, fallback_name: str) -> Owner:
    fields = mapping(project.get("context")) | mapping(project.get("environment"))
    fields |= mapping(project.get("location")) | project
    return Owner(
        first_text(project, "project_name", "name", "project_id") or fallback_name,
        first_text(fields, "root_directory", "working_directory", "project_path"),
        first_text(fields, "git_repository", "git_remote"),
    )


def _owner_of(place: Place, record: Json, projects: Mapping[str, Json]) -> Owner | None:
    """Sessions of the flat form lie in one folder, and name their project in any way or not at all."""
    if place.project in projects:
        return _owner(projects[place.project], place.project)
    own = _owner(record, "")
    owners = {label: _owner(project, label) for label, project in projects.items()}
    if around := [
        owner for owner in owners.values() if owner.root and f"{own.root}/".startswith(f"{owner.root}/")
    ]:
        return max(around, key=lambda owner: len(owner.root))
    names = set(texts([own.name, *map(record.get, ("project", "project_id", "context", "project_context"))]))
    for label, owner in owners.items():
        if names & {label, owner.name, as_text(projects[label].get("project_type"))}:
            return owner
    if own.root:
        return own._replace(name=own.name or own.root.rpartition("/")[2])
    return next(iter(owners.values())) if len(set(owners.values())) == 1 else None


def _index(source: Source, index: Json) -> Iterator[SourceEntry]:
    """Reads only the contexts that have no file of their own."""
    listed = {name: mapping(fields).get("status") for name, fields in mapping(index.get("contexts")).items()}
    for status in get_args(ContextStatus):
        listed |= dict.fromkeys(texts(index.get(f"{status}_contexts")), status)
    for name, status in listed.items():
        if source.beside(f"{name}.json") not in source.others:
            yield source.entry(Context(name, _status(status), "imported"), name)


def _context(source: Source, record: Json, created: float) -> Parsed:
    name = as_text(record.get("context_id")) or source.stem
    if record.get("type") == "context":
        yield from json_lines.parse_record(source, 1, record)
    else:
        started, worked = _time(record, "created"), _time(record, "last_active", "last_updated")
        yield source.entry(
            Context(name, _status(record.get("status")), "imported", 0, started, worked, worked), 1
        )
        title = as_text(record.get("display_name")) or name
        about = {key: record[key] for key in ("description", "scope", "git_branches") if key in record}
        if text := statement(about):
            yield source.note(f"{title}: {text}", "description", "description", context=name, created=created)
        record = {key: value for key, value in record.items() if key not in about}
    lasting = {key: value for key, value in record.items() if record.get("type") != "context" or kind_of(key)}
    yield from notes_in(source, lasting, context=name, created=created)


def _session(source: Source, record: Json) -> Parsed:
    if record.get("type") == "chapter":
        yield from json_lines.parse_record(source, 1, record)
        return

    def lines(*keys: str) -> tuple[str, ...]:
        items = (item for key in keys for item in as_list(record.get(key)))
        return tuple(text.replace("\n", ". ") for item in items if (text := statement(item)))

    started = _time(record, "started", "timestamp", "session_date", "date") or source.modified
    summary = mapping(record.get("work_summary"))
    active = [record.get("context"), record.get("project_context"), *as_list(record.get("contexts_active"))]
    contexts = texts([mapping(item).get("context_id") or item for item in active])
    outcomes = texts(summary.get("outcome")) + lines(
        "session_outcome", "session_summary", "solutions_provided"
    )
    happened = texts(summary.get("main_objective")) + lines("tasks_completed", "changes_made")
    ended = max(started, _time(record, "ended"))
    chapter = Chapter(
        one_line(describe(summary.get("main_objective")) or next(iter(outcomes + happened), "Session"), 80),
        started,
        ended,
        happened,
        lines("key_decisions", "decisions", "decisions_made"),
        outcomes,
        lines("next_session_notes", "next_actions_suggested", "notes"),
        contexts,
        session=as_text(record.get("session_id")),
        seconds=(ended - started) // MINUTE * MINUTE,
    )
    if happened or outcomes or chapter.continuity:
        yield source.entry(chapter, 1, chapter.session)
    yield from (
        source.entry(Context(name, "paused", "imported", 0, started, ended, ended), 1) for name in contexts
    )
    lasting = {key: value for key, value in record.items() if kind_of(key) and key != "solutions_provided"}
    yield from notes_in(source, lasting, created=started, context=next(iter(contexts), None))


def _status(value: object) -> ContextStatus:
    statuses: tuple[ContextStatus, ...] = get_args(ContextStatus)
    return next((status for status in statuses if status == as_text(value).lower()), "paused")


def _time(record: Json, *keys: str) -> float:
    return parse_time(first_text(record, *keys)) or 0.0
