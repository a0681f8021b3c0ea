"""Finds the reason in a commit's message. Most give none, and a change without its reason is no lesson."""

from backstory.features.lessons import classifier
from backstory.features.lessons.commit_passages import Change, Quotation, changes_in, quotations_of
from backstory.features.lessons.commit_signs import signs_of
from backstory.formats.prose import paragraphs
from backstory.rules.statements import tasks_in

_Found = tuple[str, str]
"""This is a kind of note, and its text."""

_MOST = 5
_BAR = 0.76
# A later passage often leans on what came before it, which its words do not show.
_LATER_BAR = 0.83
# That a change was taken back is half of the lesson already.
_REVERT_BAR = 0.35


def lessons_in(message: str) -> list[_Found]:
    changes = changes_in(message)
    bodies = (change.body for change in changes if not change.is_revert)
    prose = "\n\n".join(part for body in bodies for part in paragraphs(body, wrapped=True))
    found = [lesson for change in changes if (lesson := _best_of(change))]
    found += (("task", task) for task in tasks_in("assistant", prose))
    return list(dict.fromkeys(found))[:_MOST]


def _best_of(change: Change) -> _Found | None:
    """A change has one reason. The passages that come second to it are mostly about its details."""
    margins = {
        each: classifier.chance("commit", signs_of(each)) - _bar(each) for each in quotations_of(change)
    }
    best = max(margins, key=margins.__getitem__, default=None)
    if best is None or margins[best] < 0:
        return None
    if change.is_revert:
        return "dead_end", best.text
    return "discovery" if classifier.chance("commit_cause", signs_of(best)) >= 0.5 else "decision", best.text


def _bar(quotation: Quotation) -> float:
    if not quotation.is_opening:
        return _LATER_BAR
    if quotation.change.is_revert:
        # Its subject alone gives the reason for the change, and not why that failed.
        return _REVERT_BAR if quotation.passage else 1
    return _BAR
