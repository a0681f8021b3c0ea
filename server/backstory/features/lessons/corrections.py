"""Finds the user's later word against something that memory holds."""

from collections.abc import Collection
from typing import NamedTuple

from backstory.features.memory import Memory
from backstory.model import Note
from backstory.store import exchanges, lessons

_MOST_RULINGS = 500


class Correction(NamedTuple):
    text: str
    at: float
    exchange: str


def correction_of(
    memory: Memory, id: str, text: str, at: float, paths: Collection[str] = ()
) -> Correction | None:
    """Gives the latest correction of a note, exchange or commit. A note's `id` may be its source's."""
    later = lessons.rulings_after(memory.store, memory.project.id, at, _MOST_RULINGS)
    if not later:
        return None
    from backstory.features.lessons import reversals, stances

    terms = stances.terms_in(text[: reversals.LONGEST])
    for ruling, named in later:
        if ruling.target == id or (
            ruling.exchange != id
            and not ruling.target
            and not terms.isdisjoint(named)
            and reversals.overturns(ruling.text, text, is_same_code=_touched(memory, ruling.exchange, paths))
        ):
            return Correction(ruling.text, ruling.at, ruling.exchange)
    return None


def withdrawal_of(memory: Memory, note: Note) -> str:
    """Gives the user's words that withdrew a gathered note, if any did."""
    if not note.is_withdrawn:
        return ""
    later = correction_of(memory, note.extra.get("from", note.id), note.text, note.created, note.paths)
    return later.text if later else ""


def _touched(memory: Memory, exchange_id: str, paths: Collection[str]) -> bool:
    exchange = exchanges.get(memory.store, exchange_id) if paths else None
    return exchange is not None and not set(paths).isdisjoint(exchange.files)
