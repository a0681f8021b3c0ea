"""Finds what somebody says outright: a rule, a decision, a cause or a task, in so many words.

A prompt's hook loads this, to know when to ask the agent, so it compiles nothing until it is called.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from backstory.formats.injected import BRIEF_TITLE, without_injected
from backstory.formats.prose import paragraphs, sentences

Kind = Literal["pattern", "decision", "discovery", "task"]

_TYPED = 2000
"""A longer message is a pasted plan or log, and not the user's own words."""
_LONGEST = 400
_FILLER = (
    r"(?:(?:ok(?:ay)?|yes|yeah|nope|nono|so|and|also|but|well|ah|oh|hm+|ugh|again|actually"
    # The "no" of "no default exports" is the rule itself.
    r"|no+(?=[,.!:]| +(?:-|(?:no|i|we|you|use|don'?t|do|never|always|please|let'?s|stop)\b))"
    r"|right|please|pls"
    r"|note(?: that)?|btw|important|wait|dude|stop(?=[,.!]))\b[,:!. -]* *)*"
)
_AT_A_CLAUSE = rf"(?:^|[,;:—] | - |\b(?:and|but|so) ){_FILLER}"
_NOT = r"(?:do not|don'?t)"
_STANDING = (
    rf"{_AT_A_CLAUSE}(?:(?:we|you) (?:should |must |do )?|(?:make sure|remember) (?:to"
    r"|you) )?(?:always|never)"
    r" (?!mind|\w+(?:ed|[^s]s|een|ing)\b|had|got|saw|said|told|ran|did|the\b|an?\b)\w"
    r"|(?<!there )\b(?:should|must|shall) (?:always|never)\b|\bfrom now on\b|\bgoing forward\b"
    r"|\bin (?:the )?future,"
    r"|\bin (?:this|our) (?:repo\w*|project|codebase|team),? (?:we|you|all|every) (?!want|need|have)"
    r"|\b(?:our|the|house) (?:convention|rule|policy|style)(?: here)?(?::| is)|^(?:convention|rule):"
    rf"|\bwe {_NOT} (?:ever |use|do|allow|commit|write|put|store|mock|support)|\b{_NOT} ever\b"
    r"|\b(?:should|must)\b.* in (?:this|our) (?:repo\w*|project|codebase)\b"
    rf"|{_AT_A_CLAUSE}(?:whenever|every time|any ?time) (?:you|we) [^,]+, (?!it|I|the|there|we get)"
)
_EXPLAINED = (
    r"^(?:(?:key |design |final )*decision|gotcha|til|discovery|root cause): (?:\S+ ){3}"
    r"|^(?:it )?turn(?:s|ed) out,? (?:\S+ ){5}|^(?:I|we) (?:found out|discovered|learned) that (?:\S+ ){4}"
    r"|^the (?:root cause (?:is|was)|(?:bug|issue|problem|cause) was(?: that|:))(?! (?:clear"
    r"|well|not))(?: \S+){6}"
)
_CHOSEN = (
    r"^(?:we|I)(?:'ve| have|'m)? (?:decided|chose|opted|went with|going with)\b.*\b(?:because"
    r"|since|so that)\b"
)
_WILL_USE = r"^(?:we|I)(?:'ll| will) (?:use|go with|stick with) .*\bbecause\b"
_TO_DO = (
    r"^(?:(?:todo|follow[- ]up|still to do|remaining work): |remind me to |(?:we|I) still (?:need|have) to "
    r"|later,? we (?:need to|should) )"
)
_DECIDED = (
    rf"^{_FILLER}(?:scratch that[,:. ]*)?(?:(?:(?:we|I)(?:'ve| have|'re| are|'m)? )"
    r"(?:decided|chose|chosen|opted|agreed|settled on|went with|going with)\b|decided (?:to|on|against) "
    r"|we(?:'ll| will) use (?!the |a |my |your )\S+ (?:for|as) |(?:going|went|sticking) with .*\bbecause\b"
    r"|use .*\b(?:instead of|rather than|not) .*\bbecause\b"
    r"|(?:key |design |final )*decision: |(?:the|our) decision (?:is|was) "
    r"|(?:let'?s|we(?:'ll| will| should)?) (?:use|go with|switch to|stick (?:with|to)|keep|store|drop) "
    r".*\b(?:because|since|so that|instead of|rather than|to avoid)\b)"
)
_AGAIN = (
    r"\bI(?:'ve| have)? (?:already |just )?(?:told|asked) you\b|\b(?:as|like) I (?:said|told you)\b"
    r"|\bhow many times\b|\bI already said\b|\bfor the (?:second|third|last) time\b"
)
_PASSING = (
    r"\b(?:for now|right now|this time|yet|today|for the moment|just this once|maybe|perhaps|not sure"
    r"|probably|likely|might|seems?|I (?:think|guess) (?:so|not)|my (?:change|fix|edit)|typo|lint(?:er)?"
    r"|this (?:pr|task|session|branch|commit|one)|until (?:I|we)"
    r"|any(?:thing| code| changes| files)(?= *(?:$|[,.!;-]|else|just|and|but)))\b"
)
# These point at something that the sentence does not hold.
_DEPENDENT = (
    r"\b(?:option|approach|alternative) (?:\w|#?\d)\b|\bthe (?:first|second|third|last|other) (?:one|option)"
    r"|\b(?:above|below|the following)\b|^(?:it|this|that|these|those|they)\b"
    r"|\b(?:use|with|on|do|add|put|keep|drop|chose|store|run|make|commit|push|touch|edit|skip|prefer|change)"
    r" (?:it|this|that|these|those|them)(?:[,.!]|$| (?:again|here|there|in|to|now|because)\b)"
    r"|^(?:\S+ ){1,2}(?:it|them)\b|^[\"“]|\bI mean\b"
)


