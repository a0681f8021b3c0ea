"""Parts a conversation into jobs. A job is a request with the answers, remarks and chores that follow it."""

import re
from collections.abc import Sequence

from backstory.features.book.story import phrases
from backstory.features.book.story.facts import Act, ActKind, Exchange
from backstory.rules import gist

_ROUTINE = (
    r"(?i)\b(?:commit|push|pr|rebase|merge|lint|pull|branch|bump|(?:to|from) main|run (?:the |all )?tests"
    r"|parent|summari[sz]e)\b"
)
_FOR_THE_RECORD = (
    r"(?i)(?:\w+,? ){0,3}(?:add|put|note|write) (?:th\w+|it|a|learnings?)\b.{0,30} (?:AGENTS|CLAUDE)\.md"
)
_REPLIES_AN_EDIT = 5


class Job:
    def __init__(self, first: Exchange) -> None:
        self.exchanges = [first]

    def acts(self, *kinds: ActKind) -> list[Act]:
        return [act for each in self.exchanges for act in each.acts if act.kind in kinds]

    @property
    def edits(self) -> int:
        return sum(each.edits for each in self.exchanges)

    @property
    def weight(self) -> float:
        return sum(map(effort, self.exchanges))


def effort(exchange: Exchange) -> float:
    if is_routine(exchange):
        return exchange.edits / 2
    return exchange.edits + (len(exchange.replies) + bool(exchange.asked)) / _REPLIES_AN_EDIT


def of(exchanges: Sequence[Exchange]) -> list[Job]:
    found: list[Job] = []
    for each in exchanges:
        if found and not _begins_one(each, found[-1]):
            found[-1].exchanges.append(each)
        elif each.asked or each.replies or each.edits or each.acts:
            found.append(Job(each))
    return found or [Job(exchanges[0])]


def _begins_one(exchange: Exchange, job: Job) -> bool:
    before = job.exchanges[-1]
    if is_routine(exchange) or gist.is_answer(exchange.prompt) or exchange.correction:
        return False
    if gist.is_plan(exchange.prompt) or phrases.of_command(exchange.prompt):
        return " " in exchange.prompt.strip() or not job.edits or bool(job.acts("commit"))
    if all(map(is_routine, job.exchanges)):
        return not leans_on_earlier(exchange)
    if not is_concluded(before) or leans_on_earlier(exchange):
        return False  # What is said to an agent at work steers that work.
    if [act.kind for act in before.acts if act.kind in ("edit", "commit")][-1:] == ["commit"]:
        return True
    known = {act.subject for act in job.acts("edit")}
    edited = {act.subject for act in exchange.acts if act.kind == "edit"}
    is_elsewhere = bool(known) and 2 * len(edited & known) < len(edited)
    return is_elsewhere or any(phrases.orders(exchange.prompt))


def is_routine(exchange: Exchange) -> bool:
    """A chore, such as "commit and push" or "add this to AGENTS.md", says nothing of the work."""
    asked = exchange.asked
    if phrases.of_command(exchange.prompt) and not re.match(r"/\S*(?:commit|push|pr\b)", asked):
        return False
    is_brief = len(asked.split()) < 18 and len(phrases.topic(re.sub(_ROUTINE, "", asked))) < 4
    return bool((is_brief and re.search(_ROUTINE, asked)) or re.match(_FOR_THE_RECORD, asked))


def is_concluded(exchange: Exchange) -> bool:
    return exchange.is_answered and gist.is_conclusion(exchange.replies[-1])


def leans_on_earlier(exchange: Exchange) -> bool:
    if phrases.of_command(exchange.prompt):
        return False
    words = re.findall(r"\w+", exchange.asked.lower())
    points_back = len(words) < 15 and not {"it", "that", "this", "them", "those"}.isdisjoint(words)
    is_vague = exchange.asked.isascii() and len(phrases.topic(exchange.asked)) < 2 + 2 * points_back
    return is_vague or gist.is_answer(exchange.prompt) or bool(exchange.correction)
