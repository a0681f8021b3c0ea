"""Says where the work in a checkout stands now. Working memory and the brief both say it."""

from backstory.features.book import quotations, stretches
from backstory.features.book.render import as_text, whereabouts
from backstory.features.book.working_memory.layout import STATE, TASK, Line
from backstory.features.book.working_memory.location import TYPED_AT
from backstory.features.contexts import key_files, leadership
from backstory.features.memory import Memory
from backstory.features.tracking import failing
from backstory.formats.markdown import code
from backstory.formats.text import one_line
from backstory.model import HOUR, Note
from backstory.rules import gist
from backstory.store import decisions, events, notes
from backstory.workspace import git

_LINE_WIDTH = 400
_MOST_TYPED = 20


def current_task(memory: Memory) -> list[Line]:
    """Gives what was typed under that heading, and the request or context that the work last followed."""
    lines = [note_line(TASK, note)._replace(must_stay=True) for note in typed_in(memory, TASK)]
    since = stretches.load(memory).latest.get("started", 0.0)
    prompts = events.prompts(memory.store, memory.project.id, memory.checkout.id, since, 10)
    asked = next(filter(None, map(gist.request, prompts)), "")
    replaced = notes.replaced_wordings(memory.store, memory.project.id, since) if asked else []
    if asked and not any(quotations.is_outdated(asked, old, new) for old, new in replaced):
        lines.append(Line(TASK, as_text(f"Last request: {asked}"), must_stay=True))
    elif context := leadership.name(memory):
        lines.append(Line(TASK, f"Working on {context}", must_stay=True))
    return lines


def state(memory: Memory) -> list[Line]:
    head, problems = git.head(memory.checkout.git_dir), failing.load(memory)
    passing = dict.fromkeys(check["command"] for check in problems.checks.values() if check["passed"])
    facts = [
        *_position(head),
        *(f"Open error: {as_text(error)}" for error in problems.open_errors()[:5]),
        *(f"Passed on its last run: {code(command)}" for command in passing),
    ]
    typed = [note_line(STATE, note) for note in typed_in(memory, STATE)]
    return typed + [Line(STATE, memory.store.redact(fact)) for fact in facts]


def files_in_play(memory: Memory) -> list[str]:
    """Gives the key files of the active contexts, then those of work outside any."""
    names = [*(context.name for context in leadership.active(memory)[:3]), None]
    paths = dict.fromkeys(file.path for name in names for file in key_files.of(memory, name))
    return list(paths)[: memory.settings.contexts.key_files]


def stale_since(memory: Memory) -> float | None:
    """Gives when Current Task and State were last true, if that is long enough ago to doubt them."""
    at = max(stretches.load(memory).latest.get("ended", 0.0), memory.read(TYPED_AT))
    return at if 0 < at < memory.now() - memory.settings.working_memory.stale_hours * HOUR else None


def typed_in(memory: Memory, section: str) -> list[Note]:
    """Gives the notes that came from lines under this heading of working memory, newest first."""
    ids = [note_id for note_id, where in memory.read(decisions.TYPED).items() if where == section]
    found = {note.id: note for note in notes.get_many(memory.store, ids) if note.status == "current"}
    return [found[note_id] for note_id in reversed(ids) if note_id in found][:_MOST_TYPED]


def note_line(section: str, note: Note) -> Line:
    place = f" ({whereabouts(note)})" if note.place else ""
    text = note.mark + as_text(one_line(note.text, _LINE_WIDTH)) + place
    return Line(section, text, note, note.critical)


def _position(head: git.Head) -> list[str]:
    at = f" at {head.commit[:8]}" if head.commit else ""
    if head.branch:
        return [f"Branch {code(head.branch)}{at}"]
    return [f"Detached head{at}"] if head.commit else []
