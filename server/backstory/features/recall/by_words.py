"""Searches by words with BM25, and finds the few notes that clearly bear on an agent's prompt.

Hooks wait for this, so it imports the standard library only.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import islice

from backstory.config import QUERY_CHARACTERS
from backstory.features.memory import Memory
from backstory.model import Note
from backstory.rules.terms import STOP_WORDS, Passage, is_unspaced, names, query_terms
from backstory.store import notes, search_query
from backstory.store.search_query import Reach

_MOST_TERMS = 64
_USUAL_LENGTH = 100
_LENGTH_WEIGHT = 0.22
_SURROUNDINGS = 0.7
_EVERYWHERE = 0.2
_ENOUGH_TO_TELL = 50
_ODDS = 10
_ENOUGH_FOR_ODDS = 300
_FEW = 3
# Any two texts about work share these, which is no reason to bring a note up unasked.
EVERYDAY_WORDS = frozenset(
    "use uses used using instead rather see make let lets need needs want get add fix run try work works "
    "new now like please also just check look".split()
)


class WordMatch:
    def __init__(self, query: str, holders_of: Callable[[str], Collection[int]], total: int) -> None:
        """`holders_of` gives the passages that hold a term, out of `total` passages."""
        weights = dict(islice(query_terms(query).items(), _MOST_TERMS))
        self.terms = tuple(weights)
        self._weights = weights
        self.total = total
        self._holders = {term: holders_of(term) for term in weights}
        self._names = names(query) & weights.keys()
        self._scores: defaultdict[int, float] = defaultdict(float)
        self._words: defaultdict[int, float] = defaultdict(float)
        self._words_asked = 0.0
        for term, weight in weights.items():
            self._add(term, weight)

    def _add(self, term: str, weight: float) -> None:
        passages = self._holders[term]
        score = weight * self._rarity(len(passages))
        # The squared weights of one word's terms add up to one.
        share = weight**2
        for passage in passages:
            self._scores[passage] += score
            self._words[passage] += share
        # A pair of characters that nothing holds is most likely not a word at all.
        self._words_asked += share if passages or not is_unspaced(term) else share / 4

    def add_surroundings(self, holders_of: Callable[[str], Collection[int]]) -> None:
        """A term of a passage's request, title or paths counts for less than one of its own."""
        for term, weight in self._weights.items():
            passages = holders_of(term)
            score = _SURROUNDINGS * weight * self._rarity(len(passages) + len(self._holders[term]))
            for passage in passages:
                self._scores[passage] += score
                self._words[passage] += weight**2 / 2

    def _rarity(self, holders: int) -> float:
        return math.log(1 + (max(self.total - holders, 0) + 0.5) / (holders + 0.5))

    def best_first(self) -> list[int]:
        return sorted(sorted(self._scores, reverse=True), key=self._scores.__getitem__, reverse=True)

    def score(self, passage: int, length: int) -> float:
        return self._scores.get(passage, 0) / (1 + _LENGTH_WEIGHT * (length / _USUAL_LENGTH - 1))

    def words(self, passage: int) -> float:
        """Counts how many of the query's words it holds; part of an identifier is part of a word."""
        return self._words.get(passage, 0)

    def coverage(self, passage: int) -> float:
        """Returns what share of the query's words it holds."""
        return self.words(passage) / self._words_asked if self._words_asked else 0

    def beats_chance(self, passage: int) -> bool:
        """Tells whether it shares too many rare words with this query for that to be an accident."""
        shared = round(self.words(passage))
        ways_to_share = math.comb(max(round(self._words_asked), shared), shared)
        return self._scores[passage] > math.log(_ODDS * self.total * ways_to_share)

    def names_a_thing_in(self, passage: int) -> bool:
        """Tells whether it is one of the few that hold an identifier, path or code that the query names."""
        return any(
            len(self._holders[name]) <= _FEW and passage in self._holders[name] for name in self._names
        )

    def naming(self) -> set[int]:
        """Returns the passages that hold an identifier, path or code that the query names."""
        return {passage for name in self._names for passage in self._holders[name]}

    def ubiquitous(self) -> set[str]:
        """Returns terms that so many passages hold that they say nothing, like the project's own name."""
        most = _EVERYWHERE * max(self.total, _ENOUGH_TO_TELL)
        return {term for term, passages in self._holders.items() if len(passages) > most}


def clearly_relevant(match: WordMatch, passages: Iterable[Passage]) -> list[Passage]:
    """Lists, best first, those that share two words or more with a prompt, and a good part of either text."""
    if STOP_WORDS.issuperset(match.terms):
        return []
    scored = [
        (match.score(passage.id, len(passage.text)), passage)
        for passage in passages
        if _overlaps_clearly(match, passage)
    ]
    scored.sort(key=lambda entry: entry[0], reverse=True)
    return [passage for score, passage in scored if score >= 0.6 * scored[0][0]]


def _overlaps_clearly(match: WordMatch, passage: Passage) -> bool:
    shared = match.words(passage.id)
    if shared < 1.9:
        return match.names_a_thing_in(passage.id)
    own_words = sum(weight**2 for weight in query_terms(passage.text).values())
    is_good_part = max(match.coverage(passage.id), shared / own_words) >= 0.3
    return is_good_part and (match.total < _ENOUGH_FOR_ODDS or match.beats_chance(passage.id))


_SHORTEST_STEM = 4
_LONGEST_ENDING = 4


def match_words(
    memory: Memory,
    reach: Reach,
    query: str,
    *,
    typing: bool = False,
    ignored: Collection[str] = (),
    too_common: int = -1,
) -> WordMatch:
    """While `typing`, the last word may be unfinished. A word that `too_common` passages hold is ignored."""
    unfinished = query_terms(query.split()[-1]) if typing and query[-1:].isalnum() else {}
    total = search_query.count(memory.store, reach)
    return WordMatch(
        query,
        lambda term: [] if term in ignored else _holders(memory, reach, term, term in unfinished, too_common),
        total,
    )


def _holders(memory: Memory, reach: Reach, term: str, unfinished: bool, too_common: int) -> list[int]:
    """A word that nothing holds may be short for one, like `auth`."""
    store = memory.store
    found = search_query.holders(store, reach, term, most=too_common)
    if not found and (unfinished or (len(term) >= _SHORTEST_STEM and term.isalpha())):
        found = search_query.holders(store, reach, term, prefix=True, most=too_common)
    if unfinished:
        # The index holds stems, and `roundi` has been typed past the end of `round`.
        for length in range(len(term) - 1, max(len(term) - _LONGEST_ENDING, _SHORTEST_STEM) - 1, -1):
            found = found or search_query.holders(store, reach, term[:length])
    return [] if len(found) == too_common else found


_CANDIDATES = 30
# A word of this many passages singles none out, and reading them all would make the hook grow with the store.
_TOO_COMMON = 1000


def relevant(memory: Memory, prompt: str, limit: int = 3) -> list[Note]:
    """Returns notes best first, not placed on their code. Nobody asked for them, so in doubt there
    are none.
    """
    reach = Reach(memory.scope, kind="note")
    match = match_words(
        memory, reach, prompt[:QUERY_CHARACTERS], ignored=EVERYDAY_WORDS, too_common=_TOO_COMMON
    )
    candidates = search_query.first_in_reach(memory.store, reach, match.best_first(), _CANDIDATES)
    ids = list(dict.fromkeys(passage.ref for passage in clearly_relevant(match, candidates)))[:limit]
    return sorted(notes.get_many(memory.store, ids), key=lambda note: ids.index(note.id))
