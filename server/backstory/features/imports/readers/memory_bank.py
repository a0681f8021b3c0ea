"""Cline's and Roo's `memory-bank/`: by section, without the template's own sentences."""

import re
from collections import Counter

from backstory.features.imports.readers.entries import Parsed, Source
from backstory.features.imports.readers.sections import date_in, says_something, section_notes
from backstory.formats.documents import Block, Document, Section
from backstory.formats.markup import heading_key

_KINDS = {
    "projectbrief": "fact",
    "productcontext": "fact",
    "activecontext": "fact",
    "systempatterns": "architecture",
    "techcontext": "fact",
    "progress": "fact",
    "decisionlog": "decision",
}
_FOLLOW_UP = re.compile(
    r"rationale|reasons?|implementation( details)?|implications|consequences|alternatives( considered)?"
    r"|обоснование|детали реализации|理由|原因|实现细节|实施细节|begründung|justificación|justification"
)
_BOILERPLATE = re.compile(
    r"^[^\w\n]*(?:this file (?:records|tracks|provides|documents) .*|it is optional, but recommended .*"
    r"|.{0,25} - log of updates made\b.*)$\n?",
    re.IGNORECASE | re.MULTILINE,
)
_OPENING = re.compile(r"[^\W\d].*\.\n\d{4}-\d\d-\d\d \d\d:\d\d:\d\d - .{,40}")
_STAMP = re.compile(r"\W*\d{4}-\d\d-\d\d[ T:\d]*")


def recognises(source: Source, document: Document) -> bool:
    keys = [section.key for section in document.sections]
    return (
        _role(source, document) in _KINDS
        or {"decision", "rationale"} <= set(keys)
        or source.path.casefold().split("/")[-2:-1] == ["memory-bank"]
    )


def parse(source: Source, document: Document) -> Parsed:
    sections = [
        section._replace(blocks=list(filter(says_something, map(_without_boilerplate, section.content))))
        for section in document.sections
    ]
    # In any language the template opens with a sentence about the file, and a dated line under it.
    if sections and sections[0].blocks and _OPENING.fullmatch(sections[0].blocks[0].text):
        del sections[0].blocks[0]
    role = _role(source, document)
    for section in _whole_decisions(sections, is_log=role == "decisionlog"):
        stamp = _STAMP.match(section.blocks[0].text) if section.blocks else None
        created = date_in(stamp[0]) if stamp else 0.0
        yield from section_notes(source, [section], kind=_KINDS.get(role, "fact"), created=created)


def _role(source: Source, document: Document) -> str:
    names = (source.stem, *(section.heading for section in document.sections[:1]))
    return next((key for name in names if (key := heading_key(name).replace(" ", "")) in _KINDS), "")


def _without_boilerplate(block: Block) -> Block:
    if block.kind == "other":
        return block
    text, source = (_BOILERPLATE.sub("", part).strip() for part in (block.text, block.source))
    return block._replace(text=text, source=source)


def _whole_decisions(sections: list[Section], is_log: bool) -> list[Section]:
    """Joins each decision with the sections that explain it.

    In any language a log shows them by repeating its headings, of which the first opens each decision.
    """
    counts = Counter(section.key for section in sections)
    repeated = [key for key, count in counts.items() if count > 1] if is_log else []
    joined: list[Section] = []
    for section in sections:
        if not joined or not (_FOLLOW_UP.fullmatch(section.key) or section.key in repeated[1:]):
            joined.append(section._replace(blocks=list(section.blocks)))
        elif section.blocks:
            label = f"{section.heading.rstrip(':')}:"
            above = section.blocks[0].start_line - 1
            joined[-1].blocks.extend([Block("paragraph", label, label, above, above), *section.blocks])
    return joined
