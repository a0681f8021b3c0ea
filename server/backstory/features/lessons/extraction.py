"""Picks the lessons of one exchange by its words and its shape. It needs no model, and touches no store."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from backstory.features.lessons.candidates import Candidate, candidates_of, pushes_back
from backstory.rules import likeness, statements
from backstory.store.exchanges import Exchange

Weights = Mapping[str, float]

LEAST_SCORE = -0.3
_MOST = 4
_SAME_POINT = 0.42
# What the user confirmed or took back is worth more than its words show, and too rare to learn a weight for.
_CONFIRMED = 1.5
_NAMES_A_CAUSE = {"diagnosis", "root", "cause", "remedy", "choice"}
_REASONS = {"cause", "effect", "diagnosis", "contrast", "rival", "limit", "harm", "purpose", "remedy"}
_IN_PASSING = {"class doubt", "gap", "opens report", "opens progress", "opens wavering", "opens incident"}
_PROPOSES = r"(?i)\b(?:I(?:'d| would)? (?:recommend|suggest|propose|go with)|(?:my )?recommendation)\b"
_FAILED = (
    r"(?i)\b(?:(?:approach|idea|attempt|that|this|plan) (?:\w+ ){0,3}(?:won't|didn't|doesn't"
    r"|can't|did not) work"
    r"|(?:approach|attempt) (?:was wrong|failed)|(?:I|we) tried\b.*\bbut|reverted|dead end"
    r"|overkill|buys \w+ nothing)\b"
)


class Lesson(NamedTuple):
    text: str
    kind: str
    at: float
    step: int | None = None
    """It is from this step of the exchange, or else from the request."""


@cache
def shipped_weights() -> Weights:
    """`benchmarks.lessons --train` writes them. The sign "" holds for every passage."""
    weights: Weights = json.loads(Path(__file__).with_name("weights.json").read_text(encoding="utf-8"))
    return weights


def lessons_of(
    exchange: Exchange,
    previous: Exchange | None = None,
    following: Exchange | None = None,
    weights: Weights | None = None,
) -> list[Lesson]:
    chosen: list[Lesson] = []
    found = (*_of_request(exchange, previous), *_scored(exchange, following, weights), *_outright(exchange))
    for lesson in found:
        is_due = lesson.step is None or sum(each.step is not None for each in chosen) < _MOST
        if is_due and not any(
            is_same_point(lesson.text, each.text)
            for each in chosen
            if lesson.step is not None or lesson.text == each.text
        ):
            chosen.append(lesson)
    return chosen


def is_same_point(first: str, second: str, least: float = _SAME_POINT) -> bool:
    """An agent gives a cause when it finds it, and again in other words when it sums up."""
    one, other = _gist(first), _gist(second)
    return likeness.similarity(one, other) >= least or len(one & other) > 0.85 * min(len(one), len(other))


@lru_cache(maxsize=4096)
def _gist(text: str) -> frozenset[str]:
    return likeness.gist(text[:2000])


def _of_request(exchange: Exchange, previous: Exchange | None) -> Iterator[Lesson]:
    if exchange.speaker != "user":
        return
    earlier = previous.steps if previous else ()
    stops = any(step.kind in ("interrupted", "rejected") for step in earlier[-2:])
    stops |= pushes_back(exchange) and any(step.undoes for step in exchange.steps)
    for rule in statements.rules_in(exchange.request, follows_work=bool(earlier), stops_it=stops):
        yield Lesson(rule, "pattern", exchange.at)
    for kind, text in statements.statements_in("user", exchange.request):
        if kind != "task":
            yield Lesson(text, kind, exchange.at)


def _outright(exchange: Exchange) -> Iterator[Lesson]:
    for number, step in enumerate(exchange.steps):
        for kind, text in statements.statements_in("assistant", step.text) if step.kind == "prose" else ():
            if kind != "task":
                yield Lesson(text, kind, step.at, number)


def score(candidate: Candidate, weights: Weights) -> float:
    signs = candidate.signs
    is_proposal = re.search(_PROPOSES, candidate.text) is not None
    if is_proposal and "go ahead" not in signs:
        return float("-inf")
    is_confirmed = "reasons 1" in signs and (is_proposal or _is_taken_back(candidate))
    if not (is_confirmed or _explains(signs)):
        return float("-inf")
    return weights[""] + sum(weights.get(sign, 0) for sign in signs) + _CONFIRMED * is_confirmed


def _explains(signs: frozenset[str]) -> bool:
    """A passage that only describes or reports is half of the time not worth keeping, whatever its score."""
    classes = {sign.removeprefix("class ") for sign in signs}
    return bool(classes & _NAMES_A_CAUSE) and len(classes & _REASONS) >= 2 and signs.isdisjoint(_IN_PASSING)


def _scored(exchange: Exchange, following: Exchange | None, weights: Weights | None) -> Iterator[Lesson]:
    scores = [
        (score(each, weights or shipped_weights()), each) for each in candidates_of(exchange, following)
    ]
    taken: set[tuple[int, int]] = set()
    for value, candidate in sorted(scores, key=lambda pair: -pair[0]):
        rows = {(candidate.step, row) for row in candidate.rows}
        if value >= LEAST_SCORE and taken.isdisjoint(rows):
            taken |= rows
            yield Lesson(candidate.text, _kind(candidate), candidate.at, candidate.step)


def _is_taken_back(candidate: Candidate) -> bool:
    return candidate.is_users and {"pushes back", "undoes"} <= candidate.signs


def _kind(candidate: Candidate) -> str:
    signs = candidate.signs
    if _is_taken_back(candidate) or re.search(_FAILED, candidate.text):
        return "dead_end"
    is_choice = "class choice" in signs or re.search(_PROPOSES, candidate.text) or candidate.is_users
    return "decision" if is_choice and signs.isdisjoint({"class diagnosis", "class root"}) else "discovery"
