"""A turn that was cut short is told so that nothing fixed reads as broken, and nothing broken as fixed."""

import pytest
from support.agent import Agent
from support.talk import EDIT, agent, ran, told, user
from support.transcripts import LinkedClaude

from backstory.features import gathering
from backstory.features.book import chapters, current_state
from backstory.features.book.brief import brief
from backstory.features.imports import run
from backstory.formats.transcripts.turns import Todo, Turn
from backstory.store import events

ASK = user("Make the totals add up")
CAUSE = "The root cause is that `load_rates` reads the table before the year is set."
FAILED = "FAILED tests/test_tax.py::test_sum - assert 3 == 4\n1 failed in 0.1s"


def left(*events):
    return "\n".join(told(*events).continuity)


def test_last_words_come_with_what_followed_them():
    said = agent("The import is missing. Let me fix that.")
    assert left(ASK, said).endswith("Let me fix that. (No edit or check followed.)")
    assert "(After that it edited `tax.py`; ran `pytest`, which passed.)" in left(
        ASK, said, EDIT, ran("ls"), ran("pytest", "3 passed")
    )


def test_a_long_message_keeps_its_end():
    said = agent("The table has forty rows in it. " * 30 + "Let me revert the change to the ledger.")
    assert "Let me revert the change to the ledger." in left(ASK, said)


def test_the_cause_outlasts_later_steps():
    steps = [agent(f"The helper number {n} looks as it should here. Let me go on.") for n in range(6)]
    assert f"{CAUSE} (Then it edited `tax.py`.)" in told(ASK, agent(CAUSE), EDIT, *steps).happened[0]


def test_a_long_answer_keeps_what_is_still_broken():
    details = " ".join(f"The rate of country {n} comes from its own table." for n in range(30))
    answer = agent(f"The totals add up. {details} Refunds are still broken.")
    assert "Refunds are still broken." in told(ASK, EDIT, answer).happened[0]


def test_a_list_keeps_the_label_that_denies_it():
    answer = agent("Nothing was tested at all.\n\nI didn't:\n- Run the linter\n- Start the server")
    assert "I didn't: Run the linter" in told(ASK, answer).happened[0]


def test_a_long_request_keeps_what_it_asks_for():
    prompt = "The ledger was written long ago by another team. " * 9 + "Can you round each line to cents?"
    assert "Can you round each line to cents?" in left(user(prompt))


def test_a_prompt_that_was_sent_again_loses_its_slip():
    again = user("Rename the tax table in the ledger to duties")
    chapter = told(user("Rename the tax table in the ledger to dutees"), again, EDIT)
    assert "dutees" not in repr(chapter)


def test_a_nod_is_told_with_what_it_answers():
    text = left(ASK, agent("The cache is stale. Shall I drop it?"), user("yes, and tell me how it went"))
    assert "That was in reply to: The cache is stale. Shall I drop it?" in text
    assert "That follows on from the request: “Make the totals add up”" in text


def test_an_answer_to_a_form_is_no_request():
    text = left(ASK, user("> Commit after each step?\nYes (Recommended)"), EDIT)
    assert "Left unfinished: “Make the totals add up”" in text
    assert "The user had chosen: (Commit after each step?) Yes" in text


@pytest.mark.parametrize(
    "ending",
    ["Want me to add refunds? They would take a day.", f"```\n{'x = 1' * 400}\n```\nWant me to add refunds?"],
)
def test_an_open_question_is_found(ending):
    assert "waiting for an answer" in left(ASK, agent(f"The totals add up.\n\n{ending}"))


@pytest.mark.parametrize(
    ("later", "is_doubted"), [("make test", True), ("pytest tests/b.py", False), ("npm test", False)]
)
def test_a_failure_that_a_script_may_have_cleared_is_doubted(app, repo, later, is_doubted):
    repo.commit("Add the tax", {"tax.py": "RATE = 1\n"})
    first = Agent(app, repo.root)
    first.prompt("Make the totals add up")
    first.run("pytest tests/test_tax.py", FAILED, 1)
    first.edit("tax.py", "1", "2")
    first.run(later, "3 passed")
    text = Agent(app, repo.root, session="two").start()
    assert "test_sum" in text
    assert (f"may well be fixed, since `{later}` passed later" in text) == is_doubted


def test_a_step_that_left_the_list_was_not_done(app, repo):
    Agent(app, repo.root).prompt("Make the totals add up")
    memory = app.open(repo.root, session="claude:one", for_agent=True)
    gathering.keep_todos(memory, [Turn("todos", todos=(Todo("Split the table"), Todo("Drop the cache")))])
    gathering.keep_todos(memory, [Turn("todos", todos=(Todo("Split the table", "completed"),))])
    Agent(app, repo.root).event("SessionEnd")
    assert chapters.latest(memory).outcomes == ("Done: Split the table",)


