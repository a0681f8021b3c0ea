"""The backstory of code through the real language server, the terminal and the agents' tool."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest
from lsprotocol import types
from support.lsp import editor_in, span

from backstory.commands import tools
from backstory.formats.uris import spelled_path

TAX = "def tax(total):\n    return round(total * RATE)\n"


@pytest.fixture
def tax(repo):
    repo.commit("Round the tax once\n\nThe tax office does so.", {"tax.py": TAX})
    repo.commit("Add the rate", {"tax.py": TAX + "\n\nRATE = 0.2\n"})
    return repo.root / "tax.py"


def subjects(found):
    return [source["text"].split("\n")[0] for source in found["sources"]]


async def test_a_range_and_a_symbol_are_read_from_the_unsaved_text(repo, tax):
    async with editor_in(repo.root) as editor:
        editor.open(tax)
        editor.type(tax, span(0, 0, 0, 0), "import math\n\n\n\n")
        by_range = await editor.command("why", uri=tax.as_uri(), range=span(4, 0, 5, 9))
        assert (by_range["start_line"], subjects(by_range)) == (5, ["Round the tax once"])
        assert await editor.command("why", at="tax.py:tax") == by_range


@pytest.mark.parametrize("opens_files", [True, False])
async def test_the_code_action_shows_the_answer_in_any_editor(repo, tax, opens_files):
    abilities = types.WindowClientCapabilities(
        show_document=types.ShowDocumentClientCapabilities(opens_files)
    )
    async with editor_in(repo.root, capabilities=types.ClientCapabilities(window=abilities)) as editor:
        editor.open(tax)
        (action,) = [each for each in await editor.actions(tax, 2) if each.title == "Why is this here?"]
        await editor.run(action.command)
        await editor.hover(tax, 1)
        if opens_files:
            shown = Path(spelled_path(editor.client.shown_documents[0].uri)).read_text()
        else:
            shown = editor.client.messages[-1].message
        assert "The tax office does so." in shown


def test_the_terminal_needs_no_index(cli, tax):
    assert "The tax office does so." in cli("why", "tax.py:tax")
    assert subjects(cli.json("why", "tax.py:5:1")) == ["Add the rate"]
    whole = cli.json("why", "tax.py")
    assert (whole["start_line"], whole["end_line"], len(whole["sources"])) == (None, None, 2)
    assert "defines no vat" in cli.error("why", "tax.py:vat")
    assert "no text file" in cli.error("why", "vat.py:1")


def test_an_agent_gets_the_commit_fenced_with_its_id(app, memory, repo, tax):
    answer = tools.answer(app, memory, "why", {"at": "tax.py:2"})
    assert f"[commit {repo.git('rev-parse', 'HEAD~')[:10]}]\n```\nRound the tax once\n" in answer


async def test_reading_a_long_history_shows_its_progress(repo):
    commit = "commit refs/heads/main\ncommitter T <t@example.com> 1700000000 +0000\ndata 4\nWork\n"
    subprocess.run(
        ["git", "fast-import", "--quiet", "--force"], cwd=repo.root, input=commit.encode() * 2000, check=True
    )
    capabilities = types.ClientCapabilities(window=types.WindowClientCapabilities(work_done_progress=True))
    async with editor_in(repo.root, capabilities=capabilities) as editor, asyncio.timeout(120):
        reports = editor.client.progress_reports
        while not any(each.kind == "end" for told in reports.values() for each in told):
            await asyncio.sleep(0.05)
    [told] = reports.values()
    assert [each.message for each in told[:-1]] == [f"Reading commits, {n:,} to go" for n in (1800, 600)]


async def test_a_saved_file_of_backstorys_own_is_not_called_unsaved(repo, tax):
    async with editor_in(repo.root) as editor:
        own = Path(os.environ["BACKSTORY_HOME"], "projects", "session-context.md")
        with pytest.raises(Exception, match="outside the window's projects"):
            await editor.command("view.why", uri=own.as_uri(), range=span(0, 0, 0, 1))
