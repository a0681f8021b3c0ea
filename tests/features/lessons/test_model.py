"""The close reading, by the real model with its tuned additions."""

from threading import Event

import numpy as np
import pytest
from support.agent import Agent
from support.terminal import Terminal

from backstory.config import Settings
from backstory.features import notes
from backstory.features.lessons import learning, models, reader
from backstory.features.lessons.encoder import WIDTH, Encoder
from backstory.features.recall.embedder import Embedder
from backstory.store import exchanges, lessons
from backstory.workspace.model_files import fetch_model

pytestmark = pytest.mark.model

QUIET_RULE = "table names are singular here"


@pytest.fixture(scope="module", autouse=True)
def model_files():
    return fetch_model(models.TUNED_FOR, show_progress=False)


@pytest.fixture
def memory(memory):
    return memory._replace(settings=Settings())


@pytest.fixture
def say(app, repo, clock):
    def turn(prompt, session="one"):
        agent = Agent(app, repo.root, session=session)
        clock.advance(minutes=1)
        agent.prompt(prompt)
        agent.stop("Done.")

    return turn


def texts(memory):
    return [note.text for note in notes.current(memory)]


def test_without_additions_the_encoder_gives_the_vectors_of_onnxruntime(model_files):
    nothing = {name: 0 * values for name, values in reader.additions_of("typed").items()}
    nothing |= {"head": np.eye(WIDTH), "bias": np.zeros(WIDTH)}
    encoder, embedder = Encoder(*model_files), Embedder(model_files)
    for text in ("don't mock the database", "The cache was stale, since `flush()` never ran. " * 6):
        vector = encoder.odds(nothing, text)
        assert vector @ embedder.embed(text) / np.linalg.norm(vector) > 0.98


@pytest.mark.parametrize("text", ["", " \n", "缓存" * 5000, "a " * 100_000, "\0\ud800[SEP]"], ids=len)
def test_any_text_gets_an_answer(model_files, text):
    assert np.isfinite(reader.Reader(model_files)("rule", text))


@pytest.mark.parametrize(
    "rule",
    [
        "don't amend commits, it messes up the review",
        QUIET_RULE,
        "when adding a config key, add it to .env.example too",
        "no em dashes in anything you write for me",
    ],
)
def test_a_rule_in_everyday_words_reaches_the_next_session(app, repo, say, memory, rule):
    say(rule)
    learning.catch_up(memory)
    assert rule in Agent(app, repo.root, session="two").start().partition("The user's rules")[2]


@pytest.mark.parametrize(
    "prompt",
    [
        "don't change anything, just explain the failure",
        "the export now writes its lock file under tmp",
        "commit and open a draft PR please",
        "the dialog should close when I click outside",
    ],
)
def test_the_talk_of_the_day_is_no_rule(say, memory, prompt):
    say(prompt)
    learning.catch_up(memory)
    assert texts(memory) == []


@pytest.mark.parametrize(
    ("note", "later", "is_disputed"),
    [
        (
            "secrets come from vault",
            "vault's being decommissioned, read everything from AWS Secrets Manager",
            True,
        ),
        (
            "customer records are soft deleted, we never hard delete",
            "soft deleted customers are showing up in search",
            False,
        ),
    ],
)
def test_the_model_tells_a_reversal_from_talk_of_the_same_thing(say, memory, note, later, is_disputed):
    notes.remember(memory, note, kind="decision")
    say(later)
    learning.briefly(memory)
    learning.catch_up(memory)
    assert [("disputed" in each.extra) for each in notes.current(memory) if each.text == note] == [
        is_disputed
    ]


def test_the_quick_reading_keeps_a_plain_rule_and_leaves_the_rest_to_the_model(say, memory):
    plain = "never use f-strings here, use _()"
    say(plain)
    say(QUIET_RULE)
    learning.briefly(memory)
    assert texts(memory) == [plain]
    learning.catch_up(memory)
    assert sorted(texts(memory)) == [plain, QUIET_RULE]
    assert not any("repeated" in note.extra for note in notes.current(memory))


def test_what_was_said_before_the_model_came_is_read_once_it_is_there(say, memory, monkeypatch):
    say(QUIET_RULE)
    with monkeypatch.context() as patched:
        patched.setattr(models, "find_model", lambda _name: None)
        learning.catch_up(memory)
    assert texts(memory) == []
    learning.catch_up(memory)
    assert texts(memory) == [QUIET_RULE]


def test_a_large_store_costs_the_model_no_more_than_a_small_one(say, memory, monkeypatch):
    for number in range(60):
        notes.remember(memory, f"Use Redis for the cache of service{number}", kind="decision")
    asked = []
    monkeypatch.setattr(models, "tuned", lambda _: lambda question, *_texts: asked.append(question) or -9)
    say("stop using Redis for the cache")
    learning.catch_up(memory)
    assert 0 < asked.count("reverses") < 20


def test_one_learner_at_a_time_asks_the_model(say, memory, monkeypatch):
    tuned, started = models.tuned, []

    def with_a_second_learner(memory):
        started.append(True)
        learning.catch_up(memory)
        return tuned(memory)

    monkeypatch.setattr(models, "tuned", with_a_second_learner)
    for count, prompt in enumerate((QUIET_RULE, "run the tests"), 1):
        say(prompt)
        learning.catch_up(memory)
        assert (len(started), texts(memory)) == (count, [QUIET_RULE])


def test_a_server_leaves_the_model_to_a_process_of_its_own(say, memory, monkeypatch):
    say(QUIET_RULE)
    monkeypatch.setenv("BACKSTORY_RECALL__BY_MEANING", "true")
    monkeypatch.setattr(models, "tuned", lambda _: pytest.fail("The server loaded the model"))
    learning.keep_current(memory, Event())
    assert texts(memory) == [QUIET_RULE]


def test_a_backlog_waits_for_the_days_work_and_index_ends_it(repo, memory, clock, monkeypatch):
    for number in range(3):
        old = exchanges.Exchange(f"old{number}", memory.project.id, "s", "", clock() - 10**6, "Run the tests")
        exchanges.put(memory.store, old)
    exchanges.put(memory.store, old._replace(id="new", session="t", at=clock(), request=QUIET_RULE))
    monkeypatch.setattr(learning, "_CLOSELY_SECONDS", -1)
    learning.catch_up(memory)
    assert texts(memory) == [QUIET_RULE]
    assert len(lessons.waiting(memory.store, memory.project.id, "closely")) == 3
    Terminal(repo.root, BACKSTORY_RECALL__BY_MEANING="true")("index")
    assert lessons.waiting(memory.store, memory.project.id, "closely") == []
