"""A title names the outcome, or else the work. It never just repeats a question or a nudge."""

import pytest
from support.talk import EDIT, agent, commit, edit, ran, told, user

from backstory.features.tracking.turns import event_of
from backstory.formats.transcripts.turns import Turn


@pytest.mark.parametrize(
    "prompt",
    [
        "We have an import cycle now",
        "why is the rate read twice?",
        "you got stuck, continue",
        "Can you fix all 5",
        "The rate is wrong in production",
    ],
)
def test_a_prompt_that_gives_no_order_leaves_the_title_to_the_work(prompt):
    assert told(user(prompt), EDIT).title == "Work on load_rates in tax.py"
    aim = agent("Good catch. I'll move the rate table into its own module.")
    assert told(user(prompt), aim, EDIT).title == "Move the rate table into its own module"
    steps = ["Read the ledger", "Extract the rate table"]
    assert told(user(prompt), EDIT, steps=steps).title == "Extract the rate table, and 1 more step"


def test_an_order_stays_in_force_through_an_answer():
    events = user("Split the rates by country"), agent("One table or two?"), user("yes, one table"), EDIT
    assert told(*events).title == "Split the rates by country"


def test_a_question_names_a_chapter_that_changed_nothing():
    assert told(user("why is the rate read twice?")).title == "Looked into “Why is the rate read twice?”"


def test_one_of_a_series_of_commits_does_not_name_the_whole():
    series = [commit(f"Add the rates of {name}") for name in ("Spain", "Italy", "Malta")]
    assert told(*series).title == "Add the rates of Spain, and 2 more commits"
    assert told(user("Add the southern rates"), *series).title == "Add the southern rates"


def test_a_verdict_does_not_stand_for_the_answer():
    report = agent("All tests and lint pass. The rate came from a stale cache, which is emptied at midnight.")
    assert (
        told(user("Find the wrong rate"), EDIT, report)
        .happened[0]
        .endswith("→ The rate came from a stale cache, which is emptied at midnight.")
    )


def test_a_step_that_was_only_announced_is_no_title():
    last = agent("The rate is read once. Let me update the expected totals:")
    assert told(user("why is the rate read twice?"), EDIT, last).title == (
        "Work on tax.py: “Why is the rate read twice?”"
    )


def test_a_commit_does_not_name_the_work_that_followed_it():
    first = user("Add the rates of Spain"), EDIT, commit("Add Spain to the rate table"), agent("Committed.")
    later = user("Cache the exchange quotes for an hour"), *[edit("quotes.py")] * 3
    assert told(*first, *later).title == "Add Spain to the rate table; Cache the exchange quotes for an hour"


def test_a_pull_request_names_the_work_that_it_holds():
    opened = ran('gh pr create --title "Charge VAT by country" --body x', "https://example.com/a/b/pull/7")
    assert told(user("the totals look off"), EDIT, user("open a PR"), opened).title == "Charge VAT by country"


def test_an_approved_plan_names_the_work():
    plan = event_of(Turn("plan", "# Plan: Rates per country\n\nSplit the table."), None)
    assert told(user("hmm, that takes long"), plan, EDIT).title == "Rates per country"


def test_a_remark_to_an_agent_at_work_is_no_new_job():
    begun = user("Split the rates by country"), agent("Let me read the table."), EDIT
    assert (
        told(*begun, user("keep the diff small, by the way"), EDIT, EDIT).title
        == "Split the rates by country"
    )


def test_a_new_text_is_named_by_its_heading():
    text = edit("plans/2026-03-02-vat.md", "+---\n+date: today\n+---\n+# Plan: VAT by country\n+Steps")
    assert told(user("/plan"), text).title == "Wrote the plan “VAT by country”"


@pytest.mark.parametrize(
    "order", ["Paginate the invoice list", "Füge dem Warenkorb einen Knopf hinzu", "Додай кнопку до кошика"]
)
def test_an_order_with_an_unknown_verb_still_names_the_work(order):
    assert told(user(order), EDIT).title == order


