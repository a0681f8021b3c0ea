"""Picks the lessons of one exchange by its words and its shape. It touches no store."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from backstory.features.lessons import replies, said, signs
from backstory.features.lessons.candidates import Candidate, candidates_of
from backstory.features.lessons.classifier import Model, Signs, chance
from backstory.rules import likeness, statements
from backstory.store.exchanges import Exchange

LEAST = 0.73
LEAST_FOR_A_MENDED_FAULT = 0.62
_MORE_BY_WORDS_ALONE = 0.04
# What the user agreed to or had undone is worth more than its words show, and too rare to learn a weight for.
LEAST_IF_CONFIRMED = 0.35
LEAST_IF_AGREED = 0.15
_COST_OF_A_CHARACTER = 0.0002
_MOST = 4
_SAME_POINT = 0.42
_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_PROMISES = (
    r"(?i)\b(?:noted|from now on|going forward|in (?:the )?future|I'll remember|won't \w+ (?:\w+ )?again)\b"
)
_PROPOSES = r"(?i)\b(?:I(?:'d| would)? (?:recommend|suggest|propose|go with)|(?:my )?recommendation)\b"
_NUMBERED = r"(?i)\b(?:option|approach) (?:\w|#\d)\b|(?<!\w)[#(]\w\b"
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


def lessons_of(
    exchange: Exchange,
    previous: Exchange | None = None,
    following: Exchange | None = None,
    model: Model | None = None,
) -> list[Lesson]:
    chosen: list[Lesson] = []
    found = (
        *_of_request(exchange, previous, model),
        *_scored(exchange, following, model),
        *_outright(exchange),
    )
    is_unsolved = following is not None and replies.still_fails(following)
    for lesson in found:
        if is_unsolved and lesson.kind == "discovery" and lesson.step is not None:
            continue
        is_due = lesson.step is None or sum(each.step is not None for each in chosen) < _MOST
        if is_due and not any(
            each.text in lesson.text or is_same_point(lesson.text, each.text)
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


def _of_request(exchange: Exchange, previous: Exchange | None, model: Model | None) -> Iterator[Lesson]:
    if exchange.speaker != "user":
        return
    request = exchange.request
    for rule in said.rules_in(request, model, is_backed=_backs_a_rule(exchange, previous)):
        yield Lesson(rule, "pattern", exchange.at)
    for choice in said.choices_in(request, model):
        yield Lesson(choice, "decision", exchange.at)
    for kind, text in statements.statements_in("user", request):
        if kind == "discovery":
            yield Lesson(text, kind, exchange.at)


def _backs_a_rule(exchange: Exchange, previous: Exchange | None) -> bool:
    """The user forbids an edit, has it undone or says it again, or the agent took the words as lasting."""
    return (
        bool(previous and previous.files and replies.forbids(exchange))
        or (replies.pushes_back(exchange) and any(step.undoes for step in exchange.steps))
        or statements.is_said_again(exchange.request)
        or re.search(_PROMISES, exchange.prose[:600]) is not None
        or any(path.endswith(_INSTRUCTION_FILES) for path in exchange.files)
    )


def _outright(exchange: Exchange) -> Iterator[Lesson]:
    """An agent says "the issue was" of every slip, so a cause counts here only under a label."""
    for number, step in enumerate(exchange.steps):
        for kind, text in statements.statements_in("assistant", step.text) if step.kind == "prose" else ():
            if kind == "decision" or (kind == "discovery" and re.match(r"[\w ]+: ", text)):
                yield Lesson(text, kind, step.at, number)


def _scored(exchange: Exchange, following: Exchange | None, model: Model | None) -> Iterator[Lesson]:
    around, found = signs.of_exchange(exchange, following), []
    for candidate in candidates_of(exchange):
        own = signs.of_candidate(candidate, exchange, around)
        worth = chance("worth", own, model, candidate.text)
        if worth >= LEAST_IF_AGREED and (margin := worth - _least(candidate, own, exchange, model)) >= 0:
            found.append((margin - _COST_OF_A_CHARACTER * len(candidate.text), candidate, own))
    taken: set[object] = set()
    for _, candidate, own in sorted(found, key=lambda each: -each[0]):
        passage = candidate.passage
        parts = {(candidate.step, row) for row in range(passage.first, passage.last + 1)} | {
            candidate.said
        } - {""}
        if taken.isdisjoint(parts):
            taken |= parts
            yield Lesson(
                candidate.text, _kind(candidate, own), exchange.steps[candidate.step].at, candidate.step
            )


def _least(candidate: Candidate, own: Signs, exchange: Exchange, model: Model | None) -> float:
    if re.search(_PROPOSES, candidate.quote):
        is_agreed = {"go ahead", "steps left 0", "class cause"} <= own.shape and not candidate.said
        return LEAST_IF_AGREED if is_agreed and not re.search(_NUMBERED, candidate.quote) else float("inf")
    if "reasons 1" in own.shape and _is_taken_back(candidate, own):
        return LEAST_IF_CONFIRMED
    edits = exchange.steps if "steps left 0" in own.shape else exchange.steps[candidate.step :]
    is_mended = own.shape & {"class diagnosis", "class root"} and any(step.kind == "edit" for step in edits)
    is_its_cause = is_mended and not candidate.said and _kind(candidate, own) == "discovery"
    least = LEAST_FOR_A_MENDED_FAULT if is_its_cause else LEAST
    return least if model else least + _MORE_BY_WORDS_ALONE


def _is_taken_back(candidate: Candidate, own: Signs) -> bool:
    return bool(candidate.said) and {"pushes back", "undoes"} <= own.shape


def _kind(candidate: Candidate, own: Signs) -> str:
    if _is_taken_back(candidate, own) or re.search(_FAILED, candidate.text):
        return "dead_end"
    return (
        "discovery"
        if chance("cause", own) >= 0.5 and not re.search(_PROPOSES, candidate.quote)
        else "decision"
    )
