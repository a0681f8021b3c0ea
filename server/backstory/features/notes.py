"""Writes, lists and corrects lasting notes.

A team note's `origin` names its entry in `.memory.md`. An entry that stands for one of the user's own notes
gets no team note, unless the team has reworded it: then the team's note hides the user's in that checkout.
"""

from collections.abc import Sequence
from functools import partial
from typing import Final

from backstory.config import NOTE_BYTES, TEAM_FILE
from backstory.errors import Refusal
from backstory.features import anchors, tracking
from backstory.features.anchors.locate import Buffers
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.formats.text import one_line, split_lines, with_line_feeds
from backstory.model import NOTE_KINDS, Anchor, Note
from backstory.rules import reach, same_note
from backstory.rules.identity import context_name, with_id
from backstory.rules.secrets.redaction import REDACTED
from backstory.rules.terms import PASSAGE_CHARACTERS
from backstory.store import notes
from backstory.store.notes import REWORDED, Wording
from backstory.store.state import Key

_LONGEST_NEVER = 500

ENTRY = "team:"
READ_FROM: Final = "team_entry"
"""`Note.extra` keeps the entry's digest here, so that a team note is rewritten only when its entry is."""

BOOTSTRAP_TEXT: "Key[str]" = Key("bootstrap", "", "checkout")
"""This section of `.memory.md` opens every brief."""


def taken_over(memory: Memory, note: Note) -> Note:
    """A person who changes a team note changes it for themselves, until they promote it again."""
    if not note.is_team:
        return note
    if memory.for_agent:
        raise Refusal(f"Note {note.shown_id} is the team's: a person changes it in {TEAM_FILE}")
    if hidden := hidden_by(memory, note):
        if hidden.text not in (wording.text for wording in notes.wordings(memory.store, hidden.id)):
            notes.keep_wording(memory.store, hidden.id, Wording(memory.now(), hidden.text, "reworded"))
        notes.remove(memory.store, note.id)
        hidden = hidden._replace(text=note.text, kind=note.kind, critical=note.critical, status="current")
        if (hidden.paths, hidden.never) != (note.paths, note.never):
            hidden = hidden.with_extra({"paths": note.paths, "never": note.never})
        return notes.update(memory.store, hidden)
    extra = note.extra.copy()
    extra.pop(READ_FROM, None)
    return note._replace(checkout=None, source="user", extra=extra)


def hidden_by(memory: Memory, note: Note) -> Note | None:
    origin = note.origin or ""
    return notes.get(memory.store, origin.removeprefix(REWORDED)) if origin.startswith(REWORDED) else None


def entry_key(memory: Memory, note: Note) -> str:
    """Returns the id that the note's entry has in the file, or will have."""
    note = hidden_by(memory, note) or note
    return note.origin.removeprefix(ENTRY) if note.origin and note.origin.startswith(ENTRY) else note.id


def remember(
    memory: Memory,
    text: str,
    *,
    kind: str | None = None,
    context: str | None = None,
    is_global: bool = False,
    critical: bool = False,
    anchor: Anchor | None = None,
    supersedes: str | None = None,
    source: str = "user",
    paths: Sequence[str] = (),
    never: Sequence[str] = (),
) -> Note:
    """A note that supersedes another takes over its kind, scope, context and place unless told otherwise.

    It does not take over what a rule forbids, since the new words may allow just that.
    """
    now = memory.now()
    old = find(memory, supersedes) if supersedes else None
    if is_global and (anchor or paths):
        raise Refusal("A global note cannot sit on one project's code")
    if old:
        is_global = is_global or (old.project is None and not (anchor or paths))
        if not (is_global or anchor or paths):
            anchor, paths = _anchor_to_inherit(memory, old), old.paths
        context = context or old.context
    elif not (context or is_global):
        context = leadership.name(memory)
    note = Note(
        checked_text(memory, text),
        checked_kind(kind or (old.kind if old else "fact")),
        project=None if is_global else memory.project.id,
        context=context_name(memory.store.redact(context or "")) or None,
        critical=critical or bool(old and old.critical),
        created=now,
        updated=now,
        source=source,
        anchor=anchor,
    )
    note = same_note.with_reach(note, paths, [_checked_never(memory, each) for each in never])
    with memory.store.transaction():
        twin = _twin(memory, note)
        if not twin and notes.was_forgotten(memory.store, note.project, note):
            from backstory.store import sync

            # By a slow clock it would seem to have been said before another machine forgot it.
            note = note._replace(created=max(now, sync.forgotten_at(memory.store, note.text)))
        stored = _strengthen(memory, twin, note) if twin else notes.add(memory.store, note)
        if old and old.id != stored.id:
            supersede(memory, old, stored)
        if not twin:
            tracking.record(memory, "note", {"id": stored.id, "kind": stored.kind})
    return placed(memory, stored)


