"""Promises of docs/privacy.md that belong to no one feature's tests."""

import json
import os
import socket
import subprocess

import pytest
from support.agent import Agent, payload
from support.damage import files_with
from support.terminal import BACKSTORY

from backstory.errors import Refusal
from backstory.features import anchors, doctor, forgetting, notes, tracking
from backstory.features.saves import patches
from backstory.store import events
from backstory.workspace import git, spool, uncommitted


def test_a_days_work_opens_no_connection(app, memory, repo, monkeypatch):
    tried = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: tried.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: tried.append(host) or [])
    repo.commit("Add tax", {"tax.py": "RATE = 19\n"})
    note = notes.remember(memory, "The rate is in percent", anchor=anchors.capture(memory, "tax.py", 1, 1))
    agent = Agent(app, repo.root)
    agent.start()
    agent.prompt("What did we decide about the rate?")
    agent.edit("tax.py", "19", "20")
    agent.run("pytest", "1 failed", 1)
    agent.stop()
    agent.event("SessionEnd")
    forgetting.forget(memory, note.id)
    doctor.repair(app.store, lambda: memory, memory.now())
    assert tried == []


def test_a_long_message_loses_its_middle(memory):
    tracking.record(memory, "message", {"role": "user", "text": f"first {'word ' * 30_000}last"})
    (event,) = events.latest(memory.store, memory.project.id, "message", 5)
    text = event.data["text"]
    assert (text[:5], text[-4:], "characters cut" in text) == ("first", "last", True)
    assert len(text) < 100_100


def test_a_hooks_huge_input_is_dropped_and_logged(repo, home, tmp_path):
    file = repo.write(tmp_path / "input", json.dumps(payload(repo.root, "UserPromptSubmit"))[:-1])
    os.truncate(file, 100_000_001)
    with file.open("rb") as sent:
        done = subprocess.run([*BACKSTORY, "hook", "claude"], stdin=sent, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")
    assert files_with(home, "larger than 100,000,000 bytes") == ["backstory.log"]


def test_a_full_spool_takes_no_more(home, repo):
    (folder := spool.folder(home, repo.root)).mkdir(parents=True)
    for number in range(4999):
        (folder / f"{number}.json").touch()
    spool.add(home, repo.root, 1, "{}")
    with pytest.raises(Refusal, match="5,000 events are waiting"):
        spool.add(home, repo.root, 2, "{}")


@pytest.mark.parametrize(
    ("sizes", "why"),
    [([1, 1_000_001], "too large"), ([900_000] * 6, "too large"), ([1] * 1001, "too many files")],
)
def test_a_patch_names_what_is_past_its_limits(memory, repo, sizes, why):
    for number, size in enumerate(sizes):
        repo.write(f"{number:04}.txt", "x" * size)
    patch = patches.of(memory.checkout, [], lambda text: text)
    (named,) = patch.left_out
    assert named.startswith(f"{len(sizes) - 1:04}.txt ({why}")
    assert patch.content.count(b"diff --git") == len(sizes) - 1


def test_a_git_that_cannot_list_filters_is_not_asked_about_uncommitted_work(memory, repo, monkeypatch):
    repo.write("new.py", "pass\n")
    assert uncommitted.changes(memory.checkout) == {"new.py": "??"}
    execute = git.execute

    def before_2_26(root, arguments, variables):
        return (
            (129, b"", "unknown option")
            if "--show-scope" in arguments
            else execute(root, arguments, variables)
        )

    monkeypatch.setattr(git, "execute", before_2_26)
    assert uncommitted.changes(memory.checkout) == {}


def test_huge_front_matter_is_reported_and_sets_nothing(app, memory, repo, cli):
    repo.write(".memory.md", f"---\nmemory: {{saves: {{lines: 7}}}}\n# {'x' * 50_000}\n---\n# Notes\n")
    assert app.open(repo.root).settings.saves.lines == memory.settings.saves.lines != 7
    assert "50,000" in cli.run("config").stderr + cli("config")
