import json
import re

import psutil
import pytest
from playwright.sync_api import expect
from support.code_server import eventually

from backstory.model import HOUR

pytestmark = pytest.mark.editor

WHY = "Round half-even: the bank's ledger does"


def triggers(desk):
    return {name for save in desk.ask("saves") for name in save["triggers"]}


def test_a_note_a_save_and_the_next_morning(desk):
    desk.shop.git("switch", "-c", "feature/rounding")
    desk.set_clock_back(16 * HOUR)
    with desk.window() as window:
        expect(window.ready().status_bar).to_contain_text("✓ Loaded: shop")
        window.select("billing/money.py", 6, 9)
        expect(window.status).to_have_attribute("aria-label", re.compile("feature.*rounding"))
        window.code_action("Remember this")
        window.write_note(WHY)
        window.hover("scaleb", showing=WHY)
        expect(window.lenses.first).to_contain_text("Round half-even")
        window.open("billing/invoice.py", 6)
        window.keys.type("DUE_DAYS = 30")
        window.save()
        window.command("Backstory: Add a Task")
        window.reply("Add a task", "Handle the yen")
        expect(window.status_bar).to_contain_text("Remembered")
        window.status.hover()
        expect(window.page.locator(".workbench-hover")).to_contain_text("Saved")
        expect(window.toasts).to_have_count(0)

    desk.set_clock_back(0)
    with desk.window() as window:
        expect(window.ready().status_bar).to_contain_text("1 pending task")
        window.status_bar.get_by_text("Where was I?").click()
        for expected in ("feature/rounding", "billing/invoice.py:6", "DUE_DAYS = 30", "Handle the yen"):
            expect(window.webview()).to_contain_text(expected)
        expect(window.status_bar).not_to_contain_text("Where was I?")
    assert desk.shop.git("status", "--porcelain", "--ignored") == "M billing/invoice.py"


def test_commands_tasks_and_debugging_arrive_also_after_a_crash(desk):
    desk.shop.write("large.txt", "One of many lines\n" * 50_000)
    desk.shop.write("Makefile", "test build:\n\t@echo ok\n")
    task = {
        "label": "by process",
        "type": "process",
        "command": "make",
        "args": ["build"],
        "problemMatcher": [],
    }
    desk.shop.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": [task]}))
    launch = {"name": "cart", "type": "node", "request": "launch", "runtimeArgs": ["--eval", "1"]}
    desk.shop.write(".vscode/launch.json", json.dumps({"version": "0.2.0", "configurations": [launch]}))
    with desk.window() as window:
        window.ready()
        [crashed] = desk.vscode.language_servers()
        # With a full pipe, the crash shows first as a failed write.
        crashed.suspend()
        window.open("large.txt")
        crashed.kill()
        eventually(lambda: [server for server in desk.vscode.language_servers() if server != crashed])

        window.ready().command("Terminal: Create New Terminal")
        expect(window.page.locator(".terminal-command-decoration").first).to_be_visible()
        window.keys.type("make test\n")
        eventually(lambda: "tests" in triggers(desk))

        window.command("Tasks: Run Task")
        window.choose("by process")
        eventually(lambda: "build" in triggers(desk))

        window.command("Debug: Start Debugging")
        eventually(lambda: "debug_ended" in triggers(desk))
        expect(window.toasts).to_have_count(0)

        servers = desk.vscode.language_servers()
        window.command("Backstory: Restart Server")
        assert psutil.wait_procs(servers, timeout=20)[1] == []
        window.ready()
