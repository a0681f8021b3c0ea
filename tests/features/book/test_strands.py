"""Each session and branch gets its own hand-over, and what the brief says of git and tests is so."""

import subprocess

import pytest
from support.agent import Agent

from backstory.features import notes, tracking
from backstory.features.book import chapters
from backstory.features.book.brief import brief
from backstory.features.book.render import render
from backstory.features.book.situation import situation
from backstory.features.book.standup import standup
from backstory.features.contexts import actions
from backstory.features.status import status
from backstory.model import Chapter, Note
from backstory.store import chapters as stored_chapters
from backstory.store import events
from backstory.store import notes as stored_notes

FAILURE = (
    "tests/a.py:7: in test_total\nE   assert 3 == 4\nFAILED tests/a.py::test_total - assert 3 == 4\n1 failed"
)


@pytest.fixture(autouse=True)
def cart(repo):
    repo.commit("Add the cart", {"cart.py": "total = 1\n", "tax.py": "rate = 1\n"})


@pytest.fixture
def one(app, repo):
    return Agent(app, repo.root, session="one")


@pytest.fixture
def two(app, repo):
    return Agent(app, repo.root, "codex", session="two")


def section(text, heading):
    return text.partition(f"## {heading}")[2].partition("\n## ")[0]


def test_a_compacted_session_keeps_its_own_task_and_sees_the_other_by_name(one, two, memory):
    one.prompt("Fix the unpacking of orders")
    two.start()
    two.prompt("Translate the help pages")
    two.stop("You are welcome.")
    assert chapters.listing(memory) == []
    one.event("PreCompact", trigger="auto")
    text = one.start("compact").partition("# Backstory brief")[2]
    assert "Fix the unpacking" in section(text, "Current Task")
    assert text.count("Fix the unpacking") == text.count("Translate") == 1
    assert "Codex session" in section(text, "Other work")
    assert "Translate" in section(text, "Other work")
    assert "welcome" not in text + render(chapters.latest(memory))


def test_a_hot_fix_takes_its_request_and_its_commit_along(one, repo, app):
    repo.git("switch", "-qc", "feature")
    one.prompt("Round the totals half-even")
    one.edit("cart.py", "1", "2")
    one.stop("Let me go on with the tax:")
    one.prompt("Urgent: the rate is wrong in production")
    repo.git("stash")
    repo.git("switch", "-qc", "hotfix", "main")
    one.edit("tax.py", "1", "7")
    repo.commit("Correct the rate")
    repo.git("switch", "-q", "feature")
    repo.git("stash", "pop")
    one.stop("The rate is now 7.")
    one.event("SessionEnd", reason="other")
    text = Agent(app, repo.root, session="next").start()
    assert "Round the totals" in section(text, "Unfinished")
    assert "Not committed: `cart.py`." in text
    assert text.count("Correct the rate") == 1
    assert "on `hotfix`" in section(text, "Other work")
    assert "Correct the rate" in section(text, "Other work")
    assert "Urgent" not in text


def test_a_commit_that_was_undone_is_not_claimed(work, repo, memory):
    work.edit("cart.py")
    repo.commit("Count in cents", {"cart.py": "total = 100\n"})
    work.wait(hours=1)
    assert "Committed: Count in cents" in brief(memory)
    repo.git("reset", "-q", "HEAD~1")
    assert "Committed" not in brief(memory)
    assert standup(memory, "week")["done"] == ["Add the cart", "Start"]
    assert standup(memory, "week")["in_progress"] == ["Count in cents (on main)"]


def test_what_git_does_not_answer_in_time_is_left_unsaid(repo, memory, monkeypatch):
    def too_slow(command, **options):
        raise subprocess.TimeoutExpired(command, options["timeout"])

    repo.write("cart.py", "total = 2\n")
    monkeypatch.setattr(subprocess, "run", too_slow)
    assert situation(memory)["uncommitted"] is None
    assert "committed" not in brief(memory)


def test_a_failure_stays_with_its_test_and_branch(work, repo, memory):
    work.run("pytest tests/a.py", 1, FAILURE)
    work.edit("cart.py")
    work.run("pytest tests/b.py", 0, "2 passed")
    repo.git("switch", "-qc", "other")
    work.run("pytest", 0, "3 passed")
    assert situation(memory)["failing"] == []
    repo.git("switch", "-q", "main")
    [failure] = situation(memory)["failing"]
    assert (failure["test"], failure["path"], failure["line"]) == ("tests/a.py::test_total", "tests/a.py", 7)
    assert "cured" not in render(chapters.current(memory))
    work.run("pytest tests/a.py::test_total", 0, "1 passed")
    assert situation(memory)["failing"] == []


