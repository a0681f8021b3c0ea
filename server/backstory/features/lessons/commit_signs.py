"""Describes a quotation from a commit for the classifier: by its words, its form and its place.

No sign decides anything. What each is worth is learned from labels.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from backstory.features.lessons.classifier import Signs, words_of
from backstory.features.lessons.commit_passages import Quotation
from backstory.formats.prose import sentences
from backstory.rules import likeness

# What is learned of one word in a class holds for the others, which the labels may never show.
_CLASSES = {
    "cause": r"because|since|due to|as (?:it|they)|root cause|turn(?:s|ed) out",
    "effect": (
        r"so(?! that)|caus(?:e[sd]?|ing)|which (?:meant|means|made|makes)|le(?:ads?|d|ading) to"
        r"|result\w* in"
    ),
    "purpose": r"avoid\w*|prevent\w*|so that|otherwise|would",
    "contrast": r"but|however|whereas|while|even|although",
    "rival": r"instead of|rather than|instead|in favou?r of",
    "denial": r"\w+n't|cannot|never|not|no|without|nothing",
    "limit": (
        r"(?:doesn't|does not|don't|do not) (?:support|expose|allow|accept|include|work|have)"
        r"|requires?|needs?|expects?|lacks?|rejects?|treats?|ignores?|only|by default|must|can't|cannot"
    ),
    "harm": (
        r"silently|races?|stale|leak\w*|crash\w*|hang\w*|hung|deadlock\w*|overwr\w+|los[et]s?|br(?:eak|oke)\w*"
        r"|collid\w+|mismatch\w*|fail(?:s|ed|ing)|thr[oe]ws?|panic\w*|corrupt\w*|stuck|forever|wrong|drift\w*"
    ),
    "choice": r"decid\w+|decision|chose|intentional\w*|deliberate\w*|by design|trade-?offs?|on purpose",
    "doubt": r"might|maybe|perhaps|likely|probably|possibly|seems?|appears?|I (?:think|guess)|not sure",
    "self": r"I|my|me|I'm|I've",
    "test": r"tests?|assert\w*|mocks?|fixtures?|specs?|coverage|e2e|flaky",
    "chore": r"lint\w*|typos?|unused|imports?|formatting|type ?check\w*|rebase|renam\w+|clean ?up|warnings?",
    "paperwork": r"docs?|documentation|readme|changelog|comments?|examples?|wording|tutorial|plan|phase|todo",
    "review": r"pr|review\w*|feedback|findings?|follow-?up|(?:previous|next|last|earlier) commit|round \d",
    "progress": r"pass(?:es|ed)|verified|tested|confirmed|unchanged|unaffected",
    "report": r"now|adds?|added|updates?|updated|introduces?|improves?|ensures?|implements?",
    "looks": r"css|icons?|buttons?|padding|hover\w*|tooltips?|colou?rs?|layout|\d+px|labels?|spacing",
    "platform": (
        r"windows|macos|linux|posix|safari|chrom\w+|firefox|browsers?|node|bun|deno|docker|sqlite|postgres\w*"
        r"|rfc|sdk|upstream|library|python|git|github|npm|v?\d+\.\d+"
    ),
    "slip": r"missing|missed|forg[eo]t\w*|accidental\w*|incorrect\w*|mistake\w*|outdated|hardcoded",
    "tidying": (
        r"redundant|unnecessary|no longer|any ?more|consisten\w+|clear(?:er|ly)|confus\w+|simpl\w+"
        r"|match(?:es|ing) the|duplicated|dead code|readab\w+|easier"
    ),
    "consequence": r"(?<=[,—] )(?:so|which|\w{3,}ing)|this (?:caus\w+|meant|means|made|broke|led|left)",
    "timing": r"before|after|first|until|concurrent\w*|parallel|order\w*|twice|same|shared?|cached?|still",
    "behaviour": (
        r"returns|throws|defaults|treats|drops|closes|strips|splits|sends|yields|emits|parses|stores|fires|runs"
        r"|reads|converts|truncates|blocks|refuses|rejects|ignores|only \w+s"
    ),
    "safety": r"secur\w+|attack\w*|bypass\w*|inject\w*|secrets?|tokens?|credentials?|auth\w*|permissions?",
    "measure": r"[2-5]\d\d|\d+ ?(?:ms|s|[kmg]b|%|min\w*|seconds|days)",
    "general": r"when(?:ever)?|every|any|always",
    "past": r"was|were|wasn't|weren't|didn't|had|previously|used to",
}
_REASONS = {"cause", "effect", "purpose", "contrast", "rival", "limit", "harm"}
_JOINTS = {
    "so": r"[,—] so (?!that)",
    "but": r", but ",
    "participle": r", (?!including|using|adding|matching|keeping|allowing|mirroring)\w{3,}ing\b",
    "because": r"\bbecause\b",
    "silently": r"\bsilently\b",
    "never": r"\bnever\b",
    "dash": r"—| -- ",
    "semicolon": r";",
    "aside": r"\(\w+ \w",
    "quotes": r"[\"']\w[^\"']{6,}[\"']",
}
_BRIEF = 20
_CHOOSES = r"(?i)(?:use|switch|replace|prefer|keep|store|migrate|drop|pin|disable|choose|never|don't|stop) "
_LEANS_BACK = (
    r"(?i)(?:it|its|this|that|these|those|they|both|then|but|however|now|instead|otherwise|so|and|also"
    r"|the fix|fix(?:ed)?|same|the same)\b"
)
_INSTRUCTS = (
    r"(?i)(?:add|update|remove|replace|use|move|make|fix|keep|drop|extract|set|create|switch|change|wire|pass"
    r"|skip|ensure|improve|introduce|prevent|implement|refactor|rename|allow|handle|document)(?:e?s|e?d)?\b"
)


def signs_of(quotation: Quotation) -> Signs:
    label, _, subject = re.sub(r"^(?![\w()/,.! -]{1,40}: )", ": ", quotation.subject).partition(": ")
    # A subject that is all there is must give the reason itself.
    passage = quotation.passage or subject
    classes = _classes(passage)
    shape = {
        *_of_form(quotation),
        "label " + re.split(r"\W", label.lower())[0],
        "verb " + re.sub(r"(?:e?s|e?d|e)$", "", subject.lower().partition(" ")[0]),
        *(f"class {name}" for name in classes),
        *(f"subject {name}" for name in _classes(quotation.subject)),
        *(f"opens {name}" for name in _classes("".join(sentences(passage)[:1]))),
        *(f"reasons {count + 1}" for count in range(len(classes & _REASONS))),
    }
    # A small project gives its reason in a few words, which would be a fragment in a long message.
    if not quotation.passage or len(quotation.change.body.split(maxsplit=_BRIEF)) <= _BRIEF:
        said = {*classes, "chooses"} if re.match(_CHOOSES, subject) else classes
        shape |= {f"{'one line' if quotation.passage else 'subject alone'}, {name}" for name in ("", *said)}
    shape |= _of_reasoning(passage)
    return Signs(frozenset(shape), words_of(passage))


def _of_reasoning(passage: str) -> frozenset[str]:
    """An explanation tells what happened, step by step, and what followed from it."""
    links = re.findall(r"(?i)\b(?:so|but|because|causing|which|since|only|never|silently)\b", passage)
    deeds = re.findall(r"\w{3}ed\b", passage)
    return _holding(
        {
            **{name: re.search(pattern, passage) for name, pattern in _JOINTS.items()},
            **{f"links {count}": len(links) >= count for count in (1, 2, 3, 4)},
            **{f"deeds {count}": len(deeds) >= count for count in (1, 2, 3, 5)},
        }
    )


def _of_form(quotation: Quotation) -> frozenset[str]:
    passage, paragraph = quotation.passage, quotation.paragraph
    words, breaks = passage.split(), quotation.change.body.strip().count("\n\n")
    own, subject = likeness.gist(passage), likeness.gist(quotation.subject)
    names = sum(bool(re.search(r"`|\w[./_(]\w|[a-z][A-Z]", word)) for word in words)
    # What stands before it on its line can only be a list's mark.
    mark = quotation.change.body.partition(paragraph[:20] or "\n")[0].rpartition("\n")[2]
    return _holding(
        {
            "revert": quotation.change.is_revert,
            "no subject": not quotation.subject,
            "no passage": not passage,
            "first": quotation.is_opening,
            "item": passage and mark.strip(),
            "starts later": not paragraph.startswith(passage[:20]),
            "ends earlier": not paragraph.endswith(passage[-20:]),
            "leans back": not quotation.is_opening and re.match(_LEANS_BACK, passage),
            "instructs": re.match(_INSTRUCTS, passage),
            "only instructs": passage and all(re.match(_INSTRUCTS, each) for each in sentences(passage)),
            "only tells": passage and not any(re.match(_INSTRUCTS, each) for each in sentences(passage)),
            "reports": re.match(r"(?!This|Windows)[A-Z][a-z]+s (?:the|an?|to|`)", passage),
            "opens with a name": re.match(r"`|\w+[._(]\w|\w+[a-z][A-Z]", passage),
            "repeats the subject": likeness.similarity(subject, own) > 0.35,
            "apart from the subject": not subject & own,
            "headed": re.match(r"[^.:]{1,30}: ", passage),
            "lower case": passage[:1].islower(),
            "unfinished": passage and not passage.endswith((".", ")", "!")),
            "asks": "? " in f"{passage} ",
            "link": "://" in passage,
            "refers": re.search(r"#\d|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b", passage),
            f"paragraphs {min(breaks, 3)}": True,
            f"order {min(quotation.order, 3)}": True,
            f"sentences {min(len(sentences(passage)), 3)}": True,
            f"names {min(10 * names // (len(words) + 1), 3)}": True,
            **{f"over {size} words": len(words) > size for size in (10, 20, 30, 40)},
        }
    )


@lru_cache(maxsize=64)
def _classes(text: str) -> frozenset[str]:
    prose = re.sub(r"`[^`]*`", "X", text.replace("’", "'"))
    return _holding({name: re.search(rf"(?i)\b(?:{words})(?!\w)", prose) for name, words in _CLASSES.items()})


def _holding(signs: Mapping[str, object]) -> frozenset[str]:
    return frozenset(name for name, holds in signs.items() if holds)