def gather(memory: Memory, note: Note) -> Note | None:
    """Keeps an automatic note, unless it is known, was finished or replaced, or was forgotten."""
    text = memory.store.redact(note.text).strip()
    if not (text and memory.settings.tracking.gather) or len(text.encode()) > NOTE_BYTES:
        return None
    created = note.created or memory.now()
    note = note._replace(
        text=text,
        project=memory.project.id,
        context=note.context or leadership.name(memory),
        source=note.source if note.is_automatic else "auto",
        created=created,
        updated=created,
    )
    with memory.store.transaction():
        known = notes.with_text(memory.store, memory.scope, text)
        if known or notes.was_forgotten(memory.store, note.project, note):
            return None
        return notes.add(memory.store, note)


def current(
    memory: Memory,
    *,
    path: str | None = None,
    lines: tuple[int, int] | None = None,
    kind: str | None = None,
    context: str | None = None,
    stale: bool = False,
    automatic: bool = False,
    buffers: Buffers | None = None,
) -> list[Note]:
    """Lists the notes newest first, each placed on its code as it is now. `path` may be a folder."""
    listed = partial(
        notes.current,
        memory.store,
        memory.scope,
        kind=kind and checked_kind(kind),
        context=context and context_name(memory.store.redact(context)),
        automatic=automatic,
    )
    found = listed(anchored=stale or path is not None)
    if path is not None:
        found += (note for note in listed(reaching=True) if not note.anchor)
        found.sort(key=lambda note: -note.created)
    return [
        note
        for note in anchors.placed(memory, found, buffers)
        if (note.is_stale or not stale) and (path is None or _is_on(note, path, lines))
    ]


def _is_on(note: Note, path: str, lines: tuple[int, int] | None) -> bool:
    place = note.place
    if place and lines:
        return place.path == path and place.start_line <= lines[1] and lines[0] <= place.end_line
    named = [place.path] if place else note.paths
    is_inside = any(path in (".", each) or each.startswith(f"{path}/") for each in named)
    return is_inside or reach.covers(note.paths, path)


def find(memory: Memory, note_id: str) -> Note:
    """Finds a note by its id or the start of it.

    Ids are unique in the store, so a hit from another project works too.
    """
    scope = memory.scope

    def starting_with(prefix: str) -> list[Note]:
        found = notes.starting_with(memory.store, prefix)
        visible = [
            n for n in found if not n.is_foreign or (scope.team and n.checkout in (None, scope.checkout))
        ]
        # Of those that show one id, the one that this checkout shows comes last, and stays.
        visible.sort(key=lambda note: (note.is_team, note.project == scope.project))
        return list({note.shown_id: note for note in visible}.values())

    return with_id("note", note_id, starting_with)


def edit(
    memory: Memory,
    note_id: str,
    text: str | None = None,
    *,
    kind: str | None = None,
    critical: bool | None = None,
) -> Note:
    """Whoever rewords an automatic note vouches for it. The old wording stays in its history."""
    with memory.store.transaction():
        old = own(memory, note_id)
        note = old._replace(
            text=old.text if text is None else checked_text(memory, text),
            kind=checked_kind(kind or old.kind),
            critical=old.critical if critical is None else critical,
            source=_author(memory) if old.is_automatic else old.source,
        )
        if note.text != old.text:
            notes.keep_wording(memory.store, old.id, Wording(memory.now(), old.text, "edited"))
            if (twin := _twin(memory, note)) and twin.id != note.id and not twin.is_team:
                supersede(memory, twin, note)
        note = change(memory, note)
    return placed(memory, note)


def keep(memory: Memory, note_id: str) -> Note:
    """It also brings back a gathered note that was withdrawn or discarded."""
    with memory.store.transaction():
        note = find(memory, note_id)
        if note.is_withdrawn:
            change(memory, note._replace(status="current", superseded_by=None))
    return edit(memory, note_id)


def task(memory: Memory, note_id: str) -> Note:
    note = find(memory, note_id)
    if not note.is_task:
        raise Refusal(f"Note {note.shown_id} is a {note.kind}, not a task: edit or forget it instead")
    return note


def done(memory: Memory, note_id: str) -> Note:
    with memory.store.transaction():
        note = change(memory, taken_over(memory, task(memory, note_id))._replace(status="done"))
    return placed(memory, note)


def discard(memory: Memory, note_id: str) -> Note:
    """The note stays in the store as replaced by nothing, which keeps it from being gathered again."""
    with memory.store.transaction():
        note = find(memory, note_id)
        if not note.is_automatic or note.status != "current":
            raise Refusal("Only a current note that Backstory gathered can be discarded")
        return change(memory, note._replace(status="superseded", superseded_by=None))


