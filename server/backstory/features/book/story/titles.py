"""Names a chapter after what came of it. Where nothing did yet, it names the work."""

import re
from collections.abc import Iterator, Sequence

from backstory.features.book.story.facts import Exchange, Facts
from backstory.formats.text import cut_at_word, plural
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
# Any word can be a verb, so an order is told by what it is not: a question, a remark or a nudge.
_NO_ORDER = (
    r"(?i)(?:wh(?:at|y|ere|en|ich|o)|how|is|are|was|were|does|did|do (?:we|you|i)|can|could|would|should|will"
    r"|ha[sd]|have|i|we|you|it|they|there|here|th(?:e|is|at|ese|ose)|an?|my|our|some|one|all|both"
    r"|in|on|at|for|from|with|if|as|after|before|but|or|no|not|still|just|maybe|seems?|looks|sounds|got|getting"
    r"|continue|proceed|wait|stop|sorry|thanks|nice|great|good|cool|u+m+|e+h+|question|theres|its|lets)\b"
    r"|(?:\S+ ){1,3}(?:is|are|was|were|has|seems|fails|failed|(?:does|is|did)n['’]?t)\b|\w+ly\b(?<!ply)|.*\?"
)
_LOOKING = r"(?i)(?:check|read|look|review|explain|go through|double|tell|show|find|see|take a look)\b"
_CHANGING = (
    r"(?:add|fix|remove|replace|rename|move|implement|create|update|change|refactor|extract|convert|migrate"
    r"|delete|simplify|switch|restore|revert|enable|disable|wire|document|consolidate|upgrade|introduce|rewrite"
    r"|write|make|build|split|modify|handle|apply|pass|wrap) "
)
_INTENT = rf"(?i)(?:now,? )?(?:I['’]ll|I will|let me|I['’]m going to) (?:now |also )?({_CHANGING}.*)"
_GENERAL_WORDS = likeness.gist(
    "all both each first now please fix fixes issue issues minor comment comments change changes thing things"
    " one two three four five rest remaining other phase step option same again edit edits"
)
_SLASH_COMMAND = r"/(?:[\w-]+:)?([\w-]+)((?: \S+){0,3})"
_MOST_INTENT_REPLIES = 3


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
        return _of_commits(facts, subject, telling)
    reported = (_reported(each, bool(edits)) for each in worked if each.is_answered and not is_routine(each))
    return plan or next(filter(None, reported), "")


def _of_commits(facts: Facts, subject: str, telling: list[str]) -> str:
    """One of a series of commits does not name the whole."""
    name = re.sub(r" \(#\d+\)$", "", subject)
    if not telling[1:] or 2 * facts.commits[subject] > sum(map(facts.commits.__getitem__, telling)):
        return cut_at_word(name, _WIDTH)
    orders = [each for each in facts.exchanges[1:2] if _is_order(each, has_edits=True)]
    more = f", and {plural(len(telling) - 1, 'more commit')}"
    return _headline(orders[0].prompt) if orders else cut_at_word(name, _WIDTH - len(more)) + more


def of_work(exchanges: Sequence[Exchange], steps: Sequence[str]) -> str:
    """Takes the order that led to the most work, or else what the agent set out to do."""
    main = max(exchanges, key=lambda each: each.edits)
    orders = [each for each in exchanges if _is_order(each, has_edits=bool(main.edits))]
    if direct := [each for each in orders if 3 * each.edits >= main.edits]:
        best = max(direct, key=lambda each: each.edits)
        # A command such as /review says less than the agent's own list.
        if best.edits or not (steps and best.prompt.startswith("/")):
            return _headline(best.prompt)
    # "Yes, go ahead" leaves the order that came just before it in force.
    for each in reversed(exchanges[: exchanges.index(main) + 1]):
        if each in orders:
            return _headline(each.prompt)
        if not leans_on_earlier(each):
            break
    if steps:
        step = next((each for each in steps if re.match(rf"(?i)(?:[\w ]+: )?{_CHANGING}", each)), steps[0])
        more = f", and {plural(len(steps) - 1, 'more step')}" if steps[1:] else ""
        return cut_at_word(step, _WIDTH - len(more)) + more
    return next(_intents(main), "") if main.edits else ""