def sentences_of(request: str, *, is_typed: bool = True) -> Iterator[tuple[str, str]]:
    """Gives each sentence with the one that follows it. Of a request it gives only what the user typed."""
    text = without_injected(request.partition(BRIEF_TITLE)[0]).replace("’", "'")
    if not is_typed or (len(text) <= _TYPED and not text.startswith("/")):
        for paragraph in paragraphs(text):
            said = sentences(paragraph)
            yield from zip(said, [*said[1:], ""], strict=False)


def statements_in(role: str, text: str) -> list[tuple[Kind, str]]:
    """Only the user lays down rules."""
    is_user = role == "user"
    found: dict[str, Kind] = dict.fromkeys(_stated(text, _STANDING) if is_user else (), "pattern")
    for said in _stated(
        text, f"{_DECIDED if is_user else _CHOSEN}|{_WILL_USE}|{_EXPLAINED}", is_typed=is_user
    ):
        is_cause = _has(_EXPLAINED, said) and not _has(r"^(?:\w+ )*decision:", said)
        found.setdefault(said, "discovery" if is_cause else "decision")
    return [(kind, said) for said, kind in found.items()] + [("task", task) for task in tasks_in(role, text)]


def tasks_in(role: str, text: str) -> list[str]:
    said = _stated(text, _TO_DO, is_typed=role == "user")
    own = (each for each in said if role == "user" or _has(r"^[\w -]+: ", each))
    return [re.sub(f"(?i){_TO_DO}", "", each) for each in own]


def is_said_again(request: str) -> bool:
    return _has(_AGAIN, request[:_TYPED])


def is_firm(sentence: str) -> bool:
    """A question, a doubt or a wish for the moment settles nothing. A polite request is no question."""
    asks = rf"\?|^{_FILLER}(?:why|what|how|is|are|does|did|do (?:we|you)|should|could|would|can|if)\b"
    is_polite = _has(
        rf"^{_FILLER}(?:could|can|would) you (?:please |pls )?(?:not|stop|always|never) ", sentence
    )
    return (
        len(sentence) <= _LONGEST and not _has(_PASSING, sentence) and (is_polite or not _has(asks, sentence))
    )


def is_standing(sentence: str) -> bool:
    """Tells whether it says in so many words that it holds for good."""
    return _has(_STANDING, sentence)


def _stated(request: str, shape: str, *, is_typed: bool = True) -> list[str]:
    return picked(request, lambda sentence: _has(shape, sentence), is_typed=is_typed)


def picked(request: str, is_wanted: Callable[[str], bool], *, is_typed: bool = True) -> list[str]:
    """Gives the wanted sentences that are firm and make sense alone, each with a reason that follows it."""
    found: list[str] = []
    said = list(sentences_of(request, is_typed=is_typed))
    earlier = {following: sentence for sentence, following in said}
    for sentence, following in said:
        if not is_wanted(sentence) or not is_firm(sentence) or any(sentence in each for each in found):
            continue
        text = re.sub(rf"(?i)^{_FILLER}(?:scratch that[,:. ]*)?", "", sentence)
        if (
            len(text.split()) < 3
            or text.endswith((":", ","))
            or text.count("`") % 2
            or _has(_DEPENDENT, text)
        ):
            continue
        if sentence in earlier and _has(r"\b(?:always|never|don'?t|must|should) \w+ (?:it|them)\b", text):
            text = f"{earlier[sentence]} {text}"
        goes_on = r"^(?:because|(?:the )?reason|that way|otherwise|it|they|instead|use|fix the|we use)\b"
        found.append(f"{text} {following}" if _has(goes_on, following) and is_firm(following) else text)
    return found


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
