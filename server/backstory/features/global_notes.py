"""Groups the global notes by topic, settles their conflicts, and offers what deserves to join them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backstory.features.memory import Memory
from backstory.features.notes import combined, is_claim
from backstory.formats.json_views import note_json
from backstory.model import Json, Note
from backstory.rules.exclusion import exclude_each_other
from backstory.rules.identity import text_digest
from backstory.rules.likeness import alike_pairs, contradicts
from backstory.rules.terms import PASSAGE_CHARACTERS, STOP_WORDS, fold, stem, words
from backstory.store import decisions, sync
from backstory.store import notes as stored_notes

_NO_TOPIC = frozenset(map(stem, "use prefer always never avoid keep make run write like want need".split()))
# "Queue is Redis" and "Queue is Amazon SQS" share no more of their terms than this.
_SAME_SUBJECT = 0.3


def by_topic(notes: Sequence[Note]) -> dict[str, list[Note]]:
    """A note's topic is its context, or else the one of its words that most other notes have too."""
    subjects = [_subjects(note.text) for note in notes]
    frequency = Counter(term for found in subjects for term in found)
    spellings = {term: word for found in subjects for term, word in found.items()}
    topics: dict[str, list[Note]] = {}
    for note, found in zip(notes, subjects, strict=True):
        commonest = max(found, key=frequency.__getitem__, default="")
        topics.setdefault(note.context or spellings.get(commonest, "other"), []).append(note)
    return dict(sorted(topics.items()))


def disagreeing(notes: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Returns the older and the newer of each pair. Notes in two different contexts can both hold."""
    claims = sorted(filter(is_claim, notes), key=lambda note: (note.updated, note.id))
    near = sorted(pair[1:] for pair in alike_pairs([note.text for note in claims], _SAME_SUBJECT))
    return [
        (older, newer)
        for older, newer in ((claims[first], claims[second]) for first, second in near)
        if len({older.context, newer.context} - {None}) < 2 and contradicts(older.text, newer.text)
    ]


def agreeing(notes: Sequence[Note], least: float) -> list[list[Note]]:
    """Returns groups of notes that are all like the group's first, which is the earliest given."""
    claims = list(filter(is_claim, notes))
    groups: dict[int, list[Note]] = {}
    joined: set[int] = set()
    for first, second in sorted(pair[1:] for pair in alike_pairs([note.text for note in claims], least)):
        if not {first, second} & joined and not contradicts(claims[first].text, claims[second].text):
            groups.setdefault(first, [claims[first]]).append(claims[second])
            joined.add(second)
    return list(groups.values())


def _subjects(text: str) -> dict[str, str]:
    """Returns the words that could name a topic, by their stems."""
    said = (word for word in words(fold(text[:PASSAGE_CHARACTERS])) if len(word) > 1 and not word.isdigit())
    telling = (word for word in said if word.replace("'", "") not in STOP_WORDS)
    return {stem(word): word for word in telling if stem(word) not in _NO_TOPIC}


class Conflict(NamedTuple):
    older: Note
    newer: Note
    is_resolved: bool = False

    def as_json(self) -> Json:
        return {"older": note_json(self.older), "newer": note_json(self.newer), "resolved": self.is_resolved}


class Offer(NamedTuple):
    note: Note
    projects: list[str]

    def as_json(self) -> Json:
        return {"note": note_json(self.note), "projects": self.projects}


def topics(memory: Memory) -> dict[str, list[Note]]:
    return by_topic(_global_notes(memory))


def settle_conflicts(memory: Memory, strategy: str) -> list[Conflict]:
    """Returns the conflicts that it resolved, and those left for the user.

    A critical note never loses unasked, nor does one that could be true beside the other.
    """
    conflicts, lost, declined = [], set[str](), _declined(memory)
    for older, newer in reversed(disagreeing(_global_notes(memory))):
        if not {older.id, newer.id} & lost and _label([older, newer]) not in declined:
            is_resolved = strategy == "newest_wins" and not older.critical
            is_resolved = is_resolved and exclude_each_other(older.text, newer.text)
            if is_resolved:
                with memory.store.transaction():
                    if any(stored_notes.get(memory.store, each.id) != each for each in (older, newer)):
                        continue  # It was changed since they were compared.
                    older = prefer(memory, newer, over=older)
                lost.add(older.id)
            conflicts.append(Conflict(older, newer, is_resolved))
    return conflicts


def prefer(memory: Memory, winner: Note, *, over: Note) -> Note:
    with memory.store.transaction():
        loser = stored_notes.get(memory.store, over.id)
        if loser is None:
            return over
        return stored_notes.update(memory.store, loser._replace(status="superseded", superseded_by=winner.id))


def offers(memory: Memory) -> list[Offer]:
    """Lists what several projects have learned, and no global note says yet."""
    loose = [note for note in sync.own_notes(memory.store) if note.status == "current" and not note.anchor]
    if len({note.project for note in loose} - {None}) < 2:
        return []
    loose.sort(key=lambda note: (note.project is not None, note.is_automatic, -note.updated))
    declined, found = _declined(memory), []
    for group in agreeing(loose, memory.settings.notes.similarity):
        projects = sorted({note.project or "" for note in group})
        if all(projects) and len(projects) > 1 and not any(note.id in declined for note in group):
            found.append(Offer(group[0], projects))
    return found


def decline(memory: Memory, *subjects: Note) -> None:
    """Keeps an offer's note, or the two notes of a conflict, from being brought up again."""
    with memory.store.transaction():
        memory.write(decisions.DECLINED, sorted({*_declined(memory), _label(subjects)}))


def merge_copies(memory: Memory, kept: Note, copies: Iterable[Note]) -> Note:
    """The same text twice is one note, with all that any copy had."""
    store = memory.store
    for copy in copies:
        for wording in set(stored_notes.wordings(store, copy.id)) - set(
            stored_notes.wordings(store, kept.id)
        ):
            stored_notes.keep_wording(store, kept.id, wording)
        for old in stored_notes.replaced_by(store, copy.id):
            stored_notes.update(store, old._replace(superseded_by=kept.id))
        stored_notes.remove(store, copy.id)
        merged = combined(kept, copy)
        kept = kept if merged == kept else stored_notes.update(store, merged)
    return kept


def absorb_copies(memory: Memory, note: Note) -> Note:
    """Merges in a global note's copies in other projects, which would show beside it."""
    same = sync.notes_with_digest(memory.store, text_digest(note.text))
    copies = (n for n in same if n.id != note.id and n.status == "current" and not n.anchor)
    return merge_copies(memory, note, copies)


def _global_notes(memory: Memory) -> list[Note]:
    return stored_notes.current(memory.store, memory.scope._replace(project="", team=False))


def _declined(memory: Memory) -> set[str]:
    return set(memory.read(decisions.DECLINED))


def _label(subjects: Iterable[Note]) -> str:
    return " ".join(sorted(note.id for note in subjects))
