"""Finds which lines of a file an agent's edit changes, whether it has been made yet or not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backstory.formats.diffs import Hunk

_NO_CODE = r"\W*$|\s*(?://|/?\*|#\s|import\s|from\s\S+\simport\s)"
_COUNTER = r"""(?i).*version["']?\s*[:=]\s*["']?[\w-]*\d\W*$"""
_CONFLICT = "<<<<<<< "
_LONGEST = 3000


class Edit(NamedTuple):
    lines: Sequence[str]
    """This is the file as it was before."""
    changed: set[int]
    """The code of these lines, counted from 0, is rewritten or removed."""
    touched: set[int]
    """These are they, or else those after which new code goes."""
    text: str
    """These are the lines that go and those that come."""


def located(lines: Sequence[str], hunks: Sequence[Hunk], *, is_made: bool) -> Edit:
    """Comments, imports and version counters decide nothing, and a conflict shows both its sides already."""
    sides = [(_side(hunk, "+"), _side(hunk, "-")) for hunk in hunks]
    text = "\n".join(lines)
    for before, after in reversed(sides) if is_made else ():
        text = text.replace(after, before, 1) if after and after in text else f"{text}\n{before}"
    edit = Edit(text.split("\n"), set(), set(), "")
    differing: list[str] = []
    for before, after in sides:
        # A file that is written whole names no lines that go.
        before = before or ("" if is_made else text)
        if not before or _CONFLICT in before or (at := text.find(before)) < 0:
            continue
        first, old, new = text.count("\n", 0, at), before.split("\n"), after.split("\n")
        removed, added = _not_among(old, new), _not_among(new, old)
        edit.changed.update(first + row for row in removed)
        differing += [*(old[row] for row in removed), *(new[row] for row in added)]
        if added and not edit.changed:
            edit.touched.add(first + min(max(added[0] - 1, 0), len(old) - 1))
    edit.touched.update(edit.changed)
    return edit._replace(text=" ".join(differing)[:_LONGEST])


def _side(hunk: Hunk, without: str) -> str:
    return "\n".join(line[1:] for line in hunk.lines if not line.startswith((without, "\\")))


def _not_among(lines: Sequence[str], others: Sequence[str]) -> list[int]:
    kept = {line.strip() for line in others}
    differing = ((row, line) for row, line in enumerate(lines) if line.strip() not in kept)
    return [
        row for row, line in differing if not (re.match(_NO_CODE, line) or re.match(_COUNTER, line[:200]))
    ]
