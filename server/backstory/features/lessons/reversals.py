"""Judges whether the user's later words reverse an earlier statement.

The classifier sees each shared word by the part that it played in the earlier statement, so "we are dropping
Redis" and "we are dropping cron" teach it the same thing.
"""

import re
from functools import lru_cache

from backstory.features.lessons import stances
from backstory.features.lessons.classifier import Model, Signs, chance, words_of
from backstory.rules.likeness import contradicts
from backstory.rules.terms import fold

SURE = 0.7
"""From this chance on an automatic note is withdrawn, and a person's is disputed."""
LIKELY = 0.45
"""From this chance on the running agent is asked."""
_MAY_TURN = 0.2
LONGEST = 600
_WORD = rf"{stances.WORD}|[,;:?]"
_DENIES = frozenset("never no not dont doesnt stop avoid without over than instead nothing nobody".split())
# These often change some other thing, which only the earlier statement can show.
_TURNS = frozenset("stop never dont instead actually anymore longer switch replace drop forget avoid".split())
_PLACES = frozenset("for in on inside when under within at".split())
_AGAIN = stances.terms_in("told said already remember reminder like mentioned")
_REASONS = frozenset("because since so as otherwise".split())


def may_turn(later: str) -> bool:
    """Most sentences could reverse nothing, whatever came before, and are compared with no note."""
    signs = signs_of_turn(later)
    return not _TURNS.isdisjoint(signs.words) or chance("turns", signs) >= _MAY_TURN


def chance_of(later: str, earlier: str, model: Model | None = None, *, is_same_code: bool = False) -> float:
    signs = signs_of_pair(later, earlier, is_same_code=is_same_code)
    return (
        chance("reverses", signs, model, earlier, later) if signs and not _restates(later, earlier) else 0.0
    )


def _restates(later: str, earlier: str) -> bool:
    """Any choice sounds like a change, so the classifier cannot be trusted with a repeat."""
    old, new = _parts(earlier), _parts(later)
    is_turned = stances.stance_of(later).turns and not stances.stance_of(earlier).turns
    return not is_turned and all(old.get(term) == part for term, part in new.items() if term not in _AGAIN)


def overturns(later: str, earlier: str, *, is_same_code: bool = False) -> bool:
    return chance_of(later, earlier, is_same_code=is_same_code) >= SURE


def signs_of_turn(later: str) -> Signs:
    return Signs(frozenset(), words_of(later[:LONGEST]))


def signs_of_pair(later: str, earlier: str, *, is_same_code: bool = False) -> Signs | None:
    """Gives nothing where the two have no word in common."""
    old, new = _parts(earlier), _parts(later)
    shared = {term for term in new if term in old and not term.isdigit()}
    if not shared:
        return None
    claim = {term for term, part in old.items() if part != "reason"}
    bans = "bans" if "banned" in old.values() else "allows"
    numbers = [set(re.findall(r"\d+", text)) for text in (earlier, later)]
    shape = {
        bans,
        f"shared {min(len(shared), 4)}",
        f"claimed {min(len(shared & claim), 3)}",
        f"covers {4 * len(shared & claim) // max(len(claim), 1)}",
        f"known {5 * len(shared) // len(new)}",
        f"earlier {min(len(old).bit_length(), 6)}",
        *(f"{old[term]} to {new[term]}" for term in shared),
        *(f"{bans}, new {part}" for term, part in new.items() if term not in old),
        *(f"lacks {part}" for term, part in old.items() if term not in new),
        *(f"no {part} shared" for part in set(old.values()) - {old[term] for term in shared}),
        *(f"shares {term}" for term in shared if len(shared) < 3),
    }
    shape |= _of_stances(later, earlier, is_same_code)
    if all(numbers):
        shape.add("same number" if numbers[0] & numbers[1] else "other number")
    said = re.findall(_WORD, fold(later[:LONGEST]))
    parts = [old.get(_term(word), "") if _term(word) in shared else "" for word in said]
    masked = " ".join(f"x{part}" if part else word for word, part in zip(said, parts, strict=True))
    outline = " ".join(
        f"x{part}" if part else "xnew" if _term(word) else word
        for word, part in zip(said, parts, strict=True)
    )
    words = words_of(masked) | {f"o:{each}" for each in words_of(outline) if " " in each}
    return Signs(frozenset(shape), words | {f"{bans}:{word}" for word in words_of(masked) if " " not in word})


def _of_stances(later: str, earlier: str, is_same_code: bool) -> set[str]:
    new, old = stances.stance_of(later), stances.stance_of(earlier)
    claims = {
        "rejects the chosen": stances.meet(new.rejects, old.wants),
        "wants the rejected": stances.meet(new.wants, old.rejects),
        "rejects the named": any(thing <= old.terms for thing in new.rejects) and not old.rejects,
        "rejects again": stances.meet(new.rejects, old.rejects),
        "wants again": stances.meet(new.wants, old.wants),
        "wants another": new.wants and old.wants and not stances.meet(new.wants, old.wants),
        "contradicts": contradicts(later, earlier),
    }
    if is_same_code and not new.place:
        where = "same place"
    elif new.place:
        where = "same place" if new.place <= old.terms else "near" if new.place & old.terms else "elsewhere"
    else:
        where = "here" if new.is_local else "everywhere"
    held = [name for name, holds in claims.items() if holds]
    return {where, *held, *(f"{name}, {how}" for name in held for how in (where, f"turns {new.turns}"))}


@lru_cache(maxsize=4096)
def _parts(text: str) -> dict[str, str]:
    """Tells of each term whether it is chosen, banned, a place, or a part of the reason."""
    parts: dict[str, str] = {}
    for number, sentence in enumerate(re.split(r"(?<=[.!?])\s+|\n", fold(text[:LONGEST]))):
        part = opening = "reason" if number > 1 else "chosen"
        for word in re.findall(_WORD, sentence):
            if part != "reason" and (plain := word.replace("'", "")) in _DENIES | _PLACES | _REASONS:
                part = "banned" if plain in _DENIES else "place" if plain in _PLACES else "reason"
            elif word in ",;:" and part != "reason":
                part = opening
            elif term := _term(word):
                parts.setdefault(term, part)
    return parts


@lru_cache(maxsize=4096)
def _term(word: str) -> str:
    return min(stances.terms_in(word), default="")
