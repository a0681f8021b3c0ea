"""Reads a note's records on the remote, and works out the stamps of those that the first release wrote.

Such a record is the whole note. What it changed is how it differs from the last record that was made on the
same one, which it names without knowing.
"""

from typing import NamedTuple

from backstory.features.memory import Memory
from backstory.features.sync import fields, incoming
from backstory.features.sync.fields import MADE_ON, NEVER, PRESENT, State
from backstory.features.sync.streams import Held, Streams
from backstory.model import Note
from backstory.store.sync import Key

UNKNOWN_PROJECT = "?"


class NoteRecord(NamedTuple):
    held: Held
    note: Note | None
    """None says that it was removed."""
    state: State


def read(memory: Memory, streams: Streams, key: Key, versions: list[Held], worded: float) -> list[NoteRecord]:
    """Returns those that can be read, oldest first. `worded` is when the note's words last changed."""
    found: list[NoteRecord] = []
    bases: dict[str, State] = {}
    for held in reversed(versions):
        (at, by), so_far = held.version, fields.latest(*(record.state.stamps for record in found))
        presence = {PRESENT: fields.after(so_far.get(PRESENT, NEVER), at, by)}
        if held.value is None:
            found.append(NoteRecord(held, None, State(held.stamps or so_far | presence, {})))
            bases = {name: base for name, base in bases.items() if name and held.stamps}
            continue
        with streams.skipping(held.where):
            project = UNKNOWN_PROJECT if held.project is None else held.project
            note = incoming.checked_note(memory, key, project, held.value, at)
            made_on = str(held.value.get(MADE_ON, ""))
            if held.stamps is not None:
                state = State(held.stamps, fields.marks_of(note))
            elif made_on in bases:
                state = fields.changed(bases[made_on], note, at, 0, by)
            else:
                state = fields.first(note, worded if worded <= note.updated else 0, by)
                if any(record.note is None for record in found):
                    state.stamps.update(presence)
            bases[made_on] = state
            found.append(NoteRecord(held, note, state))
    return found
