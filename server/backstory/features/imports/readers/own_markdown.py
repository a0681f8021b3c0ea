"""Backstory's Markdown export, written and read back: a list item a note, with its details under it."""

import re
from collections.abc import Iterable, Iterator

from backstory.features.imports.readers import chapters
from backstory.features.imports.readers.entries import Parsed, Pointer, Source, SourceEntry
from backstory.features.imports.readers.sections import date_in
from backstory.formats import markdown, markup, times
from backstory.formats.documents import Block, Document, Section, unfenced
from backstory.formats.json_views import place_label, shown_place
from backstory.formats.records import THIS_PROJECT
from backstory.model import NOTE_KINDS, Note

OPENING = "---\nexported_by: backstory\n---\n"

_GLOBAL = "Global notes"
_PLAIN = re.compile(r"(?!\d+[.)])[^\W_][^\n<\[\\&]*|`[^`\n][^\n<\[\\&]*")
_DETAILS = re.compile(r"\n- (\d{4}-\d\d-\d\d.*)$")
_CONTEXT = re.compile(r" · context `([^`]+)`")
_PLACE = re.compile(rf" · at `([^`]+){markup.LINE_RANGE}`(?! \(gone)")


def render(project: str, notes: list[Note], rendered_chapters: Iterable[str]) -> str:
    parts = [OPENING.rstrip()]
    for title, is_global in ((f"Notes on {markdown.code(project)}", False), (_GLOBAL, True)):
        own = [note for note in notes if (note.project is None) == is_global]
        parts += [f"# {title}"] if own else []
        for kind in NOTE_KINDS:
            if items := [_item(note) for note in own if note.kind == kind]:
                parts += [f"## {kind.replace('_', ' ').capitalize()}", "\n".join(items)]
    return "\n\n".join([*parts, *(chapter.strip() for chapter in rendered_chapters)]) + "\n"


def recognises(_source: Source, document: Document) -> bool:
    return document.front_matter.get("exported_by") == "backstory"


def parse(source: Source, document: Document) -> Parsed:
    keys = [section.key for section in document.sections]
    book = next((index for index, key in enumerate(keys) if key.startswith("chapter")), len(keys))
    for section in document.sections[:book]:
        yield from _notes(source, section)
    rest = document._replace(sections=document.sections[book:])
    if chapters.recognises(source, rest):
        yield from chapters.parse(source, rest)


def _item(note: Note) -> str:
    details = [times.day(note.created)]
    details += ["critical"] if note.critical else []
    details += [f"context {markdown.code(note.context)}"] if note.context else []
    if place := shown_place(note):
        state = f" ({place.state})" if note.is_stale else ""
        details.append(f"at {markdown.code(place_label(place))}{state}")
    # Text that could render as a link, an image, a heading or HTML is fenced, and so stays as it was typed.
    text = note.text if _PLAIN.fullmatch(note.text) else markdown.fenced(note.text)
    return markdown.bullet(f"{text}\n- {' · '.join(details)}")


def _notes(source: Source, section: Section) -> Iterator[SourceEntry]:
    for block in section.content:
        text, details = _text_and_details(block)
        context, place = _CONTEXT.search(details), _PLACE.search(details)
        entry = source.note(
            text,
            block.start_line,
            "\n".join(section.headings),
            kind=kind if (kind := section.key.replace(" ", "_")) in NOTE_KINDS else "fact",
            project=None if section.headings[:1] == (_GLOBAL,) else THIS_PROJECT,
            context=context and context[1],
            critical=" · critical" in details,
            created=date_in(details[:10]),
        )
        yield entry._replace(pointer=place and Pointer(place[1], int(place[2]), int(place[3] or place[2])))


def _text_and_details(block: Block) -> tuple[str, str]:
    details = _DETAILS.search(block.text)
    text = block.text[: details.start()] if details else block.text
    return unfenced(text), details[1] if details else ""
