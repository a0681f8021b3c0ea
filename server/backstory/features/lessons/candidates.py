"""Lists the passages of an exchange that could be lessons, each with the signs by which it is judged."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.features.lessons.passages import GAP, Passage, passages_of
from backstory.formats.text import one_line
from backstory.rules.gist import is_confirmation
from backstory.store.exchanges import Exchange

_LONGEST_REQUEST = 330
_SHORTEST_REQUEST = 35
_LONGEST_STEP = 20_000
_PUSHES_BACK = (
    r"(?i)^\W*(?:no+|nope|but|wait|hm+|ugh|why|actually|stop)\b|\b(?:don'?t|do not|shouldn'?t"
    r"|should not|instead"
    r"|wrong|not what|rather|let'?s not)\b"
)
_AGREES = (
    r"(?i)\W*(?:yes|yeah|yep|ok(?:ay)?|sure|agreed?|go ahead|do (?:it|that)|sounds good|let'?s do|lgtm)\b"
)
_CONCEDES = (
    r"(?i)^.{0,30}\b(?:you'?re (?:absolutely )?right|good (?:point|catch|call)|fair|agreed|my mistake|sorry)"
)
_SHORTEST_LESSON = 110
_LEANS_BACK = (
    r"(?i)\W*(?:it|its|these|they|both|same|then|now|either|neither|instead|otherwise|also"
    r"|however|looking|yes|no\b[.,]"
    r"|(?:this|that)(?:'s)? (?!is an? (?:\w+\W){0,2}(?:race|limitation|bug)|(?:is )?the root)|you|your|my|I\b"
    r"|the (?:\w+ )?(?:fix|solution|same|other|alternative|only|scenario|flow|timeline)\b"
    r"|why this|(?:pros|cons):"
    r"|(?:fix|result|before|after|changes|summary|here's)\b)"
)
_UNSETTLED = (
    r"(?i)\?(?:\s|$)|\b(?:might|maybe|perhaps|probably|possibly|could be|I (?:think|suspect"
    r"|wonder)|not sure|hmm+"
    r"|wait[,— ]|we could|you could|let me)\b|(?:^|[.\n] ?)(?:but )?actually\b"
    r"|\boptions?(?: \w+){0,2}:|\beither:"
)
_OF_THE_MOMENT = (
    r"(?i)\b\d\d:\d\d:\d\d\b|`(?=[a-f]*\d)[0-9a-f]{7,12}`|\bpid \d|§|(?<![\w/`])#\d\b|\boption [A-D\d]\b"
    r"|\b(?:comment|section|claim|gap|step|test|thread) \d|\bmy (?:\w+ ){0,2}(?:fix|change|test|edit|reply)"
    r"|\b(?:unused (?:imports?|variables?)|typos?|merge conflicts?|no (?:\w+ ){1,2}needed)\b|[✅❌✓]"
)
# Each class of words is one sign, so that what is learned of one word holds for the others.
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


class Candidate(NamedTuple):
    text: str
    at: float
    step: int
    """It is from this step of the exchange."""
    rows: range
    signs: frozenset[str]
    is_users: bool = False
    """It opens with the user's words, which the agent's answer follows."""


def candidates_of(exchange: Exchange, following: Exchange | None = None) -> Iterator[Candidate]:
    prose = [n for n, step in enumerate(exchange.steps) if step.kind == "prose"]
    shared = _around(exchange, following)
    for number in prose:
        step, later = exchange.steps[number], exchange.steps[number + 1 : number + 4]
        shape = {
            "first step": number == prose[0],
            "last step": number == prose[-1],
            "edit next": bool(later) and later[0].kind == "edit",
            "edit soon": any(each.kind == "edit" for each in later),
            "undo soon": any(each.undoes for each in later),
            "after edit": number > 0 and exchange.steps[number - 1].kind == "edit",
            f"step size {_size(len(step.text), 150)}": True,
        }
        signs = {name for name, holds in shape.items() if holds} | shared
        signs |= {f"last step, {sign}" for sign in shared if number == prose[-1]}
        for order, passage in enumerate(passages_of(step.text[:_LONGEST_STEP])):
            if not stands_alone(passage.text):
                continue
            rows = range(passage.first, passage.last + 1)
            own = signs | _of_passage(passage) | {f"order {min(order, 3)}"}
            yield Candidate(passage.text, step.at, number, rows, frozenset(own | _of_words(passage.text)))
            if number == prose[0] and not order and _is_quotable(exchange):
                request = one_line(exchange.request)
                text = f"User: {request}\nAgent: {passage.text}"
                own |= {"user", *_of_words(passage.text), *(f"user, {sign}" for sign in shared)}
                own |= {f"user {sign}" for sign in _classes(request)}
                yield Candidate(text, step.at, number, rows, frozenset(own), is_users=True)


def stands_alone(text: str) -> bool:
    prose = re.sub(r"`[^`]*`", "X", text)
    return len(text) >= _SHORTEST_LESSON and not (
        re.match(_LEANS_BACK, prose) or re.search(_UNSETTLED, prose) or re.search(_OF_THE_MOMENT, text)
    )


def pushes_back(exchange: Exchange) -> bool:
    return re.search(_PUSHES_BACK, exchange.request[:_LONGEST_REQUEST]) is not None


def agrees(exchange: Exchange) -> bool:
    request = exchange.request[:_LONGEST_REQUEST]
    is_yes = is_confirmation(request) or re.match(_AGREES, request) is not None
    return exchange.speaker == "user" and is_yes and not pushes_back(exchange) and "?" not in request


def concedes(exchange: Exchange) -> bool:
    return re.search(_CONCEDES, exchange.prose[:100]) is not None


def _is_quotable(exchange: Exchange) -> bool:
    request = exchange.request
    is_typed = _SHORTEST_REQUEST <= len(request) <= _LONGEST_REQUEST and not re.search(
        "^/|```|[⏺⎿❯]", request
    )
    return exchange.speaker == "user" and is_typed and (pushes_back(exchange) or concedes(exchange))


def _around(exchange: Exchange, following: Exchange | None) -> set[str]:
    request = exchange.request[:2000]
    shape = {
        "pushes back": pushes_back(exchange),
        "concedes": concedes(exchange),
        "asked": "?" in request[-200:],
        "asked why": bool(re.search(r"(?i)\bwhy\b", request)),
        "trouble": bool(re.search(r"(?i)error|fail|bug|broken|not work|n't work|wrong", request)),
        "undoes": any(step.undoes for step in exchange.steps),
        "edits": bool(exchange.files),
        "go ahead": following is not None and agrees(following),
        "pushed back next": following is not None and pushes_back(following),
    }
    return {name for name, holds in shape.items() if holds}


def _of_passage(passage: Passage) -> set[str]:
    text = passage.text
    shape = {
        "item": passage.is_item,
        "gap": GAP in text,
        "led up to": bool(re.search(r"(?i)found|I see|there it|issue|problem|cause", passage.before)),
        "fix follows": bool(re.search(r"(?i)fix|update|add|change|use|remove", passage.after)),
        "check follows": bool(re.search(r"(?i)check|look|see|verify|try|read|find", passage.after)),
        "numbered": bool(re.search(r"\n\d\.", text)),
        "names early": "`" in text[:80],
        "marks": bool(re.search(r"[✅❌✓⚠]", text)),
        "unfinished": not text.endswith((".", ")", "!")),
        f"size {min(len(text) // 90, 5)}": True,
        f"names {_size(text.count('`') // 2, 1)}": True,
        f"lines {_size(text.count(chr(10)), 1)}": True,
        f"numbers {_size(len(re.findall(r'[0-9]+', text)), 1)}": True,
    }
    return {name for name, holds in shape.items() if holds} | {
        f"heading {name}" for name in _classes(passage.heading)
    }


def _classes(text: str) -> set[str]:
    prose = re.sub(r"`([^`]*)`", lambda code: code[1] if re.fullmatch("[0-9a-f]+", code[1]) else "X", text)
    return {name for name, words in _CLASSES.items() if re.search(rf"(?i)\b(?:{words})(?!\w)", prose)}


def _of_words(text: str) -> set[str]:
    classes = _classes(text)
    reasons = len(classes & {"cause", "effect", "diagnosis", "contrast", "rival", "limit", "harm", "purpose"})
    return {
        *(f"class {name}" for name in classes),
        *(f"reasons {count}" for count in range(1, reasons + 1)),
        *(f"{name} and remedy" for name in classes & {"diagnosis", "cause", "harm"} if "remedy" in classes),
        *(f"opens {name}" for name in _classes(text[:50])),
    }


def _size(count: int, unit: int) -> int:
    return min((count // unit).bit_length(), 5)
