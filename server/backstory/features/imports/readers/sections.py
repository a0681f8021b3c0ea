"""Any Markdown, one note a section. Each note opens with its headings, so that it makes sense alone."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from backstory.config import NOTE_BYTES
from backstory.features.imports.readers.entries import Parsed, Source, SourceEntry, as_text
from backstory.formats.documents import Block, Document, Section, join_blocks
from backstory.formats.loose_json import mapping
from backstory.formats.markup import heading_key
from backstory.formats.times import parse_time

_NOTE_CHARACTERS = 2_000
_MOST_CHARACTERS = NOTE_BYTES // 5  # Even one block is cut here, so that it fits a note in any script.
_KIND_WORDS = {
    "decision": r"decisi[oó]n(e?s)?|décisions?|entscheidung(en)?|решени[ея]|adr|\w*(?:决策|決定)\w*",
    "debt": r"debt|known issues|limitations",
    "solution": r"solutions?|troubleshooting|bug ?fix(es)?|workarounds?",
    "discovery": r"discover(y|ies)|gotchas?|lessons?|learnings?|insights?|pitfalls?",
    "architecture": r"architecture|architektur|arquitectura|архитектура|\w*架构\w*",
    "pattern": r"patterns?|conventions?|code style|techniques?",
    "dependency": r"dependenc(y|ies)",
    "workflow": r"workflows?|commands",
    "preference": r"preferences?",
}
_KIND = re.compile("|".join(rf"\b(?P<{kind}>{words})\b" for kind, words in _KIND_WORDS.items()))
_DATE = re.compile(
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
)
_SPELLED_OUT = re.compile(r"(?=.*\b\d{4}\b)(?=.*\b\d\d?(?!\d)).{8,60}")
_DATE_FIELDS = ("created", "created_at", "date", "modified", "updated", "last_updated")


def parse(source: Source, document: Document) -> Parsed:
    title = as_text(document.front_matter.get("title"))
    if source.name.endswith(".mdc") and not any(section.heading for section in document.sections):
        title = title or as_text(document.front_matter.get("description"))
    yield from section_notes(source, document.sections, title, created=front_matter_date(document))


def section_notes(
    source: Source, sections: Iterable[Section], title: str = "", **fields: Any
) -> Iterator[SourceEntry]:
    """`fields` are those of the notes, where a section's own headings do not tell."""
    for section in sections:
        headings = with_title(title, section.headings)
        told = {"kind": kind_of(*headings), "created": date_in(*section.headings)}
        own = fields | {name: value for name, value in told.items() if value not in ("fact", 0.0)}
        for blocks in _parts([block for block in section.content if says_something(block)]):
            text = blocks[0].text if len(blocks) == 1 else join_blocks(blocks)
            for start in range(0, len(text), _MOST_CHARACTERS):
                piece = under(headings, text[start : start + _MOST_CHARACTERS])
                yield source.note(piece, blocks[0].start_line, "\n".join(section.headings), **own)


def under(headings: Iterable[str], text: str) -> str:
    heading = " › ".join(name for name in (heading.strip("*: ") for heading in headings) if name)
    if not heading:
        return text
    return f"{heading}:\n{text}" if "\n" in text else f"{heading}: {text}"


def with_title(title: str, headings: tuple[str, ...]) -> tuple[str, ...]:
    is_repeated = bool(headings) and heading_key(title) in heading_key(headings[0])
    return headings if is_repeated or not title else (title, *headings)


def says_something(block: Block) -> bool:
    return any(character.isalnum() for character in block.text)


def kind_of(*headings: str) -> str:
    """Returns the kind of note that the innermost telling heading announces."""
    matches = (_KIND.search(heading_key(heading)) for heading in reversed(headings))
    return next((match.lastgroup for match in matches if match and match.lastgroup), "fact")


def date_in(*texts: str) -> float:
    """Returns the date that the last dated text holds, or 0."""
    for text in reversed(texts):
        match = _DATE.search(text) or _SPELLED_OUT.fullmatch(text)
        if match and (at := parse_time(match[0])):
            return at
    return 0.0


def front_matter_date(document: Document) -> float:
    fields = mapping(document.front_matter.get("metadata")) | document.front_matter
    values = (fields.get(name) for name in _DATE_FIELDS)
    return next(
        (at for value in values if not isinstance(value, list | dict) and (at := parse_time(value))), 0.0
    )


def _parts(blocks: list[Block]) -> Iterator[list[Block]]:
    """A long section is cut between blocks, but never after a line that introduces the next one."""
    part: list[Block] = []
    size = 0
    for block in blocks:
        if (
            part
            and size + len(block.source) > _NOTE_CHARACTERS
            and not part[-1].text.rstrip("*").endswith(":")
        ):
            yield part
            part, size = [], 0
        part.append(block)
        size += len(block.source)
    if part:
        yield part
