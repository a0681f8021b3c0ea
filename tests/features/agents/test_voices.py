"""What hooks keep when the words are not the user's, are taken back, or a result comes late."""

import json

import pytest
from support.agent import Agent
from support.transcripts import Codex, LinkedClaude

from backstory.features import notes
from backstory.features.imports import run
from backstory.features.lessons import learning
from backstory.features.summary import summarise
from backstory.formats.times import iso
from backstory.store import chapters, events

RULE = "Never add comments to the code."
CRON = "We decided to use cron because it is already installed."
CRONTAB = "INSERT INTO todos (id, title, status) VALUES ('b', 'Writing the crontab; slowly', 'in_progress')"


def texts(memory):
    learning.catch_up(memory)
    return sorted(note.text for note in notes.current(memory))


@pytest.mark.parametrize("counts", [False, True])
def test_a_scripts_run_leaves_its_edits_and_what_it_asks_outright(app, repo, monkeypatch, stored, counts):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    if counts:
        (app.store.path.parent / "config.toml").write_text("tracking.scripts_count_as_user = true")
    repo.commit("Add", {"a.py": "a = 1\n"})
    script = Agent(app, repo.root)
    script.start()
    script.prompt(f"{RULE}\n\nRemember that builds need Java")
    script.edit("a.py", "1", "2")
    script.stop(CRON)
    script.event("SessionEnd")
    memory = app.open(repo.root)
    assert texts(memory) == sorted(["builds need Java", *([RULE, CRON] if counts else [])])
    assert [event.path for event in stored("edit")] == ["a.py"]
    assert bool(stored("message")) == bool(chapters.newest_first(memory.store, memory.project.id)) == counts


@pytest.mark.parametrize(
    "prompt",
    [
        '<teammate-message teammate_id="a">\n\nRemember that tabs are banned\n</teammate-message>',
        "````\n```\n\nRemember that tabs are banned\n\n```\n````",
    ],
)
def test_only_the_users_own_sentence_asks_to_remember(agent, memory, prompt):
    agent.prompt(prompt)
    assert texts(memory) == []


@pytest.mark.parametrize("again", [False, True])
def test_a_rewind_withdraws_what_was_read_live(app, repo, memory, stored, tmp_path, again):
    path = tmp_path / "t.jsonl"
    agent, talk = Agent(app, repo.root, transcript_path=str(path)), LinkedClaude(repo.root, int(app.clock()))

    def turn(prompt, reply, todos=None):
        agent.prompt(prompt)
        talk.user(prompt)
        if todos:
            talk.todos(todos)
        talk.assistant(reply).write(path)
        agent.stop(reply)

    turn("Schedule the exports", "Which scheduler?", {"Write the export job": "pending"})
    turn(CRON, "Using cron.", {"Write the export job": "completed", "Add the crontab entry": "pending"})
    assert texts(memory) == ["Add the crontab entry", CRON]
    talk.rewind_to("Which scheduler?")
    turn(last := CRON if again else "Look at queues", "Looking.")
    assert texts(memory) == [*([CRON] if again else []), "Write the export job"]
    kept = [event.data["text"] for event in stored("message")]
    assert kept == ["Schedule the exports", "Which scheduler?", last, "Looking."]


def test_a_command_that_codex_ends_without_a_hook_is_read_from_the_rollout(app, repo, stored, tmp_path):
    talk = Codex(repo.root, int(app.clock())).run("ls").run("pytest", "FAILED a", 1)
    agent = Agent(app, repo.root, "codex", transcript_path=str(talk.write(tmp_path / "t.jsonl")))
    item = next(row["payload"]["item"] for row in talk.rows if "item" in row["payload"])
    agent.tool("Bash", {"command": "ls"}, tool_use_id=item["id"])
    agent.stop()
    ran = [(event.data["command"], event.data["exit_code"]) for event in stored("command")]
    assert ran == [("ls", 0), ("pytest", 1)]


def test_gemini_ends_a_session_once(app, repo, stored):
    agent = Agent(app, repo.root, "gemini")
    for event in ("SessionStart", "SessionEnd", "SessionEnd", "SessionStart", "SessionEnd"):
        agent.event(event)
    assert len(stored("closed")) == 2


@pytest.mark.parametrize("budget", [None, 400])
def test_the_summary_keeps_the_approved_plan_and_the_goal(memory, tmp_path, budget):
    claude = LinkedClaude().user("Plan the move")
    claude.tool("ExitPlanMode", {"plan": "Rewrite it all"}, "The user doesn't want to proceed", failed=True)
    claude.tool("ExitPlanMode", {"plan": "Move one table at a time"}, "User has approved your plan.")
    goal = {
        "type": "thread_goal_updated",
        "goal": {"objective": "Move one table at a time", "status": "active"},
    }
    for talk in (claude, Codex().user("Begin").envelope("event_msg", goal)):
        text = summarise(memory.settings, talk.write(tmp_path / "t"), budget).text
        assert "Move one table at a time" in text
        assert "Rewrite it all" not in text


def test_each_fork_keeps_its_own_work(memory, repo, tmp_path):
    for name in ("left", "right"):
        talk = LinkedClaude(repo.root).user("Speed up the invoice export").edit("export.py", "a", "b")
        talk.assistant("The export now streams its rows.").write(tmp_path / "forks" / "trunk.jsonl")
        talk.user(f"Try the {name} index").edit(f"{name}.py", "a", "b").assistant("It is in place now.")
        talk.write(tmp_path / "forks" / f"{name}.jsonl")
    for _ in range(2):
        run.import_path(memory, tmp_path / "forks")
        told = chapters.newest_first(memory.store, memory.project.id)
        assert sorted(chapter.session for chapter in told) == ["left", "right"]


