"""Finds what is worth remembering in a message, a commit or an agent's todo list.

It is better to miss something than to store noise.
"""

import re

from backstory.formats.injected import BRIEF_TITLE, without_injected
from backstory.formats.prose import paragraphs, sentences
from backstory.formats.text import one_line, with_line_feeds
from backstory.rules.gathering.cues import (
    BY_ROLE,
    IN_COMMITS,
    LONGEST,
    UNSURE,
    Finding,
    finding_in,
    has,
    is_whole,
)

_ROUTINE = (
    r"^(?:(?:style|ci|deps|chore\(deps\S*)[(:]|also\b)|^(?:\S+: )?(?:revert|bump|rename|release)"
    r"|\b(?:tests?|assertions?|lint\w*|clippy|typos?|comments?|todo|docs?|documentation|readme|changelog"
    r"|help text|formatting|after rebase|imports?|shadowing|unused|warnings?)\b"
)
_UNTELLING = r"\b(?:review|feedback|findings|suggestions|issues|round \d)\b|^\S+$"
_LABEL = r"^(?:\S+: +)?"
_CHOICE = (
    rf"{_LABEL}(?:use|switch|replace|prefer|keep|store|move|migrate|drop|pin|disable|skip|choose|adopt|cache"
    r"|retry|round|only|never|don't|stop) "
)
_BECAUSE = r"\b(?:because|(?:so that|to avoid|to prevent) \S+)(?: \S+){2}"
_SINCE = r"\bsince(?: \S+){1,3} (?:breaks|needs|requires|lacks|drops|fails|has|is|are|can(?:no|')t) \S"
_RIVAL = (
    r"\b(?:instead of|rather than|over) \S|^(?:\S+: +)?(?:switch|migrate|move) (?:.* )?to \S|replace .* with "
)
_NEED = r"\b(?:needs?|requires?|lacks?|can(?:no|')t|does(?: no|n')t support|too (?:slow|large|many))\b"
_HARM = (
    r"(?:, |\b(?:this|which|was|were) )(?:caus(?:ed|es|ing)|meant|led to|broke|result(?:ed|ing) in"
    r"|leading to)\b(?:\W+\w+){2}|\b(?:was|were) (?:silently|not being) \w+"
)
_CHOICE_REASON = rf"{_HARM}|{_BECAUSE}|\b(?:since|so|avoids|prevents|otherwise) (?:\S+ ){{2}}"
_LEANS_BACK = r"^(?:it|this|that|these|they|later|then|but|however|now|instead|otherwise|so|and|namely)\b"
_OF_THE_MOMENT = (
    r"\b(?:this (?:pr|branch)|(?:previous|next|subsequent|prior|last) commit|feedback|I|me|my|oops|sigh)\b"
    r"|\S {3}"
)


def reasoned_changes(subject: str, body: list[list[str]], *, has_reason: bool) -> list[Finding]:
    """`body` is paragraphs of sentences. `has_reason` says that a cue has found one in it already."""
    if has(_UNTELLING, subject):
        return [Finding("decision", part[0]) for part in body if part and _is_reasoned_choice(part[0])]
    if has_reason or has(_ROUTINE, subject):
        return []
    return _reasoned_change(re.sub(r" \(#\d+\)$", "", subject).rstrip("."), body)


