"""An afternoon with a failing test and a hot fix, and the window that is opened after it."""

import re
import time
from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.code_server import eventually

from backstory.app import App

pytestmark = pytest.mark.editor

CHECK = """\
#!/bin/sh
grep -q "REFUND_DAYS = 30" billing/invoice.py && { echo "1 passed in 0.01s"; sleep 0.2; exit 0; }
echo "FAILED tests/test_refunds.py::test_period - ValueError: the law wants thirty days"
echo "1 failed in 0.01s"
sleep 0.2; exit 1
"""
TEST = "from billing.invoice import REFUND_DAYS\n\n\ndef test_period():\n    assert REFUND_DAYS == 30\n"


def type_at(window, name, line, text):
    window.open(name, line)
    window.keys.insert_text(text)
    window.save()


def rewrite(window, name, line, text):
    window.open(name, line)
    window.keys.press("Shift+End")
    window.keys.insert_text(text)
    window.save()


def failed_runs():
    with closing(App().store) as store:
        return store.value("SELECT count(*) FROM events WHERE kind = 'command' AND data LIKE '%1 failed%'")


@pytest.mark.usefixtures("midday")
def test_where_was_i_is_live_resumes_its_branch_and_comes_back_with_the_window(desk):
    shop = desk.shop
    shop.write("pytest", CHECK).chmod(0o755)
    shop.commit("Test the refund period", {"tests/test_refunds.py": TEST})
    shop.git("switch", "-c", "feature/refunds")
    shop.clock = time.time
    with desk.window() as window:
        type_at(window.ready(), "billing/invoice.py", 4, "REFUND_DAYS = 14\n")
        type_at(window, "billing/money.py", 16, "# A refund is negative.")
        window.run("./pytest")
        expect(window.status).to_contain_text("1 failing")
        expect(window.status).not_to_contain_text("refunds")
        # A restored terminal looks ready while its shell has yet to draw the prompt again.
        window.command("Terminal: Kill All Terminals")

        window.status.hover()
        tooltip = window.page.locator(".workbench-hover")
        expect(tooltip).to_contain_text("test_period")
        window.look("status")
        tooltip.get_by_text("Where was I?").click()
        page = window.webview()
        expect(page.locator(".edited")).to_have_text(["REFUND_DAYS = 14", "# A refund is negative."])
        desk.ask("remember", "Refund `shipping` <b>too</b>", "--kind", "task")
        expect(page).to_contain_text("Refund shipping <b>too</b>")
        expect(window.status).to_contain_text("1 task")
        expect(page).not_to_contain_text(re.compile(r"\b[0-9a-f]{7,}\b"))
        window.look("where")
        page.get_by_role("link", name="test_period").click()
        window.expect_cursor("test_refunds.py", 4)

        shop.git("stash")
        shop.git("switch", "-c", "hotfix", "main")
        shop.commit("Count the shelves again", {"web/stock.ts": "export const shelves = 5;\n"})
        shop.write("web/stock.ts", "export const shelves = 6;\n")
        window.command("Backstory: Where Was I?")
        page.get_by_role("button", name="Resume feature/refunds").click()
        dialog = window.page.locator(".monaco-dialog-box")
        expect(dialog).to_contain_text("You are on hotfix. Not committed: web/stock.ts")
        window.look("resume")
        dialog.get_by_role("button", name="Cancel").click()
        window.look("where-after-hot-fix")
        assert shop.git("status", "--short", "--branch") == "## hotfix\n M web/stock.ts"
        page.get_by_role("button", name="Resume feature/refunds").click()
        dialog.get_by_role("button", name="Stash and Switch").click()
        window.toasts.get_by_role("button", name="Bring It Back").click()
        expect(window.status_bar).to_contain_text("stashed work is back")
        window.expect_cursor("money.py", 16)
        assert shop.git("status", "--short", "--branch").startswith(
            "## feature/refunds\n M billing/invoice.py"
        )
        assert "shelves = 6" in shop.git("stash", "show", "-p")

        window.command("Backstory: Show Stand-up")
        page.get_by_role("button", name="Today").click()
        expect(page.locator(".chosen")).to_have_text("Today")
        done = page.get_by_role("region", name="Done")
        expect(done.get_by_role("link")).to_have_text(["Count the shelves again"])
        expect(done).not_to_contain_text("invoice")
        window.look("standup")
        done.get_by_role("link").click()
        page.get_by_role("link", name="web/stock.ts").click()
        diff = window.page.locator(".monaco-diff-editor")
        expect(diff).to_contain_text("shelves = 5")
        window.command("View: Keep Editor")
        window.command("Backstory: Show Timeline")
        expect(page.locator(".hours i").first).to_be_visible()
        window.look("timeline")
        window.command("Backstory: Close Chapter")
        window.reply("Close the chapter", "Began the refund period")
        window.view("Chapters").get_by_role("treeitem", name="Began the refund").click()
        expect(page).to_contain_text("Began the refund period")
        window.look("chapter")

        expect(window.reload(desk.vscode).webview()).to_contain_text("Began the refund period")
        window.page.get_by_role("tab", name="before ↔ after").click()
        expect(diff).to_contain_text("shelves = 5")
        window.command("Backstory: Show Stand-up")
        expect(page).to_contain_text("Count the shelves again")
        expect(window.page.get_by_role("tab", name="Stand-up")).to_have_count(1)
        window.page.get_by_role("tab", name="Where was I?").click()
        page.get_by_role("link", name="Mark as done").click()
        expect(window.status).not_to_contain_text("task")
        expect(page).not_to_contain_text("Refund shipping")
        window.page.get_by_role("tab", name="Timeline").click()
        page.locator("summary", has_text="Began the refund").click()
        page.get_by_role("link", name="billing/invoice.py").first.click()
        expect(window.tab).to_contain_text("invoice.py")

        offer = window.status_bar.get_by_text("Known fix: REFUND_DAYS = 30")
        # A cure that spans a checkout is not trusted, so it must fail anew.
        window.run("./pytest")
        eventually(lambda: failed_runs() == 2)
        rewrite(window, "billing/invoice.py", 4, "REFUND_DAYS = 30")
        window.run("./pytest")
        eventually(lambda: desk.ask("notes", "--kind", "solution"))
        expect(window.status).not_to_contain_text("failing")
        rewrite(window, "billing/invoice.py", 4, "REFUND_DAYS = 14")
        expect(offer).to_have_count(0)
        window.run("./pytest")
        expect(offer).to_be_visible()
        expect(window.toasts).to_have_count(0)
        offer.click()
        expect(page.locator(".added")).to_have_text("+REFUND_DAYS = 30")
        window.look("known-fix")
