import re

import pytest
from playwright.sync_api import expect
from support.code_server import eventually
from support.desk import MONEY

pytestmark = pytest.mark.editor

WHY = "Round half-even: the bank's ledger does"


def anchors(desk):
    return [(note["anchor"]["path"], note["anchor"]["state"]) for note in desk.ask("notes")]


def texts(desk, *options):
    return [note["text"] for note in desk.ask("notes", *options)]


def test_a_note_follows_its_function_into_another_file_and_is_reviewed(desk):
    with desk.window() as window:
        window.ready().select("billing/money.py", 6, 9)
        window.keys.press("Shift+Alt+M")
        window.expect_box("Remember this on lines 6–9")
        window.keys.insert_text(WHY)
        with desk.vscode.stalled():  # The next note is begun before the first is saved.
            window.keys.press("Enter")
            window.page.locator(".view-line").get_by_text("import").click()
            window.keys.press("Shift+Alt+M")
        window.expect_box("Remember this on line 3")
        assert [note["anchor"]["start_line"] for note in desk.ask("notes")] == [6]
        window.keys.press("Escape")
        expect(window.box).to_have_count(0)
        window.select("billing/money.py", 6, 9)
        window.keys.press("ControlOrMeta+X")
        window.save()
        window.open("billing/invoice.py", 6)
        expect(window.page.locator('.monaco-editor.focused[data-uri$="invoice.py"]')).to_be_visible()
        window.keys.press("ControlOrMeta+V")
        window.save()
        window.hover("scaleb", showing=WHY)
        assert anchors(desk) == [("billing/invoice.py", "fresh")]

        # Nothing is saved, so only the gutter can have told the list.
        file = window.view("Notes").get_by_role("treeitem", name="invoice.py").first
        expect(file).to_contain_text("1 note · billing")
        window.open("billing/invoice.py", 7)
        window.keys.press("End")
        window.keys.type(" + 1")
        expect(file).to_contain_text("1 note · 1 changed")
        window.save()
        window.hover("scaleb", showing="changed")
        window.look("changed")

        window.command("Backstory: Review Stale Notes")
        window.expect_box("Stale note 1 of 1", WHY)
        expect(window.page.locator(".monaco-diff-editor")).to_contain_text("+ 1")
        line_end = window.page.locator(".modified .view-line").get_by_text("ROUND_HALF_EVEN").last
        expect(line_end).to_be_in_viewport(ratio=0.99)
        expect(window.picker).to_be_hidden()
        window.look("review")
        window.keys.press("Enter")
        eventually(lambda: anchors(desk) == [("billing/invoice.py", "fresh")])

        window.open("billing/invoice.py", 7)
        window.keys.press("End")
        window.keys.type("0")
        window.save()
        window.hover("scaleb", showing="changed").get_by_text("Edit", exact=True).click()
        window.expect_box("Edit note", WHY)
        window.keys.insert_text(", plus a fee")
        window.keys.press("Enter")
        eventually(lambda: anchors(desk) == [("billing/invoice.py", "fresh")])
        assert texts(desk) == [f"{WHY}, plus a fee"]


def test_writing_a_long_note_loses_nothing_and_it_reads_as_markdown(desk):
    pasted = "```python\nto_cents(price)\n```\n\n![pixel](https://example.invalid/a.png) <b>bold</b>"
    pasted += "".join(f"\n\nReason {number}" for number in range(9))
    with desk.window() as window:
        window.ready().select("billing/money.py", 6, 9)
        window.keys.press("Shift+Alt+M")
        window.expect_box("Remember this on lines 6–9")
        window.keys.insert_text("Call `scaleb` once")
        window.keys.press("Escape")
        expect(window.status_bar).to_contain_text("Not saved")
        expect(window.box).to_have_count(0)
        window.keys.press("Shift+Alt+M")
        window.expect_box("Remember this on lines 6–9", "Call `scaleb` once")
        window.keys.press("Shift+Enter")
        window.keys.press("Shift+Enter")
        window.paste(pasted)
        # A paste waits for extensions, and the box may be scrolled to either end of it.
        expect(window.box.locator(".monaco-editor.focused")).to_contain_text(re.compile("to_cents|Reason"))
        expect(window.page.locator(".comments-panel")).to_have_count(0)
        window.look("writing")
        window.press_in_box("Save as Decision")
        eventually(lambda: texts(desk, "--kind", "decision") == [f"Call `scaleb` once\n\n{pasted}"])

        expect(window.lenses.first).to_contain_text("Decision · Call scaleb once")
        hover = window.hover("ROUND_HALF_EVEN)", showing="Read all")
        expect(hover.locator("code").first).to_have_text("scaleb")
        expect(hover).to_contain_text("<b>bold</b>")
        expect(hover).not_to_contain_text("Reason 8")
        expect(hover.locator("img")).to_have_count(0)
        window.view("Notes")
        window.hover("ROUND_HALF_EVEN)", showing="Read all")
        window.look("hover")
        window.view("Notes").get_by_role("treeitem", name="Call scaleb once").hover()
        expect(window.page.locator(".workbench-hover code").first).to_have_text("scaleb")
        window.look("tooltip")

        window.open("billing/money.py", 21)
        window.keys.press("Shift+Alt+M")
        window.expect_box("Remember this for the project")
        expect(window.page.locator(".view-line").get_by_text("format_price")).to_be_in_viewport()
        window.press_in_box("Save as Task")
        expect(window.box.locator(".author")).to_have_text("Task")
        window.write_note("Handle the yen")
        assert texts(desk, "--kind", "task") == ["Handle the yen"]

        window.act_on(window.view("Notes").get_by_role("treeitem", name="Handle the yen"), "Edit Note")
        window.expect_box("Edit note", "Handle the yen")
        window.press_in_box("Options…")
        window.choose("Critical")
        expect(window.box.locator(".author")).to_contain_text("in every brief")
        window.expect_box("Edit note", "Handle the yen")
        window.keys.press("Enter")
        eventually(lambda: desk.ask("notes", "--kind", "task")[0]["critical"])

        window.open("billing/money.py", 8)
        window.hover("ROUND_HALF_EVEN)", showing="Read all").get_by_text("Read all").click()
        expect(window.webview()).to_contain_text("Reason 8")

        window.command("Create: New Jupyter Notebook")
        expect(window.page.locator(".notebookOverlay:visible")).to_be_visible()
        window.command("Backstory: Remember This")
        window.expect_box("A notebook's cells cannot take notes")
        window.write_note("The report is slow")
        assert "The report is slow" in texts(desk)


