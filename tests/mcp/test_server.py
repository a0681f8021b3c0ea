"""The tools, and the MCP server as a process."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from support.lsp import editor_in
from support.repository import Repository
from support.terminal import BACKSTORY

from backstory.commands import tools
from backstory.errors import BackstoryError
from backstory.features import notes
from backstory.features.book import promote_queue
from backstory.formats.text import count_tokens


@pytest.fixture
def call(app, memory):
    return lambda tool, **arguments: tools.answer(app, memory, tool, arguments)


def id_in(answer):
    return re.search(r"- \[\w+ (\w+)", answer)[1]


def test_an_agent_remembers_on_code_corrects_and_finishes(memory, call, cart_note):
    task = id_in(call("remember", text="Cover the rounding with a test", kind="task", at="src/cart.py:3"))
    assert "src/cart.py:3, fresh] Cover the rounding" in call("recall", query="rounding test")
    call("edit", id=task, text="Cover the rounding with two tests")
    assert "two tests" in call("recall", file="src/cart.py")
    assert "two tests" in call("brief")
    assert notes.find(memory, task).source == "agent"
    call("done", id=task)
    assert call("recall", kind="task") == "Nothing found."


def test_a_contradiction_is_pointed_out_and_can_be_superseded(call):
    old = id_in(call("remember", text="Always use the Redis queue"))
    assert old in call("remember", text="Never use the Redis queue")
    call("remember", text="Never use the Redis queue", supersedes=old)
    assert old not in call("recall", query="Redis queue")


def test_an_agent_proposes_but_only_a_person_promotes(memory, repo, call):
    note = id_in(call("remember", text="Run the tests with make check"))
    assert "Proposed" in call("propose", id=note, to="CLAUDE.md")
    assert [(each.note.id, each.target) for each in promote_queue.candidates(memory)] == [(note, "CLAUDE.md")]
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("query", ["invoice rule", ""])
def test_pages_are_short_and_together_hold_everything_once(memory, call, query):
    with memory.store.transaction():
        ids = [notes.remember(memory, f"Invoice rule {number}: " + "详细 " * 300).id for number in range(25)]
    seen, offset = [], 0
    while offset is not None:
        page = call("recall", query=query, offset=offset)
        assert len(page.encode()) < 10_000
        seen += re.findall(r"(?m)^- \[fact (\w+)", page)
        offset = (more := re.search(r"More: offset=(\d+)", page)) and int(more[1])
    assert sorted(seen) == sorted(ids)


def test_a_long_note_is_read_by_its_id(memory, call):
    note = notes.remember(memory, "Ledger " + "x " * 4000 + "the end")
    assert f"recall {note.id} for the rest" in call("recall", query="ledger")
    assert call("recall", query=note.id).endswith("More: offset=6000")
    assert call("recall", query=note.id, offset=6000).endswith("the end")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("remember", {"text": "  "}, "needs some text"),
        ("remember", {}, "text: Field required"),
        ("remember", {"text": "x", "at": "../outside.py:1"}, "outside the project"),
        ("remember", {"text": "x", "at": "README.md:nothing"}, "defines no nothing"),
        ("recall", {"q": "x"}, "recall takes query"),
        ("propose", {"id": "abcd"}, "no note"),
        ("promote", {}, "no tool"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, tool, arguments, cause):
    with pytest.raises(BackstoryError, match=cause):
        call(tool, **arguments)


@contextmanager
def server(folder, root=None, discovers=False):
    """A client of the protocol's 2025 form. Gives a function that sends one request."""
    with subprocess.Popen([*BACKSTORY, "mcp"], cwd=folder, stdin=-1, stdout=-1, encoding="utf-8") as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            while "method" in (answer := json.loads(process.stdout.readline())):
                send(id=answer["id"], result={"roots": [{"uri": root.as_uri()}]})
            return answer.get("result") or answer["error"]

        client = {"name": "test", "version": "1"}
        capabilities = {"roots": {}} if root else {}
        if discovers:
            envelope = {"protocolVersion": "2026-07-28", "clientInfo": client, "clientCapabilities": {}}
            meta = {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}
            assert "2026-07-28" in ask("server/discover", _meta=meta)["supportedVersions"]
        ask("initialize", protocolVersion="2025-06-18", capabilities=capabilities, clientInfo=client)
        send(method="notifications/initialized")
        yield ask
        process.stdin.close()
        assert process.wait(20) == 0


def test_the_server_is_cheap_to_list_and_answers_in_text(repo, memory):
    with server(repo.root) as ask:
        assert count_tokens(json.dumps(ask("tools/list")) + tools.INSTRUCTIONS) < 1000
        saved = ask("tools/call", name="remember", arguments={"text": "Đơn hàng 🌱", "global": True})
        assert "Đơn hàng 🌱" in saved["content"][0]["text"]
        assert "structuredContent" not in saved
        assert [(note.text, note.project) for note in notes.current(memory)] == [("Đơn hàng 🌱", None)]
        assert ask("tools/call", name="remember", arguments={"text": ""})["isError"]
        assert ask("no/such")["code"] == -32601


def test_a_client_that_falls_back_from_discovery_keeps_the_tools(repo):
    with server(repo.root, discovers=True) as ask:
        assert "recall" in [tool["name"] for tool in ask("tools/list")["tools"]]


def test_the_project_is_the_clients_root(app, repo, memory, tmp_path):
    other = Repository.create(tmp_path / "c# 100%" / "é")
    with server(repo.root, root=other.root) as ask:
        ask("tools/call", name="remember", arguments={"text": "Belongs to the root"})
    assert notes.current(memory) == []
    assert len(notes.current(app.open(other.root))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="There only the end of the input tells")
def test_the_server_ends_with_its_parent_although_its_input_stays_open(repo):
    starter = "import subprocess, sys; subprocess.run(sys.argv[1:])"
    command = [sys.executable, "-c", starter, *BACKSTORY, "mcp"]
    with subprocess.Popen(command, cwd=repo.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        os.write(parent.stdin.fileno(), b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert parent.stdout.readline()
        assert psutil.Process(parent.pid).children()
        parent.kill()
        # The output closes only once the server, which shares it, is gone.
        reader = subprocess.run(
            [sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=parent.stdout, timeout=20
        )
        assert reader.returncode == 0


async def test_the_editor_connects_hosts_and_lends_its_chat_the_tools(repo, user_home):
    async with editor_in(repo.root) as editor:
        await editor.command("agent", tool="remember", arguments={"text": "Amounts are whole cents"})
        recalled = await editor.command("agent", tool="recall", arguments={"query": "cents"})
        assert "Amounts are whole cents" in recalled["text"]
        await editor.command("connect", host="gemini", project=True)
        assert [row["host"] for row in await editor.command("hosts") if row["connected"]] == ["gemini"]
        assert (await editor.command("disconnect", host="gemini"))["changes"]
    assert repo.git("status", "--porcelain") == ""


def test_the_first_recall_in_a_fresh_clone_finds_its_history(repo):
    repo.commit("Round the zebra tax once", {"tax.py": "pass\n"})
    with server(repo.root) as ask:
        found = ask("tools/call", name="recall", arguments={"query": "zebra tax"})
    assert "Round the zebra tax once" in found["content"][0]["text"]
