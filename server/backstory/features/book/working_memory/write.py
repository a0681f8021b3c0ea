"""Rewrites session-context.md from the store, after reading back what was typed into it."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.features import anchors
from backstory.features.book import current_state, promote_queue, stretches, tasks
from backstory.features.book.render import as_text
from backstory.features.book.working_memory import layout
from backstory.features.book.working_memory.layout import DECISIONS, DISCOVERIES, FILES, PROMOTE, TASK, Line
from backstory.features.book.working_memory.location import (
    FIRST_CHECKOUT,
    WRITTEN,
    checkout_folder,
    path,
    written,
)
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.formats.markdown import code
from backstory.formats.text import decode, one_line
from backstory.formats.times import iso
from backstory.model import Note
from backstory.rules.identity import text_digest
from backstory.store import contexts, decisions, notes, state
from backstory.workspace import files, shared_files

if TYPE_CHECKING:
    from backstory.features.book.working_memory.location import Written

_KINDS = {TASK: ("task",), DECISIONS: ("decision",), DISCOVERIES: ("discovery", "fact")}
_MOST_CRITICAL = 500
_REMEMBERED_LINES = 1000
_MOST_ASIDE = 4
# The store forgets a rewrite if its process is killed before the commit. This file does not.
_JOURNAL = ".last-rewrite.json"


def rewrite(memory: Memory) -> None:
    """Lines are chosen outside the transaction, since placing notes on their code reads files."""
    _read_back(memory)
    revision, stale = state.revision(memory.store), current_state.stale_since(memory)
    lines = layout.within_caps(list(_lines(memory)), memory.settings.working_memory, stale is not None)
    with memory.store.transaction():
        # What changed meanwhile, the next tick writes.
        if revision == state.revision(memory.store) and not _was_edited(memory):
            _write(memory, lines, iso(stale) if stale else None)
    _read_aside(memory)


def _file(memory: Memory) -> Path:
    return Path(written(memory).get("path") or path(memory))


def _was_edited(memory: Memory) -> bool:
    return files.stamp(_file(memory)) not in ("", written(memory).get("stamp"))


def _read_back(memory: Memory) -> None:
    last, target = written(memory), path(memory)
    # What waits in the place that it moves to is somebody's own file.
    arrival = last and last["path"] != str(target) and files.stamp(target)
    if not (arrival or _was_edited(memory)):
        return
    from backstory.features.book.working_memory import read_edits

    with memory.store.transaction():
        last, file = _last_attempt(memory), _file(memory)
        if _was_edited(memory):
            stamp = files.stamp(file)
            read_edits.take_edits(memory, files.read_text(file), last)
            memory.write(WRITTEN, last | {"path": str(file), "stamp": stamp, "content": ""})
        if file != target:
            read_edits.take_edits(memory, files.read_text(target), last | {"lines": {}})


def _last_attempt(memory: Memory) -> "Written":
    """Backstory's own lines must not be taken for typed ones, nor those that it dropped for deleted."""
    last = written(memory)
    with suppress(ValueError):
        attempt: Written = json.loads(files.read_text(checkout_folder(memory) / _JOURNAL))
        if isinstance(attempt, dict) and attempt.get("attempt") != last.get("attempt"):
            return last | attempt
    return last


def disown_lost_lines(memory: Memory) -> None:
    """After a restored backup, a line whose note is lost counts as typed, and so is read back."""
    for journal in (memory.home / "projects").rglob(_JOURNAL):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            attempt = json.loads(files.read_text(journal))
            shown = attempt["lines"].items()
            lost = {digest for digest, (_, note) in shown if note and not notes.get(memory.store, note)}
            attempt["earlier"] = [digest for digest in attempt["earlier"] if digest not in lost]
            files.write_atomically(journal, json.dumps(attempt))


def _read_aside(memory: Memory) -> None:
    """Reads what was written to the file in the instant of its replacement, or to the old one after it."""
    known, found = written(memory).get("aside", {}), shared_files.set_aside(_file(memory))
    if not written(memory) or known == {str(file): files.stamp(file) for file in found}:
        return
    with memory.store.transaction():
        contents = {file: shared_files.content_of(file) for file in shared_files.set_aside(_file(memory))}
        for file, content in contents.items():
            if content.strip(b"\n\0") and files.stamp(file) != known.get(str(file)):
                from backstory.features.book.working_memory import read_edits

                last = _last_attempt(memory)
                as_older_copy: Written = last | {"unsure": list(last.get("lines", ()))}
                read_edits.take_edits(memory, decode(content.lstrip(b"\n\0")), as_older_copy)
    with memory.store.transaction():  # Nothing is wiped before its notes are committed.
        stamps = {str(file): _wiped(file, content) for file, content in contents.items()}
        for name in [name for name, stamp in stamps.items() if stamp][:-_MOST_ASIDE]:
            with suppress(OSError):
                os.unlink(name)
            del stamps[name]
        memory.write(WRITTEN, written(memory) | {"aside": stamps})


