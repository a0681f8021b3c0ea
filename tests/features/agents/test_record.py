"""What an agent's hooks leave in the store, although its model never calls a tool of ours."""

import pytest
from support.agent import Agent
from support.transcripts import Claude, Codex

from backstory.features import notes, tracking
from backstory.features.contexts import leadership
from backstory.features.saves import snapshots
from backstory.store import chapters


@pytest.fixture
def transcript(tmp_path):
    return tmp_path / "talk.jsonl"


@pytest.fixture
def agent(app, repo, transcript):
    return Agent(
        app, repo.root, transcript_path=str(transcript), context_window={"context_window_size": 1000}
    )


@pytest.fixture
def closed(memory):
    return lambda: chapters.newest_first(memory.store, memory.project.id)


def do_some_work(agent):
    agent.prompt("Make the cart total use the VAT rate")
    agent.edit("src/cart.py", "RATE", "VAT")
    agent.run("pytest", "1 passed")


@pytest.mark.parametrize(
    "ending",
    [
        lambda agent: agent.event("SessionEnd", reason="other"),
        lambda agent: agent.event("PreCompact", trigger="auto"),
        lambda agent: agent.prompt("thanks, that's all"),
    ],
    ids=["session end", "compaction", "farewell"],
)
def test_hooks_alone_leave_a_chapter(agent, cart_note, closed, ending):
    agent.start()
    do_some_work(agent)
    agent.stop("The total now uses VAT.")
    assert closed() == []
    ending(agent)
    assert [chapter.files for chapter in closed()] == [("src/cart.py",)]


def test_a_session_without_work_leaves_no_chapter(agent, closed):
    agent.start()
    agent.event("SessionEnd")
    assert closed() == []


def test_a_prompt_names_the_context(memory, agent):
    agent.prompt("I'm working on billing")
    agent.stop()
    assert leadership.name(memory) == "billing"


def test_the_hosts_own_notices_are_not_prompts(memory, agent, stored):
    agent.prompt("<task-notification>\nRemember that the subagent is done.\n</task-notification>")
    agent.prompt("<backstory>\nRemember that this came from us.\n</backstory>")
    assert (stored("message"), notes.current(memory)) == ([], [])


def test_an_edit_names_its_lines(agent, cart_note, stored):
    agent.edit("src/cart.py", "items)\n    return round(cents * RATE)", "items)\n    return cents")
    (edit,) = stored("edit")
    assert (edit.path, edit.data["lines"], edit.data["by"]) == ("src/cart.py", [3], "agent")
    assert edit.data["diff"].endswith("-    return round(cents * RATE)\n+    return cents")


def test_files_outside_the_project_are_left_alone(agent, stored, tmp_path):
    agent.tool("Write", {"file_path": str(tmp_path / "plan.md"), "content": "x"})
    assert stored("edit") == stored("files") == []


def test_the_agents_triggers(repo, agent, cart_note, triggers):
    agent.start()
    before = len(triggers())
    written = repo.write("api/routes.py", "x = 1\n" * 150)
    agent.tool("Write", {"file_path": str(written), "content": written.read_text()}, {"type": "create"})
    steps = [{"old_string": "a", "new_string": "b"}, {"old_string": "c", "new_string": "d"}]
    agent.tool("MultiEdit", {"file_path": "src/cart.py", "edits": steps})
    agent.run("pytest", "1 passed")
    agent.prompt("Important: keep the old route")
    agent.stop("word " * 1000)
    assert {"new_file", "structure", "lines", "bulk_edit", "tests", "remember", "tokens"} <= {
        *triggers()[before:]
    }


def test_uncommitted_work_is_kept_before_a_risky_command(repo, memory, agent, cart_note):
    repo.write("src/cart.py", "unsaved = True\n")
    assert agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "git reset --hard"}) == ""
    repo.git("reset", "--hard")
    repo.git("apply", repo.write("kept.patch", snapshots.patch_of(memory, None)[1]))
    assert (repo.root / "src/cart.py").read_text() == "unsaved = True\n"


