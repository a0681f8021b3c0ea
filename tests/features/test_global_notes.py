"""The global layer: topics, conflicts, and what several projects have learned."""

import pytest

from backstory.features import global_notes, notes, promotion
from backstory.features.sync.run import sync


@pytest.fixture
def everywhere(memory, clock):
    def remember(text, **fields):
        clock.advance(minutes=1)
        return notes.remember(memory, text, is_global=True, **fields)

    return remember


def texts(memory):
    return sorted(note.text for note in notes.current(memory))


def test_global_notes_are_indexed_by_topic(memory, everywhere):
    everywhere("Always sign commits")
    everywhere("Keep a commit small")
    everywhere("Indent with tabs", context="style")
    notes.remember(memory, "Commits here need a ticket")
    index = {topic: len(found) for topic, found in global_notes.topics(memory).items()}
    assert index == {"commits": 2, "style": 1}


def test_the_newest_of_disagreeing_notes_wins_and_the_others_are_history(memory, everywhere):
    for text in ("Indent with tabs", "My shell is zsh", "My editor is Helix", "My shell is bash"):
        everywhere(text)
    newest = everywhere("My shell is fish")
    notes.remember(memory, "Indent with spaces")
    assert [conflict.is_resolved for conflict in sync(memory).conflicts] == [True, True]
    assert texts(memory) == [
        "Indent with spaces",
        "Indent with tabs",
        "My editor is Helix",
        "My shell is fish",
    ]
    assert [wording.text for wording in notes.history(memory, newest)] == [
        "My shell is zsh",
        "My shell is bash",
    ]
    assert sync(memory).conflicts == []


def test_a_critical_note_or_one_of_another_context_never_loses_unasked(memory, everywhere):
    pair = everywhere("Never push to main", critical=True), everywhere("Push to main")
    everywhere("Indent with tabs", context="go")
    everywhere("Indent with spaces", context="python")
    assert sync(memory).conflicts == [(*pair, False)]
    global_notes.decline(memory, *pair)
    assert sync(memory).conflicts == []
    assert len(texts(memory)) == 4


def test_asking_asks_nothing_under_json(cli, memory, everywhere):
    older, newer = everywhere("My shell is zsh"), everywhere("My shell is fish")
    [conflict] = cli.json("sync", "--strategy", "ask")["conflicts"]
    assert (conflict["older"]["id"], conflict["newer"]["id"], conflict["resolved"]) == (
        older.id,
        newer.id,
        False,
    )
    assert len(texts(memory)) == 2


def test_what_several_projects_learned_is_offered_and_then_said_once(app, memory, tmp_path):
    (tmp_path / "blog").mkdir()
    blog = app.open(tmp_path / "blog")
    for project, word in ((memory, "Always"), (blog, "Never")):
        notes.remember(project, "Pin the base image by digest")
        notes.remember(project, f"{word} squash the commits of a branch")
        notes.remember(project, "Update the README", kind="task")
    [offer] = sync(memory).offers
    assert (offer.note.text, len(offer.projects)) == ("Pin the base image by digest", 2)
    assert offer.note.project is not None
    promotion.promote(memory, offer.note.id, "global")
    assert texts(memory).count(offer.note.text) == texts(blog).count(offer.note.text) == 1
    assert sync(memory).offers == []


@pytest.mark.parametrize(
    ("older", "newer", "is_settled"),
    [
        ("Logs should be JSON", "Logs should be brief", False),
        ("Tests are fast", "Tests are isolated", False),
        ("Deploy on Monday", "Deploy on staging", False),
        ("Scripts must work with bash", "Scripts must work with zsh", False),
        ("Job 1 runs hourly", "Job 2 runs hourly", False),
        ("Lint before a merge", "Lint after a merge", False),
        ("Use mocks in unit tests", "Never use mocks in integration tests", False),
        ("An open port is 80", "An open port is 443", False),
        ("The timeout is 30 seconds", "The timeout is 60 seconds", True),
        ("Always squash commits", "Never squash commits", True),
        ("Indent with tabs", "Indent with spaces", True),
    ],
)
def test_a_note_is_retired_only_if_the_newer_one_rules_it_out(memory, everywhere, older, newer, is_settled):
    everywhere(older)
    everywhere(newer)
    sync(memory)
    assert texts(memory) == ([newer] if is_settled else sorted([older, newer]))
