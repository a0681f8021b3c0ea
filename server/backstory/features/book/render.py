"""Renders chapters, daily logs and saves. Agents read them raw, and people read them rendered."""

import re
from collections.abc import Iterable, Mapping

from backstory.features.saves.patches import restoring
from backstory.formats import markdown, markup, times
from backstory.formats.json_views import place_label
from backstory.formats.labels import STALE_WORDING
from backstory.formats.markdown import code
from backstory.formats.text import one_line, plural
from backstory.formats.times import duration, iso
from backstory.model import DETACHED, MINUTE, Chapter, Json, Note, Save
from backstory.rules.sessions import kind_of

_MARKUP = r"<[A-Za-z/!?]|\]\(|\]:|`|^\s*(?:[#>]|~~~|[-*_= ]+$)"


def as_text(text: str) -> str:
    """Keeps the words searchable, but puts them in a code span or block if they would render as markup."""
    if "\n" in text:
        return markdown.fenced(text)
    outside_code = text
    for span in reversed(markup.code_spans(text)):
        outside_code = f"{outside_code[: span.start]}code{outside_code[span.stop :]}"
    return markdown.code(text) if re.search(_MARKUP, outside_code) else text


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(markdown.bullet(as_text(line)) for line in lines)


def listed(names: Iterable[str], most: int) -> str:
    """Joins names as in `a, b and 3 more`."""
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def whereabouts(note: Note) -> str:
    """Says where its code is, and whether it can still be believed."""
    if note.place is None:
        return ", ".join(map(code, note.paths[:3]))
    return ", ".join(filter(None, [code(place_label(note.place)), STALE_WORDING[note.place.state]]))


def short_title(title: str, width: int = 100) -> str:
    return as_text(one_line(title, width))


def worked(seconds: float) -> str:
    """Gives nothing for less than a minute."""
    return duration(seconds) if seconds >= MINUTE else ""


def render(chapter: Chapter) -> str:
    facts = {
        "Session": kind_of(chapter.session),
        "Branch": code(chapter.branch) if chapter.branch not in ("", DETACHED) else "",
        "Duration": worked(chapter.seconds),
        "Token count": f"{chapter.tokens:,}" if chapter.tokens else "",
        "Contexts": ", ".join(chapter.contexts),
        "As of": times.minute(chapter.ended) if chapter.continuity else "",
    }
    about = [f"{name}: {value}" for name, value in facts.items() if value]
    sections = {
        "Context": about,
        "What Happened": chapter.happened,
        "Key Decisions": chapter.decisions,
        "Outcomes": chapter.outcomes,
        "Continuity Notes": chapter.continuity,
    }
    title = f"# Chapter: {short_title(chapter.title, 300)} — {times.minute(chapter.started)}"
    parts = (f"## {heading}\n{bullets(lines)}" for heading, lines in sections.items() if lines)
    return "\n\n".join([title, *parts]) + "\n"


def chapter_json(chapter: Chapter, *, whole: bool = False) -> Json:
    head = {
        "id": chapter.id,
        "title": chapter.title,
        "started": iso(chapter.started),
        "ended": iso(chapter.ended),
        "seconds": round(chapter.seconds),
        "contexts": list(chapter.contexts),
        "branch": chapter.branch or None,
    }
    return head | {"text": render(chapter)} if whole else head


def daily_log(day: str, chapters_by_file: Mapping[str, Chapter]) -> str:
    seconds = sum(chapter.seconds for chapter in chapters_by_file.values())
    parts = [
        f"# {day}",
        f"{worked(seconds) or 'Under a minute'} of work in {plural(len(chapters_by_file), 'chapter')}.",
    ]
    for file, chapter in chapters_by_file.items():
        hours = f"{times.time_of_day(chapter.started)}–{times.time_of_day(chapter.ended)}"
        lines = bullets([*(chapter.outcomes or chapter.happened[:3]), *chapter.decisions])
        parts += [f"## {hours} {short_title(chapter.title)}", lines, f"[The chapter](../chapters/{file})"]
    return "\n\n".join(filter(None, parts)) + "\n"


def snapshot(save: Save) -> str:
    """Tasks go by their ids, so that forgetting one leaves nothing to erase here."""
    state = save.state
    fields = {
        "Triggers": save.triggers,
        "Contexts": state["contexts"],
        "Branch": [state["branch"]],
        "Commit": [state["commit"]],
        "Key files": state["key_files"],
        "Open tasks": state["open_tasks"],
        "Open errors": state["open_errors"],
        "Uncommitted work": [restoring(save.id)] if save.has_patch else [],
    }
    lines = (f"{name}: {', '.join(map(code, values))}" for name, values in fields.items() if any(values))
    return f"# Save {save.id} — {times.minute(save.at)}\n\n{bullets(lines)}\n"
