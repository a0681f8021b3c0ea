"""Secrets of every kind, through every door, reach no byte that Backstory keeps or sends."""

import json
import sqlite3
import zlib
from contextlib import closing, suppress

from support.agent import Agent, payload
from support.doors import Lsp, Mcp
from support.secrets import made_up_secrets

from backstory.features import anchors, backup_schedule, notes, promotion
from backstory.features.book import chapters, working_memory
from backstory.features.imports.run import import_path
from backstory.features.sync.run import sync

SECRETS = made_up_secrets(seed=8)
TEXTS = [text for _, text, _ in SECRETS]
# An unclosed private tag would hide all that follows it.
ALL = "\n\n".join(text for text in TEXTS if "<private>" not in text.lower())


def contents(file):
    data = file.read_bytes()
    with suppress(zlib.error):
        return zlib.decompress(data)  # A git object.
    return data


def leaks(*places):
    """The kind of each secret and the file that has it. The search index holds words in lower case."""
    files = [file for place in places for file in (place, *place.rglob("*")) if file.is_file()]
    assert files
    held = {file.name: contents(file).lower() for file in files}
    pieces = [(kind, max(secret.lower().split(), key=len)[-24:].encode()) for kind, _, secret in SECRETS]
    return [(kind, name) for kind, piece in pieces for name, data in held.items() if piece in data]


def test_the_corpus_is_wide_and_the_search_finds_it(tmp_path):
    (tmp_path / "plain").write_text(json.dumps(TEXTS))
    assert len(leaks(tmp_path / "plain")) == len(SECRETS) >= 40


def test_notes_and_all_that_is_made_of_them(app, repo, memory, work, home, cli, tmp_path):
    code = repo.write("settings.py", ALL)
    with memory.store.transaction():
        for number, text in enumerate(TEXTS):
            note = notes.remember(memory, f"Note {number}: {text}", kind="decision", context=text)
            notes.edit(memory, note.id, f"Reworded {number}: {text}")
            memory.log("plugin", ValueError(text))
    lines = range(1, ALL.count("\n"), 7)
    for line in lines:
        anchor = anchors.capture(memory, code.name, line, min(line + 6, ALL.count("\n")))
        note = notes.remember(memory, f"On line {line}", anchor=anchor)
    work.tick()
    with working_memory.path(memory).open("a") as file:
        file.write(f"\n## Discoveries\n{ALL}\n")
    (tmp_path / "notes.jsonl").write_text("\n".join(json.dumps({"text": f"Imported {t}"}) for t in TEXTS))
    (tmp_path / "notes.md").write_text(f"# Keys\n\n{ALL}")
    for source in ("notes.jsonl", "notes.md"):
        assert import_path(memory, tmp_path / source)["imported"]
    chapters.close(memory, ALL)
    work.tick()
    for target in ("CLAUDE.md", ".memory.md"):
        promotion.promote(memory, notes.remember(memory, f"For {target}: {ALL}").id, target)
    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    repo.git("-C", tmp_path / "remote.git", "config", "receive.unpackLimit", "100000")
    sync(memory, str(tmp_path / "remote.git"))
    backup_schedule.take(memory)
    cli("remember", "-", stdin=f"Typed: {ALL}")
    for name in ("all.jsonl", "all.md"):
        cli("export", tmp_path / "out" / name)
    cli("report")
    assert (
        leaks(
            home, tmp_path / "out", tmp_path / "remote.git", repo.root / "CLAUDE.md", repo.root / ".memory.md"
        )
        == []
    )


def test_what_an_agent_and_git_report(app, repo, memory, work, home, tmp_path):
    repo.commit("Add settings", {"app.py": "old = 1\n", ".env": "SHOP=one\n"})
    agent = Agent(app, repo.root)
    agent.start()
    with memory.store.transaction():
        for text in TEXTS:
            agent.run(f"echo {text}", output=text)
    agent.prompt(f"Remember that {ALL}")
    agent.prompt(f"We decided to use this:\n{ALL}")
    agent.run("pytest", f"E   ValueError: {ALL}", exit_code=1)
    agent.edit("app.py", "old = 1", ALL)
    agent.edit(".env", "one", "an-ordinary-looking-value")
    agent.run("cat .env", "SHOP=an-ordinary-looking-value")
    agent.tool("TodoWrite", {"todos": [{"content": text, "status": "pending"} for text in TEXTS]})
    agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "git reset --hard"})
    agent.run("pytest", "1 passed")
    repo.commit(f"Use the keys\n\nBecause we decided so:\n{ALL}")
    agent.stop(ALL)
    agent.event("PreCompact")
    work.wait(hours=1)
    assert leaks(home) == []
    assert b"an-ordinary-looking-value" not in memory.store.connection.serialize()


def test_what_an_editor_and_mcp_report(repo, home):
    editor, mcp, file = Lsp(repo.root), Mcp(repo.root), repo.write("app.py", "old = 1\n")
    editor.open(file)
    editor.type(file, 1, ALL)
    everywhere = {"start": {"line": 0, "character": 0}, "end": {"line": 40, "character": 0}}
    errors = [{"range": everywhere, "message": text, "source": text, "code": text} for text in TEXTS]
    editor.notify("backstory/diagnostics", uri=file.as_uri(), diagnostics=errors)
    editor.notify("textDocument/didSave", textDocument={"uri": file.as_uri()})
    for text in TEXTS:
        editor.notify(
            "backstory/command", command=f"make {text}", cwd=str(repo.root), exitCode=1, output=text
        )
        editor.notify("backstory/debug", phase="start", name=text)
    editor.notify("backstory/focus", uri=[ALL])
    editor.notify("textDocument/didChange", textDocument=ALL)
    assert editor.command("remember", text=f"Editor: {ALL}", uri=file.as_uri(), range=everywhere)["redacted"]
    assert editor.command("context.start", name=TEXTS[0])
    assert "redacted" in mcp.call("remember", text=f"Agent: {ALL}", context=TEXTS[1])
    mcp.call("recall", query=TEXTS[2])
    editor.command("chapter.close")
    editor.close()
    mcp.close()
    assert leaks(home) == []


def test_a_hook_that_has_to_put_its_event_aside(app, repo, memory, home, cli):
    sent = payload(repo.root, "PostToolUse", tool_name="Bash", tool_input={"command": ALL}, tool_response=ALL)
    with closing(sqlite3.connect(app.store.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        cli("hook", "claude", stdin=json.dumps(sent))
    assert leaks(home / "spool") == leaks(home) == []
