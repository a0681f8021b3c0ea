"""Chooses, of all that lies behind a file, what bears on the request or on the lines about to change."""

import math
from collections.abc import Iterable, Sequence

from backstory.features.agents.delivery import reasons, talks, weighing
from backstory.features.agents.delivery.code import Code
from backstory.features.agents.delivery.edits import Edit
from backstory.features.agents.delivery.evidence import Work
from backstory.features.agents.delivery.reasons import Reason
from backstory.features.agents.delivery.weighing import Request, Signs
from backstory.features.memory import Memory
from backstory.model import Note

_FEWEST_WORDS = 12
_MOST_WEIGHED, _MOST_COMPARED = 15, 60
# A document gives its own reasons.
_PROSE = (".md", ".mdx", ".rst", ".adoc")
_AROUND = 2
_MOST_CODE_LINES = 12
_FEW_LINES = 12
_A_LINE_OR_TWO = 6
_BESIDE = 6
_SWEEPING = 25
_ONE_POINT = 600
_ONE_FUNCTION, _NO_RIVAL = 40, 1.0
_SPREAD = 0.5
# The more code is in view, the less likely a request is about any one part of it.
_USUAL_LINES, _CROWDING = 200, 0.8
# An edit in each place lowers the bar by so much.
_ITS_LINES, _ITS_FUNCTION, _ITS_FILE = 1.8, 0.5, 0.3


def candidates(memory: Memory, code: Code, lessons: Sequence[Note], before: float) -> list[Reason]:
    """A short exchange or commit says all that its lesson does. Of a long one the lesson is the best part."""
    if code.path.lower().endswith(_PROSE):
        return []
    told = [*filter(_is_enough, (*reasons.behind(memory, code, before), *talks.about(memory, code, before)))]
    learned = [note for note in lessons if note.created < before and not note.is_stale]
    whole = {each.id for each in told if each.is_whole and _explains(each)}
    quoted = {note.extra.get("from") for note in learned}
    found = [each for each in told if each.is_whole or each.id not in quoted]
    found += [reasons.of_note(note) for note in learned if note.extra.get("from") not in whole]
    found.sort(key=lambda each: each.size)
    return [each._replace(path=code.path) for each in found]


def _is_enough(reason: Reason) -> bool:
    return bool(reason.text.partition("\n")[2].strip()) and len(reason.text.split()) >= _FEWEST_WORDS


def _explains(reason: Reason) -> bool:
    """So many words on a line or two explain them. Of more lines they may only list what was done."""
    said = reason.text.partition("\n")[2]
    is_reasoned = (reason.size <= _A_LINE_OR_TWO and reason.is_whole) or weighing.reasoning(said) >= 2
    return is_reasoned and weighing.argues(reason.text[: reasons.LONGEST])


def explaining(found: Iterable[Reason]) -> list[Reason]:
    """Only these may come without sharing the words of the work."""
    return [each for each in found if each.note or _explains(each)]


def around(edit: Edit) -> range:
    return range(min(edit.touched) - _FEW_LINES, max(edit.touched) + _FEW_LINES)


def in_view(request: str, found: Iterable[Reason], view: range) -> list[Reason]:
    seen = (each for each in found if not each.rows or any(row in view for row in each.rows))
    return [each for each in seen if not reasons.is_routine(request, each)]


def on_same_matter(work: Work, seen: Sequence[Reason], edit: Edit) -> list[Reason]:
    """Most of what lies behind the same lines is about something else, so it must share the work's words."""

    def margin(reason: Reason) -> float:
        changed = len(edit.changed.intersection(reason.rows)) / (len(reason.rows) or 1)
        return work.margin(reason, changed)

    return _passing([(margin(each), each) for each in seen[:_MOST_COMPARED]])


def _passing(scored: Iterable[tuple[float, Reason]]) -> list[Reason]:
    return [each for margin, each in sorted(scored, key=lambda pair: -pair[0]) if margin >= 0]


def signs_of(reason: Reason, code: Code, request: Request, view: range) -> Signs:
    """The reason competes with the rest of the code in view, which the request may be about instead."""
    rows = [row for row in reason.rows if row in view]
    own, near = _around(rows[:_MOST_CODE_LINES], _AROUND), _around(rows, 2 * _AROUND)
    rest = code.text_of(row for row in view if row not in near)
    return request.signs(f"{reason.text[: reasons.LONGEST]} {code.text_of(sorted(own))}", rest)


def _around(rows: Iterable[int], reach: int) -> set[int]:
    return {near for row in rows for near in range(row - reach, row + reach + 1)}


def bearing_on(
    request: Request, code: Code, found: Sequence[Reason], view: range, doubt: float
) -> list[Reason]:
    """Gives the best of those in view, if it is good enough. `doubt` raises the bar."""
    doubt += _CROWDING * math.log(max(len(view) / _USUAL_LINES, 1))
    return _passing(
        (weighing.margin(signs, by_meaning=request.has_meaning) - _doubt_of(each, code) - doubt, each)
        for each in explaining(in_view(request.text, found, view))[:_MOST_WEIGHED]
        for signs in [signs_of(each, code, request, view)]
    )


def _doubt_of(reason: Reason, code: Code) -> float:
    """What was said of a large change is seldom about any one line. A file's only function has no rival."""
    is_all = len(code.lines) <= _ONE_FUNCTION and len(code.definitions) == 1 and bool(reason.rows)
    return _SPREAD * math.log(max(reason.size / _FEW_LINES, 1)) - _NO_RIVAL * is_all


def at_stake(edit: Edit, found: Sequence[Reason]) -> list[Reason]:
    """Gives those, the newest first, that made one point about a few lines which are being changed."""
    least = 1.0 if len(edit.changed) > _SWEEPING else 1 / _A_LINE_OR_TWO
    hit = [
        each
        for each in found
        if 0 < each.size <= _FEW_LINES
        and len(each.text) <= _ONE_POINT
        and each.text.count("\n- ") < 2
        and len(edit.changed.intersection(each.rows)) >= least * len(each.rows) > 0
    ]
    return _distinct(sorted(explaining(hit), key=lambda each: -each.at))


def beside(request: Request, code: Code, found: Sequence[Reason], edit: Edit, doubt: float) -> list[Reason]:
    """Any other edit is a hint that the request must bear out. The nearer it is, the less that takes."""
    if len(edit.touched) > _SWEEPING:
        return []
    near = {each for row in edit.touched for each in code.block(row, _BESIDE)}
    lines = edit.changed or {*edit.touched, *(row + 1 for row in edit.touched)}
    there = around(edit)
    for hint, view, some in (
        (_ITS_LINES, there, [each for each in found if not lines.isdisjoint(each.rows)]),
        (_ITS_FUNCTION, there, [each for each in found if not near.isdisjoint(each.rows)]),
        (_ITS_FILE, range(len(code.lines)), [each for each in found if not each.rows]),
    ):
        if ranked := bearing_on(request, code, some, view, doubt - hint):
            return ranked
    return []


def _distinct(ranked: Sequence[Reason]) -> list[Reason]:
    """An exchange and its commit tell of one change."""
    kept: list[Reason] = []
    for each in ranked:
        if not any(2 * len({*each.rows} & {*other.rows}) > len(each.rows) for other in kept):
            kept.append(each)
    return kept
