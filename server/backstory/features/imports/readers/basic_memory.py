"""basic-memory's notes: observations and relations as notes of their own, and the prose by section."""

import re

from backstory.features.imports.readers.entries import Parsed, Source, as_text
from backstory.features.imports.readers.sections import front_matter_date, kind_of, section_notes
from backstory.formats.documents import Block, Document
from backstory.model import NOTE_KINDS

# A checkbox has one character, a timecode starts with a digit, and a link goes on with a bracket.
_OBSERVATION = re.compile(r"\[([^\W\d_][^\[\]()\n]{1,40})\]:?\s+(\S.*)", re.DOTALL)
_OPEN_TASK = re.compile(r"\[ \]\s+(\S.*)", re.DOTALL)
_RELATION = re.compile(r"([^\W\d][\w -]{0,40}?):?\s*\[\[([^\]\n]+)\]\](\s*\(.*\))?")


def recognises(_source: Source, document: Document) -> bool:
    if "permalink" in document.front_matter:
        return True
    keys = {section.key for section in document.sections}
    is_laid_out = "title" in document.front_matter or keys & {"observations", "relations"}
    return bool(is_laid_out) and any(
        _is_statement(b) for section in document.sections for b in section.blocks
    )


def parse(source: Source, document: Document) -> Parsed:
    top = next((section.heading for section in document.sections if section.level == 1), "")
    title = as_text(document.front_matter.get("title")) or top or source.stem
    created = front_matter_date(document)
    relations: list[tuple[int, str]] = []
    for section in document.sections:
        tasks = {
            b.start_line: m[1]
            for b in section.blocks
            if b.kind == "item" and (m := _OPEN_TASK.fullmatch(b.text))
        }
        prose = [block for block in section.blocks if not (_is_statement(block) or block.start_line in tasks)]
        yield from section_notes(source, [section._replace(blocks=prose)], title, created=created)
        for line, task in tasks.items():
            yield source.note(f"{title}: {task}", line, "tasks", kind="task", created=created)
        for block in filter(_is_statement, section.blocks):
            if match := _OBSERVATION.fullmatch(block.text):
                category = match[1].casefold()
                kind = category if category in NOTE_KINDS else kind_of(category)
                subject = title if kind == category else f"{title} ({match[1]})"
                yield source.note(
                    f"{subject}: {match[2]}", block.start_line, category, kind=kind, created=created
                )
            elif match := _RELATION.fullmatch(block.text):
                verb = re.sub("[-_]", " ", match[1]).strip()
                relations.append((block.start_line, f"{verb} {match[2]}{match[3] or ''}"))
    if relations:
        text = f"{title} {'; '.join(relation for _, relation in relations)}"
        yield source.note(text, relations[0][0], "relations", created=created)


def _is_statement(block: Block) -> bool:
    return block.kind == "item" and bool(
        _OBSERVATION.fullmatch(block.text) or _RELATION.fullmatch(block.text)
    )
