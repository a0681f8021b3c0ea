"""Merges notes field by field, and keeps the remote's newest record of each equal to the result.

The first release takes that record whole, and drops its own unsent change if that is older. So a record is
dated only just after the one before it: the release's change then wins there, is sent, and is merged here.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features.memory import Memory
from backstory.features.sync import fields, incoming, note_records, outgoing, wire
from backstory.features.sync.fields import MADE_ON, NEVER, PRESENT, State
from backstory.features.sync.note_records import UNKNOWN_PROJECT, NoteRecord
from backstory.features.sync.streams import Held, Streams
from backstory.features.sync.wire import Record, Stamp
from backstory.formats import records
from backstory.model import Json, Note
from backstory.store import notes, sync, turns
from backstory.store.notes import Wording
from backstory.store.sync import Key, Seen, Version

_KEPT_AS = "note_fields"
# The first release dates a change at least a hundred times as far after the record that it was made on.
_JUST_AFTER = 0.00001


class Known(NamedTuple):
    """The store keeps this of each note between syncs."""

    state: State
    digest: str = ""
    at: float = 0.0
    """The newest record that was seen had this date."""
    into: str | None = None
    settled: str = ""
    """While the records and the stamps have this digest, there is nothing to take or send."""


class NoteMerge:
    def __init__(
        self, memory: Memory, streams: Streams, held: dict[Key, list[Held]], seen: dict[Key, Seen]
    ) -> None:
        self._memory, self._store, self._streams = memory, memory.store, streams
        self._held = {key.name: versions for key, versions in held.items() if key.type == "note"}
        self._known = {
            key.name: _loaded(each.digest)
            for key, each in seen.items()
            if key.type == _KEPT_AS and each.digest
        }
        self._seen_whole = {key.name: each for key, each in seen.items() if key.type == "note"}
        self._read: dict[str, list[NoteRecord]] = {}
        self._worded = _edit_times(held)

    @property
    def merged_into(self) -> dict[str, str]:
        """Leads from each note that some machine took for a copy to the one that it kept."""
        there = {name: held.into for name, versions in self._held.items() for held in versions if held.into}
        return there | {name: known.into for name, known in self._known.items() if known.into}

    def stamp_changes(self) -> None:
        """Stamps all that was made, changed or removed here since the last look."""
        here = {note.id: note for note in sync.own_notes(self._store)}
        forgotten = {tombstone.id for tombstone in notes.tombstones(self._store)} - here.keys()
        erased = [Key(_KEPT_AS, "", name) for name in forgotten if self._known.pop(name, None)]
        turns.each(
            self._store, erased, lambda key: sync.put_seen(self._store, {key: Seen(Version(0, ""), "")})
        )
        names = (here.keys() | self._known.keys() | self._seen_whole.keys()) - forgotten
        due = [n for n in names if n not in self._known or self._known[n].digest != _digest(here.get(n))]
        turns.each(self._store, due, self._stamp)

    def receive(self, forgotten: set[str]) -> list[Key]:
        due = [name for name in self._held if name not in forgotten and not self._is_settled(name)]
        taken = turns.those(self._store, due, lambda name: self._stamp(name) and self._take(name))
        return [Key("note", "", name) for name in taken]

    def keep_overruled_wordings(self) -> None:
        def keep(name: str) -> None:
            if note := self._own(name):
                for text in dict.fromkeys(record.note.text for record in self._read[name] if record.note):
                    if text != note.text:
                        wording = Wording(note.updated, text, incoming.OVERRULED)
                        incoming.keep_wording(self._memory, name, wording)

        turns.each(self._store, self._read, keep)

    def mark_as_copy(self, name: str, into: str) -> None:
        if name in self._known:
            self._keep(name, self._known[name]._replace(into=into))

    def unsent(self) -> Iterator[Record]:
        found: list[Record | None] = []
        due = [name for name in self._known if not self._is_settled(name)]
        turns.each(self._store, due, lambda name: found.append(self._unsent(name)))
        return filter(None, found)

    def _unsent(self, name: str) -> Record | None:
        if not self._stamp(name):
            return None
        known, note, found = self._known[name], self._own(name), self._records(name)
        newest = found[-1] if found else None
        if note is None:
            is_due = bool(newest and newest.note)
        else:
            is_due = not (newest and newest.note and newest.state.stamps == known.state.stamps)
        known = known._replace(at=max(known.at, newest.held.version.at if newest else 0))
        if not is_due and len(found) == len(self._held.get(name, ())):
            known = known._replace(settled=self._basis(name))
        self._keep(name, known)
        return _record(name, note, known) if is_due else None

    def _stamp(self, name: str) -> bool:
        """Stamps the note as it is at this moment. Returns False if it has been forgotten."""
        note = self._own(name)
        if note is None and sync.is_forgotten(self._store, name):
            return False
        known = self._known.get(name)
        if known is None and (note or name in self._seen_whole):
            known = self._without_stamps(name, note)
        if known and known.digest != _digest(note):
            known = known._replace(state=self._stamped(known.state, note), digest=_digest(note))
        if known:
            self._keep(name, known)
        return True

    def _stamped(self, base: State, note: Note | None) -> State:
        at, by = note.updated if note else 0, _digest(note)[:8] or "removed"
        stamps = dict(base.stamps)
        if bool(note) != bool(base.marks):
            stamps[PRESENT] = fields.after(stamps.get(PRESENT, NEVER), at, by)
        if note is None:
            return State(stamps, {})
        return fields.changed(State(stamps, base.marks), note, at, self._worded_here(note), by)

    def _without_stamps(self, name: str, note: Note | None) -> Known | None:
        """The note is new, was last synced by the first release, or has come through a repair."""
        seen, found = self._seen_whole.get(name), self._records(name)
        base = next((record.state for record in found if seen and record.held.version == seen.version), None)
        if seen and base:
            item = note and outgoing.note_item(note)
            if note and item and seen.digest == wire.digest([item.project, item.value]):
                return Known(base._replace(marks=fields.marks_of(note)), _digest(note))
            return Known(base, "changed")
        values = [record.state for record in found if record.note]
        if note is None:
            return Known(values[0], "changed") if values else None
        stamps, marks = fields.first(note, self._worded_here(note), _digest(note)[:8])
        # A value that the remote has had is no news, and the remote knows better how old it is.
        news = {f: stamps[f] for f in stamps if all(state.marks.get(f) != marks.get(f) for state in values)}
        return Known(State(news, marks), _digest(note))

    def _take(self, name: str) -> bool:
        """Returns whether the note changed here."""
        found, key = self._records(name), Key("note", "", name)
        known = self._known.get(name, Known(State({}, {})))
        before = self._own(name)
        merged, stamps = _merged(name, before, known.state.stamps if before else {}, found)
        if merged is None or merged.project == UNKNOWN_PROJECT:
            return False
        removals = [record.state.stamps for record in found if record.note is None]
        removals += [known.state.stamps] if PRESENT in known.state.stamps and not before else []
        removal = max(removals, key=lambda each: each.get(PRESENT, NEVER), default={})
        is_removed = removal.get(PRESENT, NEVER) > stamps.get(PRESENT, NEVER)
        # A removal loses to new words or a new status. A copy's other changes are passed on too.
        into = known.into or next((record.held.into for record in found if record.held.into), None)
        watched = ("text", "state", *(("kind", "critical", "project") if into else ()))
        if is_removed and all(stamps.get(field, NEVER) <= removal.get(field, NEVER) for field in watched):
            if before and any(record.held.stamps == removal for record in found):
                notes.remove(self._store, name)
            elif before:
                incoming.remove(self._memory, key)
        elif before is None or fields.split(merged) != fields.split(before) or MADE_ON in before.extra:
            incoming.put(self._memory, key, merged.project or "", records.note_record(merged))
        note = self._own(name)
        if note is None:
            stamps = removal
        elif is_removed:
            stamps[PRESENT] = fields.after(removal[PRESENT], 0, "kept")
        state = State(stamps, fields.marks_of(note) if note else {})
        self._keep(name, known._replace(state=state, digest=_digest(note), into=into))
        return _digest(note) != _digest(before)

    def _own(self, name: str) -> Note | None:
        return note if (note := notes.get(self._store, name)) and not note.is_team else None

    def _worded_here(self, note: Note) -> float:
        return incoming.worded_at(self._memory, note.id)

    def _records(self, name: str) -> list[NoteRecord]:
        if name not in self._read:
            key, versions = Key("note", "", name), self._held.get(name, [])
            self._read[name] = note_records.read(
                self._memory, self._streams, key, versions, self._worded[name]
            )
        return self._read[name]

    def _basis(self, name: str) -> str:
        return wire.digest(
            [[held.version for held in self._held.get(name, ())], self._known[name].state.stamps]
        )

    def _is_settled(self, name: str) -> bool:
        return name in self._known and self._known[name].settled == self._basis(name)

    def _keep(self, name: str, known: Known) -> None:
        if self._known.get(name) != known:
            self._known[name] = known
            sync.put_seen(self._store, {Key(_KEPT_AS, "", name): Seen(Version(0, ""), json.dumps(known))})


def _merged(
    name: str, note: Note | None, own: dict[str, Stamp], found: list[NoteRecord]
) -> tuple[Note | None, dict[str, Stamp]]:
    """Gives each field the value with the greatest stamp."""
    values: Json = fields.split(note) if note else {}
    stamps = dict(own)
    for record in reversed(found):
        if record.note:
            theirs = fields.split(record.note)
            values = values or dict(theirs)
            for field, stamp in record.state.stamps.items():
                if stamp > stamps.get(field, NEVER):
                    values[field], stamps[field] = theirs.get(field), stamp
    return fields.joined(name, values) if values else None, stamps


def _record(name: str, note: Note | None, known: Known) -> Record:
    version = wire.digest([known.state.stamps, known.at])
    return Record(
        type="note",
        project=(note and note.project) or "",
        name=name,
        at=known.at + _JUST_AFTER,
        version=version,
        value=records.note_record(note) | {MADE_ON: version} if note else None,
        stamps=known.state.stamps,
        into=None if note else known.into,
    )


def _edit_times(held: dict[Key, list[Held]]) -> defaultdict[str, float]:
    times = defaultdict[str, float](float)
    for key, versions in held.items():
        if key.type == "wording":
            with suppress(Refusal):  # It is reported when the wording is taken.
                read = wire.checked(wire.WordingValue, versions[0].value)
                times[read.note] = max(times[read.note], 0 if read.why == incoming.OVERRULED else read.at)
    return times


def _digest(note: Note | None) -> str:
    return wire.digest(fields.split(note)) if note else ""


def _loaded(text: str) -> Known:
    (stamps, marks), *rest = json.loads(text)
    return Known(State({name: tuple(stamp) for name, stamp in stamps.items()}, marks), *rest)
