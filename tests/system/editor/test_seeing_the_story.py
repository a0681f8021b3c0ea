import json
import zipfile

import pytest
from playwright.sync_api import expect
from support.code_server import eventually

pytestmark = pytest.mark.editor


CHAT = """
const vscode = require("vscode");
exports.activate = () => vscode.commands.registerCommand("chat.ask", async () => {
  const answer = await vscode.lm.invokeTool("backstory_recall", { input: { query: "odd cents" } });
  vscode.window.showInformationMessage("The tool said " + answer.content[0].value);
});
"""


def install_chat(desk):
    """An extension that calls a language-model tool as the editor's own agent does."""
    manifest = {"name": "chat", "publisher": "test", "version": "1.0.0", "engines": {"vscode": "^1.99.0"}}
    manifest |= {
        "main": "chat.js",
        "contributes": {"commands": [{"command": "chat.ask", "title": "Ask a tool"}]},
    }
    with zipfile.ZipFile(desk.folder / "chat.vsix", "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.writestr("extension/chat.js", CHAT)
    desk.vscode.install(desk.folder / "chat.vsix")


def test_recall_answers_while_typing_opens_the_code_and_serves_the_chat(desk):
    install_chat(desk)
    desk.ask("remember", "The first people pay the odd cents", "--at", "billing/money.py:12-14")
    desk.ask("remember", "Deploy with $(date) in the tag")
    (desk.folder / "link").symlink_to(desk.shop.root)
    with desk.window(desk.folder / "link") as window:
        window.ready().command("Backstory: Recall")
        expect(window.rows).to_have_count(2)
        window.answer("deploy")
        expect(window.rows).to_have_count(1)
        expect(window.rows).to_contain_text("$(date)", use_inner_text=True)
        window.answer("which deploy template fits landscape paper sizes")
        expect(window.picker).to_contain_text("nothing matches clearly, these are the nearest")
        expect(window.rows).to_contain_text(["Deploy with"])
        window.look("nearest")
        window.answer("giraffe")
        expect(window.rows).to_contain_text("Nothing found")
        window.reply("Recall", "who pays an odd cent?")
        window.expect_cursor("money.py", 12)
        expect(window.page.locator(".view-overlays .cdr[class*=TextEditorDecorationType]")).to_have_count(3)
        window.look("found")
        expect(window.page.locator('.monaco-editor[data-uri$="/link/billing/money.py"]')).to_be_visible()
        expect(
            window.page.locator(".glyph-margin-widgets .cgmr[class*=TextEditorDecorationType]")
        ).to_have_count(1)

        window.remember("Never deploy with $(date) in the tag")
        window.toasts.get_by_role("button", name="Supersede It").click()
        eventually(
            lambda: [note["text"][:5] for note in desk.ask("notes") if "tag" in note["text"]] == ["Never"]
        )

        window.command("Ask a tool")
        expect(window.toasts.filter(has_text="The tool said")).to_contain_text("pay the odd cents")


def test_the_sidebar_finishes_promotes_and_resumes(desk):
    with desk.window() as window:
        window.ready()
        expect(window.view("Notes")).to_contain_text("Select some code and say why")
        window.command("Backstory: Switch Context")
        window.reply("What are you working on?", "refunds")
        expect(window.status).to_contain_text("refunds")
        window.open("billing/invoice.py", 3)
        window.keys.type("REFUND_DAYS = 14\n")
        window.save()

        desk.ask("remember", "Refund <b>shipping</b> too", "--kind", "task", "--context", "refunds")
        task = window.view("Contexts").get_by_role("treeitem", name="Refund <b>shipping</b> too")
        window.act_on(task, "Finish Task")
        expect(task).to_have_count(0)

        window.remember("Refunds go back to the card that paid")
        note = window.view("Notes").get_by_role("treeitem", name="Refunds go back")
        window.from_menu(note, "Promote Note", opens="Promote “Refunds go back")
        window.choose("AGENTS.md")
        expect(window.status_bar).to_contain_text("Promoted")
        assert "the card that paid" in (desk.shop.root / "AGENTS.md").read_text()

        window.command("View: Close All Editors")
        expect(window.tab).to_have_count(0)
        window.act_on(window.view("Contexts").get_by_role("treeitem", name="refunds").first, "Resume Context")
        expect(window.tab).to_contain_text("invoice.py")