def of_talk(exchanges: Sequence[Exchange]) -> str:
    """Nothing was changed, so the work was to look into a question or a remark."""
    asked = [each for each in exchanges if each.asked]
    best = next((each for each in asked if not (is_routine(each) or leans_on_earlier(each))), asked[0])
    line = _headline(best.prompt)
    return cut_at_word(f"Looked into “{line}", _WIDTH - 1) + "”" if re.match(_NO_ORDER, line) else line


def _is_order(exchange: Exchange, *, has_edits: bool) -> bool:
    if not exchange.asked or is_routine(exchange) or leans_on_earlier(exchange):
        return False
    line = _headline(exchange.prompt)
    is_only_a_look = (
        has_edits and not exchange.edits and re.match(_LOOKING, line) and exchange.prompt[0] != "/"
    )
    return not (re.match(_NO_ORDER, line) or is_only_a_look)


def _intents(exchange: Exchange) -> Iterator[str]:
    """An agent names the whole job when it starts, and single steps after that."""
    # Nothing has been done yet about its last words.
    acted_on = exchange.replies[:-1] if exchange.is_answered else exchange.replies
    for reply in acted_on[:_MOST_INTENT_REPLIES]:
        for sentence in re.split(r"(?<=[.!:])\s+", reply[:1000].replace("**", "")):
            if (found := re.match(_INTENT, sentence)) and len(_topic(found[1])) > 1:
                text = _first_clause(found[1].rstrip(".:!"))
                yield cut_at_word(text[0].upper() + text[1:], _WIDTH)


def _topic(order: str) -> set[str]:
    """Gives the words that say what an order is about. "Fix all 5 issues" has none."""
    words = likeness.gist(order.partition(" ")[2] or order) - _GENERAL_WORDS
    return {word for word in words if not word.isdigit()}


def _headline(prompt: str) -> str:
    """`/work:implement-plan plans/2026-03-10-task-folder.md` is "Implement plan task-folder"."""
    command = re.fullmatch(_SLASH_COMMAND, prompt.strip())
    if not command:
        return gist.headline(prompt)
    words = (re.sub(r"^.*/(?:[\d-]{11})?|\.md$", "", word) for word in command[2].split())
    return cut_at_word(" ".join([command[1].replace("-", " ").capitalize(), *words]), _WIDTH)


def leans_on_earlier(exchange: Exchange) -> bool:
    if re.fullmatch(_SLASH_COMMAND, exchange.prompt.strip()):
        return False
    line = _headline(exchange.prompt)
    words = line.lower().split()
    is_short = len(words) < 3 and line.isascii()
    points_back = len(words) < 9 and not {"it", "that", "this", "them", "those"}.isdisjoint(words)
    is_vague = is_short or points_back or not _topic(line)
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
    telling = [text for text in found if shared[text] == 2 or text.rstrip("…")[-15:].lower() in opening]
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
        title = cut_at_word(text, _WIDTH)
        is_whole = title.count("`") % 2 == 0 and title.count("(") == title.count(")")
        if is_whole and len(text.split()) >= 4 and not re.search(_NO_OUTCOME, text):
            yield title


def _first_clause(text: str) -> str:
    text = re.sub(r" \([^()]*\)", "", text)
    for joint in (
        r" [—–-] |; |: ",
        r", (?:so|which|and|but|with|\w+ing)\b| (?:so that|because|instead of|by \w+ing) ",
    ):
        if len(text) > _WIDTH or joint.startswith(" ["):
            text = re.split(joint, text)[0]
    return text
