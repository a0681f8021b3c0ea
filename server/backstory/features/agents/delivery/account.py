"""Tells the user what agents were given unasked and why, and takes their word on it."""

from contextlib import suppress
from typing import TypedDict

from backstory.errors import Refusal
from backstory.features.agents.delivery import log
from backstory.features.agents.delivery.reasons import LONGEST
from backstory.features.memory import Memory
from backstory.features.recall.hit import Hit, whole
from backstory.formats.text import cut_end
from backstory.formats.times import iso

_WHY: dict[log.Why, str] = {
    "request": "It shares the rarer words of the request",
    "file": "It explains lines of {path}, and its subject is near that of the work",
    "edit": "It explains lines of {path} that the agent was changing",
    "placed": "The note is on {path}, which the agent opened",
}


class Delivered(TypedDict):
    id: str
    type: str
    at: str
    session: str
    path: str | None
    why: str
    text: str
    unhelpful: bool


def delivered(memory: Memory, limit: int) -> list[Delivered]:
    """What has since been forgotten is left out."""
    found: list[Delivered] = []
    unhelpful = log.unhelpful(memory)
    for each in log.newest_first(memory):
        if len(found) >= limit:
            break
        with suppress(Refusal):
            found.append(
                {
                    "id": each.id,
                    "type": each.type,
                    "at": iso(each.at),
                    "session": each.session,
                    "path": each.path or None,
                    "why": _WHY[each.why].format(path=each.path),
                    "text": cut_end(whole(memory, each.id).text, LONGEST),
                    "unhelpful": each.id in unhelpful,
                }
            )
    return found


def mark(memory: Memory, id: str, *, is_unhelpful: bool) -> Hit:
    hit = whole(memory, id)
    if hit.type not in ("note", "message", "commit"):
        raise Refusal(f"{id} is a {hit.type}, and only notes, exchanges and commits are given unasked")
    log.mark(memory, hit.id, is_unhelpful=is_unhelpful)
    return hit
