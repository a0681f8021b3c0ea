"""Erases a note from everything that holds its words: the store, and the files that lie beside it."""

import json
import mmap
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypedDict

from backstory.errors import Refusal, StoreError
from backstory.features import notes as note_features
from backstory.features import timeline
from backstory.features.book import scrub
from backstory.features.history.exchanges import erasing, live
from backstory.features.memory import Memory
from backstory.formats.text import one_line, well_formed
from backstory.model import MINUTE, Note
from backstory.rules.identity import text_digest
from backstory.store import backups, exchanges, imports, notes, recovery, schema, search_index, slack, sweeps
from backstory.store.database import Store
from backstory.store.exchanges import Exchange
from backstory.store.notes import Tombstone
from backstory.store.state import Key
from backstory.workspace import files, log, sync_remote


def remove_those_with(candidates: Iterable[Path], traces: Sequence[str]) -> None:
    for file in candidates:
        with suppress(FileNotFoundError):
            if _holds(file, traces):
                remove(file)


def drop_lines_with(file: Path, traces: Sequence[str]) -> None:
    lines = re.findall(r".*\n|.+", files.read_text(file))
    kept = [line for line in lines if not re.search(_pattern(traces), line.encode())]
    if kept != lines:
        files.write_atomically(file, "".join(kept))


def remove(file: Path) -> None:
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(f"Cannot erase {file}: {error.strerror}") from error


def _holds(file: Path, traces: Sequence[str]) -> bool:
    if not os.path.getsize(file):
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return re.search(_pattern(traces), content) is not None


def _pattern(traces: Sequence[str]) -> bytes:
    """Matches each text as it is and as JSON spells it, in any case."""
    spellings = {each for trace in traces for each in (trace, json.dumps(trace, ensure_ascii=False)[1:-1])}
    return b"(?i)" + b"|".join(re.escape(each.encode()) for each in spellings)


# Fewer characters than this turn up in texts that have nothing to do with the note.
_SHORTEST_TEXT, _SHORTEST_LINE = 12, 30
# By its start alone a line is also found where it was cut.
_TRACE_LENGTH = 80
_MOST_TRACES = 100
_SHORTEST_ID = 4
_ABANDONED_SECONDS = MINUTE


class _Erasure(TypedDict):
    tombstone: list[Any]
    texts: list[str]
    since: float


_UNFINISHED = Key[dict[str, _Erasure]]("erasing", {}, "store")
"""The notes are gone, and their words are still being looked for everywhere else."""


def forget(memory: Memory, note_id: str) -> Note:
    if any(erased.startswith(note_id) for erased in memory.read(_UNFINISHED)):
        finish(memory)
    with memory.store.transaction():
        doomed = [note := note_features.own(memory, note_id)]
        for each in doomed:  # The notes that it replaced show in its history, and so go with it.
            erase(memory, each, memory.now())
            doomed += notes.replaced_by(memory.store, each.id)
    sync_remote.clear_leftovers(memory.home / "sync", older_than=0)
    return note_features.placed(memory, note)


def erase(memory: Memory, note: Note, at: float) -> None:
    """Leaves only a digest, so that importing or gathering it again does not bring it back.

    The note goes at once. The search for its words takes long in a large store, so it follows the commit.
    """
    store, tombstone = memory.store, Tombstone(note.id, note.project, text_digest(note.text), note.origin, at)
    with store.transaction():
        texts = [note.text, *(wording.text for wording in notes.wordings(store, note.id))]
        erasure = _Erasure(tombstone=list(tombstone), texts=texts, since=memory.now())
        memory.write(_UNFINISHED, memory.read(_UNFINISHED) | {note.id: erasure})
        _remove_note(store, tombstone)
        for file in memory.home.glob("briefs/*.jsonl"):
            drop_lines_with(file, [note.id, *_traces(texts)])
        store.after_commit("erasing", lambda: finish(memory))


def exchanges_named(memory: Memory, given: str, *, whole_session: bool = False) -> list[Exchange]:
    """Takes an exchange's id or a session's, or the start of one. A note's id names no exchange."""
    store, project, wanted = memory.store, memory.project.id, well_formed(given).strip()
    if not whole_session and (len(wanted) < _SHORTEST_ID or notes.starting_with(store, wanted.lower())):
        return []
    live.catch_up(memory)
    if len(wanted) >= _SHORTEST_ID and (matches := exchanges.starting_with(store, wanted.lower())):
        found, *others = matches
        if others:
            raise Refusal(f"Several exchanges have an id that starts with {wanted}: give more of it")
        return exchanges.in_session(store, found.project, found.session) if whole_session else [found]
    if not whole_session:
        return []
    name = wanted.partition(":")[2] or wanted
    sessions = exchanges.sessions_starting_with(store, project, name) if len(name) >= _SHORTEST_ID else []
    if name and (
        found_all := exchanges.in_session(store, project, sessions[0] if len(sessions) == 1 else name)
    ):
        return found_all
    if sessions:
        raise Refusal(f"Several sessions have an id that starts with {name}: give more of it")
    raise Refusal(f"There is no session or exchange with the id {one_line(wanted, 40)!r}")


