import json
import re

import pytest
from playwright.sync_api import expect
from support.code_server import eventually

pytestmark = pytest.mark.editor


def test_each_root_of_an_untrusted_workspace_has_its_own_memory(desk):
    bank = desk.repository("bank")
    workspace = desk.folder / "src/both.code-workspace"
    settings = {"backstory.server.path": "/not/ours", "backstory.tracking.enabled": False}
    workspace.write_text(json.dumps({"folders": [{"path": "shop"}, {"path": "bank"}], "settings": settings}))
    desk.shop.write("orders.py", "ORDERS = []\n")
    bank.git("switch", "-c", "interest")
    bank.write("rates.py", "def yearly(rate):\n    return rate * 12\n")
    desk.vscode.configure("User", {"security.workspace.trust.startupPrompt": "never"})
    with desk.window(workspace, trust_all=False) as window:
        expect(window.ready().status_bar).to_contain_text("Restricted Mode")
        window.select("rates.py", 1, 2)
        expect(window.status).to_contain_text("bank")
        expect(window.status).to_have_attribute("aria-label", re.compile("interest"))
        window.remember("Rates are monthly")
        expect(window.view("Notes")).to_contain_text("Rates are monthly")
        window.open("orders.py")
        expect(window.view("Notes")).not_to_contain_text("Rates are monthly")
    assert [note["text"] for note in desk.ask("notes", repository=bank)] == ["Rates are monthly"]
    assert desk.ask("notes") == []


def test_a_missing_python_is_explained_and_the_walkthrough_sets_everything_up(desk):
    own_server = str(desk.folder / "backstory")
    desk.vscode.configure("Machine", {"backstory.server.path": "", "backstory.server.python": "python2.7"})
    desk.shop.write("memory-bank/systemPatterns.md", "# Patterns\n\n- Invoices go through one queue\n")
    with desk.window() as window:
        expect(window.toasts.filter(has_text="is not Python 3.11 or later")).to_be_visible()
        desk.vscode.configure("Machine", {"backstory.server.path": own_server})
        window.ready().command("Welcome: Open Walkthrough")
        window.choose("Get started with Backstory")

        window.page.get_by_role("button", name="Remember This").click()
        window.expect_box("Remember this on line")
        window.press_in_box("Cancel")
        expect(window.box).to_have_count(0)
        window.command("View: Close Editor")
        window.page.get_by_text("Ask why", exact=True).click()
        picture = window.page.get_by_alt_text("The Why view shows")
        eventually(lambda: picture.evaluate("image => image.naturalWidth"))
        window.look("walkthrough")
        window.page.get_by_role("button", name="Show What History Knows").click()
        expect(window.webview()).to_contain_text("Add billing and the cart")
        window.page.get_by_role("tab", name="Walkthrough").or_(
            window.page.get_by_role("tab", name="Welcome")
        ).click()

        window.page.get_by_text("Bring what you have").click()
        window.page.get_by_role("button", name="Import Memory").click()
        window.choose("memory-bank")
        expect(window.toasts.filter(has_text="Imported 1 item")).to_be_visible()

        window.page.get_by_text("Connect your agents").click()
        window.page.get_by_role("button", name="Connect an Agent").click()
        window.choose("Claude Code")
        window.toasts.get_by_role("button", name="Show Changes").click()
        expect(window.page.locator(".editor-instance")).to_contain_text("hook claude")
        window.command("Backstory: Disconnect an Agent")
        window.choose("Claude Code")
        expect(window.toasts.filter(has_text="Claude Code is disconnected")).to_be_visible()

        window.command("Backstory: Start Team Memory")
        expect(window.tab).to_contain_text(".memory.md")
        desk.shop.git("init", "--bare", desk.folder / "remote.git")
        window.command("Backstory: Sync Between Machines")
        window.reply("Sync between your machines", str(desk.folder / "remote.git"))
        expect(window.toasts.filter(has_text="sent 1 note")).to_be_visible()