def test_a_start_that_follows_the_first_prompt_closes_no_chapter(app, repo, memory):
    copilot = Agent(app, repo.root, "copilot")
    copilot.prompt("Make the totals add up")
    copilot.start("new")
    copilot.stop("They add up now.")
    assert chapters.listing(memory) == []


@pytest.mark.parametrize(("days", "is_open"), [(0, True), (90, False)])
def test_what_an_imported_session_left_open_is_past_once_the_work_went_on(
    repo, memory, clock, tmp_path, days, is_open
):
    talk = (
        LinkedClaude(repo.root)
        .user("Make the totals add up")
        .assistant("The cache is stale. Shall I drop it?")
    )
    run.import_path(memory, talk.write(tmp_path / "old.jsonl"))
    clock.now = chapters.latest(memory).ended + 60
    clock.advance(hours=24 * days)
    repo.commit("Drop the cache", {"tax.py": "RATE = 1\n"})
    text = brief(memory)
    assert "Shall I drop it?" in text
    assert ("## Unfinished" in text, "may be long done" in text) == (is_open, not is_open)


def test_a_hot_fix_leaves_no_key_file_on_other_branches(app, repo, memory):
    repo.commit("Add the shop", {"tax.py": "RATE = 1\n", "cart.py": "SIZE = 1\n"})
    worker = Agent(app, repo.root)
    worker.edit("tax.py", "1", "2")
    repo.git("commit", "-qam", "Raise the rate")
    repo.git("switch", "-qc", "hotfix")
    worker.edit("cart.py", "1", "2")
    repo.git("commit", "-qam", "Widen the cart")
    repo.git("switch", "-q", "-")
    app.tick(memory)
    assert "cart.py" not in current_state.files_in_play(memory)


def test_the_editors_chat_is_no_hook(app, repo):
    assert not app.open(repo.root, session="editor:7", for_agent=True).in_hook


@pytest.mark.parametrize("prompt", ["2", "let's do option 2, it is simpler"])
@pytest.mark.parametrize("row", ["{}. {}", "| {} | {} | web |"])
def test_a_number_is_told_as_the_item_that_it_picks(prompt, row):
    listing = "\n".join(row.format(*each) for each in enumerate(["Drop the cache", "Round each line"], 1))
    assert "had chosen: Round each line" in left(ASK, agent(f"{listing}\n\nWhich one?"), user(prompt), EDIT)


def test_tests_that_name_a_private_file_still_fail_by_their_count(app, repo, memory):
    Agent(app, repo.root).run("bun test --env-file=.env | tail", "SHOP=hush\n 32 pass\n 2 fail")
    app.tick(memory)
    (event,) = events.latest(memory.store, memory.project.id, "command", 5)
    assert event.data["output"] == "32 pass, 2 fail"
    assert "`2 failed`" in brief(memory)


def test_a_later_result_goes_before_a_first_answer_that_it_overturned(app, repo, memory):
    worker, padding = Agent(app, repo.root), " The ledger and the cart were both read for this." * 8
    for prompt, answer in [
        ("Why does the checkout page crash?", "The crash comes from the browser."),
        ("It also happens on the invoice page", "The chart library reads a stale node."),
        ("Patch the chart library locally", "The patch is in `patches/chart.patch`."),
        ("Round the invoice totals half-even", "The totals are rounded half-even."),
    ]:
        worker.prompt(prompt)
        worker.stop(answer + padding)
    worker.prompt("commit this fix")
    worker.event("SessionEnd")
    text = brief(memory)
    assert "patches/chart.patch" in text
    assert "Why does the checkout page crash?" in text
    assert "comes from the browser" not in text


def test_older_failed_runs_share_a_line_that_names_their_tests(app, repo, memory, clock):
    repo.commit("Add the shop", {"tax.py": "RATE = 1\n"})
    worker = Agent(app, repo.root)
    for name in "abcdef":
        worker.run(
            f"pytest tests/{name}.py", f"FAILED tests/{name}.py::test_{name} - oops\n1 failed in 1s", 1
        )
        clock.advance(minutes=5)
    app.tick(memory)
    assert brief(memory).count("fails as of its last run") == 6
    worker.edit("tax.py", "1", "2")
    app.tick(memory)
    text = brief(memory)
    (older,) = (line for line in text.split("\n") if line.startswith("- 3 earlier runs failed"))
    assert text.count("fails as of its last run") == 3
    assert all(f"test_{name}" in older for name in "abc")
