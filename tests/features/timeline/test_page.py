"""The timeline page, in Chromium."""

from datetime import datetime

import pytest
from support.tools import chromium

from backstory.features import anchors, notes, timeline
from backstory.model import DAY, HOUR, Chapter, Note
from backstory.store import chapters, contexts
from backstory.store import notes as stored_notes
from backstory.store.contexts import Span

pytestmark = pytest.mark.editor

HOSTILE = '</script><img src="http://127.0.0.1:9/x" onerror="document.title=1"><!-- {{ 7*7 }} **bold**'
NAMES = ("billing", "authentication", "feature-vat-report", "testing")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, memory, tmp_path):
    problems = []
    with browser.new_context() as context:

        def show(**media):
            page, file = context.new_page(), timeline.write(memory, tmp_path / "story.html")
            page.on("pageerror", problems.append)
            page.on("console", problems.append)
            page.on("request", lambda request: request.url == file.as_uri() or problems.append(request.url))
            page.emulate_media(**media)
            page.goto(file.as_uri())
            return page

        yield show
    assert problems == []


@pytest.fixture
def a_year(memory, clock):
    """Each day has two hours on one of four contexts, a chapter and ten notes."""
    clock.now = datetime(2026, 3, 31, 18).timestamp()
    store, project = memory.store, memory.project.id
    with store.transaction():
        for days_ago in range(365):
            start, name = clock() - days_ago * DAY - 6 * HOUR, NAMES[days_ago % 4]
            contexts.add_work(store, project, Span(name, start, start + 2 * HOUR))
            told = {"happened": (f"Step {days_ago} went well",), "contexts": (name,), "project": project}
            chapters.put(store, Chapter(f"Day {days_ago} on {name}", start, start + 2 * HOUR, **told))
            for number in range(10):
                kind = "fact" if number else "decision"
                stored_notes.add(
                    store, Note(f"Note {days_ago}.{number}", kind, project=project, created=start)
                )


def test_lanes_chapters_and_the_standup_by_keyboard(show, a_year):
    page = show()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.inner_text("#period") == "Mar 25 – Mar 31, 2026 · 14 h"
    assert page.locator(".total").all_inner_texts() == ["4 h"] * 3 + ["2 h"]
    page.get_by_label("Earlier").press("Enter")
    assert page.inner_text("#chapters-title") == "7 chapters in this period"
    page.locator("summary").first.press("Enter")
    assert page.get_by_text("Step 7 went well").is_visible()
    assert "Day 1 on" in page.inner_text("#standup")
    assert "Day 2 on" not in page.inner_text("#standup")
    page.get_by_role("button", name="Last 7 days").press("Enter")
    standup = page.inner_text("#standup")
    assert "- billing (4 h)" in standup
    assert "Day 6 on" in standup
    assert "Day 7 on" not in standup


def test_search_covers_all_time_and_lists_come_a_page_at_a_time(show, a_year, memory):
    notes.remember(memory, "Le café ferme à midi", kind="decision")
    page = show()
    assert (page.inner_text("#found"), page.locator("article").count()) == ("3,651 notes", 25)
    page.locator("#notes .more").press("Enter")
    assert page.locator("article").count() == 50
    page.get_by_role("button", name="Decisions").click()
    assert page.inner_text("#found") == "366 notes"
    page.keyboard.type("/CAFE midi")
    assert page.locator("article .text").all_inner_texts() == ["Le café ferme à midi"]
    page.fill("#search", "step 364")
    assert page.inner_text("#chapters-title") == "1 chapter matching your search"


@pytest.mark.usefixtures("midday")
def test_users_text_stays_text_and_stale_notes_say_so(show, memory, repo, clock):
    repo.write("tax.py", "rate = load_rate(country)\n")
    notes.remember(memory, HOSTILE, kind="task", anchor=anchors.capture(memory, "tax.py", 1, 1))
    (repo.root / "tax.py").unlink()
    chapters.put(memory.store, Chapter(HOSTILE, clock(), clock(), (HOSTILE,), project=memory.project.id))
    contexts.add_work(memory.store, memory.project.id, Span("__proto__", clock() - 60, clock()))
    page = show()
    shown = HOSTILE.replace("**", "")
    assert (page.inner_text("article .text"), page.text_content("li").strip()) == (shown, shown)
    assert page.inner_text("article strong") == "bold"
    assert HOSTILE in page.inner_text("#standup")
    assert (page.locator("img").count(), page.title()) == (0, "shop · Backstory")
    assert "code gone" in page.inner_text("article")


def test_a_day_shows_its_stretches_on_the_clock_with_whole_names_and_links(show, memory, repo, clock):
    clock.now = datetime(2026, 3, 31, 18).timestamp()
    long_name = "feature-1234-refund-the-shipping-of-partly-returned-orders"
    for name, first, last in ((long_name, 9, 10), ("hotfix", 10, 10.5), (long_name, 12, 13)):
        span = Span(name, clock() + (first - 18) * HOUR, clock() + (last - 18) * HOUR)
        contexts.add_work(memory.store, memory.project.id, span)
    repo.write("tax rates.py", "import os\nrate = load_rate(country)\n")
    notes.remember(memory, "Use `load_rate`", anchor=anchors.capture(memory, "tax rates.py", 2, 2))
    page = show()
    assert page.inner_text("#period") == "Mar 31, 2026 · 2 h 30 min"
    assert page.locator(".hours i").evaluate_all("bars => bars.map(bar => [bar.title, bar.style.left])") == [
        ["09:00–10:00", "0%"],
        ["12:00–13:00", "75%"],
        ["10:00–10:30", "25%"],
    ]
    assert page.get_by_text(long_name, exact=True).evaluate("name => name.scrollWidth <= name.clientWidth")
    assert page.inner_text("article code") == "load_rate"
    assert page.get_by_role("link", name="tax rates.py:2").get_attribute("href").endswith("/tax%20rates.py:2")


def test_an_empty_page_says_what_to_do_in_light_and_dark(show):
    pages = [show(color_scheme=scheme) for scheme in ("light", "dark")]
    assert "Remember this" in pages[0].inner_text("#notes")
    light, dark = (page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages)
    assert (light, dark) == ("rgb(251, 250, 248)", "rgb(23, 25, 29)")


def test_the_command_writes_outside_the_repository_unless_told(cli, repo, home):
    assert cli.json("report")["path"].startswith(str(home))
    assert repo.git("status", "--porcelain") == ""
    cli("report", "--out", "story.html")
    assert (repo.root / "story.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert "Cannot write" in cli.error("report", "--out", "README.md/story.html")
