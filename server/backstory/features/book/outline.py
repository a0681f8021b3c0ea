"""Tells the story so far, newest first: chapters, then weeks, months and years, as room allows."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from backstory.features.book.render import short_title, worked
from backstory.formats import times
from backstory.formats.text import one_line, plural
from backstory.model import Chapter

Period = tuple[str, list[Chapter]]

_CHAPTERS, _WEEKS, _MONTHS, _YEARS = 60, 16, 24, 30
_HIGHLIGHTS = 3


def render(project: str, chapters: Sequence[Chapter], most_bytes: int) -> str:
    title = f"# {short_title(project)}: the story so far"
    if not chapters:
        return f"{title}\n\nNo chapters yet. One is written after each stretch of work.\n"
    chapters = sorted(chapters, key=lambda chapter: -chapter.started)
    opening = f"{title}\n\n{_amount(chapters)}, since {times.day(chapters[-1].started)}."
    share = 1.0
    while len((text := "\n\n".join([opening, *_sections(chapters, share)]) + "\n").encode()) > most_bytes:
        if share * _CHAPTERS < 1:
            return f"{opening}\n"
        share *= 0.8
    return text


def chapter_line(chapter: Chapter) -> str:
    facts = ", ".join(filter(None, [worked(chapter.seconds), *chapter.contexts[:1], chapter.id]))
    return f"- {times.day(chapter.started)} {short_title(chapter.title)} ({one_line(facts, 100)})"


def _sections(chapters: Sequence[Chapter], share: float) -> list[str]:
    recent = chapters[: int(_CHAPTERS * share)]
    sections = ["\n".join(["## Recent chapters", *map(chapter_line, recent)])] if recent else []
    older = chapters[len(recent) :]
    for heading, label, most in (
        ("Earlier weeks", _week, _WEEKS),
        ("Earlier months", lambda day: f"{day:%Y-%m}", _MONTHS),
        ("Earlier years", lambda day: f"{day:%Y}", _YEARS),
    ):
        if periods := _periods(older, label)[: int(most * share)]:
            sections.append("\n".join([f"## {heading}", *map(_period_line, periods)]))
            older = older[sum(len(within) for _, within in periods) :]
    return sections + ([f"Before that: {_amount(older)}."] if older else [])


def _week(day: datetime) -> str:
    return f"Week of {day - timedelta(days=day.weekday()):%Y-%m-%d}"


def _periods(chapters: Sequence[Chapter], label: Callable[[datetime], str]) -> list[Period]:
    groups = groupby(chapters, key=lambda chapter: label(datetime.fromtimestamp(chapter.started)))
    return [(name, list(within)) for name, within in groups]


def _period_line(period: Period) -> str:
    """A period is told by the work that took the longest."""
    name, chapters = period
    longest = sorted(chapters, key=lambda chapter: -chapter.seconds)
    titles = list(dict.fromkeys(chapter.title for chapter in longest))[:_HIGHLIGHTS]
    contexts = Counter(context for chapter in chapters for context in chapter.contexts[:1])
    mostly = f", mostly {short_title(contexts.most_common(1)[0][0], 40)}" if contexts else ""
    return f"- {name} ({_amount(chapters)}{mostly}): {'; '.join(short_title(title, 60) for title in titles)}"


def _amount(chapters: Sequence[Chapter]) -> str:
    time = worked(sum(chapter.seconds for chapter in chapters))
    return plural(len(chapters), "chapter") + (time and f", {time}")
