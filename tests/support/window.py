"""What a person does in a VS Code window, with keyboard and mouse."""

import os
import re
from contextlib import suppress
from urllib.parse import urlencode

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect
from support.code_server import PATIENCE_SECONDS, eventually

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


class Window:
    def __init__(self, browser, address, path, **display):
        self.page = browser.new_page(
            **{"viewport": {"width": 1280, "height": 760}, "color_scheme": "dark"} | display
        )
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.keys = self.page.keyboard
        self.status = self.page.locator('[id="backstory.backstory.status"]')
        self.status_bar = self.page.locator(".statusbar")
        self.picker = self.page.locator(".quick-input-widget")
        self.rows = self.picker.locator(".monaco-list-row")
        self.toasts = self.page.locator(".notification-toast")
        self.lenses = self.page.locator(".codelens-decoration a")
        self.box = self.page.locator(".review-widget:visible")
        self.tab = self.page.locator(".tab.active")
        query = urlencode({"folder" if path.is_dir() else "workspace": path})
        self.page.goto(f"{address}/?{query}", wait_until="commit")

    def ready(self, seconds=2 * PATIENCE_SECONDS):
        """Until the server has named the project."""
        expect(self.status).to_have_attribute("aria-label", re.compile("·"), timeout=seconds * 1000)
        return self

    def answer(self, text):
        self.picker.locator("input[type=text]").fill(text)

    def reply(self, title, text):
        expect(self.picker.locator(".quick-input-title")).to_have_text(title)
        self.answer(text)
        self.keys.press("Enter")

    def save_as(self, title, file):
        """The dialog ignores what is typed or clicked while it lists a folder."""
        expect(self.picker.locator(".quick-input-title")).to_have_text(title)
        field = self.picker.locator("input[type=text]")

        def saved():
            with suppress(PlaywrightTimeout):
                if field.input_value(timeout=1000) != str(file):
                    field.fill(str(file), timeout=1000)
                else:
                    self.picker.get_by_role("button", name="OK").click(timeout=1000)
            return file.exists()

        eventually(saved)

    def choose(self, text):
        self.rows.filter(has_text=text).first.click()

    def go(self, typed, label):
        """Opens the palette again if something that was still loading took the focus and closed it."""

        def chosen():
            with suppress(PlaywrightTimeout):
                self.keys.press("F1")
                self.picker.locator("input[type=text]").fill(typed, timeout=5000)
                self.rows.filter(has_text=label).first.click(timeout=5000)
                return True

        eventually(chosen)

    def command(self, title):
        self.go(f">{title}", title)

    def open(self, name, line=1):
        self.go(f"{name}:{line}", name.rpartition("/")[2])
        expect(self.picker).to_be_hidden()
        self.expect_cursor(name.rpartition("/")[2], line)

    def expect_cursor(self, name, line):
        expect(self.tab).to_contain_text(name)
        expect(self.status_bar).to_contain_text(f"Ln {line},")

    def select(self, name, first, last):
        self.open(name, first)
        for _ in range(first, last + 1):
            self.keys.press("Shift+ArrowDown")

    def remember(self, text):
        self.command("Backstory: Remember This")
        self.write_note(text)

    def expect_box(self, title, text=""):
        """Until a note's editor is open and has the cursor."""
        expect(self.box).to_contain_text(title)
        expect(self.box.locator(".monaco-editor.focused")).to_contain_text(text)

    def press_in_box(self, button):
        self.box.get_by_role("button", name=button, exact=True).click()

    def write_note(self, text):
        self.expect_box("Remember this")
        self.keys.insert_text(text)
        self.keys.press("Enter")
        expect(self.box).to_have_count(0)
        expect(self.status_bar).to_contain_text("Remembered")

    def paste(self, text):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.keys.press("ControlOrMeta+V")

    def run(self, line):
        """Runs a command in the terminal to its end."""
        marks = self.page.locator(".terminal-command-decoration")
        ended = self.page.locator(".terminal-command-decoration:not(.default)")
        self.command("Terminal: Focus Terminal")
        expect(marks.first).to_be_visible()
        expect(self.page.locator(".terminal.xterm.focus")).to_be_visible()
        before = ended.count()
        self.keys.type(f"{line}\n")
        expect(ended.nth(before)).to_be_attached()

    def reload(self, vscode):
        servers = vscode.language_servers()
        self.command("Developer: Reload Window")
        eventually(lambda: set(vscode.language_servers()) - set(servers), seconds=2 * PATIENCE_SECONDS)
        return self.ready()

    def undo(self, done=""):
        """A toast goes after a while, and its button stays in the list of notifications."""
        self.command("Notifications: Show Notifications")
        offers = self.page.locator(".notifications-center .notification-list-item", has_text=done)
        offers.get_by_role("button", name="Undo").first.click()
        expect(self.status_bar).to_contain_text("Undone")

    def look(self, name):
        """Keeps a picture for a person to look at, if EDITOR_TEST_PICTURES names a folder."""
        if folder := os.environ.get("EDITOR_TEST_PICTURES"):
            self.in_both_themes(f"{folder}/{name}")

    def in_both_themes(self, stem, **options):
        for scheme, theme in (("light", "vs"), ("dark", "vs-dark")):
            self.page.emulate_media(color_scheme=scheme)
            self.page.locator(f".monaco-workbench.{theme}").wait_for()
            self.page.wait_for_timeout(700)  # Webviews repaint after the window.
            self.page.screenshot(path=f"{stem}-{scheme}.png", **options)

    def save(self):
        expect(self.tab).to_have_class(re.compile("dirty"))
        self.keys.press("ControlOrMeta+S")
        expect(self.tab).not_to_have_class(re.compile("dirty"))

    def hover(self, word, showing):
        """Points at a word of the code until its hover holds the text."""
        hover = self.page.locator(".monaco-hover:visible").filter(has_text=showing)

        def point():
            self.page.mouse.move(640, 5)
            self.page.locator(".editor-instance .view-line").get_by_text(word).first.hover()
            self.page.wait_for_timeout(800)
            return hover.count()

        eventually(point)
        return hover

    def code_action(self, title):
        action = self.page.locator(".action-widget .monaco-list-row").filter(has_text=title).first

        def offered():
            if self.page.locator(".action-widget").count():
                self.keys.press("Escape")
            self.keys.press("ControlOrMeta+.")
            self.page.wait_for_timeout(800)
            return action.count()

        eventually(offered)
        # The menu ignores the mouse until it has moved.
        action.hover(force=True)
        self.page.mouse.move(0, 0)
        action.click()

    def view(self, name):
        pane = self.page.locator(".pane").filter(has=self.page.locator(f".pane-header h3:text-is('{name}')"))
        if not pane.is_visible():
            self.page.locator('.activitybar li:has([aria-label^="Backstory"])').click()
        if pane.locator(".pane-header").get_attribute("aria-expanded") == "false":
            pane.locator(".pane-header").click()
        return pane

    def act_on(self, row, action):
        row.hover()
        row.get_by_role("button", name=action).click()

    def webview(self, width="wide"):
        """A tab is wide, and a view in the sidebar narrow."""
        in_sidebar = '[src*="purpose=webviewView"]'
        which = in_sidebar if width == "narrow" else f":not({in_sidebar})"
        frame = self.page.frame_locator(f"iframe.webview{which}:visible")
        return frame.frame_locator("#active-frame").locator("body")
