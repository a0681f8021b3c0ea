"""Turns the entries of `.memory.md` into this checkout's team notes."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from backstory.config import DOCUMENT_BYTES, NOTE_BYTES, TEAM_FILE
from backstory.errors import BackstoryError, Refusal
from backstory.features import anchors
from backstory.features.anchors.locate import AWAITS_CODE
from backstory.features.memory import Memory
from backstory.features.notes import BOOTSTRAP_TEXT, ENTRY, READ_FROM
from backstory.features.team.entries import TeamEntry
from backstory.features.team.file import BOOTSTRAP, EPISODIC, SEMANTIC, Item, TeamFile
from backstory.formats.text import well_formed
from backstory.model import ID_SUFFIX, Note
from backstory.rules import same_note
from backstory.rules.identity import text_digest
from backstory.rules.paths import stays_inside
from backstory.store import chapters, notes
from backstory.workspace import files


class Report(TypedDict, total=False):
    problem: str
    unshared: dict[str, tuple[int, bool]]
    """A note that changed only here has its line in the file, and whether promoting would share that."""
    without_code: list[str]
    """These notes name only lines, and have yet to be given the code that stands there."""
    basis: list[object] | None
    """The reading depended on this, and the file is read again once it differs."""


def load(memory: Memory) -> TeamFile:
    """Returns an empty file where there is none. Raises for a file that must be neither read nor changed."""
    root = memory.checkout.root
    content = files.read_bytes(root, TEAM_FILE) if os.path.lexists(root / TEAM_FILE) else b""
    if content is None:
        limit = f"{DOCUMENT_BYTES:,} bytes"
        raise Refusal(f"{TEAM_FILE} is not a readable file inside the project, of at most {limit}")
    return parse(content)


def entries_in(content: bytes) -> dict[str, Item]:
    """Reads a `.memory.md` without any store, and unredacted. Each entry is under its note's id."""
    file = parse(content)
    return {id_of(key): item for key, item in _keyed(file.items(SEMANTIC) + file.items(EPISODIC))}


def note_of(note_id: str, entry: TeamEntry) -> Note:
    """Its anchor has no code, only the hashes by which the matcher finds it."""
    anchor = entry.anchor and entry.anchor._replace(path=well_formed(entry.anchor.path))
    reach = {"paths": list(entry.paths), "never": list(entry.never)}
    return Note(
        entry.text,
        entry.kind,
        note_id,
        context=entry.context,
        critical=entry.critical,
        created=entry.created,
        source="team",
        anchor=anchor if anchor and stays_inside(anchor.path) else None,
    ).with_extra({name: values for name, values in reach.items() if values})


def id_of(key: str) -> str:
    return key if re.fullmatch(r"[a-z0-9_-]{4,}", key) else text_digest(key)[:12]


def parse(content: bytes) -> TeamFile:
    try:
        file = TeamFile(content)
    except BackstoryError as error:
        raise Refusal(f"{TEAM_FILE} {error}") from error
    if line := file.conflict_line():
        raise Refusal(f"{TEAM_FILE}:{line} has conflict markers: it is left alone until they are gone")
    return file


def refresh(memory: Memory) -> Report:
    """Reads the file into team notes. While the file has a problem, the notes last read from it stay."""
    try:
        file = load(memory)
    except BackstoryError as error:
        return {"problem": str(error)}
    memory.write(BOOTSTRAP_TEXT, memory.store.redact(file.prose(BOOTSTRAP)))
    outdated = {note.origin: note for note in notes.of_team(memory.store, memory.checkout.id)}
    unshared = {}
    for key, (entry, lines) in _keyed_items(memory, file):
        own = _own_note(memory, key, entry)
        if own and _has_said(memory, own, entry.text):
            if own.status != "current" or text_digest(own.text) != text_digest(entry.text):
                unshared[own.id] = (lines.start + 1, own.status == "current")
            continue
        note = _team_note(memory, key, entry, notes.REWORDED + own.id if own else ENTRY + key)
        if notes.was_forgotten(memory.store, memory.project.id, note._replace(id=key)):
            unshared |= dict.fromkeys((key, note.id), (lines.start + 1, False))
        else:
            _store(memory, note, outdated.pop(note.origin, None))
    for note in outdated.values():
        notes.remove(memory.store, note.id)
    stored = notes.of_team(memory.store, memory.checkout.id)
    bare = [note.id for note in stored if note.anchor and not (note.anchor.surroundings or note.anchor.code)]
    return {"unshared": unshared, "without_code": bare}


