import os
import subprocess
import sys

import pytest

from backstory.features import notes, tracking
from backstory.features.book import chapters, outline
from backstory.features.book.brief import brief
from backstory.formats.text import count_tokens
from backstory.model import DAY, Chapter
from backstory.store import events


def has_old_event(memory):
    return bool(events.latest(memory.store, memory.project.id, "focus", 1))


def talk(work, messages):
    with work.memory.store.transaction():
        for number in range(messages):
            tracking.record(work.memory, "message", {"role": "assistant", "text": f"Step {number} is done"})
    work.tick()


@pytest.mark.parametrize(
    "occasion",
    [
        lambda work: talk(work, 1),
        lambda work: work.wait(hours=15),
        lambda work: work.event("closed", why="exit"),
        lambda work: work.event("usage", tokens=1, crossed=[80]),
        lambda work: work.event("command", after=600, command="pytest", exit_code=1, output=""),
    ],
    ids=["count", "time", "session end", "window", "error"],
)
def test_each_occasion_tidies_the_store(work, memory, occasion):
    work.wait(seconds=1)
    work.event("focus", "a.py")
    memory.store.execute("UPDATE events SET at = at - ? WHERE kind = 'focus'", [31 * DAY])
    talk(work, 79)
    work.wait(minutes=1)
    assert has_old_event(memory)
    occasion(work)
    assert not has_old_event(memory)


def test_old_events_go_while_their_chapter_the_notes_and_the_last_messages_stay(work, memory):
    note = notes.remember(memory, "Amounts are whole cents")
    work.edit("a.py")
    talk(work, 60)
    work.wait(days=29)
    assert len(events.after(memory.store, memory.checkout.id, 0)) > 60
    work.wait(days=2)
    assert [event.kind for event in events.after(memory.store, memory.checkout.id, 0)] == ["message"] * 50
    assert chapters.latest(memory).files == ("a.py",)
    assert notes.current(memory) == [note]


def test_a_year_of_daily_work_stays_within_bounds(work, memory, clock, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _file: None)
    memory.store.connection.execute("PRAGMA synchronous = OFF")
    notes.remember(memory, "Never deploy on Fridays", critical=True)
    sizes = []
    for day in range(365):
        tracking.record(memory, "message", {"role": "user", "text": f"Build report {day} for the 财务 team"})
        tracking.record(memory, "edit", {"lines": [1], "by": "agent"}, path=f"src/part{day % 9}/report.py")
        tracking.record(memory, "command", {"command": "pytest", "exit_code": 0, "output": "ok\n" * 5000})
        notes.remember(
            memory, f"Report {day} is cached, because it is slow", kind=("decision", "task")[day % 2]
        )
        clock.advance(days=1)
        if day % 5 == 4:
            work.tick()
        sizes.append(memory.store.path.stat().st_size)

    story = (memory.folder / "book-outline.md").read_text("utf-8")
    assert len(story.encode()) <= 20_000
    assert "365 chapters" in story
    assert "Build report 364" in story
    assert "## Earlier weeks" in story
    assert "## Earlier months" in story
    text = brief(memory)
    assert count_tokens(text) <= 1500
    assert text.index("Never deploy on Fridays") < text.index("Build report 364")
    assert len((memory.folder / "session-context.md").read_text("utf-8").splitlines()) <= 75
    # A day brings 20 KB of events. Once old ones go, only its chapter, exchange and note add to the store.
    assert (sizes[-1] - sizes[-201]) / 200 < 5000
    assert len(list((memory.folder / "snapshots").iterdir())) < 100


@pytest.mark.parametrize("most_bytes", [2000, 20_000])
def test_the_outline_of_ten_years_in_any_script_fits(most_bytes):
    times = (1.5e9 + number * DAY / 2 for number in range(7300))
    book = [Chapter("缓存失效" * 60, at, at, contexts=("缓存" * 30,), id="0" * 12) for at in times]
    text = outline.render("shop", book, most_bytes)
    assert most_bytes / 2 < len(text.encode()) <= most_bytes
    assert "7300 chapters" in text


def test_a_tick_and_a_brief_load_the_standard_library_alone(work, repo, memory):
    notes.remember(memory, "Amounts are whole cents")
    work.say("Add paging to the orders endpoint")
    script = """
import pathlib, sys
before = set(sys.modules)
from backstory.app import App
from backstory.features.book import brief, keeping
memory = App().open(pathlib.Path.cwd())
keeping.upkeep(memory)
assert "paging" in brief.brief(memory)
loaded = {name.partition(".")[0] for name in sys.modules.keys() - before}
print(sorted(loaded - sys.stdlib_module_names - {"backstory"} | loaded & {"dataclasses", "difflib"}))
"""
    for _warm_up_then_run in range(2):
        done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
