"""Chooses, of all that lies behind a file, what bears on the request or on the lines about to change."""

from collections.abc import Collection, Sequence

from backstory.features.agents.delivery import reasons, weighing
from backstory.features.agents.delivery.reasons import Code, Reason
from backstory.features.agents.delivery.weighing import Request, Signs
from backstory.features.memory import Memory
from backstory.model import Note

_FEWEST_WORDS = 12
_MOST_WEIGHED = 25
# A document gives its own reasons.
_PROSE = (".md", ".mdx", ".rst", ".adoc")
_AROUND = 2
_MOST_CODE_LINES = 12
_FEW_LINES = 12
_A_LINE_OR_TWO = 6
# A second thing must be nearly as good as the first.
_NEARLY = 2.0


def candidates(memory: Memory, code: Code, lessons: Sequence[Note], before: float) -> list[Reason]:
    """A lesson gives way to the exchange or commit that it quotes, which says the same and more."""
    if code.path.lower().endswith(_PROSE):
        return []
    found = [each for each in reasons.behind(memory, code, before) if _explains(each)]
    whole = {each.id for each in found}
    found += [
        reasons.of_note(note)
        for note in lessons
        if note.created < before and not note.is_stale and note.extra.get("from") not in whole
    ]
    found.sort(key=lambda each: each.size)
    return [each._replace(path=code.path) for each in found[:_MOST_WEIGHED]]


def _explains(reason: Reason) -> bool:
    """So many words on a line or two explain them. Of more lines they may only list what was done."""
    said = reason.text.partition("\nAgent: " if reason.type == "message" else "\n")[2]
    is_reasoned = reason.size <= _A_LINE_OR_TWO or weighing.reasoning(said) >= 2
    return is_reasoned and len(reason.text.split()) >= _FEWEST_WORDS


def signs_of(reason: Reason, code: Code, request: Request, rivals: int) -> Signs:
    rows = {
        near for row in reason.rows[:_MOST_CODE_LINES] for near in range(row - _AROUND, row + _AROUND + 1)
    }
    around = " ".join(code.lines[row][:200] for row in sorted(rows) if 0 <= row < len(code.lines))
    return request.signs(reason.text[: reasons.LONGEST], around, reason.size, reason.files, rivals)


def bearing_on(request: Request, code: Code, found: Sequence[Reason], doubt: float) -> list[Reason]:
    """Gives the best first. `doubt` raises the bar."""
    scored = [
        (weighing.margin(signs_of(each, code, request, len(found)), by_meaning=request.has_meaning), each)
        for each in found
    ]
    least = max([doubt, *(score - _NEARLY for score, _ in scored)])
    return _distinct([each for score, each in sorted(scored, key=lambda pair: -pair[0]) if score >= least])


def at_stake(rows: Collection[int], found: Sequence[Reason]) -> list[Reason]:
    """Gives those, the newest first, that gave a reason for a few lines, most of which are being changed."""
    hit = [
        each
        for each in found
        if 0 < each.size <= _FEW_LINES
        and 2 * sum(row in rows for row in each.rows) >= len(each.rows) > 0
        and (each.note or weighing.reasoning(each.text))
    ]
    return _distinct(sorted(hit, key=lambda each: -each.at))


def _distinct(ranked: Sequence[Reason]) -> list[Reason]:
    """An exchange and its commit tell of one change."""
    kept: list[Reason] = []
    for each in ranked:
        if not any(2 * len({*each.rows} & {*other.rows}) > len(each.rows) for other in kept):
            kept.append(each)
    return kept
