"""Claude Code's auto memory: topic files, and `MEMORY.md`, which is their index, the content, or both."""

import re
from urllib.parse import unquote

from backstory.features.imports.readers.entries import Parsed, Source, as_text
from backstory.features.imports.readers.sections import front_matter_date, section_notes
from backstory.formats.documents import Block, Document, Section, join_blocks
from backstory.formats.loose_json import mapping
from backstory.formats.markup import heading_key
from backstory.model import Json

_KINDS = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}
_INDEX_LINE = re.compile(r"\**\[[^\n]*?\]\(<?([^)>#\n]+\.md)>?(?:#[^)\n]*)?\)")


def recognises(source: Source, document: Document) -> bool:
    is_topic = "name" in document.front_matter and ("description" in document.front_matter or _type(document))
    return bool(is_topic or source.name == "memory.md" or topics(source, document))


def topics(source: Source, document: Document) -> list[str]:
    """Returns the files that it lists, if it is an index."""
    blocks = [block for section in document.sections for block in section.content]
    listed = [topic for block in blocks if (topic := _topic_of(block))]
    return listed if source.name == "memory.md" or 2 * len(listed) > len(blocks) else []


def _topic_of(block: Block) -> str | None:
    match = _INDEX_LINE.match(block.text) if block.kind == "item" and "\n- " not in block.text else None
    return unquote(match[1]) if match else None


def parse(source: Source, document: Document) -> Parsed:
    name = as_text(document.front_matter.get("name"))
    title = as_text(document.front_matter.get("description")) or name
    fields: Json = {"kind": _KINDS.get(_type(document), "fact"), "created": front_matter_date(document)}
    sections = [_without_index(source, section) for section in document.sections]
    filled = [section for section in sections if section.content]
    if not filled:
        yield from [source.note(title, 1, **fields)] if title else []
        return
    # The description opens the first note, unless that repeats it; the name is enough for those after it.
    is_repeated = heading_key(title) in heading_key(join_blocks(filled[0].content))
    yield from section_notes(source, filled[:1], name if is_repeated else title, **fields)
    yield from section_notes(source, filled[1:], name, **fields)


def _without_index(source: Source, section: Section) -> Section:
    """A line stays if its topic is missing, since it is then all that is left of it."""
    blocks = [block for block in section.blocks if source.beside(_topic_of(block) or "") not in source.others]
    return section._replace(blocks=blocks)


def _type(document: Document) -> str:
    fields = document.front_matter | mapping(document.front_matter.get("metadata"))
    found = as_text(fields.get("type")).casefold()
    return found if found in _KINDS else ""
