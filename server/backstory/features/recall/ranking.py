"""Orders passages by what each has in common with a question, or decides that nothing was found."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from backstory.features.recall.by_words import EVERYDAY_WORDS
from backstory.features.recall.excerpts import reasons_in
from backstory.features.recall.periods import Period
from backstory.model import DAY, MINUTE
from backstory.rules.terms import Passage, index_terms, query_terms, stem

SAME_SITTING = 30 * MINUTE
NEIGHBOURS = (-2, -1, 1, 2)

_WORDS_WEIGHT = 0.35
_SITTING_WEIGHT = 0.6
_ANSWER_WEIGHT = 0.2
_PERIOD_WEIGHT = 0.8
# People write things down some days late, and misremember when.
_PERIOD_SLACK = 7 * DAY

_TOPIC_NAMED = 1.3
_IN_THE_WORK = 1.15
_AUTOMATIC = 0.85
_BY_TYPE = {"note": 1.0, "chapter": 0.7, "message": 0.8, "commit": 0.66, "doc": 0.56}
_MINOR, _MINOR_BY_NAME = 0.5, 0.9
_WITHOUT_THE_NAME = 0.65
_PAST_FOR_HOW = 0.65
_SHORTEST_STEM, _FEW_TERMS = 5, 3
_HEADING = 0.8
_WITHOUT_A_VECTOR = 0.8
_BARE, _BARE_BUT_EXACT = 0.5, 0.9
_FULL_CHARACTERS = 200
_EACH_REASON = 0.07
STALE = 0.85

_LEAST_SHARE_OF_BEST = 0.3
_NEARLY = 0.08
_LABEL = re.compile(r"[\w-]{1,24}(?=:\s)")


class Match(NamedTuple):
    passage: Passage
    by_words: float
    words: float
    coverage: float
    cosine: float | None = None
    """This is None without the model, and for a passage that has no vector."""


class Question(NamedTuple):
    terms: Collection[str]
    searched: int
    """This is how many passages it is asked of."""
    usual_cosine: float = 0.0
    period: Period | None = None
    context: str | None = None
    open_files: Collection[str] = ()
    naming: Collection[int] = ()
    """These passages hold an identifier that it names."""
    asks_how: bool = False
    with_all_words: Collection[int] = ()

    @property
    def topic(self) -> set[str]:
        """Gives the stems to look for in headings, if it asks how or is only a few words."""
        stems = {stem(term) for term in self.terms if term not in EVERYDAY_WORDS and len(term) > 1}
        return stems if self.asks_how or len(self.terms) <= _FEW_TERMS else set()


def own_scores(matches: Sequence[Match], question: Question) -> dict[int, float]:
    """Blends the scores for words and meaning, each from 0 to 1."""
    best_words = max((match.by_words for match in matches), default=0) or 1
    cosines = [match.cosine for match in matches if match.cosine is not None]
    spread = max(max(cosines, default=0), _chance_cosine(question)) - question.usual_cosine
    scores = {}
    for match in matches:
        score = match.by_words / best_words
        if match.cosine is not None and spread > 0:
            meaning = max(match.cosine - question.usual_cosine, 0) / spread
            score = _WORDS_WEIGHT * score + (1 - _WORDS_WEIGHT) * meaning
        elif cosines and match.passage.is_history:
            score *= _WITHOUT_A_VECTOR
        scores[match.passage.id] = score
    return scores


def rank(
    matches: Sequence[Match], question: Question, sittings: Collection[int]
) -> list[tuple[float, Passage]]:
    """Puts the best first. Only the passages in `sittings` are lifted by those written around them."""
    chance = _chance_cosine(question)
    if not any(_is_convincing(match, chance) for match in matches):
        return []
    scores = own_scores(matches, question)
    passages = {match.passage.id: match.passage for match in matches if match.passage.id in sittings}
    best_of: dict[str, float] = {}
    for passage, *_ in matches:
        if passage.is_history:
            whole = passage.session or passage.ref
            best_of[whole] = max(best_of.get(whole, 0), scores[passage.id])
    ranked = []
    for match in matches:
        passage = match.passage
        if not _is_plausible(match, chance):
            continue
        if passage.is_history:
            score = scores[passage.id] + _SITTING_WEIGHT * best_of[passage.session or passage.ref]
        else:
            score = _with_its_sitting(passage, passages, scores)
        score += _in_period(passage.at, question.period)
        ranked.append((score * _standing(passage, question), passage))
    ranked.sort(key=lambda entry: (entry[0], entry[1].at, entry[1].id), reverse=True)
    return [entry for entry in ranked if entry[0] >= _LEAST_SHARE_OF_BEST * ranked[0][0]]


def nearest(matches: Sequence[Match], question: Question) -> list[tuple[float, Passage]]:
    """Orders what comes close to a question that nothing answers clearly."""
    scores, least = own_scores(matches, question), _chance_cosine(question) - _NEARLY
    close = [each.passage for each in matches if each.words >= 1 or (each.cosine or 0) >= least]
    scored = [(scores[passage.id] * _standing(passage, question), passage) for passage in close]
    return sorted(scored, key=lambda entry: entry[0], reverse=True)


def of_a_removal(passage: Passage, score: float) -> float:
    """Orders what says that a thing went. One that says why, or what to use instead, is best."""
    return score + _substance(passage.text) / 2 + 0.3 * passage.minor * (passage.type == "doc")


def _chance_cosine(question: Question) -> float:
    """Says how near the nearest passage comes to an unrelated question. More passages bring more luck."""
    return min(0.14 + 0.075 * math.log10(max(question.searched, 10)), 0.45)


def _is_convincing(match: Match, chance: float) -> bool:
    if match.coverage >= 0.49 or match.words >= 3:
        return True
    if match.cosine is None:
        return match.coverage >= 0.3 or match.words >= 2
    return match.cosine >= chance - (0.05 if match.coverage >= 0.2 else 0)


def _is_plausible(match: Match, chance: float) -> bool:
    """Company and dates can lift a passage, but it must have something to do with the question itself."""
    return match.words >= 0.3 or match.coverage >= 0.3 or (match.cosine or 0) >= chance - 0.05


def _with_its_sitting(
    passage: Passage, passages: Mapping[int, Passage], scores: Mapping[int, float]
) -> float:
    """What was written just before and after often names the subject that a passage leaves unsaid."""
    own = scores[passage.id]
    if passage.id not in passages:
        return own + _SITTING_WEIGHT * own
    company = [
        other
        for step in NEIGHBOURS
        if (other := passages.get(passage.id + step))
        and abs(other.at - passage.at) <= SAME_SITTING
        and other.project == passage.project
    ]
    best = max([own, *(scores[other.id] for other in company)])
    asked = sum(scores[other.id] for other in company if other.id == passage.id - 1 and _asks(other))
    return own + _SITTING_WEIGHT * best + _ANSWER_WEIGHT * asked


def _asks(passage: Passage) -> bool:
    return passage.text.endswith(("?", "？"))


def _in_period(at: float, period: Period | None) -> float:
    if period is None:
        return 0
    gap = max(period.start - at, at - period.end)
    return _PERIOD_WEIGHT * (1 if gap < 0 else 0.75 * max(1 - gap / _PERIOD_SLACK, 0))


def _standing(passage: Passage, question: Question) -> float:
    standing = _BY_TYPE[passage.type]
    if passage.is_history:
        return standing * _fitness(passage, question)
    if (topics := _topics(passage)) and any(term in question.terms for term in topics):
        standing *= _TOPIC_NAMED
    if passage.context is not None and passage.context == question.context:
        standing *= _IN_THE_WORK
    if passage.path in question.open_files:
        standing *= _IN_THE_WORK
    if (passage.source or "").startswith("auto"):
        standing *= _AUTOMATIC
    return standing


def _fitness(passage: Passage, question: Question) -> float:
    """A commit says how things were done once, and a document how they are done now."""
    is_named = passage.id in question.naming
    fitness = _substance(passage.text)
    if passage.id in question.with_all_words and len(question.terms) >= _FEW_TERMS:
        fitness = max(fitness, _BARE_BUT_EXACT)
    if question.naming and not is_named and passage.type != "message":  # People talk round a name.
        fitness *= _WITHOUT_THE_NAME
    if question.asks_how and (passage.type == "commit" or passage.minor):
        fitness *= _PAST_FOR_HOW
    if passage.minor:
        return fitness * (_MINOR_BY_NAME if is_named and passage.type == "doc" else _MINOR)
    if passage.heading and (topic := question.topic):
        own_title = passage.heading.partition("\n")[2].rpartition(" > ")[2]
        share = (_share_in(passage.heading, topic) + _share_in(own_title, topic)) / 2
        if question.asks_how:  # A short section under the right title is no bare one.
            return max(fitness, share) * (1 + _HEADING * share)
        return fitness * (1 + _HEADING * share**2)
    return fitness


def _share_in(heading: str, stems: Collection[str]) -> float:
    """A title has nouns where a question has verbs: "Deployment", "Migration"."""
    terms = index_terms(heading)
    held = {*map(stem, terms), *(term[:end] for term in terms for end in range(_SHORTEST_STEM, len(term)))}
    return len(held.intersection(stems)) / len(stems)


def _substance(text: str) -> float:
    """A bare subject line or a "yes" lies near many questions and answers none. A reason answers them."""
    fullness = _BARE + (1 - _BARE) * min(len(text) / _FULL_CHARACTERS, 1)
    return fullness * (1 + _EACH_REASON * min(reasons_in(text), 3))


def _topics(passage: Passage) -> Collection[str]:
    """Returns its context, and a label that it opens with, as in `billing: amounts are cents`."""
    label = _LABEL.match(passage.text)
    if not (label or passage.context):
        return ()
    topics = [topic for topic in (passage.context, label and label[0]) if topic]
    return query_terms(" ".join(topics))