def test_an_agent_is_told_once_of_another_sessions_edit(one, two):
    two.prompt("Rename the total in the cart")
    one.edit("cart.py", "1", "2")
    assert "Another Claude Code session, still open, edited `cart.py`" in two.read("cart.py")
    assert two.edit("cart.py", "2", "3") == ""
    two.event("SessionEnd", reason="other")
    assert one.read("cart.py") == ""


def test_a_chapter_keeps_a_correction_among_eleven_requests_and_a_task(one, memory):
    for number in range(11):
        one.prompt(
            "No, keep the amounts in whole cents" if number == 5 else f"Add report {number} to the exporter"
        )
        if number != 5:
            one.edit("cart.py", "total", "total ")
        one.stop(f"Report {number} is exported. " * 20)
    notes.remember(memory._replace(session=""), "Ask finance about credit notes", kind="task")
    one.event("SessionEnd", reason="other")
    text = render(chapters.latest(memory))
    assert "Corrected: “No, keep the amounts in whole cents”" in text
    assert "Left to do: Ask finance about credit notes" in text


def test_a_task_that_a_commit_names_is_asked_about(memory, repo, clock):
    task = notes.remember(memory, "Index the invoices by customer", kind="task")
    assert situation(memory)["next_task"]["id"] == task.id
    clock.advance(minutes=5)
    repo.commit("Add an index of invoices by customer")
    assert situation(memory)["next_task"] is None
    assert f"Then run `backstory done {task.id}`" in brief(memory)


def test_imported_notes_get_the_room_that_is_left(memory, clock):
    notes.remember(memory, "Refunds go to the original card")
    with memory.store.transaction():
        for number in range(200):
            imported = Note(
                f"Section {number} of the manual", project=memory.project.id, source="import:markdown"
            )
            stored_notes.add(memory.store, imported._replace(created=clock() + 1, updated=clock() + 1))
    text = brief(memory, 200)
    assert text.index("Refunds go") < text.index("of the manual")


def test_the_first_releases_state_carries_over(work, memory, clock):
    work.say("Move the invoices to a queue")
    [asked] = events.latest(memory.store, memory.project.id, "message", 1)
    times = {"started": clock(), "ended": clock()}
    stretch = times | {"first": asked.id, "last": asked.id, "seconds": 0, "contexts": {}, "messages": 1}
    stretch |= {"sessions": [memory.session], "is_work": True}
    memory.put_checkout_state("stretches", {"open": stretch, "finished": [], "latest": times})
    memory.put_checkout_state("health", {"checks": {"tests": {"command": "pytest -q", "passed": False}}})
    work.run("pytest tests/b.py", 0, "1 passed")
    assert "`pytest -q` fails" in brief(memory)
    assert chapters.close(memory).title == "Move the invoices to a queue"
    work.run("pytest", 0, "3 passed")
    assert "fails" not in brief(memory)


def test_an_earlier_chapter_is_shown_as_of_its_date_and_makes_no_claim_in_the_brief(memory, clock):
    claim = "No commit on `main` holds the changes to `cart.py` yet."
    told = {"continuity": (claim,), "outcomes": ("Totals are in cents",), "project": memory.project.id}
    chapter = stored_chapters.put(
        memory.store, Chapter("Cents", clock(), clock(), session="editor:1f", **told)
    )
    text = render(chapter)
    assert claim in text
    assert "- As of: " in text
    assert not any(unwanted in text for unwanted in ("0 min", "editor:1f", "Key Decisions"))
    assert "Totals are in cents" in brief(memory)
    assert "No commit" not in brief(memory)


def test_one_strand_is_shown_with_its_tags_and_a_pause_keeps_the_chosen_one(work, repo, memory):
    repo.git("switch", "-qc", "fix/123-vat")
    for path in ("src/vat.py", "tests/test_vat.py", "docs/migration.md"):
        work.edit(path)
    found = status(memory)
    assert "| 1 active context |" in found["loaded"]
    assert sorted(found["tags"]) == ["core", "documentation", "issue-123", "testing"]
    actions.start(memory, "refunds")
    for paused in (False, True, False):
        tracking.pause(memory, paused)
        work.tick()
    assert work.contexts[0] == "refunds"


