"""Tells the story of a project over time, as one HTML page that needs no network."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from backstory.features import notes
from backstory.features.book.standup import PERIODS, standup
from backstory.features.memory import Memory
from backstory.formats import times
from backstory.formats.labels import kind_name, labels_of
from backstory.formats.times import local
from backstory.model import Chapter, Json, Note
from backstory.store import chapters, contexts
from backstory.store.contexts import Span
from backstory.workspace import files as workspace_files


def render(story: Json) -> str:
    """Users' text travels as JSON, plain or as inert HTML. The policy lets only our script run."""
    from jinja2 import Environment  # It is slow to load, and every command loads this module.

    template, script, style = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.js", "page.css")
    )
    environment = Environment(autoescape=True, keep_trailing_newline=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    return environment.from_string(template).render(
        story=story, script=script, script_hash=script_hash, style=style
    )


FILE = "timeline.html"
_NO_CONTEXT = "(no context)"


def html(memory: Memory) -> str:
    spans = contexts.spans(memory.store, memory.project.id)
    book = chapters.newest_first(memory.store, memory.project.id)
    current = notes.current(memory)
    story = {
        "project": memory.project.name,
        "root": memory.checkout.root.as_uri(),
        "today": times.day(memory.now()),
        "days": _stretches_by_day(spans),
        "chapters": [_chapter(chapter) for chapter in book],
        "notes": [_note(note) for note in current],
        "standups": {period: standup(memory, period)["text"] for period in PERIODS},
    }
    return render(story)


def write(memory: Memory, path: Path | None) -> Path:
    path = path or memory.folder / FILE
    workspace_files.write_atomically(path, html(memory))
    return path.absolute()


def _stretches_by_day(spans: list[Span]) -> dict[str, list[tuple[str, int, int]]]:
    """Gives each stretch's context, and its first and last second of the day."""
    days: dict[str, list[tuple[str, int, int]]] = {}
    for span in spans:
        midnight = local(span.ended).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        for start, end in ((span.started, midnight), (max(span.started, midnight), span.ended)):
            if end > start:
                clock = local(start)
                second = clock.hour * 3600 + clock.minute * 60 + clock.second
                stretch = span.context or _NO_CONTEXT, second, second + round(end - start)
                days.setdefault(times.day(start), []).append(stretch)
    return days


def _text(markdown: str) -> Json:
    """Most texts have no markup, and are spared the parser."""
    if not re.search(r"[\n`*_\[]", markdown):
        return {"text": markdown}
    from backstory.formats import note_markdown

    return {"text": markdown, "html": note_markdown.html(markdown)}


def _chapter(chapter: Chapter) -> Json:
    sections = {
        "What happened": chapter.happened,
        "Key decisions": chapter.decisions,
        "Outcomes": chapter.outcomes,
        "Continuity notes": chapter.continuity,
    }
    return {
        "title": chapter.title,
        "date": times.day(chapter.started),
        "time": times.time_of_day(chapter.started),
        "seconds": round(chapter.seconds),
        "contexts": chapter.contexts,
        "sections": {heading: list(map(_text, lines)) for heading, lines in sections.items() if lines},
        "files": chapter.files,
    }


def _note(note: Note) -> Json:
    labels = labels_of(note)
    facts = (
        kind_name(note).lower(),
        times.day(note.created),
        labels.scope,
        labels.context,
        note.is_automatic and labels.author,
        note.is_team and "from the team",
    )
    shown = _text(note.mark + note.text) | {"kind": note.kind}
    if note.place:
        shown |= {"path": note.place.path, "line": note.place.state != "gone" and note.place.start_line}
    stale = {"stale": f"code {note.place.state}"} if note.place and note.is_stale else {}
    return shown | {"about": " · ".join(fact for fact in facts if fact)} | stale
