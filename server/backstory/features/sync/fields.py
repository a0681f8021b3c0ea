"""Splits a note into fields that change apart, and stamps each with its last change.

Of two values of a field the one with the greater stamp wins, on every machine and in any order of syncs.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from backstory.features.sync import wire
from backstory.features.sync.wire import Stamp
from backstory.model import Json, Note

NEVER: Stamp = (0.0, 0.0, "")
PRESENT = "present"
MADE_ON = "made_on"
"""This key of a note's value names its record. The first release hands it back with its own changes."""
# A change comes after the one that it was made on, however far apart the machines' clocks are.
_INSTANT = 0.001
_EXTRA = "extra."
_PLAIN = (
    "text",
    "kind",
    "context",
    "critical",
    "source",
    "origin",
    "created",
    "updated",
    "project",
    "anchor",
)


class State(NamedTuple):
    stamps: dict[str, Stamp]
    marks: Json
    """These tell whether a field has changed, and hold none of its words. A removed note has none."""


def split(note: Note) -> Json:
    extra = {_EXTRA + name: value for name, value in note.extra.items() if name != MADE_ON}
    state = [note.status, note.superseded_by]
    return {name: getattr(note, name) for name in _PLAIN} | {"state": state} | extra


def joined(note_id: str, values: Json) -> Note:
    status, successor = values["state"]
    note = Note(id=note_id, status=status, superseded_by=successor, **{name: values[name] for name in _PLAIN})
    extra = {n.removeprefix(_EXTRA): v for n, v in values.items() if n.startswith(_EXTRA) and v is not None}
    return note.with_extra(extra)


def marks_of(note: Note) -> Json:
    marks: Json = {name: wire.digest(value)[:10] for name, value in split(note).items() if value is not None}
    if anchor := note.anchor:
        code = anchor.code and wire.digest(anchor.code)
        marks["anchor"] = [marks["anchor"], wire.digest(anchor.path), *anchor[1:3], code]
    return marks


def first(note: Note, worded: float, by: str) -> State:
    """With nothing to compare a note with, whatever a new note would not have counts as a change."""
    plain = split(Note("", project=note.project or "?", source=""))
    changed = [name for name, value in split(note).items() if value != plain.get(name)]
    stamps = dict.fromkeys(changed, (note.updated, 0.0, by))
    said = max(worded, note.created + _INSTANT) if worded else note.created
    return State(stamps | {"text": (said, 0.0, by)}, marks_of(note))


def changed(base: State, note: Note, at: float, worded: float, by: str) -> State:
    """Stamps the fields that differ from the base. `worded` is when the text was last edited, if known."""
    marks, stamps = marks_of(note), dict(base.stamps)
    for name in marks.keys() | base.marks.keys():
        old, new, before = base.marks.get(name), marks.get(name), stamps.get(name, NEVER)
        if old == new:
            continue
        if name == "anchor" and old and new and _is_same_code(old, new):
            # Confirming a note where it is must not outrank putting it elsewhere.
            stamps[name] = (before[0], max(at, before[1] + _INSTANT), by)
        else:
            stamps[name] = after(before, worded if name == "text" and worded > before[0] else at, by)
    return State(stamps, marks)


def after(before: Stamp, at: float, by: str) -> Stamp:
    return max(at, before[0] + _INSTANT), 0.0, by


def latest(*all_stamps: Mapping[str, Stamp]) -> dict[str, Stamp]:
    names = {name for stamps in all_stamps for name in stamps}
    return {name: max(stamps.get(name, NEVER) for stamps in all_stamps) for name in names}


def _is_same_code(old: list[Any], new: list[Any]) -> bool:
    (_, old_path, old_start, old_end, old_code), (_, path, start, end, code) = old, new
    return bool(code and code == old_code) or (path == old_path and start <= old_end and old_start <= end)