def test_a_commit_amid_a_planned_turn_is_only_a_step():
    begun = user("/deliver vat-by-country"), EDIT, commit("Add Spain to the rate table")
    assert told(*begun, agent("Committed.")).title == "Add Spain to the rate table"
    later = (agent(f"Now dispatching step {number}.") for number in (2, 3, 4))
    assert told(*begun, *later).title == "Deliver: vat by country"


def test_an_item_of_a_change_list_does_not_stand_for_the_whole():
    report = agent(
        "What changed:\n\n- Added the `Decimal` import to the tax module\n- Deleted the old helper"
    )
    assert told(user("hmm, floats?"), EDIT, report).title.endswith(", among other changes")
    offer = user("why floats?"), agent("They are a leftover. Want me to convert the rates to decimals?")
    for yes in ("yes", "yes. is the ledger on version 6?"):
        assert told(*offer, user(yes), EDIT, report).title == "Convert the rates to decimals"


def test_an_order_amid_answers_to_the_agent_does_not_name_the_work():
    asked = user("indeed"), agent("Who gets the refund, and when?")
    answers = user("The buyer gets the refund within a week.\n\nWrite a webhook handler for the bank.")
    texts = (edit(f"docs/partial-refunds/{name}.md") for name in ("stories", "journey", "risks"))
    assert told(*asked, answers, *texts).title == "Work on the documents for partial refunds"


def test_a_line_for_the_agents_instructions_is_a_chore():
    work = user("Split the rates by country"), EDIT, EDIT, agent("They are split.")
    noted = agent("Added the rounding rule to the Money section in `AGENTS.md`.")
    chore = user("add this learning to AGENTS.md - never round twice"), edit("AGENTS.md"), noted
    assert told(*work, *chore).title == "Split the rates by country"


def test_a_smaller_job_does_not_stand_for_one_that_has_no_name():
    small = (
        user("Split the rates by country"),
        EDIT,
        commit("Split the rates by country"),
        agent("Committed."),
    )
    large = user("the quotes look stale to me today, very odd"), *[edit("quotes.py")] * 4
    assert told(*small, *large).title == "Split the rates by country; Work on quotes.py"


def test_a_bare_command_is_about_the_feature_that_it_wrote():
    texts = (edit(f"docs/partial-refunds/{name}.md") for name in ("stories", "journey"))
    assert told(user("/design"), *texts).title == "Design: partial refunds (2 documents)"


LOG = "Run pytest --maxfail=2 -q\nFAILED test_tax.py::test_sum\nFAILED test_cart.py::test_size\n2 failed"
CAUSE = agent("Found the root cause. The rate lookup in `load_rates` has no timeout.")


def test_the_diagnosis_names_a_pasted_log():
    assert "Found: The rate lookup in `load_rates` has no timeout" in told(user(LOG), CAUSE).title
    assert "Found: The rate lookup in `load_rates` has no timeout" in told(user(LOG), CAUSE, EDIT).title


def test_a_cause_after_which_the_agent_searched_on_was_a_guess():
    search = (agent(f"Let me look at the {name}.") for name in ("cache", "ledger", "imports"))
    assert told(user("fix the broken totals"), CAUSE, *search).title == "Fix the broken totals"


def test_a_fix_does_not_outlast_the_next_error():
    begun = user("the totals look off"), EDIT, EDIT, agent("Fixed both rounding sites in the ledger.")
    assert told(*begun).title == "Fixed both rounding sites in the ledger"
    assert "Fixed" not in told(*begun, user("TypeError: unsupported operand for Decimal")).title


def test_a_request_to_plan_does_not_name_what_was_then_built():
    asked = user("Plan the implementation of partial refunds by card")
    assert told(asked, edit("notes.md")).title.startswith("Plan ")
    assert told(asked, EDIT, EDIT, EDIT).title == "Implement partial refunds by card"


def test_a_pasted_failure_or_review_comment_names_its_subject():
    log = "$ pytest test_tax.py\nValueError: no rate"
    assert told(user(log), EDIT).title == "Work on the failing test_tax.py"
    heading = "Cached exchange quotes outlive the trading day"
    assert (
        told(user(f"{heading}\n\n{'The cache keeps each quote. ' * 9}"), EDIT).title == f"Address “{heading}”"
    )
