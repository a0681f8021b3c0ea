"""A title names the outcome, or else the work. It never just repeats a question or a nudge."""

import pytest

from backstory.features.book.story.facts import Facts
from backstory.features.book.story.write import Background, tell
from backstory.model import Chapter, EventOf, Note

EDIT = EventOf("edit", 0, {"by": "agent", "diff": "+def load_rates():"}, "tax.py")


def user(text):
    return EventOf("message", 0, {"role": "user", "text": text})


def agent(text):
    return EventOf("message", 0, {"role": "assistant", "text": text})


def commit(subject):
    return EventOf("git", 0, {"action": "commit", "message": subject, "paths": ["tax.py"]})


def told(*events, steps=()):
    listed = [Note(step, "task", source="auto:todo", created=at) for at, step in enumerate(steps)]
    return tell(Chapter("", 0, 0), Facts(events), Background(listed))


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
    assert told(user("why is the rate read twice?"), EDIT, last).title == "Work on load_rates in tax.py"
