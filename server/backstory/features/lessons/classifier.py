"""Scores a text by the weights that `benchmarks.lessons --train` learned from model-labelled examples.

It is a logistic regression on words, quick enough for a hook. A `Model` gives a second, better opinion.
"""

import json
import math
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Protocol

Weights = Mapping[str, float]
"""Each sign has its weight, and the sign "" holds for every text."""

FOLDER = Path(__file__).with_name("weights")
WORD = "="
"""This sets the name of a word's weight apart from that of a shape's."""
_OPENING_WORDS = 6
# The model is slow, so it is not asked where the words leave next to no hope.
_WORTH_ASKING = {"rule": 0.02, "choice": 0.02, "reverses": 0.02, "worth": 0.3}


class Model(Protocol):
    def __call__(self, question: str, *texts: str) -> float:
        """Gives the logarithm of the odds."""


class Signs(NamedTuple):
    shape: frozenset[str]
    words: frozenset[str]

    @property
    def share(self) -> float:
        """Each word counts this much, so that a long text does not win by its length."""
        return 5 / math.sqrt(len(self.words) + 20)


@cache
def weights_of(question: str) -> Weights:
    weights: Weights = json.loads((FOLDER / f"{question}.json").read_text(encoding="utf-8"))
    return weights


def chance(question: str, signs: Signs, model: Model | None = None, *texts: str) -> float:
    weights = weights_of(question)
    total = sum(weights.get(sign, 0) for sign in ("", *signs.shape))
    total += signs.share * sum(weights.get(WORD + word, 0) for word in signs.words)
    if model and _chance(total) >= _WORTH_ASKING[question]:
        total = (total + model(question, *texts)) / 2
    return _chance(total)


def _chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@lru_cache(maxsize=64)
def words_of(text: str) -> frozenset[str]:
    """Gives its words, their pairs, and how it opens. Code, names and numbers all read alike."""
    plain = re.sub(r"`[^`\n]*`", " CODE ", re.sub("['’]", "", text.lower()))
    plain = " ".join(
        "NAME" if re.search(r"\w[./_]\w", word) else word for word in re.findall(r"\S+|\n", plain)
    )
    said = re.findall(r"\w+|[^\w ,]", re.sub(r"\d+", "0", plain))
    return frozenset(
        {
            *said,
            *map(" ".join, pairwise(said)),
            *("^" + " ".join(said[:count]) for count in (1, 2)),
            *(f"<{word}" for word in said[:_OPENING_WORDS]),
        }
    )
