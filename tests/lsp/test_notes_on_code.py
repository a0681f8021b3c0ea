"""Notes on code through the real language server."""

import json
import re
from urllib.parse import unquote

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from support.billing import BILLING, TAX, TAX_LINES
from support.lsp import editor_in, span

from backstory.features import notes
from backstory.model import Note


@pytest.fixture
def billing(repo):
    repo.provide("Add billing", {"billing.py": BILLING, "taxes.py": "import math\n\n\n"})
    return repo.root / "billing.py"


async def titles(editor, file, where, trigger):
    context = types.CodeActionContext([], trigger_kind=trigger)
    params = types.CodeActionParams(types.TextDocumentIdentifier(file.as_uri()), where, context)
    return [
        action.title.split(":")[0] for action in await editor.client.text_document_code_action_async(params)
    ]


async def test_a_changed_note_shows_the_difference_and_can_be_confirmed(repo, billing):
    automatic, cursor = types.CodeActionTriggerKind.Automatic, span(9, 0, 9, 0)
    async with editor_in(repo.root) as editor:
        editor.open(billing)
        note = await editor.remember(billing, *TAX_LINES, "Rounds [once](command:evil) $(alert)")
        assert (await editor.hover(billing, 8)).startswith("**Note** · just now\n\nRounds")
        assert await titles(editor, billing, cursor, automatic) == []
        assert await titles(editor, billing, span(9, 0, 9, 5), automatic) == ["Remember this"]

        editor.type(billing, span(9, 23, 9, 23), " + FEE")
        editor.notify("focus", uri=billing.as_uri())
        hover = await editor.hover(billing, 8)
        assert "-    return total * rate\n+    return total * rate + FEE" in hover
        links = dict(re.findall(r"(?<!\\)\]\(command:([\w.]+)\?([^)]*)\)", hover))
        assert list(links) == ["backstory.confirm", "backstory.edit", "backstory.forget"]
        (lens,) = await editor.lenses(billing)
        assert "changed" in lens.command.title
        assert "$(" not in lens.command.title
        assert (await titles(editor, billing, cursor, automatic))[:3] == ["Confirm", "Edit", "Forget"]
        assert (await editor.command("changes", id=note["id"]))["current"].endswith("+ FEE")

        (fields,) = json.loads(unquote(links["backstory.confirm"]))
        assert (await editor.command("confirm", **fields))["anchor"]["state"] == "fresh"
        assert "has changed" not in await editor.hover(billing, 8)
        assert await editor.command("notes", stale=True) == []


async def test_a_note_follows_a_function_between_unsaved_files_and_back(repo, billing):
    taxes = repo.root / "taxes.py"
    async with editor_in(repo.root) as editor:
        editor.open(billing)
        editor.open(taxes)
        await editor.remember(billing, *TAX_LINES, "Rounds once")
        assert (len(await editor.lenses(billing)), await editor.lenses(taxes)) == (1, ())

        editor.type(taxes, span(3, 0, 3, 0), TAX)
        assert await editor.hover(taxes, 5) is None, "a copy is not a move"
        editor.type(billing, span(5, 0, 12, 0), "")
        assert "Rounds once" in await editor.hover(taxes, 5)
        assert await editor.lenses(billing) == ()
        (note,) = await editor.command("notes")
        assert note["anchor"] == {"path": "taxes.py", "start_line": 4, "end_line": 8, "state": "fresh"}

        editor.type(billing, span(5, 0, 5, 0), TAX)
        assert await editor.hover(taxes, 5) is None
        assert "Rounds once" in await editor.hover(billing, 7)


async def test_a_note_follows_a_move_on_disk_and_a_gone_one_is_attached_again(repo, billing):
    taxes = repo.root / "taxes.py"
    async with editor_in(repo.root) as editor:
        editor.open(taxes)
        note = await editor.remember(billing, *TAX_LINES, "Rounds once")
        editor.type(taxes, None, TAX)
        assert await editor.lenses(taxes) == ()
        billing.write_text(BILLING.replace(TAX, ""))
        (lens,) = await editor.lenses(taxes)
        await editor.run(lens.command)
        assert "Rounds once" in [message.message for message in editor.client.messages]

        editor.type(taxes, None, "RATE = 0.2\n")
        assert (await editor.command("notes"))[0]["anchor"]["state"] == "gone"
        await editor.command("attach", id=note["id"], uri=taxes.as_uri(), range=span(0, 0, 1, 0))
        assert "Rounds once" in await editor.hover(taxes, 1)


