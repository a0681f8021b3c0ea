"""Tells chapters from an agent's transcript, as if its hooks had reported it."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, cast

from backstory.features.book.story.facts import Facts
from backstory.features.book.story.write import Background, tell
from backstory.features.gathering import is_chore
from backstory.features.history.exchanges.from_transcript import without_forgotten
from backstory.features.lessons.commit_messages import lessons_in
from backstory.features.lessons.of_turns import standing_lessons
from backstory.features.memory import Memory
from backstory.features.tracking import without_private_contents
from backstory.features.tracking.turns import event_of
from backstory.formats.injected import OWN_RUN
from backstory.formats.transcripts.turns import Todo, Turn, todos_after
from backstory.model import MINUTE, Chapter, Event, EventOf, Note
from backstory.rules import gist
from backstory.rules.activity import is_idle, is_long_conversation
from backstory.rules.statements import tasks_in
from backstory.store import notes
from backstory.workspace.transcripts import Transcript

if TYPE_CHECKING:
    from backstory.event_data import UsageData

_COMMIT_MESSAGE = r"(?s)git commit[^\n]*<<'?EOF'?\n(.*?)\nEOF"


def chapters_of(memory: Memory, path: Path) -> list[Chapter]:
    """Gives one for each stretch of work in it, not yet stored."""
    transcript = Transcript(path, scripts_count=memory.settings.tracking.scripts_count_as_user)
    chapters: list[Chapter] = []
    todos: list[Todo] = []
    for turns, branch in _stretches(memory, transcript):
        if any(turn.text.startswith(OWN_RUN) for turn in turns[:5]):
            return []
        before, todos = todos, reduce(todos_after, (t for t in turns if t.kind in ("todos", "todo")), todos)
        folder = transcript.parser.reported.folder or str(memory.checkout.root)
        facts = Facts(_events(memory, turns, folder), memory.settings.tracking.ignore)
        if facts.changes or facts.exchanges[1:]:
            changed = [todo for todo in todos if todo.is_open or todo not in before]
            background = Background(
                _notes(memory, turns, changed), earlier_title=chapters[-1].title if chapters else ""
            )
            chapter = tell(_blank(memory, path, turns), facts, background)
            chapters.append(chapter._replace(branch=chapter.branch or ("" if branch == "HEAD" else branch)))
    reported = transcript.parser.reported
    if reported.host in ("copilot", "gemini"):
        # Their files are not named after the session.
        chapters = [chapter._replace(session=reported.session) for chapter in chapters]
    return chapters if reported.has_user or reported.voice == "user" else []


def _stretches(memory: Memory, transcript: Transcript) -> Iterator[tuple[list[Turn], str]]:
    """They part where live ones do: after a pause, and between turns once many messages have piled up.

    Each comes with the branch that the host last named in it.
    """
    settings = memory.settings
    turns: list[Turn] = []
    last, messages, branch = None, 0, ""
    for turn in without_forgotten(memory, transcript):
        has_paused = turn.at and last and is_idle(settings, turn.at - last)
        is_due = has_paused or is_long_conversation(settings, messages)
        if is_due and turn.kind == "user" and not gist.is_confirmation(turn.text):
            yield turns, branch
            turns, messages = [], 0
        turns.append(turn if turn.kind == "command" else turn._replace(output=""))
        messages += turn.kind in ("user", "assistant")
        last = turn.at if turn.at and turn.kind != "system" else last
        branch = memory.store.redact(transcript.parser.reported.branch)
    yield turns, branch


def _blank(memory: Memory, path: Path, turns: list[Turn]) -> Chapter:
    times = sorted(turn.at for turn in turns if turn.at and turn.kind != "system") or [path.stat().st_mtime]
    longest_gap = memory.settings.contexts.pause_minutes * MINUTE
    seconds = sum(later - at for at, later in pairwise(times) if later - at <= longest_gap)
    return Chapter("", times[0], times[-1], seconds=seconds, session=path.stem, project=memory.project.id)


def _events(memory: Memory, turns: list[Turn], folder: str) -> Iterator[Event]:
    """Redacts before anything is cut, and leaves out what private files hold."""
    redact, root = memory.store.redact, folder.replace("\\", "/").rstrip("/") + "/"
    usage: UsageData = {"tokens": sum(turn.tokens for turn in turns)}
    yield EventOf("usage", 0, usage)
    for turn in turns:
        if turn.kind not in ("user", "assistant", "command", "edit", "plan"):
            continue
        path = turn.path.replace("\\", "/").removeprefix(root)
        redacted = turn._replace(text=redact(turn.text), output=redact(turn.output))
        if event := event_of(redacted, None if _is_outside(path) else path):
            kept = without_private_contents(memory, event.path, dict(event.data))
            yield cast("Event", EventOf(event.kind, 0, kept, event.path))


def _is_outside(path: str) -> bool:
    """The agent's own plans and scratch files are no part of the project."""
    return path.startswith(("/tmp/", "/private/tmp/")) or "/.claude/" in path


def _notes(memory: Memory, turns: list[Turn], todos: Sequence[Todo]) -> list[Note]:
    redact = memory.store.redact
    said = (turn for turn in turns if turn.kind in ("user", "assistant"))
    found = [Note(each.text, each.kind, source="auto") for each in standing_lessons(turns, redact)]
    found += (
        Note(task, "task", source="auto") for turn in said for task in tasks_in(turn.kind, redact(turn.text))
    )
    commits = (
        re.search(_COMMIT_MESSAGE, turn.text) for turn in turns if turn.kind == "command" and not turn.failed
    )
    found += (
        Note(text, kind, source="auto")
        for commit in commits
        if commit
        for kind, text in lessons_in(redact(commit[1]))
    )
    found += (
        Note(redact(todo.text), "task", status="current" if todo.is_open else "done")
        for todo in todos
        if (todo.is_open or todo.status == "completed") and not is_chore(todo.text)
    )
    return [note for note in found if not notes.was_forgotten(memory.store, memory.project.id, note)]
