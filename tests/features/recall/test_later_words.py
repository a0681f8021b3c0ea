"""`why` quotes the user's later word, at every door."""

import pytest
from support.agent import Agent

from backstory.commands import tools
from backstory.features import anchors, notes
from backstory.features.history import wording
from backstory.features.history.why import why
from backstory.features.lessons import learning
from backstory.features.pages import sources
from backstory.features.recall.later_words import add_corrections

CHOICE = "We chose Redis for sessions because it is fast."
LATER = "we're dropping redis, sessions go in postgres"


@pytest.fixture
def say(app, repo, memory, clock):
    repo.commit("Start", {"shop.py": "SESSIONS = None\n"})

    def turn(prompt, session, edit=None):
        agent = Agent(app, repo.root, session=session)
        clock.advance(minutes=1)
        agent.prompt(prompt)
        if edit:
            agent.edit("shop.py", "SESSIONS = None", edit)
        agent.stop()
        learning.catch_up(memory)

    turn(CHOICE, "one", edit="SESSIONS = RedisStore(url=settings.cache_url, expires=HOUR)")
    return turn


def asked(memory):
    found = why(memory, "shop.py", (1, 1))
    add_corrections(memory, found)
    return found


def test_the_exchange_that_wrote_a_line_comes_with_its_correction(say, app, memory, cli):
    assert "said later" not in wording.for_agent(asked(memory))
    say(LATER, "two")
    found = asked(memory)
    assert [(each["request"], each["correction"]["text"]) for each in found["sources"][:1]] == [
        (CHOICE, LATER)
    ]
    for shown in (
        cli("why", "shop.py:1"),
        tools.answer(app, memory, "why", {"at": "shop.py:1"}),
        wording.as_page(found),
        sources.why(memory, found)["html"],
    ):
        assert "dropping redis" in shown.partition("said later")[2]


def test_a_disputed_note_comes_with_what_disputes_it(say, memory):
    anchor = anchors.capture(memory, "shop.py", 1, 1)
    notes.remember(memory, "Use Redis for sessions", kind="decision", anchor=anchor)
    say(LATER, "two")
    [note] = asked(memory)["notes"]
    assert (note["text"], note["correction"]["text"]) == ("Use Redis for sessions", LATER)
