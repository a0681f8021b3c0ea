"""Collects what a stretch's chapter is told from. It is loaded late, since ticks must stay quick."""

from collections.abc import Sequence
from functools import cache, partial

from backstory.features.book import quotations
from backstory.features.book.story.facts import Facts
from backstory.features.book.story.write import Background, tell
from backstory.features.book.stretches import Stretch
from backstory.features.memory import Memory
from backstory.model import Chapter, Note
from backstory.rules.paths import is_private
from backstory.store import events, notes
from backstory.workspace import files, git

_MOST_NOTES = 200


def chapter_of(memory: Memory, stretch: Stretch, earlier: Chapter | None) -> Chapter:
    worked = stretch["contexts"]
    blank = Chapter(
        "",
        stretch["started"],
        stretch["ended"],
        contexts=tuple(sorted(worked, key=lambda name: -worked[name]))[:3],
        session=", ".join(stretch["sessions"][:3]),
        seconds=stretch["seconds"],
        project=memory.project.id,
    )
    background = Background(
        _notes(memory, blank, stretch.get("closed", memory.now())),
        stretch.get("summary", ""),
        git.head(memory.checkout.git_dir).branch or "",
        earlier.title if earlier and set(earlier.session.split(", ")) & set(stretch["sessions"]) else "",
        cache(partial(_source, memory)),
    )
    happened = events.between(memory.store, memory.checkout.id, stretch["first"], stretch["last"])
    try:
        chapter = tell(blank, Facts(happened, memory.settings.tracking.ignore), background)
    except (KeyError, TypeError, AttributeError) as error:
        # One malformed event must not keep every later chapter waiting.
        memory.log(__name__, error)
        chapter = tell(blank, Facts([]), background)
    for old, new in notes.replaced_wordings(memory.store, memory.project.id, blank.started - 1):
        chapter = quotations.without(chapter, old, new)
    return chapter


def _notes(memory: Memory, blank: Chapter, closed: float) -> list[Note]:
    """Team notes stay out: chapters reach agents whether or not the repository is trusted."""
    scope = memory.scope._replace(team=False)
    touched = notes.touched(memory.store, memory.project.id, blank.started, closed, _MOST_NOTES)
    tasks = notes.current(memory.store, scope, kind="task", limit=_MOST_NOTES)
    own_tasks = [task for task in tasks if task.created >= blank.started or task.context in blank.contexts]
    return [note for note in touched if note.kind != "task" or note.status == "done"] + own_tasks


def _source(memory: Memory, path: str) -> Sequence[str]:
    if is_private(path, memory.settings.privacy.private_files):
        return []
    lines = files.read_lines(memory.checkout.root, path) or []
    if any("<private>" in line.lower() for line in lines):
        return []
    # These comments get quoted, and a secret must be redacted before its line is cut.
    return [memory.store.redact(line) if "TODO" in line or "FIXME" in line else line for line in lines]