def restore(memory: Memory, note_id: str) -> Note:
    with memory.store.transaction():
        note = find(memory, note_id)
        if not note.is_withdrawn or note.superseded_by:
            raise Refusal("That note was not discarded")
        return change(memory, note._replace(status="current"))


def supersede(memory: Memory, old: Note, new: Note) -> None:
    change(memory, own(memory, old.id)._replace(status="superseded", superseded_by=new.id))


def combined(kept: Note, other: Note) -> Note:
    """When two notes become one, it loses neither a telling kind, nor being critical, an author or a rule."""
    return same_note.merged(kept, other, ("kind", "critical", "source", "extra"))


def is_claim(note: Note) -> bool:
    """Says whether another note could contradict it. Two tasks can both be due, and a long text says much."""
    return not note.is_task and len(note.text) <= PASSAGE_CHARACTERS


def history(memory: Memory, note: Note) -> list[Wording]:
    """Lists its earlier wordings and the notes that it replaced, oldest first."""
    past: list[Wording] = []
    waiting, seen = [note], {note.id}
    while waiting:
        newer = waiting.pop()
        past += notes.wordings(memory.store, newer.id)
        older = [old for old in notes.replaced_by(memory.store, newer.id) if old.id not in seen]
        past += (Wording(old.updated, old.text, "superseded") for old in older)
        seen.update(old.id for old in older)
        waiting += older
    return sorted(past)


def own(memory: Memory, note_id: str) -> Note:
    """Finds a note and makes it the store's to change."""
    return taken_over(memory, find(memory, note_id))


def change(memory: Memory, note: Note) -> Note:
    return notes.update(memory.store, note._replace(updated=memory.now()))


def placed(memory: Memory, note: Note, buffers: Buffers | None = None) -> Note:
    return placed_by_id(memory, [note], buffers)[note.id]


def placed_by_id(memory: Memory, found: list[Note], buffers: Buffers | None = None) -> dict[str, Note]:
    """Another project's note gets no place, since its code is not in this checkout."""
    here = anchors.placed(memory, [note for note in found if note.project == memory.project.id], buffers)
    return {note.id: note for note in found + here}


def checked_text(memory: Memory, text: str) -> str:
    if len(text) > NOTE_BYTES or len(text.encode(errors="replace")) > NOTE_BYTES:
        raise Refusal(f"A note holds at most {NOTE_BYTES:,} bytes: keep the gist, or import the file")
    kept = memory.store.redact(with_line_feeds(text).lstrip("\ufeff")).strip()
    if not kept:
        raise Refusal("A note needs some text")
    return kept


def _checked_never(memory: Memory, text: str) -> str:
    if not text.strip() or len(split_lines(text)) > 1 or len(text) > _LONGEST_NEVER:
        raise Refusal(f"What a rule forbids is some text on one line, of at most {_LONGEST_NEVER} characters")
    if memory.store.redact(text) != text:
        raise Refusal("What the rule forbids looks like a secret, which is never stored: give only its start")
    return text


def was_redacted(given: str, note: Note) -> bool:
    return note.text.count(REDACTED) > given.count(REDACTED)


def checked_kind(kind: str) -> str:
    if kind.strip().lower() not in NOTE_KINDS:
        raise Refusal(f"There is no kind {one_line(kind, 40)!r}: choose from {', '.join(NOTE_KINDS)}")
    return kind.strip().lower()


def _twin(memory: Memory, note: Note) -> Note | None:
    """The same words are one note, unless they were put on two different pieces of code."""
    for other in notes.with_text(memory.store, memory.scope, note.text):
        if other.status != "current":
            continue
        place = note.anchor and placed(memory, other).place
        there = place[:3] if place and place.state != "gone" else None
        if not same_note.are_on_different_code(note.anchor and note.anchor[:3], there):
            return other
    return None


def _strengthen(memory: Memory, twin: Note, said_again: Note) -> Note:
    """Saying a note again can add to it or name another kind, and takes nothing away."""
    if twin.is_team:
        adds_reach = same_note.with_reach(twin, said_again.paths, said_again.never) != twin
        if not adds_reach:
            return twin
        twin = change(memory, taken_over(memory, twin))
    is_global = None in (twin.project, said_again.project)
    merged = combined(twin, said_again)._replace(
        kind=twin.kind if said_again.kind == "fact" else said_again.kind,
        project=None if is_global else twin.project,
        anchor=None if is_global else said_again.anchor or twin.anchor,
    )
    return twin if merged == twin else change(memory, merged)


def _anchor_to_inherit(memory: Memory, old: Note) -> Anchor | None:
    place = placed(memory, old).place
    if place is None or place.state == "gone":
        return None
    return anchors.capture(memory, place.path, place.start_line, place.end_line)


def _author(memory: Memory) -> str:
    return "agent" if memory.for_agent else "user"
