import pytest
from playwright.sync_api import expect
from support.code_server import eventually
from support.desk import MONEY

pytestmark = pytest.mark.editor

WHY = "Round half-even: the bank's ledger does"


def anchors(desk):
    return [(note["anchor"]["path"], note["anchor"]["state"]) for note in desk.ask("notes")]


def test_a_note_follows_its_function_into_another_file_and_is_reviewed(desk):
    with desk.window() as window:
        window.ready().select("billing/money.py", 6, 9)
        window.remember(WHY)
        window.keys.press("ControlOrMeta+X")
        window.save()
        window.open("billing/invoice.py", 6)
        window.keys.press("ControlOrMeta+V")
        window.save()
        window.hover("scaleb", showing=WHY)
        assert anchors(desk) == [("billing/invoice.py", "fresh")]

        window.open("billing/invoice.py", 7)
        window.keys.press("End")
        window.keys.type(" + 1")
        window.save()
        window.hover("scaleb", showing="changed")
        window.command("Backstory: Review Stale Notes")
        expect(window.page.locator(".monaco-diff-editor")).to_contain_text("+ 1")
        window.choose("Confirm")
        eventually(lambda: anchors(desk) == [("billing/invoice.py", "fresh")])


def test_a_gone_note_is_attached_again_and_edited_from_its_hover(desk):
    desk.ask(
        "remember", "Nobody pays [a cent](command:backstory.pause) more", "--at", "billing/money.py:12-14"
    )
    lines = MONEY.splitlines(keepends=True)
    desk.shop.write("billing/money.py", "".join(lines[:11] + lines[16:]))
    with desk.window() as window:
        window.ready().select("billing/money.py", 6, 9)
        stale = window.view("Notes").get_by_role("treeitem", name="Nobody pays").first
        expect(stale).to_contain_text("code gone")
        window.act_on(stale, "Attach Note to Selection")
        hover = window.hover("scaleb", showing="[a cent](command:backstory.pause)")
        expect(hover.locator('a[data-href*="pause"]')).to_have_count(0)

        hover.get_by_text("Edit", exact=True).click()
        window.reply("Edit note", WHY)
        expect(window.lenses.first).to_contain_text("Round half-even")


def test_a_typescript_error_that_was_fixed_once_offers_its_fix_the_second_time(desk):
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
        window.hover("boxes", showing='Number("3")')
        window.page.locator(".view-line").get_by_text("boxes").first.click()
        window.code_action("Known fix")
        expect(window.tab).to_contain_text("Known fix")
        expect(window.page.locator(".editor-instance")).to_contain_text('Number("3")')

        window.act_on(window.view("Gathered").get_by_role("treeitem").first, "Keep")
        eventually(lambda: desk.ask("notes", "--kind", "solution")[0]["source"] == "user")