def test_a_gone_note_is_attached_to_chosen_code_and_that_can_be_undone(desk):
    desk.ask(
        "remember", "Nobody pays [a cent](command:backstory.pause) more", "--at", "billing/money.py:12-14"
    )
    lines = MONEY.splitlines(keepends=True)
    desk.shop.write("billing/money.py", "".join(lines[:11] + lines[16:]))
    with desk.window() as window:
        window.ready().select("billing/money.py", 1, 1)
        stale = window.view("Notes").get_by_role("treeitem", name="Nobody pays").first
        expect(stale).to_contain_text("code gone")
        window.act_on(stale, "Attach Note to Other Code")
        expect(window.status_bar).to_contain_text("to the selection")
        window.select("billing/money.py", 6, 9)
        assert anchors(desk) == [("billing/money.py", "gone")]
        window.look("attaching")
        window.keys.press("Enter")
        expect(window.toasts).to_contain_text("to billing/money.py:6")
        hover = window.hover("scaleb", showing="[a cent](command:backstory.pause)")
        expect(hover.locator('a[data-href*="pause"]')).to_have_count(0)
        window.undo()
        expect(stale).to_contain_text("code gone")

        window.command("Backstory: Review Stale Notes")
        window.expect_box("code gone from billing/money.py", "Nobody pays")
        window.look("gone")
        window.keys.press("Enter")
        expect(window.status_bar).to_contain_text("to the selection")
        window.select("billing/money.py", 6, 9)
        window.status_bar.get_by_text("to the selection").click()
        expect(window.lenses.first).to_contain_text("Nobody pays")
        expect(window.tab).not_to_have_class(re.compile("dirty"))


def test_a_typescript_error_that_was_fixed_once_offers_its_fix_the_second_time(desk):
    for text in ("Counted in May", "The cellar is left out", "Ask the warehouse first"):
        desk.ask("remember", text, "--at", "web/stock.ts:1")
    with desk.window() as window:
        errors = window.ready().page.locator(".squiggly-error")
        window.open("web/cart.ts")
        expect(errors).to_have_count(1)
        window.keys.press("ControlOrMeta+End")
        window.keys.press("Enter")
        window.save()
        window.open("web/cart.ts")
        window.keys.press("Shift+End")
        window.keys.insert_text('export const count: number = Number("3");')
        expect(errors).to_have_count(0)
        window.save()
        eventually(lambda: desk.ask("notes", "--kind", "solution"))

        window.open("web/stock.ts", 2)
        window.keys.insert_text('export const boxes: number = "12";')
        expect(errors).to_have_count(1)
        both = window.hover("shelves", showing=re.compile("const shelves.*Counted in May", re.DOTALL))
        expect(both.locator(".hover-row").first).to_contain_text("const shelves")
        window.hover("boxes", showing='Number("3")')
        window.page.locator(".view-line").get_by_text("boxes").first.click()
        window.code_action("Known fix")
        expect(window.tab).to_contain_text("Known fix")
        expect(window.webview().locator(".added")).to_contain_text('Number("3")')

        window.act_on(window.view("Gathered").get_by_role("treeitem").first, "Discard")
        eventually(lambda: not desk.ask("notes", "--kind", "solution"))
        window.undo()
        window.act_on(window.view("Gathered").get_by_role("treeitem").first, "Keep")
        eventually(lambda: desk.ask("notes", "--kind", "solution")[0]["source"] == "user")
