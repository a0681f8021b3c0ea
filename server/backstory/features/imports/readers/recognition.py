"""Tells each file's format from its content, and hands it to that format's parser."""

import posixpath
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
    decision_records,
    foreign,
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
from backstory.formats.decision_records import is_template
from backstory.formats.documents import Block, Document, parse_document
from backstory.formats.injected import BRIEF_TITLE
from backstory.formats.loose_json import mapping

_BINARY = "not a text file"
_EMPTY = "the file is empty"
_RETOLD = "Backstory's retelling of notes and chapters; import those instead"
NOTHING_TO_MISS = (_EMPTY, _RETOLD)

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
_INCLUDE = re.compile(
    r"(?im)^[ \t]*(?:[-*+] +)?(?:(?:see|read) +)?@([\w~./-]*\.(?:mdc?|markdown|txt))\.?[ \t\r]*$\n?"
)
_RECORDS_SAMPLED = 200


def parse(sources: Iterable[Source]) -> Parsed:
    trees: dict[str, list[ai_memory.Document]] = {}
    records: list[decision_records.Found] = []
    for source in sources:
        if not source.text.strip():
            yield source.skip(1, _EMPTY)
        elif _is_binary(source.text):
            yield source.skip(1, _BINARY)
        elif _is_json(source):
            yield from _json(source, trees)
        elif '"memory_version"' in source.others.get(source.beside("system.json"), ""):
            yield source.skip(1, "documentation of the ai_memory tree; import it by name to keep it")
        else:
            yield from _markdown(source, records)
    yield from decision_records.parse(records)
    for documents in trees.values():
        # A folder named `projects` or `sessions` is no tree yet: one of its files must read like one.
        if any(ai_memory.recognises(document.record) for document in documents):
            yield from _labelled("ai-memory", ai_memory.parse(documents))
        else:
            yield from (
                document.source.skip(1, foreign.unknown_records([document.record], is_lines=False))
                for document in documents
            )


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
    elif chat := foreign.chat_records(sample):
        yield source.skip(1, chat)
    elif votes[name] or any(json_lines.recognises(mapping(value)) for _, value in values):
        name = name if votes[name] else "jsonl"
        yield from _labelled(name, _JSON_FORMATS[name].parse(source, values))
    elif values:
        yield source.skip(
            1, foreign.unknown_records(sample, is_lines=source.name.endswith(("jsonl", "ndjson")))
        )
    yield from skips


def _markdown(source: Source, records: list[decision_records.Found]) -> Parsed:
    if _RETELLING.match(source.text):
        yield source.skip(1, _RETOLD)
        return
    document = parse_document(source.text)
    is_own = any(each.recognises(source, document) for each in (own_markdown, chapters))
    if why := not is_own and (foreign.text_file(source) or _beside_records(source)):
        yield source.skip(1, why)
        return
    if not source.name.endswith(".mdc"):  # Cursor writes globs without the quotes that YAML needs.
        yield from (source.skip(*problem) for problem in document.problems)
    if not is_own:
        found, document = decision_records.split(source, document)
        records += ((source, record) for record in found)
        missing = (
            name for name in includes(source) if posixpath.normpath(source.beside(name)) not in source.others
        )
        yield from (
            source.skip(1, f"it points to {name}, which was not read: import that") for name in missing
        )
        document = _own_words(source, document)
    matching = (item for item in _MARKDOWN_FORMATS.items() if item[1].recognises(source, document))
    name, parser = next(matching, ("markdown", sections))
    yield from _labelled(name, parser.parse(source, document))


def _beside_records(source: Source) -> str | None:
    if not re.search(r"(?i)(?:^|/)(?:adrs?|decisions)/[^/]*$", source.path):
        return None
    if is_template(source.path):
        return "the template of decision records"
    is_index = source.name in ("readme.md", "index.md", "toc.md") and len(source.others) > 1
    return "the index of decision records" if is_index else None


def _own_words(source: Source, document: Document) -> Document:
    """Leaves out the lines that load other files, and what Backstory promoted."""

    def kept(block: Block) -> Block:
        if (
            block.kind == "item"
            and source.is_promoted
            and source.name != TEAM_FILE
            and source.is_promoted(block.text)
        ):
            return block._replace(text="")
        if block.kind in ("item", "paragraph") and _INCLUDE.search(block.text):
            return block._replace(
                text=_INCLUDE.sub("", block.text).strip(), source=_INCLUDE.sub("", block.source)
            )
        return block

    return document._replace(
        sections=[each._replace(blocks=list(map(kept, each.blocks))) for each in document.sections]
    )


def includes(source: Source) -> list[str]:
    """Lists the files that a line such as `@AGENTS.md` loads."""
    if not _INCLUDE.search(source.text):
        return []
    blocks = (block for section in parse_document(source.text).sections for block in section.content)
    return [name for block in blocks if block.kind != "other" for name in _INCLUDE.findall(block.text)]


def _labelled(name: str, parsed: Parsed) -> Parsed:
    return (found._replace(format=name) if isinstance(found, SourceEntry) else found for found in parsed)
