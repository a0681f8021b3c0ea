"""Weighs a reason by the rare words that it shares with the work in hand, and by what it is worth itself."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from backstory.features.agents.delivery.lexicon import Lexicon
from backstory.features.agents.delivery.reasons import LONGEST, Reason
from backstory.features.agents.delivery.weighing import topic_of
from backstory.rules.terms import stem

# Two short texts share a word by chance, so each counts as so many words longer.
_UNSAID = 15
_LEAST_SHARED, _FEWEST_SHARED = 0.1, 3
_MOST_OF_IT, _A_PARAGRAPH = 0.5, 15
_SURE = 0.999


class Evidence(NamedTuple):
    shared: float
    worth: float
    changed: float
    """The edit rewrites this share of the reason's lines."""


# These were set on model-labelled deliveries of `benchmarks.delivery_replay`.
_WEIGHTS = Evidence(14.0, 0.33, 1.2)
_BAR = 2.7


class Work:
    """It is told of by the request, by what the agent said last, and by the lines that it changes."""

    def __init__(self, lexicon: Lexicon | None, request: str, said: str = "", change: str = "") -> None:
        self._lexicon = lexicon
        self._request, self._said, self._change = map(self._terms, (request, said, change))

    def _terms(self, text: str) -> dict[str, float]:
        """An identifier counts whole as well as by its parts."""
        words = {stem(word): self._lexicon.weight(word) if self._lexicon else 1.0 for word in topic_of(text)}
        names = (name for name in re.findall(r"\w+", text) if re.search(r"[a-z][A-Z]|\w_\w", name))
        return words | dict.fromkeys(map(str.lower, names), 1.0)

    def has_copied(self, text: str) -> bool:
        """The request holds most of this paragraph already."""
        return self._holds_most_of(self._terms(text))

    def _holds_most_of(self, terms: Mapping[str, float]) -> bool:
        return len(terms.keys() & self._request.keys()) > max(_MOST_OF_IT * len(terms), _A_PARAGRAPH)

    def shared(self, text: str, *, with_said: bool = False) -> float:
        """It is from 0 to 1, and 0 for a text that the request has copied."""
        terms = self._terms(text[:LONGEST])
        parts = (self._request, self._change, self._said if with_said else {})
        most = max(_overlap(terms, part) for part in parts)
        return 0 if most and self._holds_most_of(terms) else most

    def margin(self, reason: Reason, changed: float) -> float:
        """What scores less than 0 is left unsaid."""
        # An agent describes the code that it opens, in words that any history of that code has too.
        shared = self.shared(reason.text, with_said=bool(changed or reason.note))
        if shared < _LEAST_SHARED:
            return -math.inf
        signs = Evidence(shared, _worth(reason.text[:LONGEST]), changed)
        return sum(sign * weight for sign, weight in zip(signs, _WEIGHTS, strict=True)) - _BAR


def _overlap(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    if len(shared := one.keys() & other.keys()) < _FEWEST_SHARED:
        return 0
    sizes = (sum(weight**2 for weight in terms.values()) + _UNSAID for terms in (one, other))
    return sum(one[term] * other[term] for term in shared) / math.sqrt(math.prod(sizes))


@lru_cache(maxsize=256)
def _worth(text: str) -> float:
    """Gives the log-odds that it is a lesson. The classifier is slow to load, so few texts get this far."""
    from backstory.features.lessons import classifier, signs
    from backstory.features.lessons.candidates import Candidate
    from backstory.features.lessons.passages import Passage
    from backstory.store.exchanges import Exchange, Step

    quoted = Candidate(text, Passage(text, 0, 0, "", "", "", False), 0, 0)
    alone = Exchange("", "", "", "", 0, "", steps=(Step("prose", text=text),))
    chance = classifier.chance("worth", signs.of_candidate(quoted, alone, frozenset()))
    chance = min(max(chance, 1 - _SURE), _SURE)
    return math.log(chance / (1 - chance))
