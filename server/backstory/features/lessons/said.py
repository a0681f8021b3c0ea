"""Finds the lasting rules and the settled choices among the sentences that the user typed.

A prompt's hook loads this, to know when to ask the agent.
"""

import re
from functools import lru_cache

from backstory.features.lessons.classifier import Model, Signs, chance, words_of
from backstory.rules import statements

_SURE = 0.6
_LIKELY = 0.45
_IF_BACKED = 0.25
_SURE_OF_A_CHOICE = 0.65
# A long message is mostly a specification or a pasted review, whose every line sounds like a rule.
_SURE_IN_A_LIST = 0.8
_LONGEST_REMARK = 6
# "Times are stored in UTC" may be a rule or a remark, and a wrong rule would be in every brief.
_SURE_OF_A_STATEMENT = 0.85
_DIRECTS = (
    r"(?i)\b(?:never|always|do ?n['’o]?t|stop|avoid|prefer\w*|rather|instead|should\w*|must|ever|every"
    r"|whenever|we(?! need)|our|from now on|going forward|convention|rule|before|only|please|pls|remember"
    r"|told you|(?:agents|claude)\.md)\b|(?:^|[,:;-] |and )not? \w"
)


def rules_in(request: str, model: Model | None = None, *, is_backed: bool = False) -> list[str]:
    """Less is asked of the wording where the conversation, or an "always" or "never", shows that it lasts."""
    possible = _picked(request, "rule", _IF_BACKED, model)
    sure = possible if is_backed else _picked(request, "rule", _SURE, model)
    standing = filter(statements.is_standing, possible)
    plain = _picked(request, "rule", _SURE_OF_A_STATEMENT, model) if model else []
    directing = (rule for rule in (*sure, *standing) if re.search(_DIRECTS, rule))
    return list(dict.fromkeys([*directing, *plain]))


def likely_rules_in(request: str) -> list[str]:
    """An agent can tell which of these are meant to last."""
    return list(dict.fromkeys(rules_in(request) + _picked(request, "rule", _LIKELY)))


def choices_in(request: str, model: Model | None = None) -> list[str]:
    outright = [text for kind, text in statements.statements_in("user", request) if kind == "decision"]
    return list(dict.fromkeys(outright + _picked(request, "choice", _SURE_OF_A_CHOICE, model)))


@lru_cache(maxsize=256)
def signs_of(sentence: str) -> Signs:
    words = sentence.lower().split()
    shape = {
        f"size {min(len(words) // 5, 6)}",
        f"definite {min(sum(word in ('the', 'this', 'that', 'these', 'it') for word in words), 3)}",
        f"plurals {min(sum(len(word) > 3 and word[-1] == 's' != word[-2] for word in words), 3)}",
    }
    return Signs(frozenset(shape), words_of(sentence))


def _picked(request: str, question: str, least: float, model: Model | None = None) -> list[str]:
    if sum(1 for _ in statements.sentences_of(request)) > _LONGEST_REMARK:
        least = max(least, _SURE_IN_A_LIST)
    return statements.picked(request, lambda each: chance(question, signs_of(each), model, each) >= least)
