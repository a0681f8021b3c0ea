"""Automatic notes, from events to the store."""

import pytest
from support.transcripts import Claude

from backstory.config import Settings
from backstory.features import forgetting, gathering, notes, tracking
from backstory.workspace.transcripts import read

DECISION = "We decided to use Postgres because we need row locks."


def kept(memory):
    return sorted((note.kind, note.text, note.source) for note in notes.current(memory))


@pytest.fixture
def follow(tmp_path):
    def run(memory, conversation):
        gathering.keep_todos(memory, read(conversation.write(tmp_path / "session.jsonl")).turns)
        return sorted(note.text for note in notes.current(memory, kind="task"))

    return run


def test_a_stated_decision_is_kept_once_and_causes_a_save(work, memory):
    work.say(DECISION)
    work.say(DECISION)
    work.say("Fixed the total. All tests pass.", role="assistant")
    work.wait(seconds=30)
    assert kept(memory) == [("decision", DECISION, "auto:conversation")]
    assert "decision" in work.triggers


def test_a_commit_leaves_its_reason(work, memory):
    work.event("git", action="commit", branch="main", commit="abc", message="Use cents because floats drift")
    work.event("git", action="push", branch="main", commit="def", message="Use tabs because spaces drift")
    assert kept(memory) == [("decision", "Use cents because floats drift", "auto:commit")]


def test_a_brief_that_comes_back_ten_times_adds_nothing(work, memory):
    note = notes.remember(memory, DECISION, kind="decision")
    brief = f"# Backstory brief\n\n## Notes\n- Decision: {DECISION} (today)\n- TODO: add the VAT table"
    for _ in range(10):
        work.say(brief)
        work.say(f"<backstory>\n{brief}\n</backstory>", role="assistant")
    assert notes.current(memory) == [note]


def test_a_forgotten_note_is_not_gathered_again(work, memory):
    work.say(DECISION)
    forgetting.forget(memory, notes.current(memory)[0].id)
    work.say(DECISION)
    assert kept(memory) == []


def test_a_todo_list_is_mirrored_until_it_is_done(memory, follow):
    notes.remember(memory, "Ask about VAT", kind="task")
    first = {"Parse rates": "in_progress", "Round totals": "pending", "Run the tests": "pending"}
    assert follow(memory, Claude().todos(first)) == ["Ask about VAT", "Parse rates", "Round totals"]
    second = {"Parse rates": "completed", "Round totals half-even": "pending"}
    assert follow(memory, Claude().todos(second)) == ["Ask about VAT", "Round totals half-even"]


def test_another_session_leaves_the_tasks_open_unless_it_finishes_them(memory, follow):
    follow(memory, Claude().todos({"Parse rates": "pending", "Round totals": "pending"}))
    other = memory._replace(session="claude:other")
    assert follow(other, Claude().todos({"Parse rates": "completed"})) == ["Round totals"]


def test_a_numbered_task_is_finished_in_a_later_reading(memory, follow):
    created = Claude().tool("TaskCreate", {"subject": "Parse rates"}, "Task #4 created")
    assert follow(memory, created) == ["Parse rates"]
    assert follow(memory, Claude().tool("TaskUpdate", {"taskId": "4", "status": "completed"})) == []


def test_nothing_is_gathered_when_that_is_off_or_paused(memory, follow):
    todos = Claude().todos({"Parse rates": "pending"})
    assert follow(memory._replace(settings=Settings({"tracking.gather": False})), todos) == []
    tracking.pause(memory, True)
    assert follow(memory, todos) == []
