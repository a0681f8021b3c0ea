"""Takes the pictures of the README and the walkthrough.

Run `npm run build`, then `python -m system.editor.picture` in tests/.
"""

import os
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect
from support.desk import MONEY, Desk
from support.tools import ROOT

NOTES = [
    (
        "Round half-even: the bank's ledger does, and totals must match to the cent",
        "--at",
        "billing/money.py:6-9",
    ),
    ("The first people in the list pay the odd cents", "--at", "billing/money.py:12-14"),
    ("Handle currencies without cents", "--kind", "task", "--context", "feature-rounding"),
    ("Never store money as a float", "--critical"),
]
COMMIT = """Use one payer instead of none for guest carts

A guest cart has no members, so splitting it would divide by zero."""


def take_pictures(desk):
    desk.use_checkout_server()
    desk.vscode.configure(
        "User", {"editor.hover.above": False, "window.commandCenter": False, "window.title": "shop"}
    )
    desk.shop.git("switch", "-c", "feature/rounding")
    desk.shop.commit(COMMIT, {"billing/money.py": MONEY.replace("cents, people)", "cents, people or 1)")})
    desk.shop.clock = time.time
    for note in NOTES:
        desk.ask("remember", *note)
    with desk.window(viewport={"width": 1200, "height": 760}, device_scale_factor=1.5) as window:

        def for_walkthrough(step, x, y, width=620, height=400):
            clip = {"x": x, "y": y, "width": width, "height": height}
            window.in_both_themes(ROOT / "extension/walkthrough" / step, clip=clip)

        window.ready().open("billing/invoice.py", 4)
        window.keys.insert_text('ZERO_DECIMAL = {"JPY", "KRW"}')
        window.save()
        window.open("billing/money.py", 18)
        window.keys.press("End")
        window.keys.insert_text("  # The yen has no cents.")
        window.save()
        window.command("Backstory: Where Was I?")
        expect(window.webview().locator(".edited")).to_have_count(2)
        for_walkthrough("return", 350, 70, 850, 560)
        window.command("Backstory: Connect an Agent")
        expect(window.rows.first).to_be_visible()
        for_walkthrough("agents", 300, 30, 600, 200)
        window.keys.press("Escape")

        window.open("billing/money.py", 13)
        window.command("View: Close Other Editors in Group")
        window.command("Backstory: Why Is This Code So?")
        expect(window.webview("narrow")).to_contain_text("divide by zero")
        expect(window.status_bar).not_to_contain_text("✓")
        for_walkthrough("why", 48, 210, 980, 484)
        window.hover("scaleb", showing="Round half-even")
        window.page.screenshot(path=ROOT / "docs/images/editor.png")
        for_walkthrough("remember", 350, 66, 720, 356)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"BACKSTORY_HOME": f"{folder}/memory", "BACKSTORY_RECALL__BY_MEANING": "false"}
        os.environ |= {f"GIT_{role}_NAME": "You" for role in ("AUTHOR", "COMMITTER")}
        os.environ |= {f"GIT_{role}_EMAIL": "you@example.com" for role in ("AUTHOR", "COMMITTER")}
        take_pictures(Desk(Path(folder)))