def test_a_new_session_gets_the_hand_over_of_one_that_never_said_goodbye(one, two):
    one.start()
    one.prompt("Round the totals half-even")
    one.edit("cart.py", "1", "2")
    one.stop("Rounding goes through the ledger's helper. Let me go on with the tax:")
    text = two.start()
    heading, _, body = section(text, "Hand-over").partition("\n")
    assert "Claude Code session" in heading
    assert "may still be at work" in heading
    assert "Round the totals half-even" in heading + body
    assert "go on with the tax" in body
    assert "Round" not in section(text, "Unfinished") + section(text, "Current Task")


def test_a_squashed_branch_is_merged_until_it_gains_more(one, repo, memory):
    repo.git("switch", "-qc", "cents")
    one.prompt("Count the totals in cents")
    one.edit("cart.py", "1", "100")
    repo.commit("Count in cents")
    one.event("SessionEnd", reason="other")
    repo.git("switch", "-q", "main")
    assert [each["is_merged"] for each in situation(memory)["others"]] == [False]
    repo.git("merge", "--squash", "cents")
    repo.commit("Cents (#7)")
    assert [each["is_merged"] for each in situation(memory)["others"]] == [True]
    repo.git("switch", "-q", "cents")
    assert situation(memory)["merged_into"] == "main"
    repo.commit("Count the tax in cents", {"tax.py": "rate = 100\n"})
    assert situation(memory)["merged_into"] is None


def test_a_brief_that_is_short_of_room_never_cuts_a_cure_down_to_a_failure(work, memory):
    work.run("pytest tests/a.py", 1, FAILURE.replace("3 == 4", "the total " * 15))
    work.edit("cart.py")
    work.run("pytest tests/a.py", 0, "1 passed")
    lines = [line for budget in range(60, 200, 20) for line in brief(memory, budget).split("\n")]
    told = {line for line in lines if "failed" in line}
    assert "- `pytest tests/a.py` failed; cured by edits to `cart.py`." in told
    assert all("cured" in line for line in told)


def test_a_hand_over_reaches_past_another_sessions_chapter_for_its_beginning(one, two, app, repo):
    one.prompt("Round the totals half-even")
    one.edit("cart.py", "1", "2")
    one.event("PreCompact", trigger="auto")
    two.prompt("Translate the help pages")
    two.event("SessionEnd", reason="other")
    one.prompt("Carry the rounding over to the tax")
    one.event("SessionEnd", reason="other")
    assert "Round the totals" in section(Agent(app, repo.root, session="next").start(), "Hand-over")


@pytest.mark.parametrize("answer", ["I have looked, and changed nothing yet.", "Understood."])
@pytest.mark.usefixtures("midday")
def test_the_stand_up_calls_no_mere_talk_done(one, memory, answer):
    before = standup(memory, "today")["done"]
    one.prompt("Make exclude() use the name filters helper too")
    one.stop(answer)
    one.event("SessionEnd", reason="other")
    assert standup(memory, "today")["done"] == before


@pytest.mark.usefixtures("midday")
def test_the_stand_up_counts_a_commit_made_before_the_chapter_ended(one, repo, memory, clock):
    one.prompt("Count the totals in cents")
    one.edit("cart.py", "1", "100")
    repo.commit("Count in cents")
    clock.advance(seconds=5)
    one.run("git push")
    one.event("SessionEnd", reason="other")
    assert standup(memory, "today")["in_progress"] == []


@pytest.mark.parametrize(
    ("command", "output"), [("pytest tests/a.py", "s\n1 skipped in 0.1s"), ("! pytest", FAILURE)]
)
def test_an_exit_code_of_0_that_is_no_pass_clears_nothing(work, memory, command, output):
    work.run("pytest tests/a.py", 1, FAILURE)
    work.run(command, 0, output)
    assert [each["test"] for each in situation(memory)["failing"]] == ["tests/a.py::test_total"]


def test_an_announced_fix_is_not_handed_over_as_still_to_come(app, repo, memory):
    agent = Agent(app, repo.root)
    agent.prompt("The tax rate is wrong, please correct it")
    session = app.open(repo.root, session="claude:one", for_agent=True)
    tracking.record(
        session, "message", {"role": "assistant", "text": "The rate is still 1. Let me fix that:"}
    )
    agent.edit("tax.py", "rate = 1", "rate = 2")
    agent.event("SessionEnd")
    assert "Let me fix that: (After that it edited `tax.py`.)" in Agent(app, repo.root, session="two").start()
