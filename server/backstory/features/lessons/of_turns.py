"""Gives the lessons of a stretch of a transcript, for the chapter that an import makes of it."""

from collections.abc import Callable, Sequence

from backstory.features.lessons import overturning, reversals
from backstory.features.lessons.extraction import Lesson, is_same_point, lessons_of
from backstory.formats.transcripts.turns import Turn
from backstory.store.exchanges import Exchange, Step


def standing_lessons(turns: Sequence[Turn], redact: Callable[[str], str]) -> list[Lesson]:
    """What the user took back within the stretch is left out."""
    session = _exchanges(turns, redact)
    kept: list[tuple[str, Lesson]] = []
    for previous, exchange, following in zip([None, *session], session, [*session[1:], None], strict=False):
        for ruling in overturning.rulings_of(exchange, [previous] if previous else []):
            kept = [
                (source, each)
                for source, each in kept
                if each.kind not in overturning.CLAIMS
                or not (
                    source == ruling.target if ruling.target else reversals.overturns(ruling.text, each.text)
                )
            ]
        for lesson in lessons_of(exchange, previous, following):
            if lesson.step is None or not any(is_same_point(lesson.text, each.text) for _, each in kept):
                kept.append((exchange.id, lesson))
    return [lesson for _, lesson in kept]


def _exchanges(turns: Sequence[Turn], redact: Callable[[str], str]) -> list[Exchange]:
    parts: list[tuple[str, list[Step]]] = [("", [])]
    for turn in turns:
        if turn.kind == "user":
            parts.append((redact(turn.text), []))
        elif turn.kind == "assistant":
            parts[-1][1].append(Step("prose", text=redact(turn.text)))
        elif turn.kind == "edit":
            parts[-1][1].append(Step("edit", path=turn.path))
    return [
        Exchange(str(n), "", "", "", n, request, steps=tuple(steps))
        for n, (request, steps) in enumerate(parts)
    ]
