"""What any editor gets from the server: notes on code, commands, and the status."""

import asyncio
import os
import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from support.lsp import editor_in, span
from support.terminal import BACKSTORY

TAX = """import math


def tax(total, rate):
    return total * rate


def refund(total):
    return -total
"""


@pytest.fixture
def tax(repo):
    repo.provide("Add tax", {"src/billing/tax.py": TAX})
    return repo.root / "src/billing/tax.py"


async def test_remember_this_then_hover_lens_and_promote(repo, tax):
    async with editor_in(repo.root) as editor:
        assert (
            editor.initialized.capabilities.text_document_sync.change
            == types.TextDocumentSyncKind.Incremental
        )
        editor.open(tax)
        remember, _why = await editor.actions(tax, 4)
        assert remember.title.startswith("Remember this")
        note = await editor.run(remember.command, text="Rounds once")
        assert note["anchor"] == {
            "path": "src/billing/tax.py",
            "start_line": 4,
            "end_line": 4,
            "state": "fresh",
        }
        assert "Rounds once" in await editor.hover(tax, 4)
        assert await editor.hover(tax, 8) is None
        (lens,) = await editor.lenses(tax)
        assert (lens.range.start.line, "Rounds once" in lens.command.title) == (3, True)
        assert repo.git("status", "--porcelain") == ""
        promote = next(
            action for action in await editor.actions(tax, 4) if action.title.startswith("Promote")
        )
        await editor.run(promote.command)
    assert "Rounds once" in (repo.root / "AGENTS.md").read_text()


async def test_a_note_follows_typing_and_is_back_after_a_discard(repo, tax):
    async with editor_in(repo.root) as editor:
        editor.open(tax)
        await editor.remember(tax, 4, 5, "Rounds once")
        editor.type(tax, span(0, 0, 0, 0), "# one\n# two\n# three\n")
        assert await editor.hover(tax, 4) is None
        assert "Rounds once" in await editor.hover(tax, 7)
        assert (await editor.command("notes"))[0]["anchor"]["start_line"] == 7
        editor.close(tax)
        assert (await editor.command("notes"))[0]["anchor"]["start_line"] == 4
        editor.open(tax)
        assert "Rounds once" in await editor.hover(tax, 4)


async def test_a_note_from_another_process_shows_at_once(repo, tax, cli):
    async with editor_in(repo.root) as editor:
        editor.open(tax)
        assert await editor.hover(tax, 4) is None
        cli("remember", "Check the rate", "--at", "src/billing/tax.py:4-5", "--kind", "task")
        assert "Check the rate" in await editor.hover(tax, 4)
        await editor.status_where(lambda status: status.pending_tasks == 1)


async def test_hover_does_not_wait_for_a_writer(repo, tax, app):
    async with editor_in(repo.root) as editor:
        editor.open(tax)
        await editor.remember(tax, 4, 5, "Rounds once")
        with app.store.transaction():
            editor.type(tax, span(0, 0, 0, 0), "\n")
            editor.notify("focus", uri=tax.as_uri())
            assert "Rounds once" in await asyncio.wait_for(editor.hover(tax, 6), 20)
        assert (await editor.command("status"))["contexts"][0]["name"] == "billing"


async def test_commands_give_what_the_terminal_prints(repo, tax, cli):
    async with editor_in(repo.root) as editor:
        note = await editor.command("remember", text="Use tabs", kind="preference", **{"global": True})
        assert note["scope"] == "global"
        assert await editor.command("notes") == cli.json("notes")
        assert (await editor.command("edit", id=note["id"], text="Use spaces"))["text"] == "Use spaces"
        assert (await editor.command("context.start", name="VAT report"))["name"] == "vat-report"
        assert await editor.command("save") == cli.json("saves")[0]
        on_code = await editor.command("remember", text="Rounds once", at="src/billing/tax.py:4-5")
        assert on_code["anchor"]["end_line"] == 5
        for forgotten in (note, on_code):
            await editor.command("forget", id=forgotten["id"])
        assert cli.json("notes") == []


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("remember", {"text": "  "}, "needs some text"),
        ("remember", {}, "text"),
        ("remember", {"text": "x", "range": {"start": 1}, "uri": "FILE"}, "not an LSP range"),
        ("remember", {"text": "x", "range": span(0, 0, 0, 1), "uri": "untitled:1"}, "save the document"),
        ("notes", {"stale": "perhaps"}, "stale"),
        ("forget", {"id": "nope"}, "no note"),
    ],
)
async def test_bad_arguments_name_their_cause(repo, tax, name, fields, cause):
    fields = {key: tax.as_uri() if value == "FILE" else value for key, value in fields.items()}
    async with editor_in(repo.root) as editor:
        with pytest.raises(JsonRpcException, match=cause):
            await editor.command(name, **fields)
        assert await editor.command("notes") == []


async def test_without_the_extension_the_text_is_written_in_a_scratch_file(repo, tax):
    abilities = types.WindowClientCapabilities(show_document=types.ShowDocumentClientCapabilities(True))
    async with editor_in(repo.root, capabilities=types.ClientCapabilities(window=abilities)) as editor:
        editor.open(tax)
        await editor.run((await editor.actions(tax, 4))[0].command)
        draft = editor.client.shown_documents[0].uri
        editor.open(draft, "")
        for words in ("Rounds", "Rounds once"):
            editor.type(draft, None, words)
            told = editor.client.protocol.wait_for_notification_async(types.WINDOW_SHOW_MESSAGE)
            editor.save(draft)
            await told
        (note,) = await editor.command("notes")
        assert (note["text"], note["anchor"]["start_line"]) == ("Rounds once", 4)


async def test_a_bad_setting_is_reported_and_a_good_one_applies(repo, tax):
    options = {"settings": {"notes.code_lens": False, "saves.lines": "many"}}
    async with editor_in(repo.root, options=options) as editor:
        editor.open(tax)
        await editor.remember(tax, 4, 5, "Rounds once")
        await editor.status_where(lambda status: True)
        assert not await editor.lenses(tax)
        (told,) = editor.client.messages
        assert "editor settings: saves.lines" in told.message


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux shows another process's files so")
async def test_nothing_waits_on_the_standard_input_which_would_hang_numpy_on_windows(repo):
    async with editor_in(repo.root) as editor:
        assert os.readlink(f"/proc/{editor.client._server.pid}/fd/0") == os.devnull


def test_the_server_ends_when_its_input_closes(repo):
    assert subprocess.run([*BACKSTORY, "lsp"], cwd=repo.root, input=b"", timeout=60).returncode == 0
