"""Weighs how near in meaning a reason is to a request that is put in other words."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from backstory.features.agents.delivery.lexicon import Lexicon, cosine, words_in
from backstory.rules.terms import stem

_CAUSE = r"""(?ix) \b(?: because | since | so | otherwise | instead | rather | caus\w+ | due\sto | without
    | avoids? | prevents? | would | was | were | not | no | don't )\b"""
_BOUND = r"""(?ix) \b(?: never | always | must | only | should(?:n't)? | can(?:'t|not) | unless
    | ha(?:s|ve)\sto | stays? | deliberate\w* | intentional\w* | on\spurpose
    | requires? | explicit\w* )\b"""
_ARGUMENT = r"""(?ix) \b(?: because | otherwise | caus\w+ | so\sthat | (?<=,\s)so | due\sto | since
    | rather\sthan | instead\sof | previously | avoids? | prevents? | would | never | must | always
    | ha(?:s|ve)\sto | bug | deliberate\w* | intentional\w* | on\spurpose | can(?:'t|not) | decided?
    | decision )\b"""
_TEXT_AN_ARGUMENT = 350
_REPORT = r"""(?x) \b(?:Agent|User): | \b(?:Done|Added|Updated|Pushed|Committed)\b.*
    | \b(?:Now|Also|Let\sme)\b[^.:\n]*"""
_MORE_THAN_A_REPORT = 10
_ROUTINE = frozenset(
    stem(word)
    for word in """add address ahead also attached bump change check comment commit conflict continue could
    failing failure fix get good great implement issue latest let lets like look main make maybe merge need
    nice now okay plan pls pull push rebase review see seem still sure thanks thing think try update use want
    yeah yep yes""".split()
)
# A request of a few words is covered by chance, so so many more count as missing.
_UNSAID = 2
_MOST_OTHER_WORDS = 300
# Any word is about so like one of fifty others.
_CHANCE = 0.25
_SHORT = 25
_NEXT_TO_NOTHING = 0.02


def reasoning(text: str) -> int:
    """Counts the kinds of word that give a cause or set a bound, which a list of what was done lacks."""
    return _kinds(_CAUSE, text) + _kinds(_BOUND, text)


def argues(text: str) -> bool:
    """The longer a text is, the more of the plainest such words it needs, or it only tells what was done."""
    arguments = len(re.findall(_ARGUMENT, text))
    says_more = len(re.sub(_REPORT, "", text.partition("\n")[2]).split()) >= _MORE_THAN_A_REPORT
    return arguments >= max(len(text) // _TEXT_AN_ARGUMENT, not says_more)


def _kinds(pattern: str, text: str) -> int:
    return len({word.lower() for word in re.findall(pattern, text)})


def subject_of(prompt: str) -> str:
    """Leaves out a slash command's name and the folders of paths, which unrelated requests share."""
    return re.sub(r"^/\S+|(?<!\S)\S{1,200}/(?=[\w.-]+\.\w)", " ", prompt)


def topic_of(text: str) -> list[str]:
    """Lists the words that say what a request is about, without those of any day's routine."""
    return [word for word in words_in(text) if stem(word) not in _ROUTINE]


class Signs(NamedTuple):
    meaning: float
    elsewhere: float
    """The request is so near to the other code in view."""
    covered: float
    """So much of the request has a word in the reason that is the same or much like it."""
    length: float
    """A long text has a word for anything."""
    covered_elsewhere: float
    """So much of the request has such a word in the other code, and so is about this file at all."""


class Request:
    def __init__(self, text: str, lexicon: Lexicon | None) -> None:
        self.text, self.words = text, topic_of(text)
        self._vector = lexicon.vector(self.words) if lexicon else []
        self.has_meaning = bool(self._vector)
        self._lexicon = lexicon if self.has_meaning else None
        self._weights = {word: lexicon.weight(word) if lexicon else 1.0 for word in self.words}

    def signs(self, text: str, rest: str) -> Signs:
        words, others = words_in(text), words_in(rest, _MOST_OTHER_WORDS)
        elsewhere, length = max(self.nearness(others), 0), math.log(max(len(words), _SHORT))
        return Signs(self.nearness(words), elsewhere, self.covered(words), length, self.covered(others))

    def nearness(self, words: Sequence[str]) -> float:
        return cosine(self._vector, self._lexicon.vector(words)) if self._lexicon else 0

    def covered(self, words: Sequence[str]) -> float:
        stems = set(map(stem, words))
        missing = [word for word in self.words if stem(word) not in stems]
        alike = self._lexicon.likeness(missing, words) if self._lexicon else [0.0] * len(missing)
        lacking = (min((1 - each) / (1 - _CHANCE), 1) for each in alike)
        lost = sum(self._weights[word] * lack for word, lack in zip(missing, lacking, strict=True))
        asked = sum(self._weights.values())
        return (asked - lost) / (asked + _UNSAID)


class Weights(NamedTuple):
    signs: Signs
    bar: float
    """What scores less is left unsaid."""


# `benchmarks.delivery` fits both: with the file of word vectors, and by words alone.
WEIGHTS = Weights(Signs(4.88, -4.5, 7.42, -1.81, 2.56), -4.07)
WEIGHTS_BY_WORDS = Weights(Signs(0.0, 0.0, 7.12, -1.57, 0.45), -4.43)


def margin(signs: Signs, *, by_meaning: bool) -> float:
    """However good a reason is, it needs something in common with the request."""
    if signs.covered < _NEXT_TO_NOTHING or (by_meaning and signs.meaning <= 0):
        return -math.inf
    weights = WEIGHTS if by_meaning else WEIGHTS_BY_WORDS
    return sum(sign * weight for sign, weight in zip(signs, weights.signs, strict=True)) - weights.bar
