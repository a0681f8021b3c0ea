"""Picks the paragraphs of a commit's message that bear on some code."""

import re

from backstory.formats.commits import prose_of, references
from backstory.formats.text import cut_at_word, one_line
from backstory.rules.terms import STOP_WORDS, index_terms, stem

_SHORTEST_PARAGRAPH = 60
_FULL_EXPLANATION = 150
_MOST_READ = 20_000
_FEW_STEPS = 2
_REVERT = r"This reverts commit \w+(?:\.|, reversing\s+changes made to \w+\.)?"
# A squashed branch lists all of its commits, and most of those are chores.
_CHORE = re.compile(
    r"(?i)[-*] (?:\S+|\[ \] .*|(?:chore|tests?|docs?|ci|style|build)\b.*|(?:\w+(?:\([^)]*\))?: )?"
    r"(?:(?:fix|add|update|run|apply)\w* )?(?:a |the )?(?:typos?|tests?|lint|format|denoify|review)\b.{0,25}"
    r"|(?:update|create|delete) \S+\.\w+|apply suggestions? from .*|merge (?:remote.tracking )?branch .*"
    r"|(?:\S+ ){0,3}(?:change.?log|news.?fragment|lint(?:er|ing)?|flake8)"
    r"(?: (?:entry|errors?|fix|fixes))?\.?)"
    r"|for more information, see \S+"
)
_SQUASHED = re.compile(r"\(#\d+\)$")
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
    kept = [
        part
        for part in dict.fromkeys(parts)
        if _letters(part) not in ("", title) and not _CHORE.fullmatch(part)
    ]
    # A label such as "Fixes:" says nothing once its list of links is gone.
    return kept[:-1] if kept and re.fullmatch(r"\w+:", kept[-1]) else kept


def excerpt(message: str, code: str, longest: int) -> str:
    """Gives a paragraph a line, in their order, without the subject."""
    subject, _, body = message.partition("\n")
    paragraphs = _paragraphs(message)
    wanted, about = stems(code[:_MOST_READ]), stems(subject)
    is_list = body.lstrip().startswith("* ")
    if _SQUASHED.search(subject) and min(len(paragraphs), f"\n{body}".count("\n\n* ")) > _FEW_STEPS:
        paragraphs = [part for part in paragraphs if not _is_idle_step(part, wanted)]
    if sum(max(len(part), _SHORTEST_PARAGRAPH) for part in paragraphs) <= longest:
        return "\n".join(paragraphs)
    prose = (at for at, part in enumerate(paragraphs) if not (is_list and part.startswith("* ")))
    opening = next(prose, None)

    def bearing(at: int) -> float:
        part, said = paragraphs[at], stems(paragraphs[at])
        shared = (len(said & wanted) + len(said & about) / 2) / (len(said) + 5) ** 0.5
        return float(shared + 0.3 * bool(_GIVES_A_REASON.search(part)) + 0.6 * (at == opening))

    kept = {}
    for at in sorted(range(len(paragraphs)), key=bearing, reverse=True):
        if longest >= min(len(paragraphs[at]), 2 * _SHORTEST_PARAGRAPH):
            kept[at] = cut_at_word(paragraphs[at], longest)
            longest -= max(len(paragraphs[at]), _SHORTEST_PARAGRAPH)
    return "\n".join(kept[at] for at in sorted(kept))


def _is_idle_step(part: str, wanted: set[str]) -> bool:
    """A squash sets each commit's subject apart. Most tell how the branch went, and nothing of this code."""
    return part.startswith("* ") and not (
        stems(part) & wanted or _GIVES_A_REASON.search(part) or references(part)
    )


def stems(text: str) -> set[str]:
    return {stem(term) for term in index_terms(text) if term not in STOP_WORDS}


def _letters(text: str) -> str:
    return re.sub(r"\W", "", re.sub(r"\((?:\w+ )?#\d+\)", "", text.casefold()))