@pytest.mark.parametrize("reply", ["Looking.", "Looking at the queues that there are. " * 20])
def test_copilot_cuts_a_rewound_turn_out_of_its_log(app, repo, memory, stored, tmp_path, reply):
    path, rows = tmp_path / "events.jsonl", []
    agent = Agent(app, repo.root, "copilot", transcript_path=str(path))

    def turn(prompt, answer):
        agent.prompt(prompt)
        for kind, text in (("user.message", prompt), ("assistant.message", answer)):
            rows.append({"type": kind, "data": {"content": text}, "timestamp": iso(app.clock())})
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        agent.stop("")

    turn("Schedule the exports", "Which scheduler?")
    turn(CRON, "Using cron.")
    assert texts(memory) == [CRON]
    del rows[2:]
    turn("Look at queues", reply)
    assert texts(memory) == []
    kept = [event.data["text"].strip() for event in stored("message")]
    assert kept == ["Schedule the exports", "Which scheduler?", "Look at queues", reply.strip()]


class CopilotLog:
    def __init__(self, app, repo, path):
        self.app, self.path, self.rows = app, path, []
        self.agent = Agent(app, repo.root, "copilot", transcript_path=str(path))

    def add(self, kind, **data):
        self.rows.append({"type": kind, "data": data, "timestamp": iso(self.app.clock())})
        self.path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))

    def ask(self, prompt, query=""):
        """Gives the number of rows that a rewind to this prompt leaves."""
        self.agent.prompt(prompt)
        self.add("hook.start", hookType="userPromptSubmitted", input={"prompt": prompt})
        kept = len(self.rows)
        self.add("user.message", content=prompt)
        if query:
            self.add("tool.execution_start", toolCallId="1", toolName="sql", arguments={"query": query})
            self.add("tool.execution_complete", toolCallId="1", success=True)
        return kept

    def answer(self):
        self.add("assistant.message", content=f"This is answer {len(self.rows)}.")
        self.agent.stop("")


def test_copilots_todo_list_is_followed_and_rewound(app, repo, memory, tmp_path):
    log = CopilotLog(app, repo, tmp_path / "events.jsonl")
    log.ask(
        "Schedule the exports", "INSERT INTO todos (id, title) VALUES ('a', 'Picking Ann''s (new) queue')"
    )
    log.answer()
    kept = log.ask("Use cron", "UPDATE todos SET status = 'done' WHERE id IN ('a'); " + CRONTAB)
    log.answer()
    assert texts(memory) == ["Writing the crontab; slowly"]
    del log.rows[kept:]
    log.ask("Look at queues")
    log.answer()
    assert texts(memory) == ["Picking Ann's (new) queue"]
    log.ask("Finish up", "UPDATE todos SET status = 'done'")
    log.answer()
    assert texts(memory) == []


def test_copilot_rewinds_a_turn_that_never_ended(app, repo, memory, stored, tmp_path):
    log = CopilotLog(app, repo, tmp_path / "events.jsonl")
    del log.rows[log.ask(CRON) :]
    log.ask("Look at queues")
    log.answer()
    assert [each.data["text"] for each in stored("message") if each.data["role"] == "user"] == [
        "Look at queues"
    ]
    assert texts(memory) == []


def test_codex_goes_back_by_beginning_a_new_file(app, repo, memory, tmp_path):
    thread, part = (f"01a2add4-57bc-7793-bc10-382c19a861a{n}" for n in (1, 2))
    first = tmp_path / "2026/03/02" / f"rollout-2026-03-02T09-00-00-{thread}.jsonl"
    second = tmp_path / "2026/03/03" / f"rollout-2026-03-03T09-00-00-{thread}_{part}.jsonl"
    agent, talk, sizes = Agent(app, repo.root, "codex", transcript_path=str(first)), Codex(), []
    for prompt, answer in (("Schedule the exports", "By the hour."), (CRON, "Using cron.")):
        agent.prompt(prompt)
        sizes.append(talk.user(prompt).assistant(answer).write(first).stat().st_size)
        agent.stop(answer)
    assert texts(memory) == [CRON]
    agent.event("SessionEnd")
    talk = Codex()
    talk.rows.clear()
    base = {"thread_id": thread, "end_byte_offset": sizes[0]}
    talk.envelope("session_meta", {"id": thread, "history_base": base}).write(second)

    brief = Agent(app, repo.root, "codex", transcript_path=str(second)).start("resume")
    assert "Schedule the exports" in brief
    assert "cron" not in brief + repr(chapters.newest_first(memory.store, memory.project.id))
    summary = summarise(memory.settings, talk.user("Look at queues").write(second), None).text
    assert ("Schedule the exports" in summary, "cron" in summary, "queues" in summary) == (True, False, True)
    run.import_path(memory, tmp_path / "2026")
    assert "cron" not in repr(chapters.newest_first(memory.store, memory.project.id))


def test_the_same_answer_to_a_later_prompt_is_an_answer_too(app, repo, clock):
    agent = Agent(app, repo.root)
    for _ in range(2):
        agent.prompt("commit the rounding fix")
        clock.advance(minutes=1)
        agent.stop("Committed.")
        clock.advance(minutes=1)
        agent.stop("Committed.")
    memory = app.open(repo.root)
    said = events.latest(memory.store, memory.project.id, "message", 10)
    assert [each.data["role"] for each in said] == ["assistant", "user"] * 2
