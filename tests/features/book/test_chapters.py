import os
import subprocess
import sys

import pytest
from support.work import Work

from backstory.errors import BackstoryError
from backstory.features import notes, tracking
from backstory.features.book import chapters
from backstory.features.book.render import render
from backstory.features.book.standup import standup
from backstory.features.book.story import from_events
from backstory.formats.text import count_tokens
from backstory.model import Chapter
from backstory.store import chapters as stored

BILLING = """import math


def round_total(total):
    # TODO: credit notes round the other way
    return math.floor(total)
"""
FAILURE = "FAILED tests/test_billing.py::test_rounding - assert 101 == 102\n1 failed in 0.1s"


def titles(memory):
    return [chapter.title for chapter in chapters.listing(memory)]


@pytest.fixture
def agent(app, repo, clock):
    return Work(app, app.open(repo.root, session="claude:one", for_agent=True), clock)


def test_setting_up_the_shell_is_no_work_and_a_code_block_stays_code(work, repo, memory):
    repo.write("totals.py", BILLING)
    work.edit("totals.py")
    for command in ("export PYTHONPATH=src", "source .venv/bin/activate", "export A=1 && ./migrate"):
        work.run(command)
    notes.remember(memory, "Round once:\n\n```python\nround(total)\n```\n\nNever twice.", kind="decision")
    work.wait(minutes=31)
    chapter = chapters.latest(memory)
    assert chapter.happened[1:] == ("Ran `export A=1 && ./migrate`.",)
    assert chapter.decisions == ("Round once: `round(total)` Never twice.",)
    assert standup(memory, "week")["decided"] == list(chapter.decisions)


def test_editor_work_reads_as_a_hand_over(work, repo, memory):
    repo.write("src/billing/totals.py", BILLING)
    work.edit("src/billing/totals.py", [5, 6])
    work.files("change", "src/billing/totals.py")
    work.run("pytest -q", 1, FAILURE)
    notes.remember(memory, "Round half-even, because the ledger does", kind="decision")
    notes.remember(memory, "Ask finance about credit notes", kind="task")
    work.wait(minutes=31)

    chapter = chapters.latest(memory)
    assert chapter.title == "billing: work on round_total in totals.py"
    assert chapter.happened == ("Changed `src/billing/totals.py` (`round_total`).",)
    assert chapter.decisions == ("Round half-even, because the ledger does",)
    failing, *rest = chapter.continuity
    assert failing.startswith("`pytest -q` failed on its last run")
    assert "assert 101 == 102" in failing
    assert rest == [
        "Left to do: Ask finance about credit notes",
        "Left at `src/billing/totals.py:5`: TODO: credit notes round the other way",
        "The last edit was at `src/billing/totals.py:6`, in `round_total`.",
    ]


def test_a_commit_names_the_chapter_and_a_cured_failure_is_not_handed_over(work, repo, memory):
    work.run("pytest", 1, FAILURE)
    work.edit("totals.py")
    work.run("pytest")
    repo.commit("Round totals half-even (#12)", {"totals.py": BILLING})
    repo.commit("4.12.21", {f"docs/{number}.md": "4.12.21" for number in range(5)})
    work.tick()

    chapter = chapters.close(memory)
    assert chapter.title == "Round totals half-even"
    assert chapter.outcomes == (
        "Committed: Round totals half-even (#12)",
        "Committed: 4.12.21",
        "Passed on the last run: `pytest`.",
    )
    assert "cured by edits to `totals.py`" in chapter.happened[-1]
    assert "fails" not in "".join(chapter.continuity)


def test_a_conversation_is_told_by_its_requests_and_answers(agent):
    agent.say("Can you make the exporter retry on 429 responses?")
    agent.say("Let me look at the exporter:", "assistant")
    agent.edit("export.py", by="agent", diff="+def retry_after(response):")
    agent.say(
        "Done. The exporter now waits for `Retry-After`.\n\nShould I also cap the wait at a minute?",
        "assistant",
    )
    agent.event("closed", why="exit")

    chapter = chapters.latest(agent.memory)
    assert chapter.title == "The exporter now waits for `Retry-After`"
    assert chapter.happened == (
        "Asked: “Can you make the exporter retry on 429 responses?” "
        "→ The exporter now waits for `Retry-After`.",
        "Changed `export.py` (`retry_after`).",
    )
    assert chapter.continuity[0].endswith("Should I also cap the wait at a minute?")


def test_idle_closes_it_dated_by_its_last_event(work, memory, clock):
    work.edit("a.py")
    work.edit("a.py", after=120)
    last = clock()
    work.wait(minutes=29)
    assert titles(memory) == []
    work.wait(days=2)
    [chapter] = chapters.listing(memory)
    assert (chapter.started, chapter.ended, chapter.seconds) == (last - 120, last, 120)


def test_a_pause_that_no_tick_saw_still_parts_two_chapters(work, memory):
    work.edit("a.py")
    work.edit("b.py", after=3600)
    chapters.close(memory)
    assert titles(memory) == ["Work on b.py", "Work on a.py"]


def test_a_farewell_closes_it_and_the_reply_begins_none(agent, repo):
    agent.say("Rename the invoice table to bills")
    agent.say("bye")
    repo.commit("Rename invoices to bills")
    agent.event("trigger", name="farewell")
    assert titles(agent.memory) == ["Rename invoices to bills"]
    agent.say("Goodbye!", "assistant")
    agent.event("closed", why="exit")
    agent.wait(hours=1)
    assert len(titles(agent.memory)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="There it closes when it has been idle")
