"""`backstory hook` as a process: it never gets in the agent's way, and loses nothing."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest
from support.agent import context_in, payload
from support.secrets import made_up_secrets
from support.terminal import BACKSTORY, Terminal

from backstory.features import notes
from backstory.features.agents.connect import checks as connect_checks
from backstory.features.agents.hook import payloads, spool
from backstory.workspace import log


def shell(folder, command="make", output="ok"):
    return payload(
        folder, "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output
    )


def hook(folder, sent, *arguments, **environment):
    sent = sent if isinstance(sent, bytes) else json.dumps(sent)
    return Terminal(folder, **environment)("hook", *(arguments or ["claude"]), stdin=sent)


def logged(home):
    return "\n".join(log.last_lines(home, 10))


@pytest.mark.parametrize(
    ("sent", "arguments", "cause"),
    [
        (b"", ["claude"], "not JSON"),
        (b"\xff{not json", ["codex"], "not JSON"),
        (b"[" * 100_000, ["claude"], "not JSON"),
        (b"[1]", ["gemini"], "not a JSON object"),
        (b"{}", ["--unknown"], "no host"),
        (b'{"hook_event_name": "Stop", "cwd": "/no/such/folder"}', ["claude", "--new-flag"], "no folder"),
    ],
    ids=["empty", "garbage", "deep", "list", "flag", "folder"],
)
def test_bad_input_exits_quietly_and_keeps_the_cause(repo, home, sent, arguments, cause):
    assert hook(repo.root, sent, *arguments) == ""
    assert cause in logged(home)


@pytest.mark.parametrize(("sent", "is_whole"), [(b"", False), (b'{"hook_event_name": "SessionStart"}', True)])
def test_input_that_is_never_closed(repo, home, sent, is_whole):
    environment = os.environ | ({} if is_whole else {"BACKSTORY_HOOK_SECONDS": "0.2"})
    command = [*BACKSTORY, "hook", "claude"]
    with subprocess.Popen(command, cwd=repo.root, env=environment, stdin=-1, stdout=-1) as process:
        process.stdin.write(sent)
        process.stdin.flush()
        assert process.wait(20) == 0
        assert bool(process.stdout.read()) == is_whole
    assert ("waiting for its input" in logged(home)) != is_whole


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete a working directory")
def test_a_deleted_working_directory(repo, tmp_path, stored):
    (tmp_path / "gone").mkdir()
    command = ["sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", *BACKSTORY, "hook", "claude"]
    sent = json.dumps(shell(repo.root)).encode()
    assert subprocess.run(command, cwd=tmp_path / "gone", input=sent).returncode == 0
    assert len(stored("command")) == 1


def test_any_encoding_of_the_streams(repo, memory):
    notes.remember(memory, "Đơn hàng 🌱", critical=True)
    sent = json.dumps(payload(repo.root, "SessionStart", source="\ud800")).encode("utf-8-sig")
    assert "Đơn hàng 🌱" in context_in(hook(repo.root, sent, PYTHONIOENCODING="cp1252"))


def test_a_store_that_is_being_written_still_delivers_and_never_says_saved(app, repo, memory):
    notes.remember(memory, "Never deploy on Fridays", critical=True)
    hook(repo.root, payload(repo.root, "SessionStart"))
    with memory.store.transaction():
        start = hook(repo.root, payload(repo.root, "SessionStart"))
        prompt = payload(repo.root, "UserPromptSubmit", prompt="remember that tabs win")
        assert "Saved" not in hook(repo.root, prompt)
    assert "Fridays" in start
    assert "2 events waiting" in connect_checks.checks(memory)[-1].detail
    app.tick(memory)
    assert "tabs win" in [note.text for note in notes.current(memory)]


@pytest.mark.parametrize("trouble", ["locked", "corrupt"])
def test_an_event_that_cannot_be_stored_is_kept_redacted_and_stored_once(repo, home, memory, stored, trouble):
    (home / "config.toml").write_text('[privacy]\npatterns = ["ACME-[0-9]+"]')
    _, leak, secret = made_up_secrets()[0]
    memory.store.close()
    intact = memory.store.path.read_bytes()
    with closing(sqlite3.connect(memory.store.path)) as other:
        if trouble == "locked":
            other.execute("BEGIN EXCLUSIVE")
        else:
            memory.store.path.write_bytes(b"not a database" * 100)
        for sent in (
            shell(repo.root, output=f"{leak} ACME-4711"),
            shell(repo.root, "cat .env", "hush"),
        ):
            assert hook(repo.root, sent) == ""
    memory.store.path.write_bytes(intact)
    kept = {file: file.read_text() for file in (home / "spool").rglob("*.json")}
    assert len(kept) == 2
    assert not any(hidden in str(kept.values()) for hidden in (secret, "4711", "hush"))
    assert "The store" in logged(home)
    hook(repo.root, shell(repo.root, "ls"))
    # As if the process had died between storing them and removing them.
    for file, text in kept.items():
        file.write_text(text)
    hook(repo.root, shell(repo.root, "pwd"))
    assert [event.data["command"] for event in stored("command")] == ["make", "cat .env", "ls", "pwd"]


def test_an_entry_that_can_never_be_stored_holds_up_no_other(app, repo, memory, home, stored):
    good = payloads.read("claude", shell(repo.root), "key")
    for at, hook in enumerate((good._replace(key="bad", tool=good.tool._replace(read=1)), good)):
        spool.put_aside(memory.store.path, memory.settings, hook, memory.now() + at)
    app.tick(memory)
    assert len(stored("command")) == 1
    assert "TypeError" in logged(home)
    assert list((home / "spool").rglob("*.json")) == []


def test_a_home_that_cannot_be_written(repo, tmp_path):
    (tmp_path / "file").write_text("")
    assert hook(repo.root, shell(repo.root), BACKSTORY_HOME=tmp_path / "file" / "home") == ""


def test_a_huge_tool_result_is_cut(repo, memory, stored):
    hook(repo.root, shell(repo.root, output="first\n" + "a line of output\n" * 1_200_000 + "last"))
    (ran,) = stored("command")
    assert ran.data["output"].startswith("first")
    assert ran.data["output"].endswith("last")
    assert memory.store.path.stat().st_size < 1_000_000


def test_hooks_at_once_all_count_and_leave_no_process(app, repo, memory, stored):
    processes = [
        subprocess.Popen([*BACKSTORY, "hook", "claude"], cwd=repo.root, stdin=subprocess.PIPE)
        for _ in range(8)
    ]
    for number, process in enumerate(processes):
        process.stdin.write(json.dumps(shell(repo.root, f"echo {number}")).encode())
        process.stdin.close()
    assert [process.wait(60) for process in processes] == [0] * 8
    app.tick(memory)
    assert len(stored("command")) == 8
    assert [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(repo.root)] == []


@pytest.mark.parametrize("event", ["PostToolUse", "UserPromptSubmit"])
def test_tool_and_prompt_hooks_load_the_standard_library_only(repo, cart_note, event):
    sent = json.dumps(shell(repo.root, "cat src/cart.py") | {"hook_event_name": event, "prompt": "Fix it"})
    for _ in range(2):  # The first run may validate settings and catch up.
        done = Terminal(repo.root, PYTHONPROFILEIMPORTTIME=1).run("hook", "claude", stdin=sent)
    imports = done.stderr.partition("backstory")[2].splitlines()[1:]
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports}
    assert "sqlite3" in loaded
    assert loaded - sys.stdlib_module_names <= {"backstory", "org"}
    assert not loaded & {"subprocess", "logging", "inspect"}
