"""Gathers the notes that a change is checked against: the team's from git, and the user's from a store."""

from contextlib import suppress
from typing import NamedTuple

from backstory.config import TEAM_FILE
from backstory.errors import Refusal
from backstory.features.memory import Memory
from backstory.features.notes import entry_key
from backstory.features.team import read
from backstory.model import Note
from backstory.rules.same_note import with_reach
from backstory.store import notes
from backstory.workspace import files
from backstory.workspace.changes import Change


class Known(NamedTuple):
    note: Note
    line: int = 0
    """A team note has this line in its file."""
    earlier: Note | None = None
    """This is the team's note as it was before the change."""
    own: Note | None = None
    """This is the user's copy of a team note, which they may have confirmed and not yet shared."""
    reworded: float = 0.0
    """The user last reworded it then."""


def known_notes(change: Change, memory: Memory | None) -> list[Known]:
    team = _of_team(change) if memory is None or memory.scope.team else {}
    if memory is None:
        return list(team.values())
    store, scope, own = memory.store, memory.scope, []
    stored = [*notes.current(store, scope, anchored=True), *notes.current(store, scope, reaching=True)]
    for note in {note.id: note for note in stored}.values():
        wordings = [] if note.is_team else notes.wordings(store, note.id)
        key = note.shown_id if note.is_team else read.id_of(entry_key(memory, note))
        if shared := team.get(key):
            is_reworded = note.text != shared.note.text and shared.note.text in (w.text for w in wordings)
            # What the user has added to their copy holds for them already.
            wider = shared.note if note.is_team else with_reach(shared.note, note.paths, note.never)
            team[key] = shared._replace(
                note=wider, own=note, reworded=wordings[-1].at if is_reworded else 0.0
            )
        elif not note.is_team:
            own.append(Known(note, reworded=wordings[-1].at if wordings else 0.0))
    return [*team.values(), *own]


def _of_team(change: Change) -> dict[str, Known]:
    before, after = change.content("before", TEAM_FILE), change.content("after", TEAM_FILE)
    if before is None and after is None:
        after = files.read_bytes(
            change.root, TEAM_FILE
        )  # It is not committed yet, or is newer than the range.
    now = read.entries_in(after) if after else {}
    then = now if before == after else {}
    if before and before != after:
        with suppress(Refusal):  # The change may be what mends the file.
            then = read.entries_in(before)
    return {
        key: Known(
            note := read.note_of(key, item.entry),
            item.lines.start + 1,
            note if then is now else read.note_of(key, then[key].entry) if key in then else None,
        )
        for key, item in now.items()
    }
