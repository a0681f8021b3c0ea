"""Weighs how far a reason bears on a request."""

import math
import re
from typing import NamedTuple

from backstory.features.agents.delivery.lexicon import Lexicon, cosine, words_in
from backstory.rules.terms import stem

_REASONING = r"""(?ix) \b(?: because | since | so | otherwise | instead | rather | never | always
    | must | only | should(?:n't)? | can(?:'t|not) | don't | avoids? | prevents? | deliberate\w*
    | intentional\w* | on\spurpose | caus\w+ | due\sto | unless | without | would
    | was | were | not | no )\b"""
_COMMON_WORDS = 1000


def reasoning(text: str) -> int:
    """Counts the kinds of word that give a cause or set a bound, which a list of what was done lacks."""
    return len({word.lower() for word in re.findall(_REASONING, text)})


class Signs(NamedTuple):
    meaning: float
    shared: float
    reasoning: float
    size: float
    files: float


class Request:
    def __init__(self, text: str, lexicon: Lexicon | None) -> None:
        self.words = words_in(text)
        self._lexicon = lexicon
        self._vector = lexicon.vector(self.words) if lexicon else []
        self.has_meaning = bool(self._vector)
        self._stems = self._telling(self.words)

    def signs(self, text: str, code: str, size: int, files: int) -> Signs:
        words = words_in(f"{text} {code}")
        stems = self._telling(words)
        shared = len(stems & self._stems) / math.sqrt((len(stems) + 10) * (len(self._stems) + 10))
        meaning = cosine(self._vector, self._lexicon.vector(words)) if self._lexicon else 0
        return Signs(meaning, shared, min(reasoning(text), 3), math.log(1 + size), math.log(files))

    def _telling(self, words: list[str]) -> set[str]:
        lexicon = self._lexicon
        return {stem(word) for word in words if not (lexicon and lexicon.is_common(word, _COMMON_WORDS))}


class Weights(NamedTuple):
    signs: Signs
    bar: float
    """What scores less is left unsaid."""


# `benchmarks.delivery` fits both: with the file of word vectors, and by words alone.
WEIGHTS = Weights(Signs(3.79, 11.8, 0.25, -0.61, -1.35), 1.0)
WEIGHTS_BY_WORDS = Weights(Signs(0, 15, 0.25, -0.61, -1.35), 0.4)


def margin(signs: Signs, *, by_meaning: bool) -> float:
    weights = WEIGHTS if by_meaning else WEIGHTS_BY_WORDS
    return sum(sign * weight for sign, weight in zip(signs, weights.signs, strict=True)) - weights.bar
