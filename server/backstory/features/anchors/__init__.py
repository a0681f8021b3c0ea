"""Ties a note to lines of code, and says where those lines are now."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Final, NamedTuple

from backstory.errors import Refusal, StoreError
from backstory.features.anchors.locate import Buffers, Locator
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.memory import Memory
from backstory.formats.diffs import code_diff
from backstory.model import Anchor, Note, Place
from backstory.rules import reach
from backstory.rules.secrets.redaction import REDACTED
from backstory.store import notes, places
from backstory.workspace.git import head

UNVERIFIED: Final = "unverified"
"""This key of `Note.extra` says that nobody has seen the note on its code, so it counts as changed."""

_SECRET_REACH = 200
_NOTES_TRIED = 200


class Changes(NamedTuple):
    confirmed: str
    current: str
    diff: str


def capture(
    memory: Memory, path: str, start_line: int, end_line: int, lines: Sequence[str] | None = None
) -> Anchor:
    """`lines` is an unsaved editor buffer."""
    return capture_in(
        memory, Locator(memory, None if lines is None else {path: lines}), path, start_line, end_line
    )


def capture_in(memory: Memory, files: Locator, path: str, start_line: int, end_line: int) -> Anchor:
    if files.lines(path) is None:
        raise Refusal(f"There is no text file {path} in this project")
    anchor = anchor_at(path, start_line, end_line, files.source, files.paths)
    code = _code(memory, files, path, anchor.start_line, anchor.end_line)
    return anchor._replace(code=code, commit=head(memory.checkout.git_dir).commit)


def placed(memory: Memory, unplaced: Iterable[Note], buffers: Buffers | None = None) -> list[Note]:
    """Returns the notes, each anchored one with its place in this checkout as it is now."""
    unplaced = list(unplaced)
    if not any(note.anchor for note in unplaced):
        return unplaced
    files, known = Locator(memory, buffers), _sightings(memory, unplaced)
    seen = {note.id: files.sight(note.anchor, known.get(note.id)) for note in unplaced if note.anchor}
    news = {note_id: sighting for note_id, sighting in seen.items() if sighting != known.get(note_id)}
    if news and not buffers:
        with suppress(StoreError), memory.store.waiting_at_most(0):
            places.save(memory.store, memory.checkout.id, news)
    return [at(note, seen[note.id].place) if note.anchor else note for note in unplaced]


def search_for_the_missing(memory: Memory) -> None:
    """Makes the searches that hooks could not afford, so that the next one knows the result."""
    missing = places.left_unsearched(memory.store, memory.checkout.id, _NOTES_TRIED)
    placed(memory._replace(for_agent=False), missing)


def in_file(
    memory: Memory, path: str, lines: Sequence[str] | None = None, buffers: Buffers | None = None
) -> list[Note]:
    """Lists the current notes whose code is in this file, top to bottom. It never runs git, and
    never writes.
    """
    files = Locator(memory, {**(buffers or {}), **({} if lines is None else {path: lines})})
    return those_in(memory, files, path, _likely_in(memory, path))


def met_in(memory: Memory, path: str) -> list[Note]:
    """This is `in_file` for hooks, which cannot look for every automatic note in every file."""
    store, scope = memory.store, memory.scope
    here = [*notes.current(store, scope, path=path), *places.notes_seen_in(store, scope, path)]
    written = [note for note in _likely_in(memory, path) if not note.is_automatic]
    likely = {note.id: note for note in (*written, *here) if note.anchor}
    return those_in(memory, Locator(memory, {}), path, list(likely.values()))


def on_path(memory: Memory, path: str) -> list[Note]:
    """Lists the notes on the whole file, on a folder above it, or on a glob that it fits."""
    reaching = notes.current(memory.store, memory.scope, reaching=True)
    return [note for note in reaching if reach.covers(note.paths, path)]


def rules_in(memory: Memory, path: str, lines: Sequence[str] | None = None) -> list[Note]:
    """Lists the rules that hold somewhere in the file. One that is on code comes with its place."""
    rules = [note for note in notes.current(memory.store, memory.scope, reaching=True) if note.never]
    everywhere = [rule for rule in rules if reach.holds_in(rule, path)]
    on_lines = [rule for rule in rules if rule.anchor and rule not in everywhere]
    files = Locator(memory, None if lines is None else {path: lines})
    return everywhere + those_in(memory, files, path, on_lines)


def _likely_in(memory: Memory, path: str) -> list[Note]:
    """Hooks ask, and cannot try thousands. An older note that moved here counts once a search has seen it."""
    store, scope = memory.store, memory.scope
    newest = notes.current(store, scope, anchored=True, limit=_NOTES_TRIED)
    if len(newest) < _NOTES_TRIED:
        return newest
    here = [*notes.current(store, scope, path=path), *places.notes_seen_in(store, scope, path)]
    return list({note.id: note for note in (*newest, *here)}.values())


def on_code(memory: Memory) -> list[Note]:
    return notes.current(memory.store, memory.scope, anchored=True)


def those_in(memory: Memory, files: Locator, path: str, anchored: Sequence[Note]) -> list[Note]:
    known = _sightings(memory, anchored) if anchored else {}
    found = [
        (place, note)
        for note in anchored
        if note.anchor and (place := files.place_in(path, note.anchor, known.get(note.id)))
    ]
    return [at(note, place) for place, note in sorted(found, key=lambda pair: pair[0])]


def at(note: Note, place: Place) -> Note:
    is_doubted = place.state == "fresh" and note.extra.get(UNVERIFIED)
    return note._replace(place=place._replace(state="changed") if is_doubted else place)


def confirm(memory: Memory, note: Note, buffers: Buffers | None = None) -> Note:
    """Says that the note holds for its code as it is now. A note without code is only dated anew."""
    if note.anchor is None:
        return _revised(memory, note, None)
    place = _place(memory, note, buffers)
    if place.state == "gone":
        raise Refusal(f"The code of note {note.shown_id} is gone: attach it to other lines, or forget it")
    return attach(memory, note, place.path, place.start_line, place.end_line, buffers)


def attach(
    memory: Memory, note: Note, path: str, start_line: int, end_line: int, buffers: Buffers | None = None
) -> Note:
    if note.project is None:
        raise Refusal("A global note cannot sit on one project's code")
    _require_own_project(memory, note)
    anchor = capture_in(memory, Locator(memory, buffers), path, start_line, end_line)
    return at(_revised(memory, note, anchor), Place(path, anchor.start_line, anchor.end_line, "fresh"))


def put_back(memory: Memory, before: Note) -> Note:
    """Gives a note the code that it had then, and leaves its words as they are now."""
    with memory.store.transaction():
        note = _revised(memory, before, None)._replace(anchor=before.anchor)
        is_doubted = before.extra.get(UNVERIFIED)
        return notes.update(memory.store, note.with_extra({UNVERIFIED: True}) if is_doubted else note)


def has_code(memory: Memory, path: str, start_line: int, end_line: int, buffers: Buffers) -> bool:
    """Says no for blank lines of a file that can be read."""
    lines = Locator(memory, buffers).lines(path)
    return (
        lines is None or start_line > len(lines) + 1 or any(map(str.strip, lines[start_line - 1 : end_line]))
    )


def changes(memory: Memory, note: Note, buffers: Buffers | None = None) -> Changes:
    """Shows how the code differs from when the note was last confirmed. A team note's earlier code
    comes from git.
    """
    if note.anchor is None:
        raise Refusal(f"Note {note.shown_id} is not on any code")
    place, confirmed = _place(memory, note, buffers), note.anchor.code
    if not confirmed and note.anchor.surroundings and memory.checkout.git_dir:
        from backstory.features.anchors import from_git

        if found := from_git.confirmed_place(memory, note.anchor):
            confirmed = _code(memory, Locator(memory, {note.anchor.path: found[0]}), *found[1][:3])
    current = "" if place.state == "gone" else _code(memory, Locator(memory, buffers), *place[:3])
    return Changes(
        confirmed, current, code_diff(confirmed, current) if confirmed and place.state != "fresh" else ""
    )


def diff_in(memory: Memory, note: Note, lines: Sequence[str]) -> str:
    """Returns the diff of a note that was placed in an open buffer. It is quick enough for hover."""
    if not (note.anchor and note.anchor.code and note.place and note.is_stale):
        return ""
    current = "\n".join(lines[note.place.start_line - 1 : note.place.end_line])
    return code_diff(note.anchor.code, memory.store.redact(current))


def _code(memory: Memory, files: Locator, path: str, start_line: int, end_line: int) -> str:
    if files.is_private(path):
        return ""
    lines = files.lines(path) or []
    # The lines can be the middle of a key block or a private passage, which only their surroundings show.
    around = lines[max(0, start_line - _SECRET_REACH) : end_line + _SECRET_REACH]
    safe = set(memory.store.redact("\n".join(around)).split("\n"))
    code = memory.store.redact("\n".join(lines[start_line - 1 : end_line]))
    return "\n".join(line if line in safe or not line.strip() else REDACTED for line in code.split("\n"))


def _place(memory: Memory, note: Note, buffers: Buffers | None) -> Place:
    _require_own_project(memory, note)
    place = note.place or placed(memory, [note], buffers)[0].place
    assert place
    return place


def _require_own_project(memory: Memory, note: Note) -> None:
    if note.project != memory.project.id:
        raise Refusal(f"Note {note.shown_id} belongs to the project {note.project}: go there for its code")


def _revised(memory: Memory, note: Note, anchor: Anchor | None) -> Note:
    with memory.store.transaction():
        # Read again, because someone may have reworded the note while its code was being looked for.
        stored = notes.get(memory.store, note.id)
        if stored is None:
            raise Refusal(f"Note {note.shown_id} has been forgotten")
        extra = stored.extra.copy()
        extra.pop(UNVERIFIED, None)
        revised = stored._replace(anchor=anchor or stored.anchor, extra=extra, updated=memory.now())
        return notes.update(memory.store, revised)


def _sightings(memory: Memory, of: Iterable[Note]) -> dict[str, places.CachedPlace]:
    try:
        with memory.store.waiting_at_most(0):
            return places.load(memory.store, memory.checkout.id, (note.id for note in of))
    except StoreError:
        return {}
