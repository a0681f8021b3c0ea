"""Finds the reason in a commit's message. Most give none, and a change without its reason is no lesson."""

import re

from backstory.formats.commits import prose_of
from backstory.formats.injected import without_injected
from backstory.formats.prose import paragraphs, sentences
from backstory.formats.text import one_line, with_line_feeds
from backstory.rules.statements import statements_in

_Found = tuple[str, str]
"""This is a kind of note, and its text."""

_LONGEST = 400
_MOST = 5
_NOT_WORK = r"^(?:merge (?:branch|pull|remote|tag)|fixup!|squash!|amend!|wip\b)"
_UNSURE = (
    r"\?|\b(?:maybe|perhaps|probably|likely|possibly|might|seems?|appears?|I (?:think|guess|suspect|wonder)"
    r"|not sure|whether)\b"
)
_NAMES_THE_REVERTED = r"(?i)this reverts commit|reverts \S+#\d"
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


def lessons_in(message: str) -> list[_Found]:
    subject, _, body = prose_of(with_line_feeds(without_injected(message)).strip()).partition("\n")
    subject = one_line(subject, _LONGEST)
    if not subject or _has(_NOT_WORK, subject):
        return []
    parts = paragraphs(body, wrapped=True)
    if _has(r"^revert\b", subject):
        reasons = (part for part in parts if not re.match(_NAMES_THE_REVERTED, part) and _is_whole(part))
        return [("dead_end", f"{subject}. {why}") for why in reasons if len(why.split()) > 4][:1]
    stated: list[_Found] = [*statements_in("assistant", "\n\n".join(parts))]
    has_reason = any(kind != "task" for kind, _ in stated)
    found = stated + _reasoned_changes(subject, [sentences(part) for part in parts], has_reason=has_reason)
    return list(dict.fromkeys(found))[:_MOST]


def _reasoned_changes(subject: str, body: list[list[str]], *, has_reason: bool) -> list[_Found]:
    """`body` is paragraphs of sentences. `has_reason` says that it states one outright."""
    if _has(_UNTELLING, subject):
        return [("decision", part[0]) for part in body if part and _is_reasoned_choice(part[0])]
    if has_reason or _has(_ROUTINE, subject):
        return []
    return _reasoned_change(re.sub(r" \(#\d+\)$", "", subject).rstrip("."), body)


def _reasoned_change(subject: str, body: list[list[str]]) -> list[_Found]:
    # What a fix explains is how the fault came about.
    is_fix = _has(rf"{_LABEL}fix(?:e[sd])?\b(?!.*\b(?:use|using|by|instead)\b)", subject)
    # Under a new feature or a tidying, a "because" mostly explains some detail that nobody will ask about.
    first = _CHOICE_REASON if _has(_CHOICE, subject) else f"{_HARM}|{_BECAUSE}" if is_fix else _HARM
    # The reason for a change comes first; later paragraphs and list items are about its details.
    for cue, paragraph in zip((first, _HARM, _HARM), body, strict=False):
        for before, sentence in zip(["", *paragraph], paragraph, strict=False):
            why = f"{before} {sentence}".strip() if _has(_LEANS_BACK, sentence) else sentence
            leans_further = bool(before) and _has(_LEANS_BACK, why) and before != paragraph[0]
            if _has(cue, sentence) and why not in subject and _is_lasting(why) and not leans_further:
                return [("discovery" if is_fix else "decision", f"{subject}. {why}")]
    # "Use X instead of Y" is followed by what calls for X, often without a word of cause.
    why = body[0][0] if body and body[0] else ""
    if _has(_CHOICE, subject) and _has(_RIVAL, subject) and _has(_NEED, why) and _is_lasting(why):
        return [("decision", f"{subject}. {why}")]
    return [("decision", subject)] if _is_reasoned_choice(subject) else []


def _is_reasoned_choice(sentence: str) -> bool:
    return _has(_CHOICE, sentence) and _has(f"{_BECAUSE}|{_SINCE}", sentence) and _is_lasting(sentence)


def _is_lasting(reason: str) -> bool:
    is_passing = any(_has(pattern, reason) for pattern in (_UNSURE, _ROUTINE, _OF_THE_MOMENT))
    return _is_whole(reason) and not is_passing


def _is_whole(text: str) -> bool:
    return len(text) <= _LONGEST and not text.endswith((":", ",", "...", "…")) and text.count("`") % 2 == 0


def _has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None
