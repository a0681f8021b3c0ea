import pytest
from playwright.sync_api import expect
from support.code_server import eventually

pytestmark = pytest.mark.editor


def test_merging_promoting_trusting_exporting_importing_and_pausing(desk):
    for text in ("Amounts are kept in whole cents", "Amounts are always kept in whole cents"):
        desk.ask("remember", text, "--kind", "decision")
    desk.shop.write("memory-bank/systemPatterns.md", "# Patterns\n\n- Invoices go through one queue\n")
    later = desk.shop.write("later.jsonl", '{"text": "Refunds are negative"}\n')
    with desk.window() as window:
        window.ready().command("Backstory: Merge Alike Notes")
        window.choose("always kept")
        eventually(lambda: len(desk.ask("notes")) == 1)

        window.command("Backstory: Checkpoint")
        window.choose("Promote to AGENTS.md")
        expect(window.status_bar).to_contain_text("Promoted to AGENTS.md")
        assert (desk.shop.root / "AGENTS.md").read_text() == "- Amounts are always kept in whole cents\n"

        window.command("Backstory: Open Working Memory")
        expect(window.page.locator(".editor-instance .view-lines")).to_contain_text("whole cents")

        window.command("Backstory: Trust Team Memory")
        window.choose("Do not trust it")
        expect(window.status_bar).to_contain_text("Not trusted")

        exported = desk.folder / "memory.jsonl"
        window.command("Backstory: Export Memory")
        window.choose("JSON Lines")
        window.save_as("Export to", exported)
        assert "whole cents" in exported.read_text()

        window.command("Backstory: Import Memory")
        window.choose("memory-bank")
        expect(window.toasts.filter(has_text="Imported 1 item")).to_be_visible()
        desk.ask("import", later)
        window.undo("from memory-bank")
        texts = [note["text"] for note in desk.ask("notes")]
        assert texts == ["Refunds are negative", "Amounts are always kept in whole cents"]

        window.command("Backstory: Pause or Resume Tracking")
        expect(window.status).to_contain_text("Backstory paused")
        assert desk.ask("status")["paused"]
