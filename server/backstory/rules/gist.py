"""Picks the few sentences of a message that carry its point."""

import re

from backstory.formats import markup
from backstory.formats.injected import without_injected
from backstory.formats.markdown import code
from backstory.formats.prose import paragraphs, sentences
from backstory.formats.text import cut_at_word, one_line
from backstory.rules.evidence import only_finishes
from backstory.rules.prompts import LEAD_IN_WORDS, is_farewell, to_remember, topic_asked

_READ_CHARACTERS = 6000
_CONFIRMATION = (
    r"(?i)(?:(?:y|yes|yep|yeah|yup|ok|okay|sure|please|thanks|thank you|great|good|nice|cool|perfect|lgtm"
    r"|go|go ahead|go on|do it|continue|proceed|carry on|keep going|let's"
    r"|sounds good|looks good|hi|hello|hey|\d"
    r"|pls|q|tool loaded|try again|(?:are )?you (?:good|ok|still)(?: there)?|are you there)\b\W*){1,4}"
)
_ANNOUNCEMENT = r"(?:(?:now|first|next),? )?(?:let me(?! know)|let's|I'll|I will|I need to)\b"
_SMALL_TALK = (
    r"(?i)(?:(?:all )?(?:done|good|set|clean|green)|perfect|great|excellent|ok(?:ay)?|got it|sure|yes"
    r"|good (?:catch|point|question|call|idea)|you're (?:absolutely )?right|that makes sense|I see)\W*$"
    rf"|{_ANNOUNCEMENT}|let me know|now I (?:have|see|understand|can)"
    r"|here(?:'s| is| are) .{0,60}[:.]$"
)
# It matches a question, a list's number, a name on a line of its own, or a label.
_NO_STATEMENT = r"\?$|^\d+\.$|^`[^`]+`:?$|^(?:\S+ ){0,2}\S+:$"
_VERDICT = (
    r"(?i)\W*(?:(?:good|great|done),? )?(?:(?:all|the|and|unit|\d+) )*"
    r"(?:(?:tests?|checks?|lint\w*|builds?|ci|and),? )+"
    r"(?:(?:are|is|now|still|all) )*(?:pass\w*|green|clean|succeeds?)(?: now)?(?: \([^()]*\))?\W*$"
)
_LEAD_IN = rf"(?i)^(?:(?:{LEAD_IN_WORDS})\b[,:.!]* +)*"
_WISH = (
    r"(?:(?:can|could|would) (?:you|we) (?:please )?|let'?s (?:do (?=(?-i:[A-Z][a-z]+ )))?"
    r"|(?:I|we)(?:'d like| want| need)(?: you)? to "
    r"|(?:I think )?we should (?:somehow )?)"
)
_CORRECTION = (
    r"(?i)^\W*(?:(?:oh|ah|hm+|ok(?:ay)?|but|and|sorry|please),? )*(?:no(?:pe)?\b(?:[,.!:]| [—–-]| not"
    r"| don| use| I)"
    r"(?! (?:thanks|problem|worries|I['’]ll))|wait\b[,.!]|stop\b|actually\b|wrong\b|correction\b"
    r"|scratch that|undo\b"
    r"|revert (?:that|this|it)|(?:don['’]?t|do not|never)\b(?! (?:forget|worry|mind))|not (?:that|like"
    r"|there))"
    r"|\b(?:that|this|it)(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct|what|how))"
    r"|\bI (?:said|meant|told you|asked (?:for|you))\b|\bI didn['’]?t (?:ask|say|mean|want)"
    r"|\byou (?:misunderstood|forgot|broke|shouldn['’]?t|should not)|\binstead\W*$|, not (?:the |an? "
    r"|in )?\S+\W*$"
)
_NEXT_STEP = (
    r"(?i)^\W*(?:(?:the )?next (?:steps?|up)\b|next[:,]|remaining(?: \w+)?:|still (?:to do|open|missing)"
    r"|to ?do:"
    r"|what(?:['’]s| is) (?:left|next)|you(?:['’]ll| will)? (?:still )?need to)|\bstill needs? (?:to|a|an)\b"
    r"|\b(?:is|are) next\b|\bnot yet (?:done|implemented|tested)"
)


def request(text: str, width: int = 240) -> str:
    """Gives what a prompt asks for, or nothing if it only agrees, takes leave, or is meant for Backstory."""
    text = without_injected(text[:_READ_CHARACTERS]).strip()
    dictated = sum(len(keep.text) for keep in to_remember(text))
    is_for_memory = (dictated and len(text) - dictated < 50) or (len(text) < 100 and topic_asked(text))
    if is_confirmation(text) or is_farewell(text) or is_for_memory or only_finishes(text):
        return ""
    if plan := _plan(text):
        title, body = plan
        return _joined([f"{title.rstrip('.')}.", *_sentences(body)], width + 120)
    return _joined(_sentences(text), width) or cut_at_word(text, width)


def reply(text: str, width: int = 320) -> str:
    """Gives what an agent reports, or nothing if it only announces its next step."""
    text = _with_code_inlined(text[:_READ_CHARACTERS])
    said = [s for s in _sentences(text) if not re.match(_SMALL_TALK, s) and not re.search(_NO_STATEMENT, s)]
    while said and said[-1].endswith(":"):
        said.pop()
    # Whether checks pass is told from their runs, and is no answer where there is another.
    return _joined([s for s in said if not re.match(_VERDICT, s)] or said, width)


