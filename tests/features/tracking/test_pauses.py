"""What happens while tracking is stopped is not stored later either."""

from datetime import UTC, datetime

import pytest
from support.agent import Agent
from support.damage import files_with
from support.transcripts import Claude

from backstory.app import App
from backstory.features import tracking
from backstory.features.tracking.pauses import paused_times


def say(memory, text, at=None):
    tracking.record(memory, "message", {"role": "user", "text": text}, at=at)


@pytest.mark.parametrize("switch", [tracking.pause, tracking.turn_off])
def test_an_event_from_a_pause_that_arrives_after_it_is_dropped(memory, clock, home, switch):
    start = clock()
    for is_stopped in (True, False):
        clock.advance(minutes=1)
        switch(memory, is_stopped)
    clock.advance(minutes=1)
    for seconds, text in ((30, "said_before"), (90, "said_during"), (150, "said_after")):
        say(memory, text, start + seconds)
    assert [bool(files_with(home, f"said_{when}")) for when in ("before", "during", "after")] == [1, 0, 1]
    assert paused_times(memory, start)(None)
    assert not paused_times(memory, start + 150)(None)


def test_the_time_that_the_settings_switched_tracking_off_counts_as_a_pause(home, repo, clock):
    start = clock()
    for enabled in ("true", "false", "true"):
        app = App(home, clock=clock, environment={"BACKSTORY_TRACKING__ENABLED": enabled})
        say(memory := app.open(repo.root, for_agent=True), "Hello")
        clock.advance(minutes=1)
    assert [paused_times(memory)(start + seconds) for seconds in (30, 90, 150)] == [False, True, False]


def test_a_reply_interrupted_in_a_pause_is_not_read_after_it(app, memory, repo, clock, home, tmp_path):
    talk, file = Claude(str(repo.root)), tmp_path / "talk.jsonl"
    agent = Agent(app, repo.root, transcript_path=str(file))
    agent.start()
    for is_paused, when in ((True, "during"), (False, "after")):
        clock.advance(minutes=1)
        tracking.pause(memory, is_paused)
        agent.prompt(f"asked_{when}")
        at = datetime.fromtimestamp(clock(), UTC).isoformat()
        talk.user(f"asked_{when}", timestamp=at).assistant(f"answered_{when}", timestamp=at)
        talk.tool("Bash", {"command": f"make ran_{when}"}, timestamp=at)
        todo = {"content": f"Migrate the ledger to planned_{when}", "status": "pending"}
        talk.tool("TodoWrite", {"todos": [todo]}, timestamp=at)
        talk.tool("TaskCreate", {"subject": f"Move the invoices to listed_{when}"}, timestamp=at)
    talk.write(file)
    agent.stop()
    agent.event("SessionEnd", reason="other")
    words = ("asked", "answered", "ran", "planned", "listed")
    assert [word for word in words if files_with(home, f"{word}_during")] == []
    assert [word for word in words if not files_with(home, f"{word}_after")] == []


def test_an_imported_session_brings_nothing_from_a_pause(memory, repo, clock, home, tmp_path, cli):
    talk = Claude(str(repo.root))
    clock.advance(hours=-1)
    for is_paused, when in ((True, "during"), (False, "after")):
        clock.advance(minutes=1)
        tracking.pause(memory, is_paused)
        at = datetime.fromtimestamp(clock() + 1, UTC).isoformat()
        talk.user(f"Rename the module to asked_{when}", timestamp=at)
        talk.edit(str(repo.root / "a.py"), "a", "b", timestamp=at).assistant("Done.", timestamp=at)
    talk.write(tmp_path / "talk.jsonl")
    cli("import", str(tmp_path / "talk.jsonl"))
    assert [bool(files_with(home, f"asked_{when}")) for when in ("during", "after")] == [False, True]
