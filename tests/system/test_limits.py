"""Input past each limit, in processes with little memory and little time."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.agent import payload
from support.length import IS_LONG
from support.terminal import BACKSTORY

from backstory import config
from backstory.store import events

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces these caps")

MEMORY_BYTES, CPU_SECONDS = 600_000_000, 20


def capped(command, folder, stdin=b"", seconds=CPU_SECONDS):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    given = {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}
    return subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, **given)


def run(repo, *arguments, stdin=b"", status=0):
    done = capped([*BACKSTORY, *map(str, arguments)], repo.root, stdin)
    assert done.returncode == status, done.stderr[-500:]
    assert not status or done.stderr.count(b"\n") == 1
    return (done.stdout + done.stderr).decode()


def huge(file, size):
    """It takes no room on disk."""
    with file.open("ab") as opened:
        opened.truncate(size)
    return file


def test_a_note(repo):
    run(repo, "remember", "-", stdin=b"word " * (config.NOTE_BYTES // 5))
    with open("/dev/zero", "rb") as endless:
        assert "at most 100,000 bytes" in run(repo, "remember", "-", stdin=endless, status=1)


def test_a_document_and_an_import(repo):
    file = huge(repo.write("data.md", "# Data\n"), 4 * MEMORY_BYTES)
    assert "data.md" in run(repo, "remember", "Large", "--at", "data.md:1", status=1)
    assert "data.md" in run(repo, "import", file, status=1)


def test_a_repositorys_huge_files(repo):
    for name in (".memory.md", ".gitignore", "package.json", "CLAUDE.md"):
        huge(repo.root / name, 4 * MEMORY_BYTES)
    note = json.loads(run(repo, "remember", "Still works", "--json").partition("\n")[0])
    assert "CLAUDE.md" in run(repo, "promote", note["id"], "--to", "CLAUDE.md", status=1)


def test_a_commands_output(repo, memory):
    output = "first\n" + "line of output\n" * 2_000_000 + "last"
    sent = payload(
        repo.root, "PostToolUse", tool_name="Bash", tool_input={"command": "make"}, tool_response=output
    )
    run(repo, "hook", "claude", stdin=json.dumps(sent).encode())
    (event,) = events.latest(memory.store, memory.project.id, "command", 5)
    kept = event.data["output"]
    assert (kept[:5], kept[-4:]) == ("first", "last")
    assert "characters cut" in kept
    assert len(kept) < config.OUTPUT_CHARACTERS + 100


def test_a_transcripts_row(repo, tmp_path):
    def row(text):
        return json.dumps({"type": "user", "uuid": text, "message": {"role": "user", "content": text}}) + "\n"

    file = huge(repo.write(tmp_path / "session.jsonl", row("Fix the totals")), 2 * MEMORY_BYTES)
    with file.open("a") as opened:
        opened.write("\n" + row("Then the refunds"))
    summary = run(repo, "compact", file)
    assert "Fix the totals" in summary
    assert "Then the refunds" in summary


def test_nesting(repo, tmp_path):
    deep = "[" * 100_000 + "]" * 100_000
    lines = repo.write(
        tmp_path / "notes.jsonl", f'{{"text": "Deep", "extra": {deep}}}\n{{"text": "Plain"}}\n'
    )
    assert "notes.jsonl:1" in run(repo, "import", lines)
    aliases = [f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    bomb = "\n".join(["memory:", "  a0: &a0 [x]", *aliases, "  tracking: {ignore: *a11}"])
    for front_matter in (f"memory: {deep}", bomb):
        file = repo.write(".memory.md", f"---\n{front_matter}\n---\n# Notes\n\n{'> ' * 50_000}Quoted\n")
        assert ".memory.md" in run(repo, "status")
    run(repo, "import", repo.write(tmp_path / "notes.md", file.read_bytes()))


def test_no_repetition_stalls_a_parser():
    """A pattern that backtracks would take hours at the long form's length."""
    command = [sys.executable, "-m", "support.parsers", str(config.NOTE_BYTES if IS_LONG else 500)]
    done = capped(command, Path(__file__).parent.parent, seconds=900 if IS_LONG else 60)
    assert done.returncode == 0, (done.stdout[-200:], done.stderr[-2000:])
