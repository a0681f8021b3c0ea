"""Lets the user's later word withdraw an automatic note, or mark a person's note as disputed."""

import re
from collections.abc import Collection, Sequence
from heapq import nlargest
from operator import itemgetter

from backstory.features.lessons import replies, reversals, said, stances
from backstory.features.lessons.classifier import Model
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.rules import statements
from backstory.store import lessons, notes
from backstory.store.exchanges import Exchange
from backstory.store.lessons import Ruling

CLAIMS = ("decision", "pattern", "preference", "architecture", "fact")
"""A cause that was found, or an attempt that failed, stays true whatever is chosen later."""
_MOST_OF_A_KIND = 500
# The model is slow, and in a large store a sentence shares a word with hundreds of notes.
_MOST_FOR_THE_MODEL = 12
_CHOICE_REACH = 3
_SHORT_MESSAGE = 2
_LONGEST_RULING = 400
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
    found = [Ruling(exchange.id, exchange.at, each) for each in turning_sentences(exchange.request)]
    opening = " ".join(each for each, _ in statements.sentences_of(exchange.request))[:_LONGEST_RULING]
    targets = _taken_back(exchange, earlier) if re.match(_RETRACTS, opening) else []
    if re.search(_UNDOES, opening):
        undone = {step.undoes for step in exchange.steps if step.undoes}
        for number, each in enumerate(earlier):
            if any(step.at in undone for step in each.steps):
                # After a bare "go ahead" the decision is in the proposal before it.
                targets += (one.id for one in earlier[number : number + 1 + replies.agrees(each)])
    return [Ruling(exchange.id, exchange.at, opening, target) for target in dict.fromkeys(targets)] + found


def _taken_back(exchange: Exchange, earlier: Sequence[Exchange]) -> list[str]:
    """A new choice takes back the last choice, even if a question or a "thanks" came between."""
    choosing = (each.id for each in earlier[:_CHOICE_REACH] if said.choices_in(each.request))
    last = next(choosing, None) if said.choices_in(exchange.request) else None
    return [last] if last else [each.id for each in earlier[:1]]


def turning_sentences(request: str) -> list[str]:
    """A short message is also read whole, since one sentence may say what was wrong and the next what now."""
    typed = [each for each, _ in statements.sentences_of(request)]
    whole = [" ".join(typed)] if 1 < len(typed) <= _SHORT_MESSAGE else []
    return [each for each in typed + whole if reversals.may_turn(each) and statements.is_firm(each)]


def claims_against(
    memory: Memory,
    sentences: Sequence[str],
    at: float,
    edited: Collection[str] = (),
    most: int = _MOST_OF_A_KIND,
    least: float = reversals.SURE,
    model: Model | None = None,
) -> list[Note]:
    """Lists the notes from before that time that one of the sentences speaks against, the likeliest first."""
    terms = [(each, stances.terms_in(each)) for each in sentences]
    pairs: list[tuple[float, str, Note, bool]] = []
    for kind in CLAIMS if sentences else ():
        for note in notes.current(memory.store, memory.scope, kind=kind, limit=most):
            text, is_same_code = note.text.casefold(), not set(edited).isdisjoint(files_of(note))
            pairs += (
                (reversals.chance_of(each, note.text, is_same_code=is_same_code), each, note, is_same_code)
                for each, own in terms
                if said_at(note) < at and any(term in text for term in own)
            )
    if model:
        pairs = [
            (reversals.chance_of(each, note.text, model, is_same_code=is_same_code), each, note, is_same_code)
            for _, each, note, is_same_code in nlargest(_MOST_FOR_THE_MODEL, pairs, key=itemgetter(0))
        ]
    # An edit of the note's own code that follows the words bears them out.
    found = {
        note.id: note
        for chance, _, note, is_same_code in sorted(pairs, key=itemgetter(0), reverse=True)
        if chance >= (reversals.LIKELY if is_same_code else least)
    }
    return list(found.values())


def said_at(note: Note) -> float:
    """A person who rewords or confirms a note says it anew."""
    return max(note.created, note.extra.get("repeated", 0)) if note.is_automatic else note.updated


def files_of(note: Note) -> tuple[str, ...]:
    return (note.anchor.path, *note.paths) if note.anchor else note.paths


def against(memory: Memory, exchange: Exchange, rulings: Sequence[Ruling], model: Model | None) -> list[Note]:
    """This only reads, so that the write lock is not held while texts are compared."""
    turning = [each.text for each in rulings if not each.target]
    found = claims_against(memory, turning, exchange.at, exchange.files, model=model)
    for ruling in (each for each in rulings if each.target):
        # To undo an edit is not to take back the rule that asked for it.
        kinds = (*CLAIMS, "task") if re.match(_RETRACTS, ruling.text) else ("decision",)
        quoting = lessons.from_sources(memory.store, memory.project.id, [ruling.target])
        found += (note for note in quoting if note.kind in kinds)
    return [note for note in found if not note.is_team and note.extra.get("from") != exchange.id]


def refuted_by(memory: Memory, exchange: Exchange, previous: Exchange | None) -> list[Note]:
    """A cause is learned at the end of its turn, before the user can say that the fix did not help."""
    if not (previous and exchange.is_users_word and replies.still_fails(exchange)):
        return []
    quoting = lessons.from_sources(memory.store, memory.project.id, [previous.id])
    return [note for note in quoting if note.kind == "discovery" and note.is_automatic]


def of_sources(exchange: Exchange, overturned: Sequence[Note], rulings: Sequence[Ruling]) -> list[Ruling]:
    """The exchange or commit that a note quotes is corrected with it, however much else it says."""
    words = max((each.text for each in rulings if not each.target), key=len, default="")
    sources = {note.extra.get("from", "") for note in overturned} - {"", *(each.target for each in rulings)}
    return [Ruling(exchange.id, exchange.at, words, source) for source in sorted(sources) if words]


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
