"""Picks the paragraphs of a commit's message that bear on some code."""

import re

from backstory.formats.commits import prose_of
from backstory.formats.text import cut_at_word, one_line
from backstory.rules.terms import STOP_WORDS, index_terms, stem

_SHORTEST_PARAGRAPH = 60
_FULL_EXPLANATION = 150
_MOST_READ = 20_000
_REVERT = r"This reverts commit \w+(?:\.|, reversing\s+changes made to \w+\.)?"
# A squashed branch lists all of its commits, and most of those are chores.
_CHORE = re.compile(
    r"(?i)[-*] (?:\S+|\[ \] .*|(?:chore|tests?|docs?|ci|style|build)\b.*|(?:\w+(?:\([^)]*\))?: )?"
    r"(?:(?:fix|add|update|run|apply)\w* )?(?:a |the )?(?:typos?|tests?|lint|format|denoify|review)\b.{0,25}"
    r"|(?:update|create|delete) \S+\.\w+|apply suggestions? from .*|merge (?:remote.tracking )?branch .*)"
)
_GIVES_A_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|otherwise|instead|previously|avoid|prevent|caus|due to|in order)"
)


def explanation(message: str) -> float:
    """Rates from 0 to 1 how much the body says. A list of a branch's commits says less than prose."""
    paragraphs = _paragraphs(message)
    said = sum(len(part) / (4 if part.startswith("* ") else 1) for part in paragraphs)
    return 0.7 * min(said / _FULL_EXPLANATION, 1) + 0.3 * any(map(_GIVES_A_REASON.search, paragraphs))


def _paragraphs(message: str) -> list[str]:
    subject, _, body = prose_of(message[:_MOST_READ]).partition("\n")
    title = _letters(subject)
    parts = map(one_line, re.split(r"\n\s*\n|\n(?=\s*[-*] )", re.sub(_REVERT, "", body)))
    return [
        part
        for part in dict.fromkeys(parts)
        if _letters(part) not in ("", title) and not _CHORE.fullmatch(part)
    ]


def excerpt(message: str, code: str, longest: int) -> str:
    """Gives a paragraph a line, in their order, without the subject."""
    subject, _, body = message.partition("\n")
    paragraphs = _paragraphs(message)
    if sum(max(len(part), _SHORTEST_PARAGRAPH) for part in paragraphs) <= longest:
        return "\n".join(paragraphs)
    wanted, about = stems(code[:_MOST_READ]), stems(subject)

    def bearing(at: int) -> float:
        part, said = paragraphs[at], stems(paragraphs[at])
        shared = (len(said & wanted) + len(said & about) / 2) / (len(said) + 5) ** 0.5
        is_opening = at == 0 and not body.lstrip().startswith("* ")
        return float(shared + 0.3 * bool(_GIVES_A_REASON.search(part)) + 0.6 * is_opening)

    kept = {}
    for at in sorted(range(len(paragraphs)), key=bearing, reverse=True):
        if longest >= min(len(paragraphs[at]), 2 * _SHORTEST_PARAGRAPH):
            kept[at] = cut_at_word(paragraphs[at], longest)
            longest -= max(len(paragraphs[at]), _SHORTEST_PARAGRAPH)
    return "\n".join(kept[at] for at in sorted(kept))


def stems(text: str) -> set[str]:
    return {stem(term) for term in index_terms(text) if term not in STOP_WORDS}


def _letters(text: str) -> str:
    return re.sub(r"\W", "", re.sub(r"\(#\d+\)", "", text.casefold()))