def _reasoned_change(subject: str, body: list[list[str]]) -> list[Finding]:
    # What a fix explains is how the fault came about.
    is_fix = has(rf"{_LABEL}fix(?:e[sd])?\b(?!.*\b(?:use|using|by|instead)\b)", subject)
    # Under a new feature or a tidying, a "because" mostly explains some detail that nobody will ask about.
    first = _CHOICE_REASON if has(_CHOICE, subject) else f"{_HARM}|{_BECAUSE}" if is_fix else _HARM
    # The reason for a change comes first; later paragraphs and list items are about its details.
    for cue, paragraph in zip((first, _HARM, _HARM), body, strict=False):
        for before, sentence in zip(["", *paragraph], paragraph, strict=False):
            why = f"{before} {sentence}".strip() if has(_LEANS_BACK, sentence) else sentence
            leans_further = bool(before) and has(_LEANS_BACK, why) and before != paragraph[0]
            if has(cue, sentence) and why not in subject and _is_lasting(why) and not leans_further:
                return [Finding("discovery" if is_fix else "decision", f"{subject}. {why}")]
    # "Use X instead of Y" is followed by what calls for X, often without a word of cause.
    why = body[0][0] if body and body[0] else ""
    if has(_CHOICE, subject) and has(_RIVAL, subject) and has(_NEED, why) and _is_lasting(why):
        return [Finding("decision", f"{subject}. {why}")]
    return [Finding("decision", subject)] if _is_reasoned_choice(subject) else []


def _is_reasoned_choice(sentence: str) -> bool:
    return has(_CHOICE, sentence) and has(f"{_BECAUSE}|{_SINCE}", sentence) and _is_lasting(sentence)


def _is_lasting(reason: str) -> bool:
    is_passing = any(has(pattern, reason) for pattern in (UNSURE, _ROUTINE, _OF_THE_MOMENT))
    return is_whole(reason) and not is_passing


_NOT_WORK = r"^(?:merge (?:branch|pull|remote|tag)|fixup!|squash!|amend!|wip\b)"
_TRAILER = r"(?im)^(?:[a-z]+(?:-[a-z]+)+: .*|.*generated with \[.*|https?://\S+)$"
# Longer than this, a person's message is a pasted plan or log rather than their own words.
_TYPED_CHARACTERS = 2000
_MOST_OF_A_KIND = 5


def from_message(role: str, text: str) -> list[Finding]:
    if BRIEF_TITLE in text:
        text = text.partition(BRIEF_TITLE)[0]
    text = without_injected(text).replace("’", "'")
    is_pasted = role == "user" and len(text) > _TYPED_CHARACTERS
    cues = tuple(cue for cue in BY_ROLE.get(role, ()) if not is_pasted or cue.kind == "decision")
    findings: list[Finding] = []
    for paragraph in paragraphs(text):
        said = sentences(paragraph)
        for sentence, following in zip(said, [*said[1:], ""], strict=False):
            found = finding_in(sentence, following, cues)
            if found and sum(other.kind == found.kind for other in findings) < _MOST_OF_A_KIND:
                findings.append(found)
    return list(dict.fromkeys(findings))


def from_commit(message: str) -> list[Finding]:
    """Gives the subject as an outcome, and the change with its reason where the message gives one."""
    subject, _, body = with_line_feeds(without_injected(message)).strip().partition("\n")
    subject = one_line(subject, LONGEST)
    if not subject or has(_NOT_WORK, subject):
        return []
    said = [sentences(line) for line in paragraphs(re.sub(_TRAILER, "", body), wrapped=True)]
    found = [note for part in said for sentence in part if (note := finding_in(sentence, "", IN_COMMITS))]
    found += reasoned_changes(subject, said, has_reason=any(note.kind != "task" for note in found))
    return list(dict.fromkeys([Finding("outcome", subject), *found[:_MOST_OF_A_KIND]]))


_CHORE = (
    r"^(?:(?:re-?)?run|verify|check|ensure|confirm|fix)\b.*\b(?:tests?|lint\w*|fmt|format\w*|build|ci)\b"
    r"|^(?:commit|push|lint|format|final verification)\b|^(?:read|explore|look at) |^\S+$"
    r"|^update (?:\S+ )?(?:docs|documentation|readme|help text|tests)$|^\w+ testing$"
    r"|\b(?:review feedback|code review|(?:create|open) (?:a |the )?(?:pr|pull request))\b"
)


def is_chore(todo: str) -> bool:
    """Nobody needs reminding of a step that all work has, such as running the tests."""
    step = re.sub(r"(?i)^(?:task|step|phase) \d+: ", "", todo)
    return step.isascii() and has(_CHORE, step) and len(step.split()) < 9
