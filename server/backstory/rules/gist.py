"""Picks the few sentences of a message that carry its point."""

import re
from collections.abc import Sequence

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
_ANNOUNCEMENT = (
    r"(?:(?:now|first|next|also|then|and|so),? )*(?:let me(?! know)|let's|I'll|I will|I need to)\b"
)
# An agent at work also tells itself what to do, or says what it is doing.
_STEP = (
    r"(?i)(?:now|also|next|then|first|and),? (?!you|the|it|all|every|when|if|only|each|I (?:have|see"
    r"|understand)|we have)"
    r"|(?:add|remove|update|fix|check|verify|need to) |(?:still |force |just )?(?:runn|wait|push|check"
    r"|updat|mov"
    r"|start|dispatch|spawn|launch|writ|fix|add|commit+|creat|read|verify|proceed)ing\b(?! for your| on you)"
)
_SMALL_TALK = (
    r"(?i)(?:(?:all )?(?:done|good|set|clean|green)|perfect|great|excellent|ok(?:ay)?|got it|sure|yes"
    r"|good (?:catch|point|question|call|idea)|you're (?:absolutely )?right|that makes sense|I see)\W*$"
    rf"|{_ANNOUNCEMENT}|let me know|now I (?:have|see|understand|can|know)"
    r"|(?:(?:good|great|perfect|excellent|ok(?:ay)?)\W+)?(?:now )?I(?: now)?(?: have (?:a|the|all"
    r"|everything|enough|full)"
    r"|'ve read| see the \w+ structure)\b"
    r"|here(?:'s| is| are) .{0,60}[:.]$"
)
# It matches a question, a list's number, a name on a line of its own, or a label that says nothing.
_NO_STATEMENT = (
    r"(?i)\?$|^\d+\.$|^`[^`]+`:?$|^(?:key |quick )?(?:summary|changes(?: made)?|results?|details):$"
)
_CAUSE = (
    r"(?i)\broot cause|\b(?:the|real|actual) (?:\w+ )?(?:issue|problem|bug|cause|error"
    r"|reason)(?: here)?(?: is| was|:)"
    r"|\b(?:found|see|that's|there's) the (?:\w+ )?(?:issue|problem|bug|cause)|\b(?:is|are|was"
    r"|were) caused by"
    r"|\b(?:fail\w*|break\w*|crash\w*) because|\bis a bug\b|\bfound (?:a|\d|two|three) (?:\w+ )?(?:bug"
    r"|issue|problem)"
)
_CAVEAT = (
    r"(?i)\bstill (?:fail|broken|need|missing|open|not|has|see)|\bnot (?:yet|been|fixed|working"
    r"|implemented|tested)"
    r"|\b(?:remaining|pre-?existing|unrelated|blocked|blocker|caveat|critical|unfixed)\b"
    r"|\b[1-9]\d* (?:\w+ )?fail"
    r"|\b(?:I|we) (?:did|could|have|was)(?:n['’]t| not)|^(?:however|but|note|one (?:thing|issue)|verdict)\b"
    r"|^(?:the )?fix(?:ed)?\b|\brecommend"
)
_FORM = r"> (.+)\n((?s:(?!\n> ).)+)"
_OFFER = r"(?i)(?:want me to|would you like|(?:shall|should) (?:I|we)|do you (?:want|prefer)|which )[^?]*\?"
_VERDICT = (
    r"(?i)\W*(?:(?:good|great|done),? )?(?:(?:all|the|and|unit|\d+) )*"
    r"(?:(?:tests?|checks?|lint\w*|builds?|ci|and),? )+"
    r"(?:(?:are|is|now|still|all) )*(?:pass\w*|green|clean|succeeds?)(?: now)?(?: \([^()]*\))?\W*$"
)
_LEAD_IN = rf"(?i)^(?:(?:{LEAD_IN_WORDS}|alright|nice|great|cool|perfect|good|but|then|well)\b[,:.!]* +)*"
_WISH = (
    r"(?:(?:can|could|would) (?:you|u|we) (?:please |also |just )*|let'?s (?:also |just "
    r"|do (?=(?-i:[A-Z][a-z]+ )))?"
    r"|(?:I|we)(?:'d like| would like| want| need)(?: you)? to (?:help me )?|(?:please|pls) |help me "
    r"|(?:is there an? (?:\w+ )?way|is it possible|it would be (?:good|nice|great)) to (?:simply |just )?"
    r"|(?:I think )?we (?:should|must|have to) (?:somehow |also |probably )?)"
)
_ASKS = rf"(?i)\?$|\b{_WISH}|\b(?:should|must|instead|however)\b|^(?:fix|add|make|remove|update|don['’]?t)\b"
_CORRECTION = (
    r"(?i)^\W*(?:(?:oh|ah|hm+|ok(?:ay)?|but|and|sorry|please),? )*(?:no(?:pe)?\b(?:[,.!:]| [—–-]| not"
    r"| don| use| I)"
    r"(?! (?:thanks|problem|worries|I['’]ll))|wait\b[,.!]|stop\b|actually\b|wrong\b|correction\b"
    r"|scratch that|undo\b"
    r"|revert (?:that|this|it)|(?:don['’]?t|do not|never)\b(?! (?:forget|worry|mind))|not (?:that|like"
    r"|there))"
    r"|\b(?:that|this|it)(?:['’]s| is| was) (?:wrong|incorrect|not (?:right|correct|what|how))"
    r"|^\*\w[^*]*$|\b(?:a|my) typo\b|^\W*(?:(?:oh|no|sorry|oops),? )*I mean\b"
    r"|\bI (?:said|meant|told you|asked (?:for|you))\b|\bI didn['’]?t (?:ask|say|mean|want)"
    r"|\byou (?:misunderstood|forgot|broke|shouldn['’]?t|should not)|\binstead\W*$|, not (?:the |an? "
    r"|in )?\S+\W*$"
)
_NEXT_STEP = (
    r"(?i)^\W*(?:(?:the )?next (?:steps?|up)\b|next[:,]|remaining(?: \w+)?:|still (?:to do|open|missing)"
    r"|to ?do:"
    r"|what(?:['’]s| is) (?:left|next)|you(?:['’]ll| will)? (?:still |also )?need to|if you(?: want"
    r"|['’]d like)"
    r"|ready (?:to|for) )|\bstill needs? (?:to|a|an)\b"
    r"|\b(?:is|are) next\b|\bnot yet (?:done|implemented|tested)"
)


