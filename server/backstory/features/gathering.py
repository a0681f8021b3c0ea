"""Makes automatic notes from what was said, what was committed, and what an agent still has to do."""

from collections.abc import Iterable
from functools import reduce

from backstory.features import notes, tracking
from backstory.features.history.exchanges import live
from backstory.features.memory import Memory
from backstory.formats.transcripts.turns import Todo, Turn, todos_after
from backstory.model import Event, Note
from backstory.rules.gathering.cues import Finding
from backstory.rules.gathering.extraction import from_commit, from_message, is_chore
from backstory.store import notes as stored_notes
from backstory.workspace.git import branch_of_work


def on_events(memory: Memory, events: Iterable[Event]) -> None:
    for event in events:
        source, findings = _findings(event)
        for found in findings:
            if found.kind != "outcome":
                note = Note(found.text, found.kind, created=event.at, source=source)
                quoted = event.data.get("commit") if event.kind == "git" else live.exchange_of(memory, event)
                notes.gather(memory, note._replace(extra={"from": quoted}) if quoted else note)
        # A commit saves anyway.
        if event.kind == "message" and any(found.kind == "decision" for found in findings):
            tracking.record(
                memory._replace(session=event.session), "trigger", {"name": "decision"}, at=event.at
            )


def _findings(event: Event) -> tuple[str, list[Finding]]:
    if event.kind == "message":
        return "auto:conversation", from_message(event.data.get("role", ""), event.data.get("text", ""))
    if event.kind == "git" and event.data.get("action") == "commit":
        return "auto:commit", from_commit(event.data.get("message") or "")
    return "", []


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
        branch = branch_of_work(memory.checkout.git_dir)
        # A list for a hot fix does not replace the one of the branch that was left.
        replaced = [note for note in mirrored if note.extra.get("branch", branch) == branch]
        for note in tasks:
            if note.text not in still_open and (note in replaced or note.text in finished):
                notes.change(memory, note._replace(status="done"))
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
