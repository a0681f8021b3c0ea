"""Promotes a note into permanent memory, which only a person does.

A file of instructions, such as AGENTS.md, gains the note and keeps every byte that it had.
"""

import os
import re
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from textwrap import dedent

from backstory.config import DOCUMENT_BYTES, TEAM_FILE
from backstory.errors import BackstoryError, Refusal
from backstory.features import notes
from backstory.features.book import chapters
from backstory.features.book.promote_queue import GLOBAL as GLOBAL
from backstory.features.book.promote_queue import TARGETS as TARGETS
from backstory.features.book.promote_queue import default_target as default_target
from backstory.features.book.render import chapter_json
from backstory.features.memory import Memory
from backstory.formats import markdown, markup
from backstory.formats.json_views import note_json
from backstory.formats.text import decode, detect_encoding, one_line, with_line_feeds
from backstory.model import Chapter, Json, Note
from backstory.workspace import files


def with_note(content: bytes, note: Note) -> bytes:
    """Appends the note in the file's own encoding and line ends, unless a line or item already says it."""
    text = decode(content)
    written = _as_text(note.text)
    words = "|".join(r"\s+".join(map(re.escape, form.split())) for form in (note.text, written))
    if re.search(rf"(?m)^[ \t]*(?:[-*+] +)?(?:{words})(?:\s+\(`.*`\))?[ \t]*$", text):
        return content
    lines = f"{text}{_separator(text)}- item".split("\n")
    if any(len(lines) - 1 in rows for rows, _ in markup.hidden_blocks(lines)):
        raise Refusal("The file ends inside a code block or a comment, which would hide the note: close it")
    if note.place:
        written += ("\n" if written.endswith("```") else " ") + f"({markdown.code(note.place.path)})"
    elif note.paths:
        written += (
            "\n" if written.endswith("```") else " "
        ) + f"({', '.join(map(markdown.code, note.paths))})"
    addition = f"{_separator(text)}{markdown.bullet(written)}\n"
    mark, encoding = detect_encoding(content)
    if "\r\n" in content[len(mark) :].decode(encoding, errors="replace"):
        addition = addition.replace("\n", "\r\n")
    try:
        return content + addition.encode(encoding)
    except UnicodeEncodeError as error:
        problem = f"The file is in {encoding}, which cannot hold {one_line(error.object[error.start])!r}"
        raise Refusal(f"{problem}: save it as UTF-8 first") from error


def _as_text(text: str) -> str:
    """Code stays code. The rest is escaped, so that it reads as typed and can make no heading or HTML."""
    lines, parts, position = with_line_feeds(text).split("\n"), [], 0
    for rows, is_closed in markup.code_blocks(lines, loose=True):
        if is_closed:
            language = re.sub(r"[^\w+#-]", "", lines[rows.start])
            code = dedent("\n".join(lines[rows.start + 1 : rows.stop - 1]))
            parts += [_prose(lines[position : rows.start]), markdown.fenced(code, language)]
            position = rows.stop
    return "\n".join(filter(None, [*parts, _prose(lines[position:])]))


def _prose(lines: list[str]) -> str:
    written = []
    for line in lines:
        spans = [line[span.start : span.stop] for span in markup.code_spans(line)]
        for span in reversed(markup.code_spans(line)):
            line = f"{line[: span.start]}\0{line[span.stop :]}"
        # Claude Code and Gemini CLI read `@path` as an order to load that file.
        pieces = re.sub(r"(?<!\S)@(?=\S*[./]\w)", r"\\@", markdown.escape(line)).split("\0")
        written.append("".join(piece + span for piece, span in zip_longest(pieces, spans, fillvalue="")))
    return "\n".join(written)


def _separator(text: str) -> str:
    """The item joins a list that ends the file, and otherwise starts one after a blank line."""
    if not text:
        return ""
    last_line = text.rstrip("\n").rpartition("\n")[2]
    wanted = 1 if last_line.startswith(("- ", "  ")) else 2
    return "\n" * max(0, wanted - (len(text) - len(text.rstrip("\n"))))


def promote(memory: Memory, wanted: str, target: str | None = None) -> tuple[Note | Chapter, str]:
    """Returns the note or chapter, and where it now is: `global`, or a path from the project's root."""
    found = _find(memory, wanted)
    if isinstance(found, Note):
        return _promote_note(memory, found, target)
    if _spelled(memory, target or TEAM_FILE) != TEAM_FILE or found.project != memory.project.id:
        raise Refusal(f"A chapter can only be promoted to its own project's {TEAM_FILE}")
    from backstory.features.team import write as team_write

    team_write.share_chapter(memory, found)
    return found, TEAM_FILE


def as_json(promoted: Note | Chapter, target: str) -> Json:
    fields = note_json(promoted) if isinstance(promoted, Note) else chapter_json(promoted)
    return fields | {"target": target}


def _find(memory: Memory, wanted: str) -> Note | Chapter:
    try:
        return notes.placed(memory, notes.find(memory, wanted))
    except BackstoryError:
        with suppress(BackstoryError):
            if wanted.strip():
                return chapters.find(memory, wanted)
        raise


def _promote_note(memory: Memory, note: Note, target: str | None) -> tuple[Note, str]:
    if note.status != "current":
        raise Refusal(f"Note {note.shown_id} is {note.status}, so it is not worth promoting")
    target = _spelled(memory, target or default_target(memory))
    if target == GLOBAL:
        from backstory.features import global_notes

        # A path means nothing in other projects.
        own = notes.own(memory, note.id)._replace(project=None, anchor=None, context=None)
        own = own.with_extra({"paths": []}) if own.paths else own
        with memory.store.transaction():
            return global_notes.absorb_copies(memory, _marked(memory, own, target)), target
    if target == TEAM_FILE:
        from backstory.features.team import write as team_write

        is_here = note.project == memory.project.id
        team_write.share_note(memory, note if is_here else note._replace(anchor=None))
    else:
        _write_into(_file_inside(memory, target), note)
    return (_marked(memory, note, target) if not note.is_team else note), target


def _marked(memory: Memory, note: Note, target: str) -> Note:
    earlier: object = note.extra.get("promoted")  # An import can have put anything there.
    targets = earlier if isinstance(earlier, list) else [earlier]
    promoted = sorted({target, *(each for each in targets if isinstance(each, str))})
    return notes.change(memory, note._replace(extra={**note.extra, "promoted": promoted}))


def _spelled(memory: Memory, target: str) -> str:
    root = memory.checkout.root
    if target.lower() in ("team", TEAM_FILE) or os.path.normpath(root / target) == str(root / TEAM_FILE):
        _file_inside(memory, TEAM_FILE)
        return TEAM_FILE
    return GLOBAL if target.lower() == GLOBAL else target


def _file_inside(memory: Memory, target: str) -> Path:
    inside = files.relative(memory.checkout.root, target)
    if inside is None or ".git" in inside.lower().split("/"):
        raise Refusal(f"{target} leads out of the project's files, so nothing was written")
    path = memory.checkout.root / inside
    if path.is_dir() or not (path.suffix.lower() in (".md", ".mdc", ".txt") or path.name.endswith("rules")):
        raise Refusal(f"Cannot promote into {target}: give a Markdown file, such as AGENTS.md, or `global`")
    return path


def _write_into(path: Path, note: Note) -> None:
    try:
        if path.exists() and path.stat().st_size > DOCUMENT_BYTES:
            raise Refusal(f"{path} is larger than {DOCUMENT_BYTES:,} bytes: promote into another file")
        before = path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}") from error
    after = with_note(before, note)
    if after != before:
        files.write_atomically(path, after, private=False)
