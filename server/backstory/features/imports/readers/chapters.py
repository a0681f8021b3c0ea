"""Chapter files, and the outline that goes with them."""

import re

from backstory.features.imports.readers.entries import Parsed, Source, SourceEntry
from backstory.features.imports.readers.sections import date_in, section_notes
from backstory.formats.documents import Document, Section, unfenced
from backstory.formats.markup import heading_key
from backstory.formats.times import parse_time
from backstory.model import HOUR, MINUTE, Chapter

OUTLINE = "book-outline.md"

_PARTS = {
    "what happened": "happened",
    "key decisions": "decisions",
    "outcomes": "outcomes",
    "continuity notes": "continuity",
}
_TITLE = re.compile(r"(?:chapter\b[ \d]*:?\s*)?(.*?)(?:\s[—–-]+\s([^—–]*\d[^—–]*))?", re.IGNORECASE)
_FILE_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-(\d\d)-?(\d\d)")
_FIELD = re.compile(r"^[^\w\n]*(\w[\w ]{0,30}?)\**:\**\s*(.+)$", re.MULTILINE)
_AMOUNT = re.compile(r"(\d{1,4}(?:\.\d+)?)\s*([hm])")


def recognises(source: Source, document: Document) -> bool:
    keys = [section.key for section in document.sections]
    parts = _PARTS.keys() & keys
    return source.name == OUTLINE or len(parts) >= (1 if any(k.startswith("chapter") for k in keys) else 3)


def parse(source: Source, document: Document) -> Parsed:
    if source.name == OUTLINE:
        yield from _outline(source, document)
        return
    level = min(section.level for section in document.sections if section.key in _PARTS)
    chapters: list[list[Section]] = []
    for section in document.sections:
        if not chapters or 0 < section.level < level:
            chapters.append([])
        chapters[-1].append(section)
    for sections in chapters:
        if any(section.key in _PARTS for section in sections):
            yield _chapter(source, sections)._replace(group=sections[0].heading if len(chapters) > 1 else "")
        else:
            yield from section_notes(source, sections)


def _chapter(source: Source, sections: list[Section]) -> SourceEntry:
    """The first section holds its title."""
    heading = "" if sections[0].key in _PARTS else sections[0].heading
    title, started = _title_and_date(heading)
    parts: dict[str, list[str]] = {name: [] for name in _PARTS.values()}
    about: dict[str, str] = {}
    for section in sections:
        lines = [unfenced(block.text) for block in section.content]
        if section.key == "context":
            about |= {heading_key(name): text.strip("` ") for name, text in _FIELD.findall("\n".join(lines))}
            lines = [line for line in lines if not _FIELD.match(line)]
        part = next((_PARTS[key] for key in map(heading_key, section.headings) if key in _PARTS), "happened")
        parts[part] += lines
    named = _FILE_NAME.match(source.name)
    started = started or (named and parse_time("{} {}:{}".format(*named.groups()))) or source.modified
    seconds = _seconds(about.get("duration", ""))
    tokens = re.sub(r"\D", "", about.get("token count") or about.get("tokens", ""))
    chapter = Chapter(
        title or source.stem,
        started,
        started + seconds,
        happened=tuple(parts["happened"]),
        decisions=tuple(parts["decisions"]),
        outcomes=tuple(parts["outcomes"]),
        continuity=tuple(parts["continuity"]),
        contexts=tuple(filter(None, re.split(r"[,\s`]+", about.get("contexts", "")))),
        session=about.get("session", ""),
        tokens=int(tokens[:12] or 0),
        seconds=seconds,
    )
    return source.entry(chapter, sections[0].line)


def _title_and_date(heading: str) -> tuple[str, float]:
    match = _TITLE.fullmatch(heading[:500])
    started = date_in(match[2]) if match and match[2] else 0.0
    if match and started:
        return match[1], started
    return re.sub(r"(?i)^chapter\b[ \d]*:\s*", "", heading), 0.0


def _seconds(duration: str) -> float:
    return sum(
        float(amount) * (HOUR if unit == "h" else MINUTE) for amount, unit in _AMOUNT.findall(duration)
    )


def _outline(source: Source, document: Document) -> Parsed:
    """Leaves out the lines that only point to a chapter that is imported with it."""
    folder = source.beside("chapters/")
    files = {path: text for path, text in source.others.items() if path.startswith(folder)}
    titles = (_title_and_date(text.lstrip("# ").partition("\n")[0])[0] for text in files.values())
    marks = [*(path.removeprefix(f"{folder}/") for path in files), *filter(None, titles)]
    for section in document.sections:
        blocks = [block for block in section.blocks if not any(mark in block.text for mark in marks)]
        yield from section_notes(source, [section._replace(blocks=blocks)])
