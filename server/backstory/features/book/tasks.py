"""Picks the open tasks that are a reader's, and notices those that later work may have finished."""

from collections.abc import Sequence

from backstory.features.book import wording
from backstory.features.book.stretches import Stretches
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import Note
from backstory.rules import likeness
from backstory.rules.sessions import is_conversation
from backstory.store import chapters, notes
from backstory.workspace.present import Commit

_CHAPTERS_READ = 20
_MOST_CHECKED = 30
# Later work must name this share of a task's words.
_NAMED = 0.65
# These say that something is to be done, and not what.
_VERBS = likeness.gist("todo add fix write make implement update create need should must remember do")


def of_reader(memory: Memory, running: Stretches, limit: int) -> list[Note]:
    """An agent's own list comes first, in its order; then what people wrote for the leading context."""
    found = notes.current(memory.store, memory.scope, kind="task", limit=limit, imported=False)
    leader = leadership.name(memory)

    def rank(task: Note) -> tuple[bool, bool, bool, float]:
        is_listed = "session" in task.extra
        is_own = task.extra.get("session") == memory.session
        return (
            not is_own,
            task.context != leader,
            task.is_automatic,
            task.created if is_listed else -task.created,
        )

    return sorted((task for task in reversed(found) if is_readers(memory, running, task)), key=rank)


def is_readers(memory: Memory, running: Stretches, task: Note) -> bool:
    """An agent's list belongs to its strand. It passes to others there once the agent has stopped."""
    session, branch = task.extra.get("session"), task.extra.get("branch", running.branch)
    if not session:
        return True
    own = [each["branch"] for each in running.worked() if each["session"] == session and each["requests"]]
    # The work may have moved to a new branch since the list last changed.
    if (branch if branch in own or not own else own[0]) != running.branch:
        return False
    is_taken = session != memory.session and running.is_live(session, memory.now())
    return not (is_taken and is_conversation(memory.session))


def is_at_hand(memory: Memory, task: Note) -> bool:
    """A task that was only overheard, or noted during other work, is nobody's next step."""
    is_overheard = task.is_automatic and "session" not in task.extra
    return "session" in task.extra or (
        not (is_overheard or task.is_team)
        and task.context
        in (
            None,
            *(context.name for context in leadership.active(memory)),
        )
    )


def maybe_done(memory: Memory, open_tasks: Sequence[Note], commits: Sequence[Commit]) -> dict[str, str]:
    """Words can only suggest it, so the task stays open and the reader is asked."""
    if not open_tasks:
        return {}
    later = [(each.at, "the commit", memory.store.redact(each.subject)) for each in commits]
    oldest = min(task.created for task in open_tasks)
    later += (
        (chapter.started, "the work", chapter.title)
        for chapter in chapters.ended_since(memory.store, memory.project.id, oldest, _CHAPTERS_READ)
        if chapter.files and not any(map(wording.is_open_end, chapter.continuity))
    )
    worded = [(at, what, text, likeness.gist(text)) for at, what, text in later if at >= int(oldest)]
    found = {}
    for task in open_tasks[:_MOST_CHECKED]:
        wanted = likeness.gist(task.text) - _VERBS
        for at, what, text, words in worded:
            shared = len(wanted & words)
            if at >= int(task.created) and shared >= max(_NAMED * len(wanted), min(2, len(wanted)), 1):
                found[task.id] = f"{what} “{one_line(text, 80)}”"
                break
    return found
