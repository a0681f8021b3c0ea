"""Names a chapter after what came of it. Only where nothing did, it takes the name of what was asked."""

import re
from collections.abc import Iterator, Sequence

from backstory.features.book.story.facts import Exchange, Facts
from backstory.formats.text import cut_at_word
from backstory.rules import gist, likeness

_WIDTH = 80
_ROUTINE_WORDS = frozenset({"commit", "push", "pr", "rebase", "merge", "lint"})
_UNTELLING_SUBJECT = (
    r"(?i)merge\b|fixup!|squash!|wip\b|\S+$|(?:\S+: )?(?:(?:release|bump)\b|v?\d+\.\d+|apply automated"
    r"|(?:address|resolve|apply) .*\b(?:review|feedback|comments|findings))"
)
_ACHIEVED = (
    r"(?:Add|Fix|Remov|Replac|Renam|Mov|Implement|Creat|Updat|Chang|Refactor|Extract|Convert|Migrat|Delet|Simplifi"
    r"|Switch|Restor|Revert|Enabl|Disabl|Wir|Document|Consolidat|Upgrad|Dropp|Reduc|Introduc|Port|Correct)ed"
    r"|Rewrote|Wrote|Made|Built|Split"
)
_OPENER = (
    r"(?i)^(?:(?:all )?done|fixed|perfect|great|ok(?:ay)?|summary|so|the fix)\s*[—–:,!-]+\s*|^(?:I"
    r"|we)(?:['’]ve| have)? (?:also |now |just |successfully )*(?=\w+ed |made |built |wrote |rewrote |split )"
)
_NO_OUTCOME = (
    r"(?i)^(?:good|it|this|that|these|those|they|both|all|everything|you|i|we|here|there|now|the (?:fix"
    r"|changes?|plan|pr"
    r"|commit|branch|build|implementation|code|file|issue|tests?))\b|\b(?:tests?|checks?|lint|build|ci)\b.{0,25}"
    r"\b(?:pass|green|clean|succe)|\b(?:pushed|committed|(?:will|should|would|could|can|not yet))\b"
    r"|https?:|\?$"
    r"|^\w+ (?:it|this|that|them|both|all)\b|\blines? \d"
)
_CAUSE = r"(?i)^(?:the )?(?:root cause|cause|problem|issue|bug)(?: is| was|:)(?: that)?:? "


def is_routine(exchange: Exchange) -> bool:
    words = exchange.asked.lower().replace(",", " ").split()
    return len(words) < 12 and not _ROUTINE_WORDS.isdisjoint(words)


def of_outcome(facts: Facts) -> str:
    """A plan's title says it best, then a commit that holds much of the work, then the agent's report."""
    asked = [exchange for exchange in facts.exchanges if exchange.asked]
    edits = sum(change.edits for change in facts.changes.values())
    telling = [subject for subject in facts.commits if not re.match(_UNTELLING_SUBJECT, subject)]
    subject = max(telling, key=facts.commits.__getitem__, default="")
    main = max(facts.exchanges, key=lambda each: (each.edits, bool(each.asked) and not is_routine(each)))
    worked = sorted(
        (each for each in facts.exchanges if 3 * each.edits >= main.edits), key=lambda e: -e.edits
    )
    plan = next((gist.headline(each.prompt) for each in worked if gist.is_plan(each.prompt)), "")
    if subject and not plan and (not asked or 3 * facts.commits[subject] >= main.edits):
        return cut_at_word(re.sub(r" \(#\d+\)$", "", subject), _WIDTH)
    reported = (_reported(each, bool(edits)) for each in worked if each.is_answered and not is_routine(each))
    return plan or next(filter(None, reported), "")


def of_request(exchanges: Sequence[Exchange], steps: Sequence[str] = ()) -> str:
    """Takes the request that led to the most work, unless that one only leans on an earlier one."""
    asked = [each for each in exchanges if each.asked and not is_routine(each)] or [
        each for each in exchanges if each.asked
    ]
    telling = [each for each in asked if not _leans_on_earlier(each)] or asked[:1]
    best = max(telling, key=lambda each: each.edits, default=None)
    if steps and (
        best is None or _leans_on_earlier(best) or (best.prompt.startswith("/") and not best.edits)
    ):
        return cut_at_word(steps[0], _WIDTH)  # The agent's own list says more than such a request.
    return _headline(best.prompt) if best else ""


def _headline(prompt: str) -> str:
    """`/work:implement-plan plans/2026-03-10-task-folder.md` is "Implement plan task-folder"."""
    command = re.fullmatch(r"/(?:[\w-]+:)?([\w-]+)((?: \S+){0,3})", prompt.strip())
    if not command:
        return gist.headline(prompt)
    words = (re.sub(r"^.*/(?:[\d-]{11})?|\.md$", "", word) for word in command[2].split())
    return cut_at_word(" ".join([command[1].replace("-", " ").capitalize(), *words]), _WIDTH)


def _leans_on_earlier(exchange: Exchange) -> bool:
    words = _headline(exchange.prompt).lower().split()
    is_vague = len(words) < 3 or (
        len(words) < 9 and not {"it", "that", "this", "them", "those"}.isdisjoint(words)
    )
    return is_vague or gist.is_answer(exchange.prompt) or gist.correction(exchange.prompt) != ""


def _reported(exchange: Exchange, has_edits: bool) -> str:
    """Of the agent's closing words it takes the statement that is closest to the request."""
    if not gist.is_conclusion(exchange.replies[-1]):
        return ""
    wanted = likeness.gist(exchange.asked)
    found = list(_statements(exchange.replies[-1], has_edits))
    shared = {text: min(len(wanted & likeness.gist(text)), 2) for text in found}
    opening = " ".join(gist.statements(exchange.replies[-1])[:2]).replace("**", "").lower()
    # Further down, a report lists details.
    telling = [text for text in found if shared[text] == 2 or text[-15:].lower() in opening]
    return max(telling, key=shared.__getitem__, default="")


def _statements(reply: str, has_edits: bool) -> Iterator[str]:
    for sentence in gist.statements(reply)[:8]:
        text = re.sub(_OPENER, "", re.sub(_OPENER, "", sentence.replace("**", "")))
        text = text[:1].upper() + text[1:] if re.match(r"[a-z]+ ", text) else text
        if cause := re.match(_CAUSE, text):
            text = f"Found that {text[cause.end() :]}"
        elif not (
            has_edits
            and (re.match(rf"(?:{_ACHIEVED}) ", text) or re.search(r"\w`? (?:now|no longer) \w", text))
        ):
            continue
        text = _first_clause(text.rstrip(".:!"))
        is_whole = text.count("`") % 2 == 0 and text.count("(") == text.count(")") and len(text) <= _WIDTH
        if is_whole and len(text.split()) >= 4 and not re.search(_NO_OUTCOME, text):
            yield text


def _first_clause(text: str) -> str:
    text = re.sub(r" \([^()]*\)", "", text)
    for joint in (
        r" [—–-] |; |: ",
        r", (?:so|which|and|but|with|\w+ing)\b| (?:so that|because|instead of|by \w+ing) ",
    ):
        if len(text) > _WIDTH or joint.startswith(" ["):
            text = re.split(joint, text)[0]
    return text