def with_code(memory: Memory, note_id: str) -> tuple[Note, Note] | None:
    """Gives the note as it is stored, and as it is with its code."""
    note = notes.get(memory.store, note_id)
    if note and note.anchor and not note.anchor.surroundings:
        with suppress(BackstoryError):
            return note, note._replace(anchor=anchors.capture(memory, *note.anchor[:3]))
    return None


def key_of(entry: TeamEntry) -> str:
    """An entry that a person typed has no id."""
    return entry.id or text_digest(_said(entry))[:12]


def _keyed_items(memory: Memory, file: TeamFile) -> Iterator[tuple[str, Item]]:
    wanted = {SEMANTIC: memory.settings.team.semantic, EPISODIC: memory.settings.team.episodic}
    items = (item for section, is_on in wanted.items() if is_on for item in file.items(section))
    for key, (entry, lines) in _keyed(items):
        text = memory.store.redact(entry.text[:NOTE_BYTES]).strip()
        if text and not chapters.get(memory.store, entry.id):
            # The digest of a text with a secret in it is not to be stored.
            entry = entry._replace(text=text)
            yield key if key == entry.id else key_of(entry._replace(id="")), Item(entry, lines)


def _keyed(items: Iterable[Item]) -> Iterator[tuple[str, Item]]:
    """A union merge can leave an entry twice, or in two wordings under one id."""
    keys, said = set(), set()
    for item in items:
        entry = item.entry
        if entry.text and _said(entry) not in said:
            key = key_of(entry._replace(id="") if entry.id in keys else entry)
            keys.add(key)
            said.add(_said(entry))
            yield key, item


def _said(entry: TeamEntry) -> str:
    return f"{entry.text} {entry.anchor[:3] if entry.anchor else ''}"


def _own_note(memory: Memory, key: str, entry: TeamEntry) -> Note | None:
    """Finds the note that was promoted, that took the entry over, or that says the same of the same file."""
    store, scope = memory.store, memory.scope._replace(team=False)
    found = [*notes.get_many(store, [key]), *notes.with_origin(store, scope, ENTRY + key)]
    found += (
        note
        for note in notes.with_text(store, scope, entry.text)
        if note.status == "current"
        and (
            entry.anchor is None
            or (note.anchor and not same_note.are_on_different_code(note.anchor[:3], entry.anchor[:3]))
        )
    )
    return next((n for n in found if not n.is_team and n.project in (None, scope.project)), None)


def _has_said(memory: Memory, note: Note, text: str) -> bool:
    said = [note.text, *(wording.text for wording in notes.wordings(memory.store, note.id))]
    return text_digest(text) in map(text_digest, said)


def _team_note(memory: Memory, key: str, entry: TeamEntry, origin: str) -> Note:
    return (
        note_of(id_of(key), entry)
        ._replace(
            project=memory.project.id,
            created=entry.created or memory.now(),
            updated=memory.now(),
            origin=origin,
            checkout=memory.checkout.id,
        )
        .with_extra({READ_FROM: text_digest(f"{memory.project.id} {entry!a}")})
    )


def _store(memory: Memory, note: Note, before: Note | None) -> None:
    if before and before.shown_id != note.id:
        notes.remove(memory.store, before.id)
        before = None
    if before and before.extra.get(READ_FROM) == note.extra[READ_FROM]:
        return
    if note.anchor and not note.anchor.surroundings:
        # Lines that a person typed: the code may have moved since.
        waiting = note.anchor._replace(commit=AWAITS_CODE)
        note = note._replace(anchor=waiting).with_extra({anchors.UNVERIFIED: True})
    if before:
        notes.update(memory.store, note._replace(id=before.id))
    else:
        suffix = ID_SUFFIX + os.urandom(3).hex() if notes.get(memory.store, note.id) else ""
        notes.add(memory.store, note._replace(id=note.id + suffix))
