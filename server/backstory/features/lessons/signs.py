"""Describes a quotation for the classifier: by its words, its form and its place in the conversation.

No sign decides anything. What each is worth is learned from labels.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from backstory.features.lessons import replies
from backstory.features.lessons.candidates import Candidate
from backstory.features.lessons.classifier import Signs, words_of
from backstory.features.lessons.passages import GAP
from backstory.formats.prose import sentences
from backstory.rules import likeness
from backstory.store.exchanges import Exchange

# What is learned of one word in a class holds for the others, which the labels may never show.
_CLASSES = {
    "cause": r"because|since|due to|caus(?:e[sd]?|ing)|that's why|which is why|the reason",
    "effect": (
        r"so (?:the|it|we|that|they|when|any|every|a)|which means|this means|meaning|leads? to"
        r"|result(?:s|ing) in"
    ),
    "diagnosis": (
        r"root cause|the (?:\w+ )?(?:issue|problem|bug|culprit|catch)(?: here)?(?: is| was|:)"
        r"|turns out"
    ),
    "root": (
        r"root causes?|the (?:issue|problem|bug) was|(?:problem|bug|why|gotcha|key (?:insight"
        r"|\w* ?decisions?)):"
    ),
    "contrast": r"but|however|whereas|while|even though|although",
    "rival": r"instead of|rather than|instead|versus|vs",
    "denial": r"\w+n't|cannot|never|not|no longer|without",
    "limit": (
        r"(?:doesn't|does not|don't) (?:support|expose|allow|accept|include|work)|requires?|only"
        r"|by default"
    ),
    "harm": (
        r"silently|race|stale|leak\w*|crash\w*|hang\w*|deadlock|overwrit\w+|lost|breaks?|collid\w+"
        r"|mismatch"
    ),
    "remedy": r"the fix|fix:|fixed by|solution|workaround",
    "choice": r"recommend\w*|decid\w+|decision|chose|intentional\w*|deliberate\w*|by design|trade-?offs?",
    "purpose": r"avoids?|prevents?|ensures?|keeps|that way|so that|otherwise",
    "doubt": (
        r"might|may be|maybe|likely|probably|possibly|seems?|appears?|could be|looks like|I think"
        r"|suspect"
    ),
    "self": r"I|my|me|I'm|I've",
    "reader": r"you|your|you're",
    "test": r"tests?|assertions?|mocks?|fixtures?",
    "chore": (
        r"lint\w*|typos?|unused|imports?|format\w*|compil\w+|type errors?|merge conflicts?|rebase"
        r"|pre-existing"
    ),
    "progress": r"pass(?:es|ed|ing)?|done|complete[d]?|committed|pushed|success\w*|verified|all \d+",
    "moment": r"now|still|already|yet|currently|again|just",
    "paperwork": r"plan|phase|pr|review\w*|comments?|todo|docs?|commit|branch|step|task|option",
    "wavering": r"actually|wait|hmm|that said|either|could|we'd|would|looking at|alternative\w*|options?",
    "incident": r"\d\d:\d\d|(?=[a-f]*\d)[0-9a-f]{7,}|pid|pr #?\d+|test \d\S*|phase \d+|section \d+|step \d",
    "general": r"when(?:ever)?|every|any|always|by design|defaults?|must",
    "past": r"was|were|wasn't|weren't|didn't|caused|had",
    "report": r"summary|added|updated|removed|created|changes|launched|renamed",
    "verdict": r"correct(?:ly)?|fine|no (?:\w+ ){0,2}needed|works|false positives?|non-issue",
    "place": r"lines? \d+|\w+\.\w+:\d+",
}
_REASONS = {"cause", "effect", "diagnosis", "contrast", "rival", "limit", "harm", "purpose"}


def of_exchange(exchange: Exchange, following: Exchange | None) -> frozenset[str]:
    request, answer = exchange.request[:2000], following.request[:200] if following else ""
    return _holding(
        {
            "pushes back": replies.pushes_back(exchange),
            "concedes": replies.concedes(exchange),
            "asked": "?" in request[-200:],
            "asked why": re.search(r"(?i)\bwhy\b", request),
            "trouble": re.search(r"(?i)error|fail|bug|broken|not work|n't work|wrong", request),
            "undoes": any(step.undoes for step in exchange.steps),
            "edits": exchange.files,
            "go ahead": following and replies.agrees(following),
            "pushed back next": following and replies.pushes_back(following),
            "unsolved next": re.search(r"(?i)\b(?:still|again|not work|n'?t work)", answer),
        }
    )


def of_candidate(candidate: Candidate, exchange: Exchange, around: frozenset[str]) -> Signs:
    """`around` has the signs of the whole exchange."""
    text, said = candidate.quote, candidate.said
    shape = {*around, *_of_place(candidate, exchange), *_of_form(candidate)}
    words = set(words_of(text))
    if said:
        shared = len(likeness.gist(said) & likeness.gist(text))
        shape |= {"user", *(f"user, {sign}" for sign in shape), f"said {_size(len(said), 40)}"}
        shape |= {f"answers {_size(shared, 1)}", *(f"said {name}" for name in _classes(said))}
        words |= {f"u:{word}" for word in words_of(said)}
    return Signs(frozenset(shape | _of_classes(text)), frozenset(words))


def _of_place(candidate: Candidate, exchange: Exchange) -> frozenset[str]:
    number, steps = candidate.step, exchange.steps
    later = steps[number + 1 : number + 4]
    left = sum(step.kind == "prose" for step in steps[number + 1 : number + 200])
    return _holding(
        {
            "first step": not any(step.kind == "prose" for step in steps[:number]),
            "edit next": later and later[0].kind == "edit",
            "edit soon": any(each.kind == "edit" for each in later),
            "undo soon": any(each.undoes for each in later),
            "after edit": number and steps[number - 1].kind == "edit",
            f"steps left {_size(left, 1)}": True,
            f"step size {_size(len(steps[number].text), 150)}": True,
            f"order {min(candidate.order, 3)}": True,
        }
    )


def _of_form(candidate: Candidate) -> frozenset[str]:
    passage, text = candidate.passage, candidate.quote
    return _holding(
        {
            "item": passage.is_item,
            "gap": GAP in text,
            "starts later": not passage.text.startswith(text),
            "ends earlier": not passage.text.endswith(text),
            "led up to": re.search(r"(?i)found|I see|there it|issue|problem|cause", passage.before),
            "fix follows": re.search(r"(?i)fix|update|add|change|use|remove", passage.after),
            "check follows": re.search(r"(?i)check|look|see|verify|try|read|find", passage.after),
            "numbered": re.search(r"\n\d\.", text),
            "names early": "`" in text[:80],
            "unfinished": not text.endswith((".", ")", "!")),
            f"size {min(len(text) // 60, 7)}": True,
            f"names {_size(text.count('`') // 2, 1)}": True,
            f"lines {_size(text.count(chr(10)), 1)}": True,
            f"numbers {_size(len(re.findall(r'[0-9]+', text)), 1)}": True,
            **{f"heading {name}": True for name in _classes(passage.heading)},
        }
    )


def _of_classes(text: str) -> set[str]:
    each = [_classes(sentence) for line in text.split("\n") for sentence in sentences(line)] or [frozenset()]
    classes = frozenset[str]().union(*each)
    return {
        *(f"class {name}" for name in classes),
        *(f"reasons {count + 1}" for count in range(len(classes & _REASONS))),
        *(f"{name} and remedy" for name in classes & {"diagnosis", "cause", "harm"} if "remedy" in classes),
        *(f"opens {name}" for name in each[0]),
        *(f"closes {name}" for name in each[-1]),
    }


@lru_cache(maxsize=4096)
def _classes(text: str) -> frozenset[str]:
    prose = re.sub(r"`([^`]*)`", lambda code: code[1] if re.fullmatch("[0-9a-f]+", code[1]) else "X", text)
    return _holding({name: re.search(rf"(?i)\b(?:{words})(?!\w)", prose) for name, words in _CLASSES.items()})


def _holding(signs: Mapping[str, object]) -> frozenset[str]:
    return frozenset(name for name, holds in signs.items() if holds)


def _size(count: int, unit: int) -> int:
    return min((count // unit).bit_length(), 5)