def forget_exchanges(
    memory: Memory, doomed: Sequence[Exchange], *, whole_session: bool = False
) -> list[Note]:
    """Erases exchanges of one session. Returns the automatic notes that quoted them, and went with them."""
    until, ids = memory.now() if whole_session else None, [each.id for each in doomed]
    quotations = erasing.Quotations(each.text for each in doomed)
    quoting = [
        note
        for note in imports.all_notes(memory.store, doomed[0].project)
        if note.is_automatic and not note.is_team
        if note.extra.get("from") in ids or (not note.extra.get("from") and quotations.has_all_of(note.text))
    ]
    with memory.store.transaction():
        for note in quoting:
            erase(memory, note, memory.now())
    texts = [text for each in doomed for text in (each.request, *(step.text for step in each.steps))]
    uneditable = _edit_backups(
        backups.listing(memory.store.path), lambda backup: erasing.erase(backup, doomed, until)
    )
    _erase_files(memory, uneditable, [*ids, *_traces([each.request for each in doomed]), *_traces(texts)])
    erasing.erase(memory.store, doomed, until)
    scrub.scrub_files(memory, quotations.has_part_of)
    _leave_no_byte(memory.store)
    sync_remote.clear_leftovers(memory.home / "sync", older_than=0)
    return quoting


def finish_abandoned(memory: Memory) -> None:
    """Takes over from a process that was killed half-way."""
    with suppress(StoreError):
        unfinished = memory.read(_UNFINISHED).values()
        if any(abs(memory.now() - erasure["since"]) > _ABANDONED_SECONDS for erasure in unfinished):
            finish(memory)


def finish(memory: Memory) -> None:
    """Every step can be taken again, so it does no harm if two processes take them."""
    store = memory.store
    with store.transaction():
        erasures = memory.read(_UNFINISHED)
        if not erasures:
            return
        memory.write(_UNFINISHED, {key: each | {"since": memory.now()} for key, each in erasures.items()})
    tombstones = [Tombstone(*erasure["tombstone"]) for erasure in erasures.values()]
    texts = [text for erasure in erasures.values() for text in erasure["texts"]]
    traces = [trace for erasure in erasures.values() for trace in _traces(erasure["texts"])]
    edited: set[Path] = set()

    def erase_in(backup: Store) -> None:
        for tombstone in tombstones:
            _remove_note(backup, tombstone)
        _amend(backup, dict.fromkeys(tombstone.id for tombstone in tombstones))
        _erase_rows(backup, traces)
        scrub.scrub_chapters(memory._replace(store=backup), texts)

    def erase_beside_the_store() -> None:
        for draft in backups.drafts(store.path):  # First, or one could become a backup unseen.
            remove(draft)
        new = set(backups.listing(store.path)) - edited
        edited.update(new)
        _erase_files(memory, _edit_backups(new, erase_in), [*erasures, *traces])

    _erase_rows(store, traces)
    scrub.scrub(memory, texts)
    erase_beside_the_store()
    _amend(store, {key: each | {"texts": []} for key, each in erasures.items()})
    _leave_no_byte(store)
    erase_beside_the_store()  # A backup may have been taken meanwhile.
    _amend(store, dict.fromkeys(erasures))


def _amend(store: Store, erasures: Mapping[str, _Erasure | None]) -> None:
    with store.transaction():
        amended = {key: erasures.get(key, each) for key, each in _UNFINISHED.read(store).items()}
        _UNFINISHED.write(store, {key: each for key, each in amended.items() if each})


def _remove_note(store: Store, tombstone: Tombstone) -> None:
    notes.remove(store, tombstone.id)
    notes.add_tombstone(store, tombstone)


def _erase_rows(store: Store, traces: Sequence[str]) -> None:
    sweeps.drop_events_with(store, traces)
    erasing.cut_out(store, traces)


def _leave_no_byte(store: Store) -> None:
    search_index.scrub(store)
    slack.clear(store)


def _edit_backups(backup_files: Iterable[Path], erase_in: Callable[[Store], object]) -> list[Path]:
    """Returns those that it cannot edit, because they are damaged or of another schema."""
    uneditable = []
    for file in backup_files:
        uneditable.append(file)
        with suppress(StoreError), closing(Store(file, is_backed_up=False)) as backup:
            if backups.schema_of(file) == len(schema.MIGRATIONS):
                with backup.transaction():
                    erase_in(backup)
                _leave_no_byte(backup)
                uneditable.pop()
    return uneditable


def _erase_files(memory: Memory, uneditable: list[Path], traces: list[str]) -> None:
    home, store_path = memory.home, memory.store.path
    # A report is made anew whenever it is asked for.
    for file in (*backups.drafts(store_path), *home.glob(f"projects/*/{timeline.FILE}")):
        remove(file)
    leftovers = [*recovery.damaged_copies(store_path), *home.glob("spool/*/*.json"), *files.drafts_in(home)]
    remove_those_with([*uneditable, *leftovers], traces)
    for file in log.paths(home):
        drop_lines_with(file, traces)


def _traces(texts: Sequence[str]) -> list[str]:
    found: list[str] = []
    for text in texts:
        lines = [line.strip().rstrip(".。") for line in text.split("\n")]
        shortest = _SHORTEST_TEXT if len(lines) == 1 else _SHORTEST_LINE
        telling = [line for line in lines if len(line) >= shortest]
        found += telling[:20] or [whole for whole in (text, one_line(text)) if len(whole) >= _SHORTEST_TEXT]
    return list(dict.fromkeys(trace[:_TRACE_LENGTH] for trace in found))[:_MOST_TRACES]
