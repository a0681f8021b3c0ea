"""Tells sentences that give a reason from an agent's running commentary, and keeps those that matter."""

import re
from collections.abc import Iterable

from backstory.rules.terms import index_terms, stem

GAP = "…"
_REASON = re.compile(
    r"\b(?:because|since|so that|otherwise|instead|rather than|the (?:issue|problem|reason|bug|fix)"
    r"|to avoid|to prevent|due to|caus\w+|which means|that's why|turns out"
    r"|should|never|(?:do|does|ca|wo|should)n't)\b"
)
_COMMENTARY = re.compile(r"(?i)(?:now,? |first,? |next,? )?(?:let me|let's|i'll|i need to|now \w+)\b")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?= [A-Z])|$)", re.MULTILINE)


def reasons_in(text: str) -> int:
    return len(_REASON.findall(text.lower()))


def excerpt(text: str, terms: Iterable[str], room: int) -> str:
    """Keeps whole sentences in their order, about `room` characters of them, and marks each gap."""
    if len(text) <= room:
        return text
    stems = set(map(stem, terms))
    sentences = [found for found in _SENTENCE.finditer(text) if _has_words(found[0])]
    kept: list[int] = []
    for number in sorted(range(len(sentences)), key=lambda at: -_worth(sentences[at][0], stems)):
        if not kept or len(sentences[number][0]) < room:
            kept.append(number)
            room -= len(sentences[number][0]) + 1
    pieces, last = [], -1
    for number in sorted(kept):
        between = text[sentences[last].end() : sentences[number].start()] if last >= 0 else ""
        pieces += [f" {GAP} " if number > last + 1 or GAP in between else "\n" if "\n" in between else " "]
        pieces.append(sentences[number][0])
        last = number
    return "".join([*pieces, f" {GAP}" if last < len(sentences) - 1 else ""]).strip() or text


def _has_words(sentence: str) -> bool:
    """Rules, table borders and fences have none."""
    return not sentence.startswith("```") and any(map(str.isalnum, sentence))


def _worth(sentence: str, stems: set[str]) -> float:
    shared = len(stems.intersection(map(stem, index_terms(sentence))))
    is_commentary = _COMMENTARY.match(sentence) is not None
    return shared + 0.7 * bool(reasons_in(sentence)) + min(len(sentence), 150) / 300 - 1.5 * is_commentary