def statements(text: str) -> list[str]:
    """Gives an agent's sentences without its small talk."""
    return [sentence for sentence in _sentences(text) if not re.match(_SMALL_TALK, sentence)]


def correction(text: str) -> str:
    """Gives the words with which a prompt puts the agent right, if it does."""
    said = [] if _plan(text) else _sentences(without_injected(text[:_READ_CHARACTERS]))[:6]
    first = next((number for number, sentence in enumerate(said) if re.search(_CORRECTION, sentence)), None)
    return "" if first is None else _joined(said[max(0, first - 1) :], 300)


def next_step(text: str) -> str:
    """Gives what an agent's report names as still to be done."""
    said = _sentences(text[-3000:])
    for number, sentence in enumerate(said):
        if re.search(_NEXT_STEP, sentence) and not sentence.endswith("?"):
            is_label = sentence.endswith(":") or len(sentence.split()) < 4
            return (
                _joined(said[number : number + (3 if is_label else 1)], 260)
                if said[number + is_label :]
                else ""
            )
    return ""


def question(text: str) -> str:
    """Gives the question on which a message ends, with the sentence that it leans on."""
    said = _sentences(text[-1500:])
    if not (said and said[-1].endswith("?")):
        return ""
    return cut_at_word(" ".join(said[-2:] if len(said[-1]) < 60 else said[-1:]), 300)


def headline(text: str) -> str:
    """Words the text as a title."""
    plan = _plan(text)
    said = _sentences(re.sub(r"^/\S+ (?=\S)", "", text))[:4]
    wishes = [sentence for sentence in said if re.match(_LEAD_IN + _WISH, sentence)]
    telling = (re.sub(f"{_LEAD_IN}{_WISH}?", "", sentence) for sentence in [*wishes, *said])
    line = plan[0] if plan else next((s for s in telling if len(s.split()) > 3), " ".join(said) or text)
    line = cut_at_word(line.rstrip(".:。" + "?" * bool(wishes)), 80)
    return line[:1].upper() + line[1:] if line.split(" ")[0].isalpha() else line


def is_conclusion(text: str) -> bool:
    """A sentence such as "Let me run the tests:" tells nothing; a tool call follows it."""
    last = _sentences(text[-600:])[-1:]
    is_announcement = bool(
        last and re.match(rf"{_ANNOUNCEMENT}|now (?!you|the|it|all|every)", last[0], re.IGNORECASE)
    )
    return bool(text.strip()) and not text.rstrip().endswith(":") and not is_announcement


def is_answer(text: str) -> bool:
    """Tells whether a prompt picks up where the agent left off."""
    return bool(re.match(r"(?i)> |\(?[a-d1-9]\)|(?:yes|no|yeah|nope|both|neither|option)\b", text))


def is_plan(text: str) -> bool:
    return _plan(text) is not None


def is_confirmation(text: str) -> bool:
    return len(text) < 60 and re.fullmatch(_CONFIRMATION, text.strip()) is not None


def _plan(text: str) -> tuple[str, str] | None:
    """A pasted plan or issue says what it is about in its title."""
    found = re.match(r"(?:.{0,80}\n+)?#{1,2} +(?:(?:\w+ )?Plan: )?(\S+ .+)\n", text)
    return (found[1], text[found.end() :]) if found else None


def _with_code_inlined(text: str) -> str:
    """A few words of code finish the sentence that introduces them."""
    lines = text.split("\n")
    for rows, is_closed in reversed(markup.code_blocks(lines, loose=True)):
        above = next((row for row in reversed(range(rows.start)) if lines[row].strip()), None)
        if is_closed and above is not None and lines[above].rstrip().endswith(":"):
            inside = "\n".join(lines[rows.start + 1 : rows.stop - 1])
            ending = f": {code(inside)}." if 0 < len(one_line(inside)) < 160 and "`" not in inside else "."
            lines[above : rows.stop] = [lines[above].rstrip()[:-1] + ending]
    return "\n".join(lines)


def _sentences(text: str) -> list[str]:
    found = (sentences(_without_markup(line)) for line in paragraphs(text[:_READ_CHARACTERS]))
    return [sentence for said in found for sentence in said]


def _without_markup(line: str) -> str:
    """Links and stray backticks would have the whole line shown as code."""
    line = re.sub(r"\[([^\[\]]+)\]\((https?://[^\s)]+)\)", r"\1 (\2)", line.replace("```", ""))
    return line.replace("`", "") if line.count("`") % 2 else line


def _joined(said: list[str], width: int) -> str:
    """Joins whole sentences while they fit. List items end in no full stop, so a semicolon parts them."""
    text = ""
    for sentence in said:
        gap = "" if not text else " " if text[-1] in ".:?!。！？" else "; "
        if len(text) + len(gap) + len(sentence) > width:
            return (
                text
                if len(text) > width // 2 and text[-1] != ":"
                else cut_at_word(text + gap + sentence, width)
            )
        text += gap + sentence
    return text
