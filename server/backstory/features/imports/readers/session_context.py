"""`session-context.md`: working memory, whose task and state are true only for a few hours."""

import re

from backstory.features.book.working_memory import layout
from backstory.features.imports.readers.entries import Parsed, Source
from backstory.features.imports.readers.sections import (
    date_in,
    front_matter_date,
    kind_of,
    says_something,
    section_notes,
)
from backstory.formats import markup, times
from backstory.formats.documents import Document, Section

_HEADINGS = set(map(markup.heading_key, layout.SECTIONS))
_TASK = re.compile(
    r"current tasks?|tâche (actuelle|en cours)|aktuelle aufgabe|tarea actual|当前任务|現在のタスク"
)
_STATE = re.compile(r"(current )?(state|status)|état|zustand|estado|(当前)?状态")
_UPDATED = re.compile(r"^\W{0,6}last[ _]updated\W{0,3}[:：](.*)$", re.IGNORECASE | re.MULTILINE)


def recognises(source: Source, document: Document) -> bool:
    keys = {section.key for section in document.sections}
    is_named = source.name == "session-context.md" or "session context" in keys
    return is_named or ("current task" in keys and len(keys & _HEADINGS) >= 3)


def parse(source: Source, document: Document) -> Parsed:
    stamp = _UPDATED.search(source.text)
    updated = (stamp and date_in(stamp[1].strip("*_ "))) or front_matter_date(document) or source.modified
    for whole in document.sections:
        section = whole._replace(blocks=[b for b in whole.content if not _UPDATED.fullmatch(b.text)])
        is_task = _TASK.fullmatch(section.key)
        if is_task or _STATE.fullmatch(section.key):
            # Dated in its own text, it cannot later pass for the present.
            dated = section._replace(headings=(f"{section.heading} on {times.day(updated)}",))
            kind = "task" if is_task and updated >= source.fresh_since else "fact"
            for note in section_notes(source, [dated], kind=kind):
                yield note._replace(group=section.key)
        elif section.key in ("decisions", "discoveries", "promote"):
            yield from _items(source, section, updated)
        else:
            yield from section_notes(source, [section], created=updated)


def _items(source: Source, section: Section, updated: float) -> Parsed:
    for block in filter(says_something, section.content):
        text = re.sub(layout.TARGET, "", block.text, count=1)
        yield source.note(text, block.start_line, section.key, kind=kind_of(section.heading), created=updated)
