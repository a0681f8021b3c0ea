"""Starting team memory, and putting a note or a chapter into it. Only a person's command gets here."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from backstory.config import TEAM_FILE
from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features import notes as note_features
from backstory.features.anchors.matcher.sketch import portable
from backstory.features.memory import Memory
from backstory.features.team import file as team_file
from backstory.features.team import read
from backstory.features.team.entries import CHAPTER_TAG, TeamEntry, entry_of
from backstory.features.team.file import EPISODIC, RECENT, SEMANTIC, SNAPSHOTS, TeamFile
from backstory.formats import markdown
from backstory.formats.text import decode, one_line
from backstory.model import Anchor, Chapter, Note
from backstory.rules.identity import text_digest
from backstory.workspace import files, shared_files

ATTRIBUTES = ".gitattributes"
_RECENT_CHAPTERS = 3


def init(memory: Memory, *, dated: bool = True) -> list[str]:
    """Returns the files that it created or changed."""
    root, written = memory.checkout.root, []
    lacks_attribute = memory.checkout.git_dir and not has_merge_attribute(memory)
    if lacks_attribute:
        before = _attributes(root)
        line_end = b"\r\n" if b"\r\n" in before else b"\n"
        separator = line_end if before and not before.endswith(b"\n") else b""
        line = f"{TEAM_FILE} merge=union".encode()
        files.write_atomically(root / ATTRIBUTES, before + separator + line + line_end, private=False)
        written.append(ATTRIBUTES)
    if not os.path.lexists(root / TEAM_FILE):
        template = team_file.template(memory.now() if dated else None)
        files.write_atomically(root / TEAM_FILE, template, private=False)
        written.insert(0, TEAM_FILE)
    elif memory.checkout.git_dir and _edit(memory, TeamFile.guard):
        written.insert(0, TEAM_FILE)
    return written


def has_merge_attribute(memory: Memory) -> bool:
    """Any merge driver counts: the team may have chosen another."""
    text = decode(files.read_bytes(memory.checkout.root, ATTRIBUTES) or b"")
    return bool(re.search(rf"(?m)^[ \t]*(?:\*\*)?/?{re.escape(TEAM_FILE)}[ \t].*\bmerge\b", text))


def has_unguarded_entries(memory: Memory) -> bool:
    with suppress(Refusal):  # A file that cannot be read is reported as that.
        return len(read.load(memory).unguarded()) > 1
    return False


def share_note(memory: Memory, note: Note) -> None:
    """Its entry takes the place of an earlier wording, and of the notes that it superseded."""
    key = note_features.entry_key(memory, note)
    entry = entry_of(note, key, _portable_anchor(memory, note))
    past = {text_digest(wording.text) for wording in note_features.history(memory, note)}

    def is_replaced(old: TeamEntry) -> bool:
        is_elsewhere = old.anchor and old.anchor[:3] != (entry.anchor and entry.anchor[:3])
        digest = text_digest(old.text)
        is_twin = digest == text_digest(note.text) and not is_elsewhere
        return read.key_of(old) == key or is_twin or (digest in past and digest != text_digest(note.text))

    def put(file: TeamFile) -> None:
        section = EPISODIC if any(item.entry.id == key for item in file.items(EPISODIC)) else SEMANTIC
        replaced = [item for item in file.items(section) if is_replaced(item.entry)]
        if [item.entry._replace(created=0) for item in replaced] != [entry._replace(created=0)]:
            file.put(section, entry, replaced)

    _edit(memory, put)


def share_chapter(memory: Memory, chapter: Chapter) -> None:
    title = one_line(chapter.title)
    details = [
        line for line in (*(chapter.outcomes or chapter.happened), *chapter.decisions) if line != title
    ]
    texts = {
        EPISODIC: title,
        SNAPSHOTS: "\n".join([title, *map(markdown.bullet, details)]),
        RECENT: "\n".join([title, *map(markdown.bullet, chapter.continuity)]),
    }

    def put(file: TeamFile) -> None:
        for section, text in texts.items():
            entry = TeamEntry(text, chapter.id, context=CHAPTER_TAG, created=chapter.ended)
            replaced = [item for item in file.items(section) if item.entry.id == chapter.id]
            file.put(section, entry, replaced, last=True)
        others = [item for item in file.items(RECENT) if item.entry.id not in ("", chapter.id)]
        file.remove(others[: 1 - _RECENT_CHAPTERS])

    _edit(memory, put)


def _edit(memory: Memory, change: Callable[[TeamFile], None]) -> bool:
    """Holds the store's lock, so that two promotions at once both arrive."""

    def changed(content: bytes) -> bytes:
        file = read.parse(content)
        change(file)
        return file.content()

    path = memory.checkout.root / TEAM_FILE
    with memory.store.transaction():
        if not os.path.lexists(path):
            init(memory, dated=False)
        read.load(memory)
        return shared_files.edit(path, changed)


def _portable_anchor(memory: Memory, note: Note) -> Anchor | None:
    """Code that has only moved is described as it is now; changed code stays changed for the team too."""
    if note.anchor is None:
        return None
    is_fresh = note.place and note.place.state == "fresh"
    anchor = anchors.capture(memory, *note.place[:3]) if note.place and is_fresh else note.anchor
    is_known = anchor.code or anchor.surroundings
    return Anchor(*anchor[:3], surroundings=portable(anchor) if is_known else "")


def _attributes(root: Path) -> bytes:
    if not os.path.lexists(root / ATTRIBUTES):
        return b""
    content = None if (root / ATTRIBUTES).is_symlink() else files.read_bytes(root, ATTRIBUTES)
    if content is None:
        raise Refusal(f"{ATTRIBUTES} is not a plain file, so nothing was written")
    return content
