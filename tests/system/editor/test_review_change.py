import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.editor


def test_source_control_reviews_the_work_against_memory(desk):
    desk.ask("remember", "Money is never a float", "--at", "billing", "--never", "float(")
    desk.shop.write("billing/rate.py", "RATE = float(19)\n")
    desk.vscode.configure("User", {"git.enabled": True})
    with desk.window() as window:
        window.ready().command("Source Control: Focus on Changes View")
        window.page.locator(".pane-header", has_text="Changes").first.hover()
        window.page.get_by_role("button", name="Review Against Memory").first.click()
        expect(window.webview()).to_contain_text("Broken: billing/rate.py:1")
        expect(window.webview()).to_contain_text("Money is never a float")
