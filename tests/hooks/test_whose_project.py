"""A request belongs to the session's or window's project, and a file's notes to the file's."""

import json

import pytest
from support.agent import Agent, payload
from support.lsp import editor_in
from support.repository import Repository
from support.terminal import Terminal

from backstory.features import notes
from backstory.store import projects

CODE = "def total(lines):\n    return sum(line.price for line in lines)\n"


def texts(memory):
    return [note.text for note in notes.current(memory)]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_session_keeps_its_project(app, memory, repo, tmp_path, host):
    nested = Repository.create(repo.root / "vendor-src" / "lib").root
    terminal = Terminal(repo.root, CLAUDE_PROJECT_DIR=repo.root if host == "claude" else "")
    if host == "codex":
        terminal("hook", host, stdin=json.dumps(payload(repo.root, "SessionStart")))
    for folder, text in (
        (nested, "tabs win"),
        (tmp_path, "cents are whole"),
        (tmp_path / "gone", "zeal pays"),
    ):
        terminal(
            "hook",
            host,
            stdin=json.dumps(payload(folder, "UserPromptSubmit", prompt=f"remember that {text}")),
        )
    assert sorted(texts(memory)) == ["cents are whole", "tabs win", "zeal pays"]
    assert projects.everything(app.store) == [memory.project]


def test_a_note_on_a_nested_repository_from_either_side(app, memory, repo, cli):
    nested = Repository.create(repo.root / "lib")
    nested.commit("Add code", {"sum.py": CODE})
    cli("remember", "Prices are net", "--at", "lib/sum.py:2")
    (note,) = notes.current(app.open(nested.root))
    assert (note.place.path, texts(memory)) == ("sum.py", [])
    assert "Prices are net" in cli("notes", "--file", "lib/sum.py")
    assert "Prices are net" in Agent(app, repo.root).read("lib/sum.py")
    assert "Prices are net" in Agent(app, repo.root.parent, session="above").read("shop/lib/sum.py")


def test_reading_a_file_makes_no_project(app, memory, repo, tmp_path):
    file = Repository.create(tmp_path / "other").write("sum.py", CODE)
    Agent(app, repo.root).read(file)
    assert projects.everything(app.store) == [memory.project]


async def test_a_window_keeps_its_project(app, memory, repo, tmp_path):
    log = Repository.create(tmp_path / "other").write("out.log", "started\n")
    own = repo.write(memory.folder / "session-context.md", "# Session Context\n")
    async with editor_in(repo.root) as editor:
        for file in (log, own):
            editor.open(file)
            await editor.command("remember", text=f"Seen in {file.name}", uri=file.as_uri())
    assert sorted(texts(memory)) == ["Seen in out.log", "Seen in session-context.md"]
    assert projects.everything(app.store) == [memory.project]
