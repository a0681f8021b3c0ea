"""Stores one value that another machine wrote. It is checked and redacted like any text from outside."""

import re
from collections.abc import Callable

from backstory import keep_released_names
from backstory.errors import Refusal
from backstory.features import forgetting
from backstory.features.memory import Memory
from backstory.features.notes import checked_text
from backstory.features.sync import wire
from backstory.formats import records
from backstory.model import Json, KeyFile, Note
from backstory.rules.identity import context_name, text_digest
from backstory.rules.paths import stays_inside
from backstory.store import chapters, contexts, notes, sync
from backstory.store.contexts import Link, Span
from backstory.store.notes import Tombstone, Wording
from backstory.store.sync import Key

OVERRULED = "replaced by a newer edit"


def put(memory: Memory, key: Key, project: str, value: Json) -> None:
    if key.type != "note" and not project:
        raise Refusal("it names no project")
    _WRITERS[key.type](memory, key, project, value)


def remove(memory: Memory, key: Key) -> None:
    """A note is removed for being a copy, or with its import. One that was also edited stays."""
    if key.type == "note" and not _has_words_of_its_own(memory, key.name):
        notes.remove(memory.store, key.name)
    elif key.type == "chapter":
        chapters.remove(memory.store, key.name)
    elif key.type == "link" and key.name.count(" ") == 2:
        source, kind, target = key.name.split(" ")
        contexts.remove_link(memory.store, key.project, Link(source, kind, target))


def keep_wording(memory: Memory, note_id: str, wording: Wording) -> None:
    """Adds the words to the note's history, unless it has them already."""
    digest = text_digest(memory.store.redact(wording.text))
    if all(text_digest(known.text) != digest for known in notes.wordings(memory.store, note_id)):
        notes.keep_wording(memory.store, note_id, wording._replace(why=memory.store.redact(wording.why)))


def worded_at(memory: Memory, note_id: str) -> float:
    """Returns when somebody last changed the note's words, or 0."""
    return max(
        (each.at for each in notes.wordings(memory.store, note_id) if each.why != OVERRULED), default=0
    )


def forget(memory: Memory, project: str, value: Json | None) -> None:
    """Forgetting wins over any edit, whenever that was made."""
    read, store = wire.checked(wire.TombstoneValue, value), memory.store
    if (note := notes.get(store, read.id)) and not note.is_team:
        forgetting.erase(memory, note, read.at)
    else:
        origin = read.origin and store.redact_origin(read.origin)
        notes.add_tombstone(store, Tombstone(read.id, project or None, read.digest, origin, read.at))


def checked_note(memory: Memory, key: Key, project: str, value: Json, at: float) -> Note:
    """`at` stands in for a time that the value lacks."""
    note, _ = records.read_note(value, [])
    store, anchor = memory.store, note.anchor
    return note._replace(
        id=_checked_id(key.name),
        text=checked_text(memory, note.text),
        project=project or None,
        context=note.context and _context_name(memory, note.context),
        created=note.created or at,
        updated=note.updated or at,
        source=note.source or "user",
        superseded_by=note.superseded_by and _checked_id(note.superseded_by),
        origin=note.origin and store.redact_origin(note.origin),
        anchor=anchor if anchor and project and stays_inside(anchor.path) else None,
    )


def _note(memory: Memory, key: Key, project: str, value: Json) -> None:
    store, note = memory.store, checked_note(memory, key, project, value, memory.now())
    before = notes.get(store, note.id)
    if before and not before.is_team and before.text != note.text:
        keep_wording(memory, note.id, Wording(note.updated, before.text, OVERRULED))
    (notes.update if before else notes.add)(store, note)


def _chapter(memory: Memory, key: Key, project: str, value: Json) -> None:
    chapter = records.read_chapter(value, [])
    # An origin tells the brief that this chapter may be later than the checkout's own last one.
    origin = memory.store.redact_origin(chapter.origin or "sync")
    chapters.put(memory.store, chapter._replace(id=_checked_id(key.name), project=project, origin=origin))


def _context(memory: Memory, key: Key, project: str, value: Json) -> None:
    context, _ = records.read_context(value, [])
    name = _context_name(memory, key.name)
    before = contexts.get(memory.store, project, name)
    # Being active is a matter of the work on this machine.
    if context.status == "active" and not (before and before.status == "active"):
        context = context._replace(status="paused")
    seconds = context.seconds + sync.timed_seconds(memory.store, project, name)
    contexts.put(memory.store, project, context._replace(name=name, seconds=seconds))


def _span(memory: Memory, _key: Key, project: str, value: Json) -> None:
    read = wire.checked(wire.SpanValue, value)
    name = read.context and _context_name(memory, read.context)
    sync.put_span(memory.store, project, Span(name, read.started, max(read.started, read.ended)))


def _link(memory: Memory, _key: Key, project: str, value: Json) -> None:
    read = wire.checked(wire.LinkValue, value)
    link = Link(_context_name(memory, read.source), read.kind, _context_name(memory, read.target))
    contexts.put_link(memory.store, project, link)


def _key_file(memory: Memory, _key: Key, project: str, value: Json) -> None:
    read = wire.checked(wire.KeyFileValue, value)
    if not stays_inside(read.path):
        raise Refusal("its path leads out of the project")
    file = KeyFile(memory.store.redact(read.path), read.interest, read.line, read.character)
    contexts.put_key_file(memory.store, project, _context_name(memory, read.context), file, read.at)


def _has_words_of_its_own(memory: Memory, note_id: str) -> bool:
    note, earlier = notes.get(memory.store, note_id), notes.wordings(memory.store, note_id)
    texts = [note.text, *(wording.text for wording in earlier)] if note and earlier else []
    return not all(sync.is_said_elsewhere(memory.store, note_id, text) for text in texts)


def _checked_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,128}", text):
        raise Refusal("its id is not one")
    return text


def _context_name(memory: Memory, words: str) -> str:
    if name := context_name(memory.store.redact(words)):
        return name
    raise Refusal("its context has no name")


_WRITERS: dict[str, Callable[[Memory, Key, str, Json], None]] = {
    "note": _note,
    "chapter": _chapter,
    "context": _context,
    "span": _span,
    "link": _link,
    "key_file": _key_file,
}
VERSIONED = frozenset(_WRITERS)
# The others are dropped by each machine as it tidies up.
REMOVABLE = frozenset({"note", "chapter", "link"})


keep_released_names(__name__)
