"""Cuts a commit's message into the quotations that could be lessons: a subject, and a passage under it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.formats.commits import prose_of
from backstory.formats.injected import without_injected
from backstory.formats.prose import paragraphs, sentences
from backstory.formats.text import with_line_feeds

_LONGEST = 450
_READ = 30_000
_MOST_PARAGRAPHS = 12
_NOT_WORK = r"(?i)merge (?:branch|pull|remote|tag)|fixup!|squash!|amend!|wip\b"
# A squash commit lists each commit that went into it as a bullet that stands apart.
_SQUASHED = r"\n\n\* (.+(?:\n\w.*)?)(?=\n\n|\Z)"
_REFERS = r"(?i)this reverts commit|reverts \S+#\d|(?:(?:fix|close|resolve|ref|see)\w*:? )?(?:#\d|http)\S*$"
# Such a subject tells how the change came about, and nothing of what it is.
_UNTELLING = r"(?i)\b(?:address\w*|apply|fix|resolve)\b.*\b(?:feedback|findings|review|suggestions)\b|^\S+$"
_NAMES_ITS_CHOICE = r"(?:We|I) (?:decided|chose) "


class Change(NamedTuple):
    """This is a commit, or one of the commits that were squashed into it."""

    subject: str
    body: str

    @property
    def is_revert(self) -> bool:
        return re.match(r"(?i)revert\b", self.subject) is not None


class Quotation(NamedTuple):
    change: Change
    subject: str
    """This is empty if the passage is better off alone."""
    passage: str
    """This is empty if the subject is all."""
    paragraph: str = ""
    order: int = 0

    @property
    def text(self) -> str:
        return ". ".join(filter(None, (self.subject, self.passage)))

    @property
    def is_opening(self) -> bool:
        return not self.order and self.paragraph.startswith(self.passage[:20])


def changes_in(message: str) -> list[Change]:
    subject, _, body = prose_of(with_line_feeds(without_injected(message)).strip()).partition("\n")
    if not subject or re.match(_NOT_WORK, subject):
        return []
    parts = [subject, *re.split(_SQUASHED, f"\n{body[:_READ]}")]
    return [
        Change(re.sub(r"(?: \(#\d+\))+$", "", " ".join(own[:_LONGEST].split())).rstrip("."), text)
        for own, text in zip(parts[::2], parts[1::2], strict=True)
        if not re.match(_NOT_WORK, own)
    ]


def quotations_of(change: Change) -> Iterator[Quotation]:
    subject = "" if re.search(_UNTELLING, change.subject) else change.subject
    if len(subject.split()) > 4 and len(subject) < _LONGEST and _is_whole(subject):
        yield Quotation(change, subject, "")
    parts = [part for part in paragraphs(change.body, wrapped=True) if not re.match(_REFERS, part)]
    for order, paragraph in enumerate(parts[:_MOST_PARAGRAPHS]):
        own = "" if re.match(_NAMES_ITS_CHOICE, paragraph) else subject
        for passage in _runs(paragraph, _LONGEST - len(own) - 2):
            if len(passage.split()) > (2 if own else 6) and passage.rstrip(".") not in own:
                yield Quotation(change, own, passage, paragraph, order)


def _runs(paragraph: str, room: int) -> Iterator[str]:
    """Gives its whole sentences, as many at a time as fit."""
    run = ""
    for sentence in sentences(" ".join(paragraph.split())):
        is_usable = len(sentence) <= room and _is_whole(sentence)
        if is_usable and len(run) + len(sentence) < room:
            run = f"{run} {sentence}".strip()
        else:
            yield run
            run = sentence if is_usable else ""
    yield run


def _is_whole(text: str) -> bool:
    return not text.endswith((":", ",", "...", "…")) and text.count("`") % 2 == 0
