"""Tells each file's format from its content, and hands it to that format's parser."""

import re
from collections.abc import Iterable

from backstory.config import TEAM_FILE
from backstory.features.imports.readers import (
    ai_memory,
    auto_memory,
    basic_memory,
    chapters,
    claude_mem,
    codetour,
    json_lines,
    mcp_memory,
    memory_bank,
    memory_md,
    own_markdown,
    sections,
    session_context,
)
from backstory.features.imports.readers.entries import Parsed, Source, SourceEntry
from backstory.features.imports.readers.json_values import Value, read_json, without_wrapping
from backstory.formats.documents import parse_document
from backstory.formats.injected import BRIEF_TITLE
from backstory.formats.loose_json import mapping

_UNKNOWN = "not in a format that Backstory imports"
_BINARY = "not a text file"
NOT_IMPORTABLE = (_UNKNOWN, _BINARY)

# In each table the first format that recognises a file reads it.
_JSON_FORMATS = {
    "claude-mem": claude_mem,
    "codetour": codetour,
    "mcp-memory": mcp_memory,
    "jsonl": json_lines,
}
_MARKDOWN_FORMATS = {
    "markdown-export": own_markdown,
    "chapters": chapters,
    "session-context": session_context,
    "memory-md": memory_md,
    "auto-memory": auto_memory,
    "basic-memory": basic_memory,
    "memory-bank": memory_bank,
}
_JSON_OPENING = re.compile(r'\s*(//.*\s*)*+(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a]+")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".tour")
_MARKDOWN_OPENING = re.compile(r"\s*(#+ |---\n|[-*] )")
# The brief, the outline, a save, a day's log, and the current chapter when there is none.
_RETELLING = re.compile(
    rf"{BRIEF_TITLE}\n|# .*: the story so far\n|# Save \d+ — |# [\d-]+\n\n.* of work in \d+ chapter"
    r"|# No open chapter\n"
)
_RECORDS_SAMPLED = 200


def parse(sources: Iterable[Source]) -> Parsed:
    trees: dict[str, list[ai_memory.Document]] = {}
    for source in sources:
        if not source.text.strip():
            yield source.skip(1, "the file is empty")
        elif _is_binary(source.text):
            yield source.skip(1, _BINARY)
        elif _is_json(source):
            yield from _json(source, trees)
        elif '"memory_version"' in source.others.get(source.beside("system.json"), ""):
            yield source.skip(1, "documentation of the ai_memory tree; import it by name to keep it")
        else:
            yield from _markdown(source)
    for documents in trees.values():
        # A folder named `projects` or `sessions` is no tree yet: one of its files must read like one.
        if any(ai_memory.recognises(document.record) for document in documents):
            yield from _labelled("ai-memory", ai_memory.parse(documents))
        else:
            yield from (document.source.skip(1, _UNKNOWN) for document in documents)


def companions(source: Source) -> list[str]:
    """Lists the files and folders beside it that are imported with it."""
    if source.name == TEAM_FILE:
        return [".memory"]
    if source.name == chapters.OUTLINE:
        return ["chapters"]
    if _is_json(source) or ".md" not in source.text:
        return []
    return auto_memory.topics(source, parse_document(source.text))


def _is_binary(text: str) -> bool:
    """A crash can leave a run of NULs in a text file, so a run counts once."""
    head = text[:2000]
    return len(_CONTROLS.findall(head)) > max(1, len(head) / 50)


def _is_json(source: Source) -> bool:
    if not source.name.endswith(_JSON_SUFFIXES):
        return bool(_JSON_OPENING.match(source.text))
    return bool(_JSON_OPENING.match(without_wrapping(source.text))) or not _MARKDOWN_OPENING.match(
        source.text
    )


def _json(source: Source, trees: dict[str, list[ai_memory.Document]]) -> Parsed:
    values, skips = read_json(source)
    is_one_object = len(values) == 1 and isinstance(values[0].value, dict)
    record = mapping(values[0].value) if is_one_object else {}
    values = [
        Value(line, item)
        for line, value in values
        for item in (value if isinstance(value, list) else [value])
    ]
    sample = [mapping(value) for _, value in values[:_RECORDS_SAMPLED]]
    votes = {name: sum(map(parser.recognises, sample)) for name, parser in _JSON_FORMATS.items()}
    name = max(votes, key=lambda name: votes[name])
    place = ai_memory.place_of(source.path)
    is_of_a_tree = place and (not votes[name] or record.get("type") in ("chapter", "context"))
    if is_one_object and (is_of_a_tree or (not votes[name] and ai_memory.recognises(record))):
        trees.setdefault(place.tree if place else source.path, []).append(ai_memory.Document(source, record))
    elif votes[name] or source.name.endswith(".jsonl"):
        name = name if votes[name] else "jsonl"
        yield from _labelled(name, _JSON_FORMATS[name].parse(source, values))
    elif values:
        yield source.skip(1, _UNKNOWN)
    yield from skips


def _markdown(source: Source) -> Parsed:
    if _RETELLING.match(source.text):
        yield source.skip(1, "Backstory's retelling of notes and chapters; import those instead")
        return
    document = parse_document(source.text)
    yield from (source.skip(*problem) for problem in document.problems)
    matching = (item for item in _MARKDOWN_FORMATS.items() if item[1].recognises(source, document))
    name, parser = next(matching, ("markdown", sections))
    yield from _labelled(name, parser.parse(source, document))


def _labelled(name: str, parsed: Parsed) -> Parsed:
    return (found._replace(format=name) if isinstance(found, SourceEntry) else found for found in parsed)
