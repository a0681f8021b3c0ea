"""Fits the weights of `features.lessons.classifier`."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from backstory.features.lessons.classifier import WORD, Signs

ROUNDS = 400
# Hooks read some of the weights, so the slight ones go.
KEPT = 0.6


class Example(NamedTuple):
    signs: Signs
    truth: float
    source: str
    weight: float = 1.0


class Case(NamedTuple):
    """This is an example for the model, which reads the texts themselves."""

    texts: tuple[str, ...]
    truths: tuple[float, ...]
    """There is one for each question."""
    source: str
    weight: float = 1.0


def fitted(examples, penalty, fewest=8, fewest_sources=2):
    """A word that only one source uses is that team's subject, and says nothing of another's."""
    counts, sources = Counter(), defaultdict(set)
    for each in examples:
        counts.update(each.signs.shape)
        counts.update(words := [WORD + word for word in each.signs.words])
        sources[each.source].update(each.signs.shape, words)
    spread = Counter(name for names in sources.values() for name in names)
    names = ["", *sorted(n for n, count in counts.items() if count >= fewest and spread[n] >= fewest_sources)]
    column = {name: number for number, name in enumerate(names)}
    rows, columns, values = [], [], []
    for row, (signs, *_) in enumerate(examples):
        for some, value in ((("", *signs.shape), 1), ((WORD + word for word in signs.words), signs.share)):
            known = [column[name] for name in some if name in column]
            rows += [row] * len(known)
            columns += known
            values += [value] * len(known)
    rows, columns, values = map(np.array, (rows, columns, values))
    truth, weight = np.array([(each.truth, each.weight) for each in examples], float).T
    penalties = np.full(len(names), float(penalty))
    penalties[0] = 0
    # This bounds the curvature, so that no step overshoots.
    reach = np.bincount(columns, values * (weight * np.bincount(rows, values))[rows]) / 4 + penalties
    weights = ahead = np.zeros(len(names))
    for step in range(ROUNDS):
        chances = 1 / (1 + np.exp(-np.bincount(rows, values * ahead[columns])))
        slope = np.bincount(columns, values * (weight * (chances - truth))[rows]) + penalties * ahead
        before, weights = weights, ahead - slope / reach
        ahead = weights + step / (step + 3) * (weights - before)
    slightest = np.quantile(abs(weights), 1 - KEPT)
    kept = zip(names, weights.tolist(), strict=True)
    return {name: round(value, 3) for name, value in kept if abs(value) >= slightest or not name}
