"""Says where the work in a checkout stands now. Working memory and the brief both say it."""

from backstory.features.book import hand_over, situation, situation_text, stretches
from backstory.features.book.render import as_text, whereabouts
from backstory.features.book.working_memory.layout import STATE, TASK, Line
from backstory.features.book.working_memory.location import TYPED_AT
from backstory.features.contexts import key_files, leadership
from backstory.features.memory import Memory
from backstory.features.tracking import failing
from backstory.formats.markdown import code
from backstory.formats.text import one_line
from backstory.model import DETACHED, HOUR, Note
from backstory.rules.identity import text_digest
from backstory.rules.sessions import is_conversation
from backstory.store import decisions, notes
from backstory.workspace import git

_LINE_WIDTH = 400
_MOST_TYPED = 20
_MOST_STRANDS = 5


def current_task(memory: Memory) -> list[Line]:
    """Gives what was typed under that heading, and the last request of each strand on this branch.

    Every agent of the checkout reads working memory, so each request there says whose it is.
    """
    lines = typed_task(memory)
    running = stretches.load(memory)
    here = [each for each in running.worked() if each["branch"] == running.branch and each["requests"]]
    live = [each for each in here if running.is_live(each["session"], memory.now())]
    for strand in (live or here[:1])[:_MOST_STRANDS]:
        if asked := hand_over.request_of(memory, strand):
            where = f" on {code(strand['branch'])}" if strand["branch"] else ""
            whose = f" ({hand_over.name(running, strand['session'])}{where})"
            lines.append(
                Line(
                    TASK,
                    as_text(f"Last request: {asked}") + whose * is_conversation(strand["session"]),
                    must_stay=True,
                )
            )
    if not any(line.note is None for line in lines) and (context := leadership.name(memory)):
        lines.append(Line(TASK, f"Working on {context}", must_stay=True))
    return lines


def typed_task(memory: Memory) -> list[Line]:
    return [note_line(TASK, note)._replace(must_stay=True) for note in typed_in(memory, TASK)]


def state(memory: Memory) -> list[Line]:
    """A file cannot ask git when it is read, so this says nothing of what is committed."""
    problems = failing.load(memory)
    failures = situation.failures(memory._replace(session=""), stretches.load(memory), problems)
    branch = None if problems.branch == DETACHED else problems.branch
    facts = [
        *filter(None, [situation_text.position(branch, git.head(memory.checkout.git_dir).commit)]),
        *map(as_text, situation_text.failures(failures, None)),
        *(
            f"Passed on its last run: {code(each['command'])}"
            for each in problems.on(problems.branch)["passes"]
        ),
    ]
    typed = [note_line(STATE, note) for note in typed_in(memory, STATE)]
    return typed + [Line(STATE, memory.store.redact(fact)) for fact in facts]


def mark(memory: Memory) -> str:
    """It changes when Current Task or State would, and costs a few small reads."""
    running, problems = stretches.load(memory), failing.load(memory)
    here = [each for each in running.worked() if each["branch"] == running.branch]
    requests = [(each["requests"][-1:], running.is_live(each["session"], memory.now())) for each in here]
    results = problems.on(running.branch)
    failures = [(each["at"], each["test"], bool(each["edited"])) for each in results["failures"]]
    passes = [each["command"] for each in results["passes"]]
    facts = (git.head(memory.checkout.git_dir), requests, failures, passes, problems.open_errors())
    return text_digest(repr(facts))


def files_in_play(memory: Memory) -> list[str]:
    """Gives the key files of the active contexts, then those of work outside any.

    A context can span branches. What was edited only on another one, such as a hot fix, is not in play here.
    """
    running = stretches.load(memory)
    edited = [(each["branch"], path) for each in running.strands for path in each["edits"]]
    elsewhere = {path for _, path in edited} - {path for branch, path in edited if branch == running.branch}
    names = [*(context.name for context in leadership.active(memory)[:3]), None]
    paths = dict.fromkeys(file.path for name in names for file in key_files.of(memory, name))
    return [path for path in paths if path not in elsewhere][: memory.settings.contexts.key_files]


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
