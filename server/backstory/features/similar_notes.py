"""Notes that say nearly the same, or seem to disagree. They are offered, and never merged unasked."""

from collections import defaultdict
from itertools import islice
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features import anchors
from backstory.features import notes as note_features
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.rules import same_note
from backstory.rules.likeness import alike_pairs, contradicts, gist, similarity
from backstory.rules.terms import PASSAGE_CHARACTERS, query_terms
from backstory.store import notes, search_query
from backstory.store.search_query import Reach

# Bounds that keep a write as quick in a large store as in a small one.
_TERMS = 16
_HOLDERS = 100
_COMPARED = 12
_OFFERED = 3


class Neighbours(NamedTuple):
    alike: list[Note]
    contradicts: list[Note]


def neighbours(memory: Memory, note: Note) -> Neighbours:
    """Lists the nearest first. A note that seems to disagree is never also called alike."""
    own = gist(note.text)
    scored = [(similarity(own, gist(other.text)), other) for other in _sharing_words(memory, note)]
    alike, opposed = [], []
    for score, other in sorted(scored, key=lambda entry: entry[0], reverse=True):
        if _disagree(note, other):
            opposed.append(other)
        elif score >= memory.settings.notes.similarity:
            alike.append(other)
    return Neighbours(anchors.placed(memory, alike[:_OFFERED]), anchors.placed(memory, opposed[:_OFFERED]))


def pairs(memory: Memory) -> list[tuple[Note, Note]]:
    """Returns the older and the newer note of each pair, the most alike first."""
    own = notes.current(memory.store, memory.scope._replace(team=False))[::-1]
    found = sorted(alike_pairs([note.text for note in own], memory.settings.notes.similarity), reverse=True)
    positions = sorted({position for _, *pair in found for position in pair})
    placed = dict(
        zip(positions, anchors.placed(memory, [own[position] for position in positions]), strict=True)
    )
    return [(placed[older], placed[newer]) for _, older, newer in found]


def merge(memory: Memory, note_id: str, into: str) -> Note:
    """`into` keeps its words and gains what only the other had. The other stays in its history."""
    with memory.store.transaction():
        dropped, kept = note_features.own(memory, note_id), note_features.own(memory, into)
        _check_mergeable(dropped, kept)
        merged = same_note.merged(kept, dropped)
        note_features.supersede(memory, dropped, kept)
        merged = note_features.change(memory, merged)
    return note_features.placed(memory, merged)


def _check_mergeable(dropped: Note, kept: Note) -> None:
    if dropped.id == kept.id:
        raise Refusal("A note cannot be merged into itself")
    for note in (dropped, kept):
        if note.status != "current":
            raise Refusal(f"Note {note.shown_id} is {note.status} already")
    if kept.project not in (None, dropped.project):
        whose = "another project's" if dropped.project else "global"
        raise Refusal(f"Note {dropped.id} is {whose}, and would be lost where it applies now")


def _sharing_words(memory: Memory, note: Note) -> list[Note]:
    reach = Reach(memory.scope._replace(team=False), kind="note")
    shared: defaultdict[int, float] = defaultdict(float)
    for term in islice(query_terms(note.text[:PASSAGE_CHARACTERS]), _TERMS):
        holders = search_query.holders(memory.store, reach, term, most=_HOLDERS)
        for passage in holders:
            shared[passage] += 1 if len(holders) < _HOLDERS else 0.5
    best = sorted(shared, key=shared.__getitem__, reverse=True)
    ids = {passage.ref for passage in search_query.first_in_reach(memory.store, reach, best, _COMPARED)}
    return notes.get_many(memory.store, sorted(ids - {note.id}))


def _disagree(note: Note, other: Note) -> bool:
    return all(map(note_features.is_claim, (note, other))) and contradicts(note.text, other.text)
