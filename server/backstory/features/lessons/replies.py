"""Reads how one side of a conversation took the other's words."""

import re

from backstory.rules.gist import is_confirmation
from backstory.store.exchanges import Exchange

_OPENING = 330
_FIRST_WORDS = 80
_PUSHES_BACK = (
    r"(?i)^\W*(?:no+|nope|but|wait|hm+|ugh|why|actually|stop)\b"
    r"|\b(?:don'?t|do not|shouldn'?t|should not|instead|wrong|not what|rather|let'?s not)\b"
)
_FORBIDS = r"(?i)\W*(?:(?:no+|nope|oh|ugh|wait|please|pls)\W+)*(?:stop \w+ing|do ?n['’o]?t|avoid)\b"
_STILL_FAILS = (
    r"(?i)\bstill (?:\w+ )?(?:not?|\w+n['’]?t|fail|broke|crash|hang|happen|get|see|show|wrong|the same)"
    r"|\b(?:did|does) ?n['’o]?t (?:work|help|fix)|\bsame (?:error|problem|issue)\b"
)
_AGREES = (
    r"(?i)\W*(?:yes|yeah|yep|ok(?:ay)?|sure|agreed?|go ahead|do (?:it|that)|sounds good|let'?s do|lgtm)\b"
)
_CONCEDES = (
    r"(?i)^.{0,30}\b(?:you'?re (?:absolutely )?right|good (?:point|catch|call)|fair|agreed|my mistake|sorry)"
)


def pushes_back(exchange: Exchange) -> bool:
    return re.search(_PUSHES_BACK, exchange.request[:_OPENING]) is not None


def forbids(exchange: Exchange) -> bool:
    return re.match(_FORBIDS, exchange.request) is not None


def still_fails(exchange: Exchange) -> bool:
    """The cause that was just given was then not the cause, or not the only one."""
    return exchange.speaker == "user" and re.search(_STILL_FAILS, exchange.request[:_FIRST_WORDS]) is not None


def agrees(exchange: Exchange) -> bool:
    request = exchange.request[:_OPENING]
    is_yes = is_confirmation(request) or re.match(_AGREES, request) is not None
    return exchange.speaker == "user" and is_yes and not pushes_back(exchange) and "?" not in request


def concedes(exchange: Exchange) -> bool:
    return re.search(_CONCEDES, exchange.prose[:100]) is not None