def test_what_a_crash_left_open_closes_at_the_next_start(work, app, repo, clock, monkeypatch):
    gone = subprocess.Popen([sys.executable, "-c", ""])
    gone.wait()
    with monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: gone.pid)
        tracking.record(work.memory, "opened")
    work.edit("a.py")
    restarted = Work(app, app.open(repo.root, session="editor:new"), clock)
    restarted.event("opened")
    assert titles(work.memory) == ["Work on a.py"]


def test_closing_one_of_two_windows_leaves_the_others_open(work, app, repo, clock):
    second = Work(app, app.open(repo.root, session="editor:second"), clock)
    work.edit("a.py")
    second.edit("b.py")
    second.event("closed", why="shutdown")
    assert titles(work.memory) == ["Work on b.py"]
    assert chapters.current(work.memory).title == "Work on a.py"


def test_two_windows_that_tell_the_same_chapter_store_it_once(work, app, repo, clock, monkeypatch):
    other, tell = app.open(repo.root, session="editor:second"), from_events.chapter_of

    def overtaken(*arguments):
        monkeypatch.setattr(from_events, "chapter_of", tell)
        app.tick(other)
        return tell(*arguments)

    work.edit("a.py")
    monkeypatch.setattr(from_events, "chapter_of", overtaken)
    work.wait(hours=1)
    assert titles(other) == ["Work on a.py"]


def test_no_work_no_chapter(work, memory):
    work.event("opened")
    work.focus("README.md")
    work.run("ls -la && git status")
    work.say("thanks")
    notes.remember(memory, "The build server is slow on Mondays")
    work.tick()
    assert chapters.close(memory) is None
    work.wait(hours=1)
    assert titles(memory) == []


def test_a_long_conversation_folds_between_turns_and_shrinks_tenfold(agent):
    tokens = 0
    for number in range(45):
        request, reply = (
            f"Add the report number {number} to the exporter",
            f"Report {number} is exported. " * 60,
        )
        for role, text in (("user", request), ("assistant", reply)):
            tracking.record(agent.memory, "message", {"role": role, "text": text})
            tokens += count_tokens(text) * (number < 40)
    agent.tick()

    chapter = chapters.latest(agent.memory)
    assert "number 0 " in chapter.happened[0]
    assert "number 39 " in chapter.happened[-2]
    assert count_tokens(render(chapter)) <= tokens / 10
    assert "number 40 " in chapters.current(agent.memory).happened[0]


def test_work_after_a_compaction_continues_the_chapter_before(agent):
    agent.say("Move the invoices to a queue that survives restarts")
    agent.event("trigger", name="compaction")
    agent.edit("queue.py", by="agent")
    agent.say("Let me write the table:", "assistant")
    assert (
        chapters.close(agent.memory).title
        == "Move the invoices to a queue that survives restarts (continued)"
    )


def test_a_removed_worktree_still_gets_its_chapter(work, app, repo, clock, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "spike", tmp_path / "spike")
    Work(app, app.open(tmp_path / "spike", session="claude:two"), clock).say(
        "Try a streaming parser for the feed"
    )
    repo.git("worktree", "remove", tmp_path / "spike")
    work.wait(days=1)
    assert titles(work.memory) == ["Try a streaming parser for the feed"]


def test_words_stay_text_and_secrets_stay_out(memory, clock, home):
    secret = "ghp_" + "a1B2" * 9
    line = f"<img src=x onerror=alert(1)> {secret}"
    chapter = stored.put(
        memory.store, Chapter("[a](b)", clock(), clock(), (line, "x\n# y"), project=memory.project.id)
    )
    assert "# Chapter: `[a](b)` — " in render(chapter)
    assert "- `<img src=x onerror=alert(1)> " in render(chapter)
    assert "\n# y" not in render(chapter)
    assert secret.encode() not in memory.store.path.read_bytes()


def test_an_unknown_id_is_named(memory):
    with pytest.raises(BackstoryError, match="no chapter with the id 'beef'"):
        chapters.find(memory, "BEEF")


def test_the_terminal_closes_lists_and_shows(cli):
    assert cli.json("chapter", "close") is None
    closed = cli.json("chapter", "close", "Agreed the refund rules with finance. Next is the API.")
    assert closed["title"] == "Agreed the refund rules with finance"
    assert [each["id"] for each in cli.json("chapter", "list")] == [closed["id"]]
    assert "- Agreed the refund rules with finance. Next is the API." in cli(
        "chapter", "show", closed["id"][:6]
    )
    assert closed["title"] in cli("outline")
    assert "Next is the API." in cli.json("brief")["text"]


def test_each_checkout_is_handed_its_own_last_chapter(memory, app, repo, clock, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "spike", tmp_path / "spike")
    spike = app.open(tmp_path / "spike")
    own = chapters.close(memory, "Fixed the export")
    assert chapters.latest(spike) == own
    clock.advance(minutes=1)
    chapters.close(spike, "Tried a streaming parser")
    assert chapters.latest(memory) == own
    later = stored.put(
        memory.store, Chapter("On the laptop", clock() + 1, clock() + 1, project=memory.project.id)
    )
    assert chapters.latest(memory) == later
