"""Lets the user's later word withdraw an automatic note, or mark a person's note as disputed."""

import re
from collections.abc import Collection, Iterator, Sequence

from backstory.features.lessons import stances
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.rules import statements
from backstory.store import lessons, notes
from backstory.store.exchanges import Exchange
from backstory.store.lessons import Ruling

CLAIMS = ("decision", "pattern", "preference", "architecture", "fact")
"""A cause that was found, or an attempt that failed, stays true whatever is chosen later."""
_MOST_OF_A_KIND = 500
_RETRACTS = (
    r"(?i)^\W*(?:(?:no|wait|actually|ok|sorry|hm+)\W+)*(?:(?:scratch|scrap|strike|forget|ignore|disregard)"
    r" (?:that|what I (?:just )?said)(?:[,.:;!]| [-—]|$)|I take (?:that|it) back|I(?:'ve)? changed my mind)"
)
_UNDOES = (
    r"(?i)\b(?:revert|undo|roll (?:\w+ )?back|go back|put (?:it|that) back|remove (?:this|that|it) again)\b"
)


def rulings_of(exchange: Exchange, earlier: Sequence[Exchange]) -> list[Ruling]:
    """`earlier` has the session's exchanges before it, the nearest first."""
    if not exchange.is_users_word:
        return []
    said = firm_sentences(exchange.request)
    found = [Ruling(exchange.id, exchange.at, sentence) for sentence in said]
    opening = " ".join(each for each, _ in statements.sentences_of(exchange.request))[:400]
    targets = [each.id for each in earlier[:1] if re.match(_RETRACTS, opening)]
    if re.search(_UNDOES, opening):
        undone = {step.undoes for step in exchange.steps if step.undoes}
        targets += (each.id for each in earlier if any(step.at in undone for step in each.steps))
    return [Ruling(exchange.id, exchange.at, opening, target) for target in dict.fromkeys(targets)] + found


def firm_sentences(request: str) -> list[str]:
    said = (each for each, _ in statements.sentences_of(request) if statements.is_firm(each))
    return [each for each in said if stances.stance_of(each).wants or stances.stance_of(each).rejects]


def claims_against(
    memory: Memory,
    sentences: Sequence[str],
    at: float,
    edited: Collection[str] = (),
    most: int = _MOST_OF_A_KIND,
) -> Iterator[Note]:
    """Lists the notes from before that time that one of the sentences speaks against."""
    named = frozenset[str]().union(*(stances.stance_of(each).named for each in sentences))
    for kind in CLAIMS if named else ():
        for note in notes.current(memory.store, memory.scope, kind=kind, limit=most):
            if said_at(note) < at and any(term in note.text.casefold() for term in named):
                is_same_code = not set(edited).isdisjoint(files_of(note))
                if any(stances.overturns(each, note.text, is_same_code=is_same_code) for each in sentences):
                    yield note


def said_at(note: Note) -> float:
    """A person who rewords or confirms a note says it anew."""
    return max(note.created, note.extra.get("repeated", 0)) if note.is_automatic else note.updated


def files_of(note: Note) -> tuple[str, ...]:
    return (note.anchor.path, *note.paths) if note.anchor else note.paths


def against(memory: Memory, exchange: Exchange, rulings: Sequence[Ruling]) -> list[Note]:
    """This only reads, so that the write lock is not held while texts are compared."""
    found = list(claims_against(memory, [each.text for each in rulings], exchange.at, exchange.files))
    for ruling in (each for each in rulings if each.target):
        # To undo an edit is not to take back the rule that asked for it.
        kinds = (*CLAIMS, "task") if re.match(_RETRACTS, ruling.text) else ("decision",)
        quoting = lessons.from_sources(memory.store, memory.project.id, [ruling.target])
        found += (note for note in quoting if note.kind in kinds)
    return [note for note in found if not note.is_team and note.extra.get("from") != exchange.id]


def overturn(memory: Memory, note_id: str, at: float, successor: str | None) -> None:
    note = notes.get(memory.store, note_id)
    if note is None or note.status != "current" or said_at(note) >= at:
        return
    if note.is_automatic:
        withdraw(memory, note, successor)
    elif note.extra.get("disputed", 0) < at:
        notes.update(memory.store, note._replace(extra={**note.extra, "disputed": at}))


def withdraw(memory: Memory, note: Note, successor: str | None = None) -> None:
    notes.update(
        memory.store, note._replace(status="superseded", superseded_by=successor, updated=memory.now())
    )
