"""Tells whether two notes say nearly the same, or seem to disagree. Both only ever lead to an offer."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from backstory.rules.terms import fold, query_terms, stem, words

_NEGATIONS = frozenset(
    "not no never avoid stop cannot cant dont doesnt isnt arent wont shouldnt mustnt without".split()
)
_FILLERS = frozenset("a an the we our now always do does should must longer anymore instead".split())
# What follows one of these is a value, and two values for one subject disagree.
_BEFORE_A_VALUE = frozenset(map(stem, "is are be use uses prefer require to with in on via".split()))
_OPPOSITES = [
    {stem(word) for word in pair.split("/")}
    for pair in "enabled/disabled on/off true/false before/after allowed/forbidden required/optional".split()
]
_LONGEST_VALUE = 3
_MOST_PARTNERS = 50


def gist(text: str) -> frozenset[str]:
    return frozenset(map(stem, query_terms(text)))


def similarity(first: frozenset[str], second: frozenset[str]) -> float:
    """Returns the share of their terms that two gists have in common."""
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def alike_pairs(texts: Sequence[str], least: float) -> Iterator[tuple[float, int, int]]:
    """Returns similarity and positions.

    Texts that alike must share one of their rarer terms, so only those meet.
    """
    gists = [gist(text) for text in texts]
    frequency = Counter(term for terms in gists for term in terms)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for later, terms in enumerate(gists):
        least_shared = math.floor(len(terms) * least / (2 - least))
        rarer = sorted(terms, key=lambda term: (frequency[term], term))[: len(terms) - least_shared + 1]
        for earlier in {position for term in rarer for position in holders[term][-_MOST_PARTNERS:]}:
            if (score := similarity(gists[earlier], terms)) >= least:
                yield score, earlier, later
        for term in rarer:
            holders[term].append(later)


def contradicts(first: str, second: str) -> bool:
    """One denies the other, or both give another value to the same subject."""
    (first_claim, first_denied), (second_claim, second_denied) = _claim(first), _claim(second)
    if first_denied != second_denied:
        return similarity(gist(" ".join(first_claim)), gist(" ".join(second_claim))) >= 0.8
    return not first_denied and _values_differ(first_claim, second_claim)


def _claim(text: str) -> tuple[list[str], bool]:
    """Returns the words of a statement without its reason, and whether it is a denial."""
    statement = re.split(r"\b(?:because|since|instead of|rather than)\b|, not\b|;", fold(text))[0]
    said = [word.replace("'", "") for word in words(statement)]
    claim = [stem(word) for word in said if word not in _NEGATIONS and word not in _FILLERS]
    return claim, any(word in _NEGATIONS for word in said)


def _values_differ(first: list[str], second: list[str]) -> bool:
    start = _shared_length(first, second)
    end = _shared_length(first[start:][::-1], second[start:][::-1])
    values = [claim[start : len(claim) - end] for claim in (first, second)]
    subject = set(first[:start] + first[len(first) - end :]) - _BEFORE_A_VALUE
    if not subject or not all(0 < len(value) <= _LONGEST_VALUE for value in values):
        return False
    return (start > 0 and first[start - 1] in _BEFORE_A_VALUE) or _rule_each_other_out(*values)


def _rule_each_other_out(first: list[str], second: list[str]) -> bool:
    both = {*first, *second}
    return all(word[0].isdigit() for word in both) or both in _OPPOSITES


def _shared_length(first: list[str], second: list[str]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))
