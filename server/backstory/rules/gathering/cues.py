"""A sentence is worth a note when it carries a cue and still makes sense months later, read by itself."""

import re
from functools import cache
from typing import Literal, NamedTuple

FindingKind = Literal["decision", "task", "discovery", "pattern", "outcome"]


class Finding(NamedTuple):
    """An outcome belongs in a chapter; the other kinds are kinds of note."""

    kind: FindingKind
    text: str


class Cue(NamedTuple):
    """`opening` starts the sentence. Its group, if any, is a label that the note leaves out."""

    kind: FindingKind
    opening: str
    needs: str = ""
    least_words: int = 4


_REASON = (
    r"\b(?:because|since|due to|so that|otherwise|to (?:avoid|prevent)"
    r"|so (?:we|it|they|the|\w+ (?:can|don't|doesn't|won't)))\b(?:\W+\w+){2}"
)
_REASON_OR_RIVAL = rf"{_REASON}|\b(?:instead of|rather than|over) \S"
_CHOSE = r"(?:decided|chose|chosen|opted|agreed|settled on|went with|going with|picked|switch(?:ed|ing) to)\b"

_LABELLED = (
    Cue("decision", r"((?:key |design |final )*decision: )\S", least_words=3),
    Cue("task", r"((?:todo|follow[- ]up|still to do|remaining work): )\S", least_words=3),
    Cue("discovery", r"((?:gotcha|til|discovery|root cause): )\S", least_words=5),
)
_ANYONE = (
    *_LABELLED,
    Cue("decision", r"((?:the|our) decision (?:is|was) to )\S", least_words=3),
    Cue("discovery", r"((?:it )?turn(?:s|ed) out,? (?:that )?)\S", least_words=5),
    Cue("discovery", r"((?:I|we) (?:found out|discovered|learned) that )\S", least_words=5),
    Cue("discovery", r"((?:the )?root cause(?::| (?:is|was)(?: that|:)) )\S", least_words=6),
    Cue("discovery", r"the root cause (?:is|was) (?:an?|the) ", least_words=8),
    Cue("pattern", r"((?:our |the )?convention(?::| (?:here )?is(?: to| that)?) )\S", least_words=3),
)
BY_ROLE = {
    "user": (
        *_ANYONE,
        Cue("decision", rf"(?:(?:we|I)(?:'ve| have|'re| are|'m)? {_CHOSE}|decided (?:to|on|against) )"),
        Cue(
            "decision",
            r"(?:let's|we(?:'ll| will| should)) (?:use|go with|switch to|stick (?:with|to)|keep|store|drop) ",
            _REASON_OR_RIVAL,
        ),
        Cue("decision", r"(?:going|went|sticking) with ", _REASON_OR_RIVAL),
        Cue("decision", r"we(?:'ll| will) use (?!the |a |my |your )\S+ (?:for|as) "),
        Cue("decision", r"(?:we )?use ", r"\b(?:instead of|rather than|not) .*\bbecause\b"),
        Cue(
            "pattern",
            r"(?:(?:we|you) (?:should |must )?)?(?:always|never) (?!mind|\w+(?:ed|[^s]s|een)\b|had|got)",
        ),
        Cue("pattern", r"from now on|going forward"),
        Cue(
            "pattern",
            r"in (?:this|our) (?:repo\w*|project|codebase),? we (?!want|need|have)",
        ),
        Cue(
            "task",
            r"(remind me to |(?:we|I) still (?:need|have) to |later,? we (?:need to|should) )\S",
            least_words=3,
        ),
    ),
    "assistant": (
        *_ANYONE,
        Cue("decision", rf"(?:we|I)(?:'ve| have|'m)? {_CHOSE}", _REASON),
        Cue("decision", r"(?:we|I)(?:'ll| will) (?:use|go with|stick with) ", r"\bbecause\b"),
        Cue("discovery", r"(the (?:bug|issue|problem|cause) was(?: that|:) )\S", least_words=8),
        Cue(
            "outcome",
            r"(?:I(?:'ve| have)? )?(?:added|fixed|implemented|removed|created|renamed|replaced|refactored"
            r"|moved|updated|merged|pushed|committed|migrated|switched|resolved) ",
        ),
        Cue("outcome", r"(?:all |the )?(?:\w+ ){0,2}(?:tests|checks|build) (?:now )?pass", least_words=2),
    ),
}
IN_COMMITS = (
    *_LABELLED,
    Cue("decision", rf"(?:(?:we|I)(?:'ve| have)? )?{_CHOSE}", _REASON),
    Cue("decision", r"(?:we )?(?:use|prefer) ", r"\bbecause\b"),
)

_FILLER = (
    r"(?:(?:ok(?:ay)?|yes|yeah|so|and|also|but|well|ah|oh|actually|right|please|note|important)[,:!]? +)*"
)
UNSURE = (
    r"\?|\b(?:maybe|perhaps|probably|likely|possibly|might|seems?|appears?|I (?:think|guess|suspect|wonder)"
    r"|not sure|let me|want me|whether)\b"
)
# These point at something that the sentence does not hold.
_DEPENDENT = (
    r"^(?:it|its|this|that|these|those|they|both|he|she|there)\b"
    r"|\b(?:option|approach|alternative) (?:\w|#\d)\b"
    r"|\b(?:the (?:first|second|third|last|other) (?:one|option)|above|below|as follows|the following)\b"
    r"|\b(?:use|with|on|against|do|keep|drop|chose|fix|store) "
    r"(?:it|this|that|these|those|them|\w\)|#?\d)(?:[ ,.]|$)"
)
_PASSING = r"\b(?:for now|right now|this time|my (?:change|fix|edit)|typo|lint(?:er)?|test assertions?)\b"
LONGEST = 400


@cache
def _any_opening(cues: tuple[Cue, ...]) -> re.Pattern[str]:
    """Turns most sentences away in one step."""
    return re.compile(f"(?i){_FILLER}(?:{'|'.join(cue.opening for cue in cues)})")


def finding_in(sentence: str, following: str, cues: tuple[Cue, ...]) -> Finding | None:
    if not _any_opening(cues).match(sentence):
        return None
    sentence = re.sub(f"(?i)^{_FILLER}", "", sentence)
    for cue in cues:
        if not (opening := re.match(cue.opening, sentence, re.IGNORECASE)):
            continue
        text = sentence[opening.end(1) :] if opening.lastindex else sentence
        if not has(cue.needs, text) or len(text.split()) < cue.least_words or not is_whole(text):
            continue
        if cue.kind == "outcome":
            return Finding(cue.kind, text)
        if has(_DEPENDENT, text) or has(UNSURE, text) or has(_PASSING, f"{text} {following}"):
            continue
        if cue.kind in ("decision", "discovery") and _goes_on(following):
            text += " " + following
        return Finding(cue.kind, _capitalised(text))
    return None


def _goes_on(sentence: str) -> bool:
    """Tells whether it gives the reason for, or the consequence of, the sentence before."""
    opens_so = has(r"^(?:because|(?:the )?reason|that way|it|this|but|when|so)\b", sentence)
    return opens_so and is_whole(sentence) and not has(UNSURE, sentence)


def is_whole(text: str) -> bool:
    return len(text) <= LONGEST and not text.endswith((":", ",", "...", "…")) and text.count("`") % 2 == 0


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def _capitalised(text: str) -> str:
    """This applies only after a word that cannot be a name from the code."""
    is_plain = has(r"^(?:the|an?|we|i|let's|use|always|never|from|in|add|when|decided|write|fix) ", text)
    return text[0].upper() + text[1:] if is_plain else text
