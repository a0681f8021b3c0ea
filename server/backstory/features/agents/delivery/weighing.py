"""Weighs how far a reason bears on a request."""

import math
import re
from typing import NamedTuple

from backstory.features.agents.delivery.lexicon import Lexicon, cosine, words_in
from backstory.rules.terms import stem

_CAUSE = r"""(?ix) \b(?: because | since | so | otherwise | instead | rather | caus\w+ | due\sto | without
    | avoids? | prevents? | would | was | were | not | no | don't )\b"""
_BOUND = r"""(?ix) \b(?: never | always | must | only | should(?:n't)? | can(?:'t|not) | unless
    | ha(?:s|ve)\sto | stays? | deliberate\w* | intentional\w* | on\spurpose
    | requires? | explicit\w* )\b"""
_COMMON_WORDS = 1000


def reasoning(text: str) -> int:
    """Counts the kinds of word that give a cause or set a bound, which a list of what was done lacks."""
    return _kinds(_CAUSE, text) + _kinds(_BOUND, text)


def _kinds(pattern: str, text: str) -> int:
    return len({word.lower() for word in re.findall(pattern, text)})


def subject_of(prompt: str) -> str:
    """Leaves out a slash command's name and the folders of paths, which unrelated requests share."""
    return re.sub(r"^/\S+|(?<!\S)\S{1,200}/(?=[\w.-]+\.\w)", " ", prompt)


class Signs(NamedTuple):
    meaning: float
    shared: float
    bounds: float
    """The text says what has to hold from now on."""
    size: float
    files: float
    rivals: float
    """Of a file with many reasons, any one is less likely to be the one."""


class Request:
    def __init__(self, text: str, lexicon: Lexicon | None) -> None:
        self.words = words_in(text)
        self._lexicon = lexicon
        self._vector = lexicon.vector(self.words) if lexicon else []
        self.has_meaning = bool(self._vector)
        self._stems = self._telling(self.words)

    def signs(self, text: str, code: str, size: int, files: int, rivals: int) -> Signs:
        words = words_in(f"{text} {code}")
        stems = self._telling(words)
        shared = len(stems & self._stems) / math.sqrt((len(stems) + 10) * (len(self._stems) + 10))
        meaning = cosine(self._vector, self._lexicon.vector(words)) if self._lexicon else 0
        counts = (1 + size, files, rivals)
        return Signs(meaning, shared, min(_kinds(_BOUND, text), 2), *map(math.log, counts))

    def _telling(self, words: list[str]) -> set[str]:
        lexicon = self._lexicon
        return {stem(word) for word in words if not (lexicon and lexicon.is_common(word, _COMMON_WORDS))}


class Weights(NamedTuple):
    signs: Signs
    bar: float
    """What scores less is left unsaid."""


# `benchmarks.delivery` fits both: with the file of word vectors, and by words alone.
WEIGHTS = Weights(Signs(8.3, 9.78, 0.24, -0.34, -0.79, -0.94), -0.84)
WEIGHTS_BY_WORDS = Weights(Signs(0, 18.65, 0.4, -0.36, -0.8, -0.67), -0.71)


def margin(signs: Signs, *, by_meaning: bool) -> float:
    """However good a reason is, it needs something in common with the request."""
    if signs.meaning <= 0 and not signs.shared:
        return -math.inf
    weights = WEIGHTS if by_meaning else WEIGHTS_BY_WORDS
    return sum(sign * weight for sign, weight in zip(signs, weights.signs, strict=True)) - weights.bar
