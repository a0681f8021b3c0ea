"""The server keeps to what a client can do, and to LSP's rules for the start and the end."""

import asyncio
import json
import re
import subprocess
from pathlib import Path

import pytest
from lsprotocol import types
from support.lsp import editor_in
from support.terminal import BACKSTORY


class Wire:
    """Speaks plain JSON, which a client library would tidy."""

    def __init__(self, folder):
        self.process = subprocess.Popen(
            [*BACKSTORY, "lsp"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def send(self, method, params=None, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | more).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method, params=None):
        self.send(method, params, id=method)
        while True:
            headers = b"".join(iter(lambda: self.process.stdout.readline().strip(), b""))
            message = json.loads(self.process.stdout.read(int(re.search(rb"\d+", headers)[0])))
            if message.get("id") == method:
                return message


@pytest.fixture
def wire(repo):
    wire = Wire(repo.root)
    with wire.process:
        yield wire
        wire.process.kill()


def test_a_simple_client_gets_plain_text_and_bare_commands_and_a_clean_end(repo, cli, wire):
    repo.provide("Add tax", {"tax.py": "rate = 0.19\n"})
    cli("remember", "Keep `rate` in [0, 1]", "--at", "tax.py:1")
    document, start = {"uri": (repo.root / "tax.py").as_uri()}, {"line": 0, "character": 0}
    hover = {"textDocument": document, "position": start}
    assert wire.ask("textDocument/hover", hover)["error"]["code"] == -32002

    abilities = {"textDocument": {"hover": {"contentFormat": ["plaintext"]}, "codeAction": {}}}
    wire.ask("initialize", {"capabilities": abilities, "rootUri": repo.root.as_uri()})
    item = document | {"languageId": "python", "version": 1, "text": "rate = 0.19\n"}
    wire.send("textDocument/didOpen", {"textDocument": item})
    shown = wire.ask("textDocument/hover", hover)["result"]
    assert shown["contents"] == {"kind": "plaintext", "value": "Note · just now\nKeep rate in [0, 1]"}
    assert shown["range"] == {"start": start, "end": {"line": 0, "character": 11}}

    def actions(**context):
        asked = {"textDocument": document, "range": {"start": start, "end": start}}
        return wire.ask("textDocument/codeAction", asked | {"context": {"diagnostics": []} | context})[
            "result"
        ]

    assert [action["command"] for action in actions()][:2] == ["backstory.remember", "backstory.edit"]
    assert actions(only=["source.organizeImports"]) == actions(only=["quickfix"]) == []

    assert wire.ask("shutdown")["result"] is None
    assert wire.ask("textDocument/hover", hover)["error"]["code"] == -32600
    wire.send("exit")
    assert wire.process.wait(60) == 0


def test_an_exit_without_a_shutdown_is_a_failure(wire):
    wire.ask("initialize", {"capabilities": {}})
    wire.send("exit")
    assert wire.process.wait(60) == 1


async def test_an_editor_that_opens_no_documents_is_told_where_to_write(repo):
    repo.provide("Add tax", {"tax.py": "rate = 0.19\n"})
    async with editor_in(repo.root) as editor:
        editor.open(repo.root / "tax.py")
        await editor.run((await editor.actions(repo.root / "tax.py", 1))[0].command)
        assert editor.client.shown_documents == []
        draft = Path(re.fullmatch("Write the note in (.*) and save it", editor.client.messages[0].message)[1])
        told = editor.client.protocol.wait_for_notification_async(types.WINDOW_SHOW_MESSAGE)
        draft.write_text("Set by law\n\nSince 2007" + draft.read_text())
        await asyncio.wait_for(told, 60)
        (note,) = await editor.command("notes")
        assert (note["text"], note["anchor"]["path"]) == ("Set by law\n\nSince 2007", "tax.py")
