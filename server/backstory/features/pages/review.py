"""Makes the page of a review, with a way to settle each finding."""

from itertools import groupby

from backstory.config import TEAM_FILE
from backstory.features.memory import Memory
from backstory.features.pages.render import View, is_here, view
from backstory.features.review.findings import FindingType, Review
from backstory.features.review.layouts import level

_MOST_FINDINGS = 200
_HEADINGS: dict[FindingType, str] = {
    "broken": "Rules that are broken",
    "changed": "Notes whose code changed",
    "gone": "Notes whose code is gone",
    "reverted": "Tried before, and taken back",
    "outdated": "Now out of date",
    "companion": "Files that usually change too",
    "applies": "Notes that apply",
}


def page(memory: Memory, review: Review) -> View:
    shown = review["findings"][:_MOST_FINDINGS]
    return view(
        memory,
        "review",
        "Review against memory",
        review=review,
        groups=[(_HEADINGS[kind], list(found)) for kind, found in groupby(shown, lambda each: each["type"])],
        left_out=len(review["findings"]) - len(shown),
        level=level,
        is_here=lambda path: is_here(memory, path),
        team_file=TEAM_FILE,
    )
