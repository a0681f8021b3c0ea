"""`.memory.md` in its three dialects, and the daily logs in `.memory/`."""

import re
from collections.abc import Iterator
from itertools import groupby

from backstory.config import TEAM_FILE
from backstory.features.imports.readers.entries import Parsed, Source, SourceEntry
from backstory.features.imports.readers.sections import date_in, kind_of, section_notes, under
from backstory.features.team import entries as team_entries
from backstory.formats.documents import Block, Document, Section, join_blocks
from backstory.formats.text import one_line
from backstory.formats.times import parse_time
from backstory.model import CRITICAL_MARK, NOTE_KINDS

_LISTS = ("semantic memory", "episodic memory", "recent context")
_LEADING_DATE = re.compile(r"\[([^\]\n]{5,40})\]\s*(?:- )?")
_LABEL = re.compile(r"^\*\*(category|priority):?\*\*:?[ \t]*(.*)\n*", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r" ?<!--[^\n<]*-->$")
_COMPACTION_MARK = re.compile(r"[A-Z -]*COMPACTION")
_PLAIN_TAGS = ("", "session", "general", "project", "note")


def recognises(source: Source, document: Document) -> bool:
    return (
        source.name == TEAM_FILE
        or isinstance(document.front_matter.get("memory"), dict)
        or any(section.key in _LISTS[:2] or _is_appended(section) for section in document.sections)
        or _is_daily_log(document)
    )


def parse(source: Source, document: Document) -> Parsed:
    if _is_daily_log(document):
        yield from _daily_log(source, document)
        return
    elsewhere = one_line(
        " ".join(join_blocks(s.blocks) for s in document.sections if s.key != "recent context")
    )
    for section in document.sections:
        if section.key in _LISTS or any(team_entries.parse(block.text).id for block in section.content):
            for item in (block for block in section.content if block.kind == "item"):
                entry, text = _listed(source, section, item)
                if section.key != "recent context" or one_line(text).rstrip(".… ") not in elsewhere:
                    yield entry
            prose = [block for block in section.content if block.kind != "item"]
            yield from section_notes(source, [section._replace(blocks=prose)])
        elif _is_appended(section):
            yield from _appended(source, section)
        else:
            yield from section_notes(source, [section])


def _listed(source: Source, section: Section, item: Block) -> tuple[SourceEntry, str]:
    """Reads `**[tag]** text _time_`, where the tag names a context or a kind."""
    if (promoted := team_entries.parse(item.text)).id:
        kept = {name: getattr(promoted, name) for name in ("kind", "context", "critical", "created")}
        return source.note(promoted.text, item.start_line, section.key, **kept), promoted.text
    tag, text, created = team_entries.split_item(_COMMENT.sub("", item.text))
    fields = _tagged(tag) | {"created": created, "critical": text.startswith(CRITICAL_MARK)}
    text = text.removeprefix(CRITICAL_MARK).strip()
    return source.note(text, item.start_line, section.key, **fields), text


def _tagged(tag: str) -> dict[str, object]:
    tag = tag.strip().casefold()
    if tag in NOTE_KINDS:
        return {"kind": tag}
    return {"kind": kind_of(tag), "context": None if tag in _PLAIN_TAGS else tag}


def _is_appended(section: Section) -> bool:
    """Says whether the OpenCode plugin wrote it: a bare date, and labels or a closing rule."""
    if not any(block.kind == "rule" or _LABEL.match(block.text) for block in section.blocks):
        return False
    return section.key == "date preserved" or bool(len(section.key) < 20 and parse_time(section.heading))


def _appended(source: Source, section: Section) -> Parsed:
    for is_rule, run in groupby(section.blocks, lambda block: block.kind in ("rule", "comment")):
        blocks = list(run)
        text = join_blocks(blocks)
        labels = {name.casefold(): value.strip() for name, value in _LABEL.findall(text)}
        if not is_rule and (text := _LABEL.sub("", text).strip()):
            yield source.note(
                text,
                blocks[0].start_line,
                section.heading,
                created=date_in(section.heading),
                critical=labels.get("priority", "").casefold() == "critical",
                **_tagged(labels.get("category", "")),
            )


def _is_daily_log(document: Document) -> bool:
    blocks = [block for section in document.sections for block in section.content]
    stamps = (_LEADING_DATE.match(block.text) for block in blocks)
    return len(document.sections) == 1 and bool(blocks) and all(s and date_in(s[1]) for s in stamps)


def _daily_log(source: Source, document: Document) -> Iterator[SourceEntry]:
    section = document.sections[0]
    headings = () if date_in(section.heading) else section.headings
    for block in section.content:
        stamp, text = _LEADING_DATE.split(block.text, maxsplit=1)[1:]
        if text and not _COMPACTION_MARK.fullmatch(text):
            yield source.note(under(headings, text), block.start_line, stamp, created=date_in(stamp))
