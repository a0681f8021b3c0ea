"""Reads what a prompt asks of Backstory. Only instructions count, unlike "I don't remember why"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.formats import markup

LEAD_IN_WORDS = r"ok(?:ay)?|oh|ah|hmm+|so|and|also|now|hey|hi|btw|by the way|please|q|yeah|yes|right"
"""A sentence can open with these words without meaning anything by them."""
_LEAD_IN = rf"(?:(?:{LEAD_IN_WORDS}|just|always|backstory)\b[\s,:]*)*"
_POLITELY = r"(?:(?:can|could|would|will) you (?:please )?|i (?:want|need) you to )"
_REMEMBER = (
    rf"(?i){_LEAD_IN}(?P<polite>{_POLITELY})?(?:remember|make a note|take a note)"
    r"(?P<everywhere> globally| (?:for|in|across) (?:all(?: my)? projects|every project))?"
    r"(?: this)?(?: for (?:later|next time|the future))?"
    r"(?:,? that\b[:,]?\s+|\s*:\s*|,\s+|\s+[-–—]\s+|(?: to)? (?=(?:always|never|we|our|i|my) ))"
)
_EMPHASIS = (
    rf"(?i)[*_]*{_LEAD_IN}(?:remember (?:that|to|this)\b|(?:remember|note|important)[*_]*\s*[:,!]"
    r"|note (?:that|this|down)\b|this is important\b|keep in mind\b|(?:don't|do not) forget\b)"
)
_NEXT_REQUEST = (
    r"(?i)(?:now|then|next|also|and|please|can you|could you|let's|go|fix|add|run|write|update|implement"
    r"|remember|thanks|thank you|bye)\b"
)
_QUESTION = (
    rf"(?i){_LEAD_IN}(?:tell me )?what (?:do |did )?(?:you|we) (?:already )?(?:know|remember|recall)"
    r" (?:about|of|regarding) (.+)"
)
_GOODBYE = (
    r"(?:good ?)?bye|good ?night|see (?:you|ya)|that(?:'?s| is) all|that(?:'?s| is) it(?= for)"
    r"|stopping here|stop here(?= for)|done(?= for)|finishing up|wrapping up|signing off|calling it a day"
)
_PLEASANTRY = (
    r"ok|okay|alright|all right|great|cool|good|nice|perfect|well|so|and|then|thanks|thank you|thx|cheers"
    r"|a lot|for (?:now|today|tonight|the (?:day|night|help))|now|here|today|tomorrow|later|soon|next week"
    r"|(?:on )?(?:mon|tues|wednes|thurs|fri)day|i'?m|i am|we'?re|we are|let's|i think|all|folks"
)
_LONGEST_FAREWELL = 100
# Past this length a prompt is mostly pasted material, and only its opening speaks for the user.
_LONGEST_TYPED = 4000


class Keep(NamedTuple):
    text: str
    everywhere: bool = False


def to_remember(prompt: str) -> list[Keep]:
    """Gives the statements that follow "remember that"."""
    if not re.search("remember|a note", prompt.lower()):
        return []
    found = []
    for sentences in _paragraphs(prompt):
        for index, sentence in enumerate(sentences):
            opening = re.match(_REMEMBER, sentence.replace("’", "'"))
            if opening is None or (_is_question(sentence) and not opening["polite"]):
                continue
            text = _statement(sentence[opening.end() :], sentences[index + 1 :])
            if any(character.isalnum() for character in text):
                found.append(Keep(text, bool(opening["everywhere"])))
    return found


def is_emphatic(prompt: str) -> bool:
    """Tells whether the user said "remember", "note" or "important" as an instruction."""
    if not re.search("remember|note|important|mind|forget", prompt.lower()):
        return False
    sentences = (sentence.replace("’", "'") for paragraph in _paragraphs(prompt) for sentence in paragraph)
    return any(re.match(_EMPHASIS, sentence) and not _is_question(sentence) for sentence in sentences)


def topic_asked(prompt: str) -> str | None:
    """Gives what follows "what do you know about"."""
    if "what" not in prompt.lower():
        return None
    for sentences in _paragraphs(prompt):
        for sentence in sentences:
            if asked := re.match(_QUESTION, sentence):
                return asked[1].strip(" ?.!") or None
    return None


def is_farewell(prompt: str) -> bool:
    """Tells whether the whole message is a goodbye."""
    if len(prompt) > _LONGEST_FAREWELL or "?" in prompt or "`" in prompt:
        return False
    words = " ".join(re.findall(r"[\w']+", prompt.lower().replace("’", "'")))
    rest, goodbyes = re.subn(rf"\b(?:{_GOODBYE})\b", "", words)
    return goodbyes > 0 and not re.sub(rf"\b(?:{_PLEASANTRY})\b", "", rest).strip()


def _paragraphs(prompt: str) -> Iterator[list[str]]:
    """Gives the user's own sentences, each with the space after it: no code blocks and no quoted lines."""
    lines = prompt.strip().split("\n")
    code = markup.code_rows(lines)
    prose = "\n".join(
        "\n" if row in code or line.startswith((">", "    ", "\t")) else line
        for row, line in enumerate(lines)
    )
    paragraphs = re.split(r"(?<![:\s])[ \t]*\n\s*\n", prose.strip())
    for paragraph in paragraphs[: 1 if len(prompt) > _LONGEST_TYPED else None]:
        yield re.split(r"(?<=[.!?]\s)(?<!\be\.g\. )(?<!\bi\.e\. )(?=\S)|(?<=[^:\n]\n)(?=\S)", paragraph)


def _statement(first: str, following: list[str]) -> str:
    """A statement runs on until the user asks for something else."""
    text = first.rstrip("? \n") if _is_question(first) else first
    for sentence in [] if _is_question(first) else following:
        if _is_question(sentence) or re.match(_NEXT_REQUEST, sentence):
            break
        text += sentence
    return text.strip()


def _is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith("?")