def request(text: str, width: int = 240) -> str:
    """Gives what a prompt asks for, or nothing if it only agrees, takes leave, or is meant for Backstory."""
    text = without_injected(text[:_READ_CHARACTERS]).strip()
    dictated = sum(len(keep.text) for keep in to_remember(text))
    is_for_memory = (dictated and len(text) - dictated < 50) or (len(text) < 100 and topic_asked(text))
    if is_confirmation(text) or is_farewell(text) or is_for_memory or only_finishes(text) or choice(text):
        return ""
    if plan := _plan(text):
        title, body = plan
        return _joined([f"{title.rstrip('.')}.", *_sentences(body)], width + 120)
    if form := re.fullmatch(_FORM, text):
        return _answer_to_form(form, width)
    said = _sentences(text)
    if len(text) > 2 * width:  # Of pasted code and logs, only a line with an error says anything.
        errors = [said[number] for number in _matching(r"(?i)error|fail", said)]
        said = (
            [s for s in said if len(re.findall(r"[{}|│║;=<>\"]", s)) < 2 + len(s) // 25] or errors or said[:1]
        )
    return _picked(said, width, _matching(_ASKS, said)[::-1]) or cut_at_word(text, width)


def choice(text: str) -> str:
    """Gives a short answer to an agent's form. It steers the request in hand, and is no new one."""
    form = re.fullmatch(_FORM, text.strip()) if text.startswith("> ") else None
    return _answer_to_form(form, 100) if form and "?" in form[1] and len(form[2]) <= 100 else ""


def chosen_item(prompt: str, reply: str) -> str:
    """Gives the numbered item of a reply that a prompt such as "2" or "let's do option 2" picks."""
    picked = re.match(
        r"(?i)\W*(?:(?:ok|okay|yes|yeah|let'?s|do|try|go|with|option|handle|can|we)\W+)*(\d\d?)\b(?!\.)",
        prompt,
    )
    items = (
        re.findall(rf"(?m)^[|#* ]*(?:Option )?{picked[1]}(?:[.):]| +\|) *([^|\n]+)", reply) if picked else []
    )
    return cut_at_word(items[-1].replace("**", ""), 140) if items else ""


def _answer_to_form(form: re.Match[str], width: int) -> str:
    """It means little without its question."""
    asked = next((each for each in _sentences(form[1]) if each.endswith("?")), form[1])
    return f"({cut_at_word(asked, 120)}) {cut_at_word(form[2].removesuffix('(Recommended)'), width)}"


def reply(text: str, width: int = 320) -> str:
    """Gives what an agent reports, or nothing if it only announces its next step."""
    said = _reported(text)
    # Whether checks pass is told from their runs, and is no answer where there is another.
    said = [s for s in said if not re.match(_VERDICT, s)] or said
    return _picked(said, width, [*_causes(said)[:2], *_matching(_CAVEAT, said)])


def cause(text: str, width: int = 320) -> str:
    """Gives the words in which an agent says why something goes wrong, if it does."""
    said = _reported(text) if re.search(_CAUSE, text[:_READ_CHARACTERS]) else []
    return _joined(said[found[0] :], width) if (found := _causes(said)) else ""


def last_words(text: str, width: int = 320) -> str:
    """Gives a message with its end, where an agent says what it does next."""
    said = _sentences(_with_code_inlined(_end_of(text, _READ_CHARACTERS - 4))) or [text.replace("**", "")]
    said = [s for s in said[:-1] if not re.match(_SMALL_TALK, s)] + said[-1:]
    return _picked(said, width, [len(said) - 1, *_causes(said), *reversed(range(len(said)))])


def _reported(text: str) -> list[str]:
    said = _sentences(_with_code_inlined(text[:_READ_CHARACTERS]))
    said = [s for s in said if not re.match(_SMALL_TALK, s) and not re.search(_NO_STATEMENT, s)]
    while said and (said[-1].endswith(":") or (len(text) < 400 and re.match(_STEP, said[-1]))):
        said.pop()
    return said


def _causes(said: list[str]) -> list[int]:
    """After "I see the issue." the cause is in the next sentence."""
    found = (n + (len(said[n].split()) < 8) for n in _matching(_CAUSE, said))
    return [number for number in found if number < len(said)]


def _matching(pattern: str, said: list[str]) -> list[int]:
    return [number for number, sentence in enumerate(said) if re.search(pattern, sentence)]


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
    said = _sentences(_end_of(text, 3000))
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
    said = _sentences(_end_of(text, 1500))
    offers = _matching(_OFFER, said[-4:])
    if offers and not said[-1].endswith("?"):
        return cut_at_word(said[-4:][offers[-1]], 300)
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


def wishes(text: str) -> list[str]:
    """Gives a prompt's first sentences without their lead-ins: "Ok, can you add a test?" is "add a test"."""
    found = []
    # The items of a list are steps or examples, and seldom the request itself.
    text = re.sub(rf"(?m)(?<=\n)\s*{markup.LIST_MARK} .*", "", without_injected(text[:_READ_CHARACTERS]))
    for sentence in _sentences(text)[:8]:
        sentence = re.sub(_LEAD_IN, "", sentence)
        wish = re.search(rf"(?i)(?:^|(?<=, )|\b(?=can |could |I(?:'d| would| want))){_WISH}", sentence)
        found.append(sentence[wish.end() :].rstrip("?") if wish else sentence)
    return found


def is_conclusion(text: str) -> bool:
    """A sentence such as "Let me run the tests:" tells nothing; a tool call follows it."""
    last = "".join(_sentences(_end_of(text, 600))[-1:])
    is_announcement = re.match(f"(?i){_ANNOUNCEMENT}", last) or (len(text) < 400 and re.match(_STEP, last))
    return bool(text.strip()) and not text.rstrip().endswith(":") and not is_announcement


def is_answer(text: str) -> bool:
    """Tells whether a prompt picks up where the agent left off."""
    return bool(re.match(r"(?i)> |\(?[a-d1-9]\)|(?:yes|no|yeah|nope|both|neither|option)\b", text))


def plan_heading(text: str) -> str:
    return plan[0] if (plan := _plan(text)) else ""


def is_plan(text: str) -> bool:
    return _plan(text) is not None


def is_confirmation(text: str) -> bool:
    return len(text) < 60 and re.fullmatch(_CONFIRMATION, text.strip()) is not None


def _plan(text: str) -> tuple[str, str] | None:
    """A pasted plan or issue says what it is about in its title."""
    found = re.match(r"(?:.{0,80}\n+)?#{1,2} +(?:(?:\w+ )?Plan: )?(\S+ .+)\n", text)
    return (found[1], text[found.end() :]) if found else None


def _end_of(text: str, length: int) -> str:
    """A cut inside a code block would make code of the prose that follows."""
    return "```\n" * (text[:-length].count("```") % 2) + text[-length:]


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
    return [sentence for said in found for sentence in said if re.search(r"\w", sentence)]


def _without_markup(line: str) -> str:
    """Links and stray backticks would have the whole line shown as code."""
    line = re.sub(r"\[([^\[\]]+)\]\((https?://[^\s)]+)\)", r"\1 (\2)", line.replace("```", ""))
    return line.replace("`", "") if line.count("`") % 2 else line


def _picked(said: list[str], width: int, first: Sequence[int]) -> str:
    """Where not all fits, the opening is followed by the sentences numbered in `first`, then by the rest."""
    if not first or sum(map(len, said)) + 2 * len(said) <= width:
        return _joined(said, width)
    chosen: dict[int, str] = {}
    for number in dict.fromkeys([0, *first, *range(len(said))]):
        # A list's label and its first item each mislead without the other.
        start = number - (number > 0 and said[number - 1].endswith(":") and len(said[number - 1]) < 40)
        group = range(start, min(number + 1 + said[number].endswith(":"), len(said)))
        most = width // 2 if number == 0 and first[0] else width * 2 // 3
        more = {n: cut_at_word(said[n], most) for n in group if n not in chosen}
        if sum(len(each) + 3 for each in (chosen | more).values()) <= width or not chosen:
            chosen |= more
        elif number not in first:
            break
    marked = [("… " if n and n - 1 not in chosen else "") + chosen[n] for n in sorted(chosen)]
    return _joined(marked, 2 * width).replace("…; …", "…")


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
