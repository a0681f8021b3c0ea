"""Takes the README's picture: `npm run build`, then `python -m system.editor.picture` in tests/."""

import os
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect
from support.desk import Desk
from support.tools import ROOT

NOTES = [
    ("The first people in the list pay the odd cents", "--at", "billing/money.py:12-14"),
    ("Handle currencies without cents", "--kind", "task", "--context", "feature-rounding"),
    ("Never store money as a float", "--critical"),
]
COMMIT = """Use one payer instead of none for guest carts

A guest cart has no members, so splitting it would divide by zero."""


def take_picture(desk):
    desk.use_checkout_server()
    desk.vscode.configure(
        "User", {"editor.hover.above": False, "window.commandCenter": False, "window.title": "shop"}
    )
    desk.shop.git("switch", "-c", "feature/rounding")
    for note in NOTES:
        desk.ask("remember", *note)
    with desk.window(viewport={"width": 1200, "height": 680}, device_scale_factor=1.5) as window:
        window.ready().select("billing/money.py", 6, 9)
        window.remember("Round half-even: the bank's ledger does, and totals must match to the cent")
        window.open("billing/money.py", 13)
        window.keys.press("End")
        window.keys.press("ArrowLeft")
        window.keys.insert_text(" or 1")
        window.save()
        desk.shop.clock = time.time
        desk.shop.commit(COMMIT)
        window.command("Backstory: Close Chapter")
        window.reply("Close the chapter", "Totals match the bank's ledger")
        expect(window.view("Chapters").get_by_role("treeitem")).to_be_visible()
        expect(window.status_bar).not_to_contain_text("✓")
        window.hover("range", showing="Confirm")
        window.page.screenshot(path=ROOT / "docs/images/editor.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"BACKSTORY_HOME": f"{folder}/memory", "BACKSTORY_RECALL__BY_MEANING": "false"}
        take_picture(Desk(Path(folder)))