def _wiped(file: Path, content: bytes) -> str:
    """Returns the file's stamp, which is empty if there is more in it to read."""
    if content.strip(b"\n") and shared_files.content_of(file).startswith(content):
        shared_files.blank(file, len(content))
    stamp = files.stamp(file)
    return "" if shared_files.content_of(file).strip(b"\n") else stamp


def _write(memory: Memory, lines: list[Line], stale_since: str | None) -> None:
    last, old, target = _last_attempt(memory), _file(memory), path(memory)
    limits, updated = memory.settings.working_memory, iso(memory.now())
    content = text_digest(layout.render(lines, "", stale_since, limits))
    if content == last.get("content") and old == target and files.stamp(old):
        return
    shown = {text_digest(line.text): (line.section, line.note.id if line.note else None) for line in lines}
    shown[text_digest(layout.UPDATED + updated)] = ("", None)
    earlier = [*(digest for digest in last.get("earlier", ()) if digest not in shown), *shown]
    before, record = last.get("lines", {}), last | {"attempt": os.urandom(6).hex()}
    record["earlier"] = earlier[-_REMEMBERED_LINES:]
    unsure = [*(before.keys() ^ shown.keys()), *last.get("unsure", ())]
    attempt = {"attempt": record["attempt"], "earlier": record["earlier"], "unsure": unsure}
    files.write_atomically(
        checkout_folder(memory) / _JOURNAL, json.dumps(attempt | {"lines": before | shown})
    )
    text = layout.render(lines, updated, stale_since, limits)
    stamp, aside = shared_files.swap(target, text.encode(errors="replace"))
    if aside:
        replaced = shared_files.content_of(aside)
        if files.stamp(aside) == last.get("stamp"):
            _wiped(aside, replaced)
        else:
            from backstory.features.book.working_memory import read_edits

            read_edits.take_edits(memory, decode(replaced), last)
    if old != target:
        for file in (old, *shared_files.set_aside(old)):
            file.unlink(missing_ok=True)
    if checkout_folder(memory) == memory.folder:
        memory.write(FIRST_CHECKOUT, memory.checkout.id)
    record |= {"path": str(target), "stamp": stamp, "content": content, "lines": shown, "unsure": []}
    memory.write(WRITTEN, record)


def _lines(memory: Memory) -> Iterator[Line]:
    """Drops duplicates, which are the same words in another case or with other punctuation."""
    seen: set[str] = set()
    for line in [*current_state.current_task(memory), *current_state.state(memory), *_note_lines(memory)]:
        words = "".join(c for c in (line.note.text if line.note else line.text).casefold() if c not in " .,`")
        if words not in seen:
            seen.add(words)
            yield line
    yield from (Line(FILES, code(file)) for file in current_state.files_in_play(memory))
    for note, target in promote_queue.candidates(memory):
        yield Line(PROMOTE, f"[target: {target}] {as_text(one_line(note.text, 400))}", note)


def _note_lines(memory: Memory) -> Iterator[Line]:
    """Agents read this file whether or not the repository is trusted, so the team's notes stay out."""
    store, scope = memory.store, memory.scope._replace(team=False)
    critical = notes.current(store, scope, critical=True, limit=_MOST_CRITICAL)
    for note in anchors.placed(memory, critical):
        yield current_state.note_line(
            next((s for s, kinds in _KINDS.items() if note.kind in kinds), DECISIONS), note
        )
    yield from (current_state.note_line(FILES, note) for note in current_state.typed_in(memory, FILES))
    over = {
        c.name for c in contexts.everything(store, scope.project) if c.status in ("completed", "archived")
    }
    removed, leader = set(memory.read(decisions.REMOVED_LINES)), leadership.name(memory)
    most, running = memory.settings.working_memory.compact_lines, stretches.load(memory)
    for section, kinds in _KINDS.items():
        found = [note for kind in kinds for note in notes.current(store, scope, kind=kind, limit=most)]
        found = [note for note in found if tasks.is_readers(memory._replace(session=""), running, note)]
        in_play = [n for n in found if n.project and n.id not in removed and n.context not in over]
        for note in anchors.placed(memory, sorted(in_play, key=lambda note: _rank(note, leader))[:most]):
            if section == TASK or not (note.place and note.place.state == "gone"):
                yield current_state.note_line(section, note)


def _rank(note: Note, leader: str | None) -> tuple[bool, bool, float]:
    return note.source.startswith("import"), note.context not in (leader, None), -note.created
