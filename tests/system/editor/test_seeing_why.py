"""The first minute, the Why view, lessons, a known fix in the terminal, and what agents were told."""

import json
import subprocess
import time

import pytest
from playwright.sync_api import expect
from support.agent import payload
from support.code_server import eventually
from support.desk import MONEY
from support.tools import SCRIPTS

pytestmark = pytest.mark.editor

REASON = "A guest cart has no members, so splitting it would divide by zero."
GUESTS = MONEY.replace("divmod(cents, people)", "divmod(cents, people or 1)")
DECISION = "Use whole euros instead of cents for shipping\n\nBecause the carrier bills whole euros."
CHECK = """\
#!/bin/sh
grep -q "^import decimal" billing/invoice.py && echo "1 passed in 0.01s" && exit 0
echo "FAILED tests/test_invoice.py::test_total - NameError: name 'decimal' is not defined"
sleep 0.3; exit 1
"""


def test_from_the_walkthrough_to_a_lines_commit_its_lessons_and_a_known_fix(desk):
    shop = desk.shop
    shop.write("pytest", CHECK).chmod(0o755)
    shop.commit("Cache prices for an hour", {"billing/money.py": MONEY + "CACHE_SECONDS = 3600\n"})
    shop.git("revert", "--no-edit", "HEAD")
    shop.write("pytest", CHECK).chmod(0o755)
    shop.commit(f"Give guest carts one payer\n\n{REASON}", {"billing/money.py": GUESTS})
    shop.clock = time.time
    with desk.window() as window:
        window.ready().command("Welcome: Open Walkthrough")
        window.choose("Get started with Backstory")
        tour = window.page.locator(".gettingStartedDetailsContent")
        picture = window.page.locator(".getting-started-media img")
        eventually(lambda: picture.evaluate("image => image.naturalWidth"))
        window.look("walkthrough")
        tour.get_by_role("button", name="Remember This").click()
        window.write_note("Round half-even: the bank's ledger does")
        [note] = desk.ask("notes", "--file", "billing/money.py")
        assert (note["anchor"]["path"], note["anchor"]["start_line"]) == ("billing/money.py", 6)
        window.command("View: Close All Editor Groups")

        window.command("Backstory: Show What History Knows")
        page, why = window.webview(), window.webview("narrow")
        for known in ("Cache prices for an hour", REASON):
            expect(page).to_contain_text(known)
        window.look("history")
        page.get_by_role("link", name="billing/money.py").click()
        expect(why).to_contain_text("billing/money.py:1")
        window.open("billing/money.py", 6)
        expect(why).to_contain_text("Round half-even")
        window.open("billing/money.py", 13)
        expect(why).to_contain_text(REASON)
        expect(why).not_to_contain_text("Round half-even")
        window.look("why")
        window.hover("to_cents", showing="Round half-even")
        window.look("hover")
        why.get_by_role("link", name="Diff").first.click()
        expect(window.page.locator(".monaco-diff-editor .modified")).to_contain_text("people or 1")
        why.get_by_role("link", name="Give guest carts").click()
        expect(page).to_contain_text("2 changed files")
        window.look("commit")

        shop.commit(DECISION, {"web/stock.ts": "export const shipping = 4;\n"})
        gathered = window.view("Gathered")
        expect(
            gathered.get_by_role("treeitem", name="Open the commit “Use whole euros").first
        ).to_be_visible()
        window.command("Backstory: Review Gathered Notes")
        lesson = page.locator("article", has_text="From the commit “Use whole euros").first
        expect(lesson).to_be_visible()
        window.look("gathered")
        lesson.get_by_role("button", name="Keep").click()
        eventually(lambda: [n for n in desk.ask("notes") if n["source"] == "user" and "euros" in n["text"]])

        read = {"tool_name": "Read", "tool_input": {"file_path": str(shop.root / "billing/money.py")}}
        event = json.dumps(payload(shop.root, "PostToolUse", **read))
        subprocess.run([SCRIPTS / "backstory", "hook", "claude"], input=event, text=True, check=True)
        window.command("Backstory: Show What Agents Were Told")
        page.locator("article", has_text="Round half-even").get_by_role("button", name="Unhelpful").click()
        expect(page).to_contain_text("marked unhelpful")
        window.look("delivered")
        assert [each["id"] for each in desk.ask("delivered") if each["unhelpful"]] == [note["id"]]

        def run_tests(failing):
            window.command("Terminal: Focus on Terminal View")
            expect(window.page.locator(".terminal-command-decoration").first).to_be_visible()
            window.keys.type("./pytest\n")
            (expect(window.status).to_contain_text if failing else expect(window.status).not_to_contain_text)(
                "failing"
            )

        run_tests(failing=True)
        window.open("billing/invoice.py", 2)
        window.keys.insert_text("import decimal\n")
        window.save()
        run_tests(failing=False)
        eventually(lambda: desk.ask("notes", "--kind", "solution"))
        shop.git("checkout", "billing/invoice.py")
        run_tests(failing=True)
        offer = window.status_bar.get_by_text("Known fix: import decimal")
        expect(offer).to_be_visible()
        expect(window.toasts).to_have_count(0)
        window.look("known-fix")
        offer.click()
        expect(window.tab).to_contain_text("Known fix")