async def test_a_line_retyped_beyond_recognition_outlasts_new_notes_and_can_be_confirmed(repo, billing):
    async with editor_in(repo.root) as editor:
        editor.open(billing)
        note = await editor.remember(billing, 10, 10, "Rounds once")
        for column, end, text in [
            (0, 0, ""),
            (11, 16, "gross"),
            (19, 23, "share_of(zone)"),
            (4, 10, "yield"),
            (16, 17, "/"),
        ]:
            editor.type(billing, span(9, column, 9, end), text)
            assert "Rounds once" in await editor.hover(billing, 10)
        await editor.command("remember", text="Something else")
        assert "Rounds once" in await editor.hover(billing, 10)
        assert (await editor.command("confirm", id=note["id"]))["anchor"]["start_line"] == 10


LONG = "Rounds `once`, at the end.\n\n" + "\n\n".join(f"Reason number {n}." for n in range(20))


async def test_a_hover_is_brief_and_several_notes_offer_one_action_each(repo, billing):
    async with editor_in(repo.root) as editor:
        editor.open(billing)
        await editor.remember(billing, *TAX_LINES, LONG)
        assert "Reason number 19" in await editor.hover(billing, TAX_LINES[0])
        assert "Reason number 9" not in await editor.hover(billing, 8)

        editor.notify("focus", uri=billing.as_uri())
        heading, *body = (await editor.hover(billing, TAX_LINES[0])).split("\n\n")
        assert re.findall(r"\[(.*?)\]", heading) == ["Edit", "Forget", "Read all"]
        assert (body[0], len(body)) == ("Rounds `once`, at the end.", 6)
        (lens,) = await editor.lenses(billing)
        assert lens.command.title.startswith("✎ Rounds once, at the end.")

        await editor.remember(billing, 8, 9, "Sum first", kind="task")
        await editor.remember(billing, 8, 8, "Never negative")
        offered = await titles(editor, billing, span(7, 0, 7, 0), types.CodeActionTriggerKind.Invoked)
        assert offered[:4] == ["Remember this", "Edit", "Done", "Edit"]
        assert len(offered) == 6


async def test_rewording_settles_a_changed_note_and_attaching_can_be_undone(repo, billing):
    async with editor_in(repo.root) as editor:
        editor.open(billing)
        note = await editor.remember(billing, *TAX_LINES, "Rounds once")
        editor.type(billing, span(9, 23, 9, 23), " + FEE")
        changed = (await editor.command("edit", id=note["id"], text="Rounds twice"))["anchor"]
        assert changed["state"] == "changed"

        await editor.command("attach", id=note["id"], uri=billing.as_uri(), range=span(0, 0, 1, 0))
        assert (await editor.command("attach.undo", id=note["id"]))["anchor"] == changed
        with pytest.raises(JsonRpcException, match="nothing to undo"):
            await editor.command("attach.undo", id=note["id"])

        settled = await editor.command("edit", id=note["id"], text="Adds the fee", confirm=True)
        assert (settled["text"], settled["anchor"]) == ("Adds the fee", changed | {"state": "fresh"})
        editor.type(billing, None, "")
        gone = await editor.command("edit", id=note["id"], text="Added the fee", confirm=True)
        assert (gone["text"], gone["anchor"]["state"]) == ("Added the fee", "gone")


async def test_a_note_typed_on_the_empty_last_line_is_kept_and_a_notebook_says_why_not(repo, billing):
    async with editor_in(repo.root) as editor:
        editor.open(billing)
        last = BILLING.count("\n")
        where = span(last, 0, last, 0)
        note = await editor.command("remember", uri=billing.as_uri(), range=where, text="Add refunds")
        assert (note["text"], note["anchor"]) == ("Add refunds", None)
        with pytest.raises(JsonRpcException, match="notebook's cells cannot take notes"):
            await editor.command("remember", uri="vscode-notebook-cell:/a.ipynb#W0", range=where, text="Slow")


async def test_a_discarded_note_is_not_gathered_again_and_can_come_back(repo, app):
    memory = app.open(repo.root)
    gathered = notes.gather(memory, Note("Run the migrations first"))
    async with editor_in(repo.root) as editor:
        await editor.command("discard", id=gathered.id)
        assert notes.gather(memory, Note("Run the migrations first")) is None
        assert await editor.command("notes") == []
        await editor.command("discard.undo", id=gathered.id)
        assert [note["id"] for note in await editor.command("notes", automatic=True)] == [gathered.id]


async def test_undo_takes_back_the_import_that_it_names(repo, tmp_path):
    async with editor_in(repo.root) as editor:

        async def imported(text):
            file = tmp_path / f"{text}.jsonl"
            file.write_text(json.dumps({"text": text}))
            return (await editor.command("import", path=str(file)))["id"]

        first, second = await imported("first"), await imported("second")
        await editor.command("import.undo", id=first)
        assert [note["text"] for note in await editor.command("notes")] == ["second"]
        await editor.command("import.undo", id=second)
        await imported("third")
        with pytest.raises(JsonRpcException, match="already undone"):
            await editor.command("import.undo", id=first)
