"""Writes this project's memory and the global notes as JSON Lines, Markdown or an ai_memory tree.

Team notes stay where they are, in `.memory.md`.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features.book.render import render
from backstory.features.history.exchanges import records as exchange_records
from backstory.features.imports.readers import own_markdown
from backstory.features.memory import Memory
from backstory.formats import records as formats_records
from backstory.formats import times
from backstory.formats.times import iso, parse_time
from backstory.model import Json, Project
from backstory.store import chapters, contexts, exchanges, imports
from backstory.workspace.files import read_text, write_atomically

_VERSION = "2.0"

# For each kind of note: the name of its text, its file and list in a project, and those in `learning/`.
_PLACES = {
    "fact": ("note", "project", "context_notes", "patterns", "notes"),
    "decision": ("decision", "knowledge/architecture", "decisions", "patterns", "decisions"),
    "discovery": ("insight", "project", "session_insights", "patterns", "insights"),
    "task": ("task", "project", "pending_tasks", "patterns", "pending_tasks"),
    "architecture": ("description", "knowledge/architecture", "patterns", "patterns", "architecture"),
    "pattern": ("pattern", "knowledge/patterns", "code_patterns", "patterns", "learned_patterns"),
    "dependency": (
        "note",
        "knowledge/dependencies",
        "compatibility_notes",
        "dependencies",
        "working_combinations",
    ),
    "debt": ("description", "knowledge/technical-debt", "debt_items", "patterns", "debt_items"),
    "solution": ("solution", "project", "common_errors", "error_solutions", "solutions"),
    "snippet": ("pattern", "knowledge/patterns", "code_patterns", "code_snippets", "snippets"),
    "workflow": ("pattern", "knowledge/patterns", "workflow_patterns", "workflows", "workflows"),
    "template": ("pattern", "knowledge/patterns", "code_patterns", "project_templates", "templates"),
    "optimization": ("note", "project", "performance_notes", "optimization_patterns", "optimizations"),
    "dead_end": ("insight", "project", "session_insights", "patterns", "insights"),
    "preference": ("note", "project", "user_preferences", "patterns", "user_preferences"),
}
_CONTEXT_LISTS = {
    "task": "pending_tasks",
    "decision": "key_decisions",
    "pattern": "learned_patterns",
    "solution": "common_errors",
}


def tree(project: Project, root: str, records: Iterable[Json], now: float) -> dict[str, Json]:
    """Returns each file by its path. `records` are those of the JSON Lines export, contexts first."""
    base = f"projects/{project.id}"
    files = _empty_tree(project, root, now)
    for record in records:
        if record["type"] == "context":
            name = record["name"]
            files[f"{base}/contexts/{name}"] = {"context_id": name, "display_name": name} | record
            index = files[f"{base}/contexts/_index"]
            index["contexts"][name] = {"status": record["status"]}
            index.setdefault(f"{record['status']}_contexts", []).append(name)
        elif record["type"] == "chapter":
            stem = f"{base}/sessions/{times.file_stamp(parse_time(record['started']) or now)}"
            path = next(path for n in count(1) if (path := f"{stem}-{n}" if n > 1 else stem) not in files)
            files[path] = files[f"{base}/sessions/latest"] = _session(record)
        elif record["status"] != "superseded":
            _file_note(files, base, record)
    return {f"{path}.json": content for path, content in files.items()}


def _empty_tree(project: Project, root: str, now: float) -> dict[str, Json]:
    base = f"projects/{project.id}"
    mark = {"exported_by": "backstory", "last_updated": iso(now)}
    files: dict[str, Json] = {
        "system": {"memory_version": f"{_VERSION}.0", "structure": "hierarchical"} | mark,
        f"{base}/project": {
            "project_id": project.id,
            "project_name": project.name,
            "structure_version": _VERSION,
            "location": {"root_directory": root, "git_repository": project.remote or ""},
            **mark,
        },
        f"{base}/contexts/_index": {"contexts": {}, "active_contexts": []},
    }
    for _, own_file, own_list, shared_file, shared_list in _PLACES.values():
        files.setdefault(f"{base}/{own_file}", {})[own_list] = []
        files.setdefault(f"learning/{shared_file}", {})[shared_list] = []
    return files


def _file_note(files: dict[str, Json], base: str, record: Json) -> None:
    text_name, own_file, own_list, shared_file, shared_list = _PLACES[record["kind"]]
    path, name = f"{base}/{own_file}", own_list
    if record["scope"] == "global":
        path, name = f"learning/{shared_file}", shared_list
    elif record["kind"] in _CONTEXT_LISTS and f"{base}/contexts/{record['context']}" in files:
        path, name = f"{base}/contexts/{record['context']}", _CONTEXT_LISTS[record["kind"]]
    if record["status"] == "done":
        name = "completed_tasks"
    fields = {key: value for key, value in record.items() if key not in ("text", text_name)}
    files[path].setdefault(name, []).append({text_name: record["text"]} | fields)


def _session(record: Json) -> Json:
    return {
        "session_id": record["session"] or record["id"],
        "work_summary": {"main_objective": record["title"], "outcome": " ".join(record["outcomes"])},
        "next_session_notes": record["continuity"],
    } | record


FORMATS = ("jsonl", "markdown", "ai-memory")


def export(memory: Memory, path: Path, format: str | None = None) -> Json:
    """Without a format the path decides: `.md` is Markdown, a folder is an ai_memory tree."""
    format = format or _format_of(path)
    if format not in FORMATS:
        raise Refusal(f"There is no format {format!r}: choose from {', '.join(FORMATS)}")
    if Path(os.path.realpath(path)) == Path(os.path.realpath(memory.store.path)):
        raise Refusal(f"{path} is the store itself: choose another path")
    found = all_records(memory)
    if format == "jsonl":
        found += map(exchange_records.to_record, exchanges.in_project(memory.store, memory.project.id))
        write_atomically(path, "".join(f"{_json(record)}\n" for record in found))
    elif format == "markdown":
        found = [
            record for record in found if record["type"] == "chapter" or record.get("status") == "current"
        ]
        _write_markdown(memory, path)
    else:
        found = [record for record in found if record.get("status") != "superseded"]
        _write_tree(memory, path, found)
    counts = Counter(record["type"] for record in found)
    totals = {f"{name}s": counts[name] for name in ("note", "chapter", "context", "exchange")}
    return {
        "imported": counts["note"] + counts["chapter"],
        "skipped": [],
        **totals,
        "path": str(path),
        "format": format,
    }


def all_records(memory: Memory) -> list[Json]:
    store, project = memory.store, memory.project.id
    wordings = imports.all_wordings(store)
    made_by_hand = sorted(link for link in contexts.links(store, project) if not link.sightings)
    return [
        *(
            formats_records.context_record(
                context, [link[1:3] for link in made_by_hand if link.source == context.name]
            )
            for context in contexts.everything(store, project)
        ),
        *(
            formats_records.note_record(note, wordings.get(note.id, ()))
            for note in imports.all_notes(store, project)
            if not note.is_team
        ),
        *map(
            formats_records.chapter_record,
            sorted(chapters.newest_first(store, project), key=lambda c: (c.started, c.id)),
        ),
    ]


def _format_of(path: Path) -> str:
    if path.is_dir():
        return "ai-memory"
    return "markdown" if path.suffix.lower() in (".md", ".markdown") else "jsonl"


def _json(record: Json, indent: int | None = None) -> str:
    # Many readers also end a line at these, which JSON leaves unescaped.
    text = json.dumps(record, ensure_ascii=False, indent=indent)
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")


def _write_markdown(memory: Memory, path: Path) -> None:
    existing = read_text(path)
    if existing.strip() and not existing.startswith(own_markdown.OPENING):
        raise Refusal(f"{path} exists and is not an export: choose another path")
    stored = imports.all_notes(memory.store, memory.project.id)
    notes = anchors.placed(memory, [note for note in stored if note.status == "current" and not note.is_team])
    book = sorted(chapters.newest_first(memory.store, memory.project.id), key=lambda chapter: chapter.started)
    write_atomically(path, own_markdown.render(memory.project.name, notes, map(render, book)))


def _write_tree(memory: Memory, path: Path, found: list[Json]) -> None:
    files = tree(memory.project, str(memory.checkout.root), found, memory.now())
    is_ours = '"exported_by": "backstory"' in read_text(path / "system.json")
    if path.is_file() or (not is_ours and any((path / name).exists() for name in files)):
        raise Refusal(f"{path} holds files that are not an export: choose another folder")
    for name, content in files.items():
        write_atomically(path / name, f"{_json(content, indent=2)}\n")
    # An earlier export's files may hold notes that were forgotten since.
    for file in (path / "projects" / memory.project.id).glob("*/*.json") if is_ours else ():
        if file.relative_to(path).as_posix() not in files:
            file.unlink()
