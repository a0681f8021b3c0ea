"""Makes tasks of what somebody says is left to do, and of an agent's to-do list."""

import re
from collections.abc import Iterable
from functools import reduce

from backstory.features import notes, tracking
from backstory.features.history.exchanges import live
from backstory.features.memory import Memory
from backstory.formats.transcripts.turns import Todo, Turn, todos_after
from backstory.model import Event, Note
from backstory.rules.statements import statements_in
from backstory.store import lessons
from backstory.store import notes as stored_notes
from backstory.workspace.git import branch_of_work

_CHORE = (
    r"^(?:(?:re-?)?run|verify|check|ensure|confirm|fix)\b.*\b(?:tests?|lint\w*|fmt|format\w*|build|ci)\b"
    r"|^(?:commit|push|lint|format|final verification)\b|^(?:read|explore|look at) |^\S+$"
    r"|^update (?:\S+ )?(?:docs|documentation|readme|help text|tests)$|^\w+ testing$"
    r"|\b(?:review feedback|code review|(?:create|open) (?:a |the )?(?:pr|pull request))\b"
)


def on_events(memory: Memory, events: Iterable[Event]) -> None:
    """A tick may run in a hook, so the lessons of these events are left for later."""
    for event in events:
        if event.kind == "git" and event.data.get("action") == "commit" and memory.settings.tracking.gather:
            lessons.add_waiting(memory.store, memory.project.id, "commit", str(event.id))
        elif event.kind == "message":
            found = statements_in(event.data.get("role", ""), event.data.get("text", ""))
            for text in (text for kind, text in found if kind == "task"):
                task = Note(text, "task", created=event.at, source="auto:conversation")
                quoted = live.exchange_of(memory, event)
                notes.gather(memory, task._replace(extra={"from": quoted}) if quoted else task)
            if any(kind == "decision" for kind, _ in found):
                speaker = memory._replace(session=event.session)
                tracking.record(speaker, "trigger", {"name": "decision"}, at=event.at)


def is_chore(todo: str) -> bool:
    """Nobody needs reminding of a step that all work has, such as running the tests."""
    step = re.sub(r"(?i)^(?:task|step|phase) \d+: ", "", todo)
    return step.isascii() and bool(re.search(_CHORE, step, re.IGNORECASE)) and len(step.split()) < 9


def keep_todos(memory: Memory, turns: Iterable[Turn]) -> None:
    """Mirrors the session's todo list in task notes. What was done within `turns` leaves no note."""
    changes = [turn for turn in turns if turn.kind in ("todos", "todo")]
    if not changes or tracking.is_paused(memory):
        return
    with memory.store.transaction():
        tasks = stored_notes.current(memory.store, memory.scope, kind="task", automatic=True)
        mirrored = [note for note in tasks if note.extra.get("session") == memory.session]
        before = [Todo(note.text, id=note.extra.get("todo", "")) for note in mirrored]
        after = [
            todo._replace(text=memory.store.redact(todo.text).strip())
            for todo in reduce(todos_after, changes, before)
        ]
        still_open = {todo.text: todo for todo in after if todo.is_open}
        # Another session may finish what this one began.
        finished = {todo.text for todo in after if not todo.is_open}
        completed = {todo.text for todo in after if todo.status == "completed"}
        branch = branch_of_work(memory.checkout.git_dir)
        # A list for a hot fix does not replace the one of the branch that was left.
        replaced = [note for note in mirrored if note.extra.get("branch", branch) == branch]
        for note in tasks:
            if note.text not in still_open and (note in replaced or note.text in finished):
                ended = (
                    note if note.text in completed else note._replace(extra={**note.extra, "dropped": True})
                )
                notes.change(memory, ended._replace(status="done"))
        for note in mirrored:
            if (todo := still_open.get(note.text)) and todo.id != note.extra.get("todo"):
                notes.change(memory, note._replace(extra={**note.extra, "todo": todo.id}))
        for todo in still_open.values():
            if not is_chore(todo.text):
                task = Note(
                    todo.text,
                    "task",
                    source="auto:todo",
                    extra={"session": memory.session, "todo": todo.id, "branch": branch},
                )
                notes.gather(memory, task)
