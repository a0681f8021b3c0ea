"""Reads what a statement is for, what it is against and where it applies, to tell when two disagree.

Shared words decide nothing: "never use Redis for sessions" leaves "use Redis for rate limits" standing.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from backstory.rules.identity import text_digest
from backstory.rules.likeness import contradicts
from backstory.rules.terms import STOP_WORDS, fold, stem

Thing = frozenset[str]

WORD = r"_\(\)|\w+(?:[-./']\w+)*"
_CHOOSE = (
    r"us(?:e|es|ing)|prefer|keep|stick (?:with|to)|go(?:ing)? with|went with|cho(?:o?se|sen)|pick(?:ed)?"
    r"|(?:decided|settled|agreed) on|adopt|(?:switch|mov|migrat|chang|revert|go)\w* (?:back |over )?to"
)
_DENY = r"never|(?:do|does|should|must|will|can)(?: not|n'?t)|won'?t|cannot|no longer|let'?s not|stop|not to"
_AGAINST = (
    rf"(?:{_DENY}) (?:ever |be |want to |need to )?(?:{_CHOOSE}|\w+(?= \S))|instead of|rather than"
    r"|(?<=, )not|(?<=and )not|avoid|ditch|(?:drop|abandon)(?:p?ing|p?ed)?|no more|get rid of|decided against"
    r"|(?:switch|mov|migrat)\w* (?:away from|from|off)|replac(?:e|ed|ing)|forget(?: about)?"
    r"|(?:^|(?<=, ))no(?= )"
)
_PLACE = r"for|in|on|inside|when|under|within|as"
_JOINS = r"to|with|and|or|but|because|since|so|here|instead|rather|not|it|is|that|which|over|any ?more"
_END = rf"(?=[,;:!?—]|\.(?!\w)| - | \(|$| (?:{_PLACE}|{_JOINS})\b)"
_REASON = r"\b(?:because|since|so that|otherwise)\b"
_TURNS = (
    r"\b(?:actually|instead|after all|any ?more|no longer|no more|from now on|going forward|switch\w*|replace"
    r"|scratch that|changed? (?:my|our) minds?|change of plan|second thought|stop|ditch|drop|forget)\b"
)
_EMPTY = frozenset(
    map(
        stem,
        """use using always never now here anymore longer instead actually let lets please pls one
        thing way code file change repo project codebase everywhere anywhere plain
        directly again yet anything everything something want need make sure mind ok okay decided""".split(),
    )
)
_LONGEST_THING = 4
_LONGEST_READ = 1500


class Stance(NamedTuple):
    wants: frozenset[Thing]
    rejects: frozenset[Thing]
    place: Thing
    """It applies to this, as in "for sessions"."""
    terms: Thing
    is_local: bool
    """It says "here", so only the code at hand tells where it applies."""
    turns: bool
    """It says that something changes."""


def terms_in(text: str) -> Thing:
    said = re.findall(WORD, fold(text))
    return frozenset(stem(word) for word in said if word.replace("'", "") not in STOP_WORDS) - _EMPTY


@lru_cache(maxsize=4096)
def stance_of(text: str) -> Stance:
    plain = re.sub(r"[`*\"]|(?:don'?t|do not|never) forget to ", "", fold(text[:_LONGEST_READ]))
    wants: set[Thing] = set()
    rejects: set[Thing] = set()
    place: set[str] = set()
    for sentence in re.split(r"(?<=[.!?])\s+|\n", plain):
        claim = re.split(_REASON, sentence)[0].strip()
        for found in re.finditer(rf"\b(?:({_AGAINST})|{_CHOOSE}) (?=(.+?){_END}(.*))", claim):
            if not 0 < len(thing := terms_in(found[2])) <= _LONGEST_THING:
                continue
            (rejects if found[1] else wants).add(thing)
            if found[1] and (rival := re.match(rf" (?:to|with) (.+?){_END}", found[3])):
                wants.update([terms_in(rival[1])] if re.match("switch|mov|migrat|replac", found[1]) else [])
            elif not found[1] and (rival := re.match(rf" over (.+?){_END}", found[3])):
                rejects.add(terms_in(rival[1]))
        # "Stop using Stripe to check ids" is about one purpose.
        for purpose in re.findall(rf"\bus(?:e|ing) (?:\S+ ){{1,3}}?to (.+?){_END}", claim):
            place |= terms_in(purpose)
        for where in re.findall(rf"\b(?<!decided )(?<!settled )(?<!now )(?:{_PLACE}) (.+?){_END}", claim):
            place |= terms_in(where)
    things = frozenset().union(*wants, *rejects)
    return Stance(
        frozenset(filter(None, wants - rejects)),
        frozenset(filter(None, rejects)),
        frozenset(place - things),
        terms_in(plain),
        re.search(r"\b(?:here|there|this (?:one|file|test|function|case|script))\b", plain) is not None,
        re.search(_TURNS, plain) is not None,
    )


def origin_of(rule: str) -> str | None:
    """It is the same for a rule in other words, so that a forgotten one does not return."""
    stance = stance_of(rule)
    things = sorted(" ".join(sorted(thing)) for thing in stance.rejects or stance.wants)
    claim = f"{bool(stance.rejects)} {things} {sorted(stance.place)}"
    return f"rule:{text_digest(claim)[:16]}" if things else None


def agree(first: str, second: str) -> bool:
    """Tells whether two statements forbid, or else choose, the same thing for the same place."""
    one, other = stance_of(first), stance_of(second)
    if one.place and other.place and not one.place & other.place:
        return False
    if meet(one.rejects, other.wants) or meet(one.wants, other.rejects):
        return False
    return bool(one.rejects & other.rejects or one.wants & other.wants)


def meet(some: frozenset[Thing], others: frozenset[Thing]) -> bool:
    return any(one <= other or other <= one for one in some for other in others)


def differ(first: str, second: str) -> bool:
    """Tells whether two statements in much the same words choose or forbid different things."""
    one, other = stance_of(first), stance_of(second)
    return (
        one[:3] != other[:3]
        or contradicts(first, second)
        or (len(one.terms) < 8 and one.terms != other.terms)
    )
