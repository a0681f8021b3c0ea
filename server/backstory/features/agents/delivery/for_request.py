"""Finds what clearly bears on a prompt by its words, before any file is known."""

import math
import re
from collections import defaultdict

from backstory.features.agents.delivery import lexicon, reasons
from backstory.features.agents.delivery.evidence import Work
from backstory.features.agents.delivery.lexicon import words_in
from backstory.features.agents.delivery.reasons import Reason
from backstory.features.agents.delivery.weighing import Request, reasoning, subject_of
from backstory.features.memory import Memory
from backstory.features.recall.by_words import EVERYDAY_WORDS, relevant
from backstory.formats.text import cut_at_word
from backstory.model import RULE, Note
from backstory.rules.sessions import without_host
from backstory.rules.terms import Passage, query_terms
from backstory.store import commits, exchanges, search_query
from backstory.store.search_query import Reach

_FEWEST_TERMS = 4
_FEWEST_WORDS = 3
_NEAR = 0.35
_REASONS_IN_CHAT = 4
_MOST_TERMS = 24
_TOO_COMMON = 500
_CANDIDATES = 10
_SHARE = 0.7
_ODDS = 3
_REQUEST = 250
_LONGEST = 2000
_SHARED_WITH_A_LESSON = 0.08


def notes_on(memory: Memory, prompt: str, before: float) -> list[Note]:
    """A known fix is offered on its error alone, and the agent was there for what was learned since."""
    found = [
        note
        for note in relevant(memory, prompt, _CANDIDATES)
        if not (note.origin or "").startswith("fix:")
        and not ("from" in note.extra and note.created >= before)
    ]
    if _is_plan(prompt):
        found = [note for note in found if not _is_lesson(note)]
    elif any(map(_is_lesson, found)):
        work = Work(lexicon.load(memory), subject_of(prompt[:_LONGEST]))
        found = [n for n in found if not _is_lesson(n) or work.shared(n.text) >= _SHARED_WITH_A_LESSON]
    return placed(memory, found)


def _is_plan(prompt: str) -> bool:
    """A written plan is the outcome of what was found out before it, the wrong guesses included."""
    return len(prompt) > _LONGEST and re.match(r"(?is).{0,200}\bplan\b.*\n#+ ", prompt[:_LONGEST]) is not None


def _is_lesson(note: Note) -> bool:
    """Lessons are many and nobody chose them, so two shared words are chance. The user's rules are few."""
    return "from" in note.extra and note.source != RULE


def _means_the_same(memory: Memory, prompt: str, text: str) -> bool:
    request = Request(subject_of(prompt[:_LONGEST]), lexicon.load(memory))
    is_near = not request.has_meaning or request.nearness(words_in(text)) >= _NEAR
    return len(request.words) >= _FEWEST_WORDS and is_near


def placed(memory: Memory, found: list[Note]) -> list[Note]:
    if not any(note.anchor for note in found):
        return found
    from backstory.features import anchors

    return anchors.placed(memory, found)


def history_on(memory: Memory, prompt: str, before: float) -> list[Reason]:
    """It must give a reason, and hold most of the prompt's rare words. A long prompt has many subjects."""
    terms = [term for term in query_terms(subject_of(prompt[:_LONGEST])) if term not in EVERYDAY_WORDS]
    reach = Reach(memory.scope, until=before, unasked=True)
    if not (_FEWEST_TERMS <= len(terms) <= _MOST_TERMS and search_query.has_history(memory.store, reach)):
        return []
    held: dict[int, list[float]] = defaultdict(list)
    asked = 0.0
    for term in terms:
        holders = search_query.holders(memory.store, reach, term, most=_TOO_COMMON)
        if len(holders) < _TOO_COMMON:
            asked += (rarity := math.log(_ODDS * _TOO_COMMON / (len(holders) + 1)))
            for passage in holders:
                held[passage].append(rarity)
    close = [id for id, each in held.items() if len(each) >= _FEWEST_TERMS and sum(each) >= _SHARE * asked]
    close.sort(key=lambda id: -sum(held[id]))
    passages = search_query.first_in_reach(memory.store, reach, close, _CANDIDATES)
    found = (_reason(memory, each) for each in passages if reasoning(each.text) >= 2 and not each.minor)
    new = [reason for reason in found if reason and not reasons.is_routine(prompt, reason)][:1]
    return [reason for reason in new if _means_the_same(memory, prompt, reason.text)]


def _reason(memory: Memory, passage: Passage) -> Reason | None:
    if passage.type == "commit":
        commit = commits.get(memory.store, memory.scope, passage.ref)
        if commit and not commit.reverted_by and len(commit.changes) <= reasons.MOST_FILES:
            text = (
                commit.prose
                if len(commit.prose) <= reasons.LONGEST
                else f"{commit.subject}\n… {passage.text}"
            )
            return Reason("commit", commit.hash, commit.at, text, is_foreign=True)
        return None
    # An earlier request in the same words is no answer to this one.
    is_answer = passage.type == "message" and passage.part and passage.session != without_host(memory.session)
    is_answer = is_answer and reasoning(passage.text) >= _REASONS_IN_CHAT
    if not (is_answer and (exchange := exchanges.get(memory.store, passage.ref))):
        return None
    part = f"Request: {cut_at_word(exchange.request, _REQUEST)}\nAgent: … {passage.text}"
    text = reasons.told([exchange], "") if len(exchange.text) < reasons.LONGEST - 20 else part
    return Reason("message", exchange.id, exchange.at, text, exchange.published)
