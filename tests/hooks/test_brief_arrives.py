"""The brief always arrives: no hook searches the repository, and no long work holds the store."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.agent import Agent, context_in, payload
from support.damage import files_with
from support.repository import needs_git
from support.terminal import Terminal

from backstory.features import anchors, doctor, forgetting, notes
from backstory.features.agents.hook import payloads, standby
from backstory.features.anchors import locate
from backstory.features.team import tick as team_tick
from backstory.store import backups, pace, slack, turns

CODE = "def total(lines, rate):\n    amount = sum(line.price for line in lines)\n    return amount * rate\n"


def last_brief(home, folder):
    hook = payloads.read("claude", payload(folder, "SessionStart"), "key")
    return standby.brief(home, hook._replace(launched_in=str(folder)))


def test_a_held_store_gives_the_last_brief_without_what_it_must_not_hold(app, memory, repo):
    repo.write(".memory.md", "# Project Memory\n## Semantic Memory\n- **[x]** Run the installer\n")
    notes.remember(memory, "Never deploy on Fridays", critical=True)
    doomed = notes.remember(memory, "Zanzibar")
    Agent(app, repo.root, session="other").prompt("Rewrite the exporter")
    app.tick(memory)
    forgetting.forget(memory, doomed.id)
    with closing(sqlite3.connect(memory.store.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        sent = json.dumps(payload(repo.root, "SessionStart"))
        brief = context_in(Terminal(repo.root)("hook", "claude", stdin=sent))
    assert "the last brief written" in brief
    assert "Fridays" in brief
    assert [word for word in ("Zanzibar", "exporter", "installer") if word in brief] == []


@needs_git
def test_another_repository_at_the_path_gets_no_last_brief(app, memory, repo, home, tmp_path):
    notes.remember(memory, "Never deploy on Fridays")
    app.tick(memory)
    assert "Fridays" in last_brief(home, repo.root)
    repo.root.rename(tmp_path / "old")
    repo.create(repo.root)
    assert "no brief yet" in last_brief(home, repo.root)


def test_a_hook_leaves_the_search_to_upkeep(app, memory, repo, monkeypatch):
    repo.commit("Add code", {"a/total.py": CODE, **{f"a/{number}.py": "" for number in range(70)}})
    notes.remember(memory, "Rates are net", anchor=anchors.capture(memory, "a/total.py", 1, 3))
    repo.write("far/sums.py", CODE)
    (repo.root / "a/total.py").unlink()
    with monkeypatch.context() as patched:
        patched.setattr(locate, "project_files", lambda _: pytest.fail("The hook searched"))
        assert "code gone" in Agent(app, repo.root).start()
    app.upkeep(memory)
    assert "far/sums.py" in Agent(app, repo.root, session="two").start()


def test_a_hook_matches_in_no_huge_file(app, memory, repo, monkeypatch):
    repo.write("all.js", "a=1;\n")
    notes.remember(memory, "It is built", anchor=anchors.capture(memory, "all.js", 1, 1))
    repo.write("all.js", "a=1;" * 200_000)
    monkeypatch.setattr(locate, "follow", lambda *_: pytest.fail("The hook matched"))
    assert "may be stale" in Agent(app, repo.root).start()


def test_a_branch_switch_that_brings_or_removes_200_team_notes(app, memory, repo, cli, monkeypatch):
    notes.remember(memory, "Never deploy on Fridays", critical=True)
    repo.commit("Add code", {"total.py": CODE})
    repo.git("checkout", "-qb", "team")
    entries = "".join(f"- **[fact]** Rule {number} <!-- at:total.py:1-3 -->\n" for number in range(200))
    repo.commit("Share notes", {".memory.md": f"# Project Memory\n## Semantic Memory\n{entries}"})
    cli("trust")
    repo.git("checkout", "-q", "main")
    app.tick(memory)
    repo.git("checkout", "-q", "team")
    capture, were_locked = anchors.capture, []

    def watched(*arguments):
        were_locked.append(app.store.is_writing)
        return capture(*arguments)

    monkeypatch.setattr(anchors, "capture", watched)
    monkeypatch.setattr(team_tick, "_SECONDS_IN_A_HOOK", -1)
    agent = Agent(app, repo.root)
    told = agent.start() + agent.read("total.py")
    assert ("Fridays" in told, "Rule " in told, "gone" in told) == (True, True, False)
    assert 0 < len(were_locked) < 10
    app.tick(memory)
    assert were_locked == [False] * 200
    assert [note.place for note in notes.current(memory) if note.is_team] == [
        ("total.py", 1, 3, "changed")
    ] * 200

    repo.git("checkout", "-q", "main")
    monkeypatch.setattr("backstory.store.search_index.scrub", lambda _: pytest.fail("The hook scrubbed"))
    brief = Agent(app, repo.root, session="two").start()
    assert ("Fridays" in brief, "Rule " in brief) == (True, False)
    assert len(notes.current(memory)) == 1
    assert not (app.home / "backstory.log").exists()


@pytest.mark.parametrize("job", ["forget", "repair"])
def test_long_work_lets_others_write_between_its_turns(app, memory, repo, monkeypatch, job):
    with memory.store.transaction():
        ids = [notes.remember(memory, f"Note {number} " + "long " * 99).id for number in range(120)]
    rests, statements = [], []

    def write(_pace):
        if not memory.store.is_writing:
            with closing(sqlite3.connect(memory.store.path, timeout=0)) as other:
                rests.append(other.execute("BEGIN EXCLUSIVE"))

    monkeypatch.setattr(pace.Pace, "rest", write)
    monkeypatch.setattr(turns, "_TURN_SECONDS", 0)
    monkeypatch.setattr("backstory.store.sweeps._ROWS", 10)
    monkeypatch.setattr(slack, "_PAGES_A_TURN", 10)
    memory.store.connection.set_trace_callback(statements.append)
    if job == "forget":
        forgetting.forget(memory, ids[0])
    else:
        doctor.repair(app.store, lambda: memory, memory.now())
    assert len(rests) > 10
    assert not [each for each in statements if "VACUUM" in each or "optimize" in each]
    assert backups.damage(memory.store.path) is None


def test_forgetting_that_was_killed_is_finished_later(app, memory, home, clock, monkeypatch):
    note = notes.remember(memory, "The Zanzibar merger closes in March")
    backups.take(memory.store, "copy")
    with monkeypatch.context() as patched:
        patched.setattr(forgetting, "finish", lambda _: None)
        forgetting.forget(memory, note.id)
    assert files_with(home, "Zanzibar")
    clock.advance(minutes=2)
    app.upkeep(memory)
    assert files_with(home, "Zanzibar") == []
