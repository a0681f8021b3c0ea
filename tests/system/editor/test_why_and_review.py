"""What memory says about code that is there, and about a change to it."""

import re
import time

import pytest
from playwright.sync_api import expect
from support.agent import Agent
from support.code_server import eventually
from support.desk import MONEY

pytestmark = pytest.mark.editor

GUESTS = "Use `1` payer for guest carts\n\nA guest cart has no members, so it would divide by zero."
MINUS = 'sign = "-" if cents < 0 else ""', 'sign = "\\N{MINUS SIGN}" if cents < 0 else ""'


def test_why_follows_the_cursor_only_in_sight_and_a_review_is_settled_on_its_page(desk, app):
    shop = desk.shop
    shop.commit(GUESTS, {"billing/money.py": MONEY.replace("cents, people)", "cents, people or 1)")})
    shop.clock = time.time
    agent = Agent(app, shop.root)
    agent.prompt("Screen readers skip the hyphen in a negative price")
    agent.edit("billing/money.py", *MINUS)
    agent.stop("A true minus sign is read aloud.")
    shop.commit("Use a minus sign")
    desk.ask("remember", "The bank rounds half-even", "--at", "billing/money.py:6-9")
    desk.ask("remember", "Money is never a float", "--at", "billing", "--never", "float(")
    desk.vscode.configure("User", {"git.enabled": True})
    sent = desk.overhear_the_editor()

    def rest_on(line):
        """The cursor is reported after a longer rest than the view waits for."""
        window.open("billing/money.py", line)
        window.keys.press("ArrowRight")
        eventually(lambda: f'"position":{{"line":{line - 1},"character":1}}' in sent())

    with desk.window() as window:
        window.ready().open("billing/money.py", 8)
        window.command("Backstory: Why Is This Code So?")
        why, page = window.webview("narrow"), window.webview()
        expect(why.locator("article").first).to_contain_text("The bank rounds half-even")
        window.open("billing/money.py", 13)
        commit = why.locator(".commit", has_text="it would divide by zero")
        expect(commit).to_be_visible()
        expect(why).not_to_contain_text("half-even")
        window.look("why")
        commit.get_by_role("link", name="Diff").click()
        expect(window.page.locator(".monaco-diff-editor")).to_contain_text("people or 1")
        commit.get_by_role("link", name="Use 1 payer for guest carts").click()
        expect(page).to_contain_text("1 changed file")
        window.open("billing/money.py", 19)
        why.get_by_role("link", name="Screen readers skip the hyphen").click()
        expect(page).to_contain_text("A true minus sign is read aloud")
        window.look("conversation")

        window.command("Source Control: Focus on Changes View")
        rest_on(3)
        asked = sent().count("backstory.view.why")
        rest_on(7)
        assert sent().count("backstory.view.why") == asked > 0

        window.keys.press("End")
        window.keys.insert_text(" + float(0)")
        window.save()
        window.page.locator(".pane-header", has_text="Changes").first.hover()
        window.page.get_by_role("button", name="Review Against Memory").first.click()
        changed = page.get_by_role("heading", name="Notes whose code changed")
        expect(changed).to_be_visible()
        expect(page).to_contain_text("Money is never a float")
        for note in desk.ask("notes"):
            expect(page).not_to_contain_text(note["id"][:7])
        window.look("review-change")
        page.get_by_role("link", name="The note still holds").click()
        expect(changed).to_have_count(0)
        page.get_by_role("link", name="billing/money.py:7").first.click()
        window.expect_cursor("money.py", 7)
        expect(window.lenses.last).to_have_text(re.compile(r"^\s*The bank rounds half-even"))

        gathered = window.view("Gathered")
        eventually(lambda: sent().count("backstory.view.why") > asked)
        expect(gathered.get_by_role("treeitem")).to_contain_text(["would divide by zero", "“Use 1 payer"])
        expect(window.lenses).to_have_count(2)
        window.look("gathered")
        gathered.get_by_role("treeitem").last.click()
        expect(window.tab).to_contain_text("Use 1 payer")
