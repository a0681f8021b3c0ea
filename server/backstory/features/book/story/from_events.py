"""Collects what a stretch's chapter is told from. It is loaded late, since ticks must stay quick."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from backstory.features.book import quotations, stretches
from backstory.features.book.story.facts import Facts
from backstory.features.book.story.write import Background, tell
from backstory.features.book.strands import Stretch
from backstory.features.memory import Memory
from backstory.model import Chapter, Event, EventKind, Note
from backstory.rules.paths import is_private
from backstory.rules.sessions import is_guest, is_window
from backstory.store import events, notes
from backstory.workspace import files

_MOST_NOTES = 200
_MOST_BESIDE = 300
# A note is written a moment before the event that reports it.
_SLACK = 0.5


def chapter_of(memory: Memory, stretch: Stretch, earlier: Chapter | None) -> Chapter:
    worked = stretch["contexts"]
    blank = Chapter(
        "",
        stretch["started"],
        stretch["ended"],
        contexts=tuple(sorted(worked, key=lambda name: -worked[name]))[:3],
        session=stretch.get("session") or ", ".join(stretch.get("sessions", [])[:3]),
        seconds=stretch["seconds"],
        project=memory.project.id,
    )
    happened = stretches.events_of(memory, stretch)
    beside = _beside(memory, stretch, happened)
    background = Background(
        _notes(memory, blank, stretch.get("closed", memory.now()), beside),
        stretch.get("summary", ""),
        stretch.get("branch", ""),
        earlier.title if earlier and blank.session in earlier.session.split(", ") else "",
        cache(partial(_source, memory)),
        blank.started - _SLACK,
    )
    happened = list(_without_echoes(happened, beside))
    try:
        chapter = tell(blank, Facts(happened, memory.settings.tracking.ignore), background)
    except (KeyError, TypeError, AttributeError) as error:
        # One malformed event must not keep every later chapter waiting.
        memory.log(__name__, error)
        chapter = tell(blank, Facts([]), background)
    for old, new in notes.replaced_wordings(memory.store, memory.project.id, blank.started - 1):
        chapter = quotations.without(chapter, old, new)
    return chapter


def _beside(memory: Memory, stretch: Stretch, own: list[Event]) -> list[Event]:
    """Gives what other strands said, noted and edited meanwhile."""
    ids = {event.id for event in own}
    since = stretch["started"] - _SLACK
    kinds: tuple[EventKind, ...] = ("message", "note", "edit", "git")
    found = (
        event
        for kind in kinds
        for event in events.latest(memory.store, memory.project.id, kind, _MOST_BESIDE, since)
    )
    # What is noted in the terminal goes to every chapter that is open on the branch.
    return [
        event
        for event in found
        if event.id not in ids
        and not (
            event.kind == "note" and is_guest(event.session) and event.branch in ("", stretch.get("branch"))
        )
    ]


def _without_echoes(own: list[Event], beside: list[Event]) -> Iterator[Event]:
    """A window's watcher also sees what others wrote."""
    theirs = {event.path for event in beside if event.kind == "edit"}
    for event in own:
        if event.kind == "files" and is_window(event.session) and event.data["operation"] != "rename":
            event.data["paths"] = [path for path in event.data["paths"] if path not in theirs]
        yield event


def _notes(memory: Memory, blank: Chapter, closed: float, beside: list[Event]) -> list[Note]:
    """Team notes stay out: chapters reach agents whether or not the repository is trusted."""
    scope, since = memory.scope._replace(team=False), blank.started - _SLACK
    noted = {event.data["id"] for event in beside if event.kind == "note"}
    # A gathered note has the time of the message or the commit that it came from.
    moments = {event.at for event in beside if event.kind in ("message", "git")}

    def is_own(note: Note) -> bool:
        if note.status == "done" or "session" in note.extra:
            return note.extra.get("session", blank.session) in blank.session.split(", ")
        return note.id not in noted and not (note.is_automatic and note.created in moments)

    touched = notes.touched(memory.store, memory.project.id, since, closed, _MOST_NOTES)
    tasks = [
        task
        for task in notes.current(memory.store, scope, kind="task", limit=_MOST_NOTES)
        if task.created <= closed and not task.source.startswith("import")
        if task.created >= since or task.context in blank.contexts or "session" in task.extra
    ]
    learned = [note for note in touched if note.kind != "task" or note.status == "done"]
    return list(filter(is_own, learned + tasks))


def _source(memory: Memory, path: str) -> Sequence[str]:
    if is_private(path, memory.settings.privacy.private_files):
        return []
    lines = files.read_lines(memory.checkout.root, path) or []
    if any("<private>" in line.lower() for line in lines):
        return []
    # These comments get quoted, and a secret must be redacted before its line is cut.
    return [memory.store.redact(line) if "TODO" in line or "FIXME" in line else line for line in lines]
