"""Says when the same words are one note, and what is left when two notes become one."""

from collections.abc import Callable, Iterable
from typing import Any

from backstory.model import Note

Lines = tuple[str, int, int]

_KEEPS: dict[str, Callable[[Note, Note], Any]] = {
    "kind": lambda kept, other: other.kind if kept.kind == "fact" else kept.kind,
    "critical": lambda kept, other: kept.critical or other.critical,
    "source": lambda kept, other: other.source if kept.is_automatic else kept.source,
    "context": lambda kept, other: kept.context or other.context,
    "anchor": lambda kept, other: kept.anchor or (other.anchor if kept.project else None),
    "extra": lambda kept, other: with_reach(kept, other.paths if kept.project else (), other.never).extra,
}


def with_reach(note: Note, paths: Iterable[str], never: Iterable[str]) -> Note:
    """Adds to the paths that a note is on, and to the texts that it forbids."""
    for name, had, more in (("paths", note.paths, paths), ("never", note.never, never)):
        if len(both := list(dict.fromkeys([*had, *more]))) > len(had):
            note = note.with_extra({name: both})
    return note


def are_on_different_code(one: Lines | None, other: Lines | None) -> bool:
    """The same words are one note unless this holds. None stands for a note that is on no code."""
    if one is None or other is None:
        return False
    return one[0] != other[0] or one[2] < other[1] or other[2] < one[1]


def merged(kept: Note, other: Note, fields: Iterable[str] = tuple(_KEEPS)) -> Note:
    """`kept` keeps its words, and gains what only the other had in those fields."""
    return kept._replace(**{field: _KEEPS[field](kept, other) for field in fields})