def test_each_threshold_fires_once_a_crossing(agent, transcript, cart_note, stored, triggers, closed):
    talk, crossings = Claude(), []
    do_some_work(agent)
    for tokens in (700, 760, 770, 810, 850, 930, 940, 100, 990):
        before = len(stored("usage"))
        talk.usage(tokens).write(transcript)
        agent.stop()
        crossings.append([percent for event in stored("usage")[before:] for percent in event.data["crossed"]])
        assert bool(closed()) == (len(crossings) >= 6)
    assert crossings == [[], [75], [], [80], [], [92], [], [], [75, 80, 92]]
    assert "window" in triggers()


def test_a_full_window_closes_the_chapter_only_at_the_end_of_the_turn(agent, transcript, cart_note, closed):
    Claude().usage(950).write(transcript)
    do_some_work(agent)
    assert closed() == []
    agent.stop()
    assert len(closed()) == 1


def test_the_transcript_adds_only_what_no_hook_reported(repo, memory, agent, transcript, stored):
    agent.prompt("Fix the footer")
    agent.run("make", "ok")
    talk = Claude(str(repo.root)).user("Fix the footer").assistant("Looking.").run("make", "ok")
    talk.user("And the header").todos({"Restyle the header": "pending"}).write(transcript)
    agent.stop("Fixed.")
    talk.assistant("Fixed.").write(transcript)
    agent.event("SessionEnd")
    said = [event.data["text"] for event in stored("message")]
    assert said == ["Fix the footer", "Looking.", "And the header", "Fixed."]
    assert len(stored("command")) == 1
    assert [note.text for note in notes.current(memory, kind="task")] == ["Restyle the header"]


def test_a_stop_hook_alone_is_enough(repo, agent, transcript, stored):
    Claude(str(repo.root)).run("make", "boom", 2).edit(str(repo.root / "a.py"), "x", "y").write(transcript)
    agent.stop()
    assert [event.data["exit_code"] for event in stored("command")] == [2]
    assert [event.path for event in stored("edit")] == ["a.py"]


def test_a_forked_session_does_not_store_its_past_again(agent, transcript, stored):
    Claude().user("An old request").assistant("An old answer").write(transcript)
    agent.start("fork")
    agent.stop("New")
    assert [event.data["text"] for event in stored("message")] == ["New"]


def test_codex_exit_codes_come_from_its_rollout(app, repo, transcript, stored):
    talk = Codex()
    for call, code in (("exec-1", 3), ("exec-10", 0)):
        talk.completed("CommandExecution", id=call, command=["make"], exit_code=code, aggregated_output="")
    talk.write(transcript)
    codex = Agent(app, repo.root, "codex", transcript_path=str(transcript))
    for call in ("exec-1", "exec-10", "unwritten"):
        codex.tool("Bash", {"command": "make"}, "out", tool_use_id=call)
    assert [event.data["exit_code"] for event in stored("command")] == [3, 0, None]


def test_while_paused_only_a_request_to_remember_is_kept(memory, agent, stored):
    tracking.pause(memory, True)
    agent.prompt("remember that tabs win")
    agent.run("make")
    agent.stop()
    assert stored("message") == stored("command") == []
    assert [note.text for note in notes.current(memory)] == ["tabs win"]


def test_five_hundred_stops_store_only_what_is_new(memory, agent, transcript, stored):
    memory.store.connection.execute("PRAGMA synchronous = OFF")
    row = Claude().assistant("Step NUMBER is done.").text()
    for number in range(500):
        with transcript.open("a") as file:
            file.write(row.replace("NUMBER", str(number)))
        agent.stop("Finished.")
    assert len(stored("message")) == 501
    assert memory.store.path.stat().st_size < 1_500_000
