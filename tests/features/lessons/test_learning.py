"""Lessons, from an agent's hooks to the next session's brief."""

import json
import sys
from pathlib import Path

import pytest
from support.agent import Agent, payload
from support.terminal import Terminal

from backstory.config import Settings
from backstory.features import anchors, forgetting, notes
from backstory.features.book import promote_queue
from backstory.features.history import reading
from backstory.features.lessons import learning, reversals
from backstory.features.lessons.corrections import correction_of
from backstory.store import chapters, decisions, exchanges

RULE = "never use f-strings here, use _()"
CAUSE = (
    "Root cause: `total()` rounded each line before summing, so every invoice with many lines silently lost "
    "cents because the errors add up. The fix is to round once, after the sum."
)
PROPOSAL = (
    "I recommend Postgres rather than Redis for sessions, because we already run it and sessions must "
    "survive a restart."
)
OLD, NEW = "    return sum(round(p) for p in prices)", "    return round(sum(price for price in prices))"


@pytest.fixture
def talk(app, repo, memory, clock):
    def turn(prompt, reply="Done.", session="one", edit=None):
        agent = Agent(app, repo.root, session=session)
        clock.advance(minutes=1)
        heard = agent.prompt(prompt)
        clock.advance(seconds=10)
        if edit:
            agent.edit(*edit)
        agent.stop(reply)
        learning.catch_up(memory)
        return heard

    return turn


def texts(memory):
    return [note.text for note in notes.current(memory)]


def test_no_hook_learns_and_the_next_session_has_the_rule(app, repo, memory):
    agent = Agent(app, repo.root)
    assert "remember tool" in agent.prompt(f"no, {RULE}")
    agent.stop()
    assert texts(memory) == []
    learning.catch_up(memory)
    [note] = notes.current(memory)
    assert (note.text, note.kind) == (RULE, "pattern")
    assert RULE in exchanges.get(memory.store, note.extra["from"]).request
    assert RULE in Agent(app, repo.root, session="two").start().partition("The user's rules")[2]


def test_a_cause_sits_on_its_fix_and_goes_stale_with_it(talk, repo, memory):
    repo.commit("Add the cart", {"cart.py": f"def total(prices):\n{OLD}\n"})
    talk("Invoices are wrong by a few cents", CAUSE, edit=("cart.py", OLD, NEW))
    [note] = notes.current(memory)
    assert (note.text, note.kind, note.place) == (CAUSE, "discovery", ("cart.py", 2, 2, "fresh"))
    repo.write("cart.py", "def total(prices):\n    return 0\n")
    assert notes.current(memory)[0].is_stale


@pytest.mark.parametrize(
    ("answer", "kept"), [("it still doesn't add up", []), ("thanks, commit it", [CAUSE])]
)
def test_a_cause_is_withdrawn_when_its_fix_did_not_help(talk, repo, memory, answer, kept):
    repo.commit("Add the cart", {"cart.py": f"def total(prices):\n{OLD}\n"})
    talk("Invoices are wrong by a few cents", CAUSE, edit=("cart.py", OLD, NEW))
    talk(answer)
    assert texts(memory) == kept


def test_a_lesson_joins_the_chapter_that_closed_before_it_was_learned(app, repo, memory):
    agent = Agent(app, repo.root)
    agent.prompt(f"no, {RULE}")
    agent.stop()
    agent.event("SessionEnd")
    learning.catch_up(memory)
    assert chapters.newest_first(memory.store, memory.project.id)[0].decisions == (f"Convention: {RULE}",)


def test_a_rule_is_proposed_once_it_is_given_twice_and_stays_away_once_discarded(talk, memory):
    talk(RULE)
    assert promote_queue.candidates(memory) == []
    talk("I told you already, don't use f-strings here", session="two")
    [candidate] = promote_queue.candidates(memory)
    assert texts(memory) == [candidate.note.text] == [RULE]
    promote_queue.dismiss(memory, candidate.note.id)
    talk("Never use f-strings.", session="three")
    assert promote_queue.candidates(memory) == []
    forgetting.forget(memory, candidate.note.id)
    assert "remember tool" not in talk("We never use f-strings", session="four")
    assert texts(memory) == []


def test_what_is_taken_back_is_withdrawn_and_its_exchange_has_the_correction(talk, memory):
    talk("We decided on cron for the nightly export.")
    first = exchanges.get(memory.store, notes.current(memory)[0].extra["from"])
    talk("Scratch that, we decided on a queue.")
    assert texts(memory) == ["we decided on a queue."]
    assert "a queue" in correction_of(memory, first.id, first.text, first.at).text


@pytest.mark.parametrize(
    "rule",
    [
        "we don't mock the database in this repo",
        "stop adding comments that restate the code",
        "don't use print for logging, use the logger",
        "every new endpoint needs an entry in the OpenAPI spec",
        "I prefer early returns over nested ifs",
        "Never commit secrets.",
        "always run the linter before committing",
        "no default exports in this codebase, use named ones",
    ],
)
def test_a_rule_needs_no_set_phrase(talk, repo, memory, rule):
    repo.commit("Add the cart", {"cart.py": f"def total(prices):\n{OLD}\n"})
    talk("Round the total once", edit=("cart.py", OLD, NEW))
    talk(rule)
    assert [(note.text, note.source) for note in notes.current(memory)] == [(rule, "auto:rule")]


@pytest.mark.parametrize(
    "prompt",
    [
        "it always crashes on the second run",
        "don't touch the css for now, just fix the query",
        "no, the other file",
        "never do that again",
        "should we always pin versions?",
        'my colleague keeps saying "never use mocks, always hit a real server". what do you think?',
        "the dialog should close when I click outside",
    ],
)
def test_what_only_sounds_like_a_rule_is_not_kept(talk, memory, prompt):
    talk(prompt)
    assert texts(memory) == []


@pytest.mark.parametrize(("answer", "kept"), [("go ahead", 1), ("no, wait, let me think", 0)])
def test_a_proposal_is_a_decision_once_the_user_agrees(talk, memory, answer, kept):
    talk("How should we store sessions?", f"{PROPOSAL} Shall I go ahead?")
    assert texts(memory) == []
    talk(answer)
    assert [(note.text, note.kind) for note in notes.current(memory)] == [(PROPOSAL, "decision")] * kept


def test_having_an_edit_undone_withdraws_the_decision_that_came_with_it(talk, repo, memory):
    repo.commit("Add the cart", {"cart.py": f"def total(prices):\n{OLD}\n"})
    talk("We decided on rounding once.", edit=("cart.py", OLD, NEW))
    assert len(texts(memory)) == 1
    talk("revert that", edit=("cart.py", NEW, OLD))
    assert texts(memory) == []


def test_an_agreed_proposal_sits_on_its_edit_and_goes_when_that_is_undone(talk, repo, memory):
    repo.commit("Add the cart", {"cart.py": f"def total(prices):\n{OLD}\n"})
    talk("How should we store sessions?", f"{PROPOSAL} Shall I go ahead?")
    talk("go ahead", edit=("cart.py", OLD, NEW))
    assert [note.place for note in notes.current(memory)] == [("cart.py", 2, 2, "fresh")]
    talk("that blew up on the small workers, go back", edit=("cart.py", NEW, OLD))
    assert texts(memory) == []


@pytest.mark.parametrize(
    ("rule", "exception"),
    [
        ("Never push directly to master.", "go ahead and push to master this once, it's a hotfix"),
        (
            "don't use assert for validating user input, it gets stripped under -O",
            "asserts are fine in tests obviously",
        ),
    ],
)
def test_an_exception_leaves_the_rule_standing(talk, memory, rule, exception):
    talk(rule)
    talk(exception)
    assert rule in texts(memory)


@pytest.mark.parametrize("command", ["keep", "confirm"])
def test_a_withdrawn_rule_says_why_and_can_be_brought_back(repo, talk, memory, command):
    talk("Never use f-strings.")
    [rule] = notes.current(memory)
    talk("From now on use f-strings.")
    terminal = Terminal(repo.root)
    assert "withdrawn when you said: From now on use f-strings." in terminal("history", rule.id)
    terminal(command, rule.id)
    assert rule.text in texts(memory)
    assert "withdrawn" not in terminal("history", rule.id)


def test_a_rule_is_kept_without_the_errand_before_it(talk, memory):
    talk("commit pls, and never add a Co-Authored-By trailer")
    assert texts(memory) == ["never add a Co-Authored-By trailer"]


@pytest.mark.parametrize(
    ("stored", "count"),
    [("The user prefers no summary after each edit.", 1), ("Tables have singular names.", 2)],
)
def test_a_rule_that_the_agent_stored_in_other_words_is_one_note(app, repo, memory, clock, stored, count):
    agent = Agent(app, repo.root)
    agent.prompt("never give me a recap after an edit")
    clock.advance(seconds=10)
    notes.remember(memory, stored, kind="pattern", source="agent")
    clock.advance(seconds=10)
    agent.stop()
    learning.catch_up(memory)
    assert len(texts(memory)) == count


def test_scratch_that_reaches_past_a_remark(talk, memory):
    talk("We decided on Homebrew for installing.")
    talk("thanks")
    talk("Scratch that, we decided on pipx.")
    assert texts(memory) == ["we decided on pipx."]


def test_a_reversal_in_a_later_session_corrects_the_note_and_its_exchange(talk, memory):
    talk("We chose Redis for sessions because it is fast.")
    first = exchanges.get(memory.store, notes.current(memory)[0].extra["from"])
    later = "we're dropping redis, sessions go in postgres"
    assert "may overturn" in talk(later, session="two")
    assert not any("chose Redis" in text for text in texts(memory))
    assert correction_of(memory, first.id, "", first.at).text == later


def test_a_reversal_in_two_sentences_is_borne_out_by_the_edit_that_follows(talk, repo, memory):
    repo.commit("Add filters", {"filters.py": "def matches(name, pattern):\n    return name == pattern\n"})
    globs, regexes = "fnmatch.fnmatch(name, pattern)", "re.fullmatch(pattern, name)"
    choice = "Let's go with globs rather than regexes for the name filters, because they are simpler."
    talk(choice, edit=("filters.py", "name == pattern", globs))
    assert texts(memory) == [choice]
    later = "The glob idea was a mistake, people need alternation. Switch the name filters over to regexes."
    talk(later, session="two", edit=("filters.py", globs, regexes))
    assert choice not in texts(memory)


def test_a_rule_keeps_the_sentence_that_says_what_it_is_about(talk, memory):
    said = "Don't put the message inside the raise. In this repo we always assign it to msg first."
    talk(said)
    assert said in texts(memory)


def test_a_reverted_commit_loses_its_lesson(app, repo):
    repo.commit("Start", {"README": "x\n"})
    repo.commit("Use cents because floats drift", {"money.py": "CENTS = 100\n"})
    memory = app.open(repo.root)
    for count in (1, 0):
        reading.read_all(memory, lambda *_: None)
        learning.catch_up(memory)
        assert len(texts(memory)) == count
        repo.git("revert", "--no-edit", "HEAD")


def test_a_persons_note_is_disputed_until_it_is_confirmed(app, repo, talk, memory, clock):
    note = notes.remember(memory, "Use Redis for sessions", kind="decision")
    other = notes.remember(memory, "Use Redis for rate limits", kind="decision")
    assert f"supersedes={note.id}" in talk("Stop using Redis for sessions, use Postgres instead.")
    assert [notes.find(memory, each.id).is_disputed for each in (note, other)] == [True, False]
    assert "disputed" in Agent(app, repo.root, session="two").start()
    assert not anchors.confirm(memory, notes.find(memory, note.id)).is_disputed


@pytest.mark.parametrize(
    ("later", "earlier", "overturns"),
    [
        ("Switch from cron to a queue.", "We chose cron because it is simple.", True),
        ("Actually use Postgres for sessions.", "We use Redis for sessions.", True),
        ("From now on use f-strings.", "Never use f-strings.", True),
        ("we're dropping redis, sessions go in postgres", "Sessions are kept in Redis.", True),
        ("team voted, lombok is allowed now", "we don't use lombok", True),
        ("stop using stripe to check ids", "Chose Stripe to keep card data off our servers.", False),
        ("Never use Redis for sessions.", "Use Redis for rate limits.", False),
        ("Use f-strings in this script.", "Never use f-strings.", False),
        ("Don't forget to branch off main.", "Don't forget to switch to a new branch.", False),
    ],
)
def test_shared_words_alone_overturn_nothing(later, earlier, overturns):
    assert reversals.overturns(later, earlier) == overturns


@pytest.mark.parametrize("opening", ["", "I told you already, ", "Remember: "])
def test_saying_a_thing_again_never_overturns_it(opening):
    written = (Path(__file__).parents[2] / "benchmarks/lessons/unseen_reversals.tsv").read_text("utf-8")
    said = {line.split("\t")[1] for line in written.splitlines()}
    assert len(said) > 100
    assert [each for each in said if reversals.chance_of(opening + each, each) >= reversals.LIKELY] == []


def test_a_commits_lesson_reaches_an_agent_only_once_the_repository_is_trusted(app, repo):
    reason = "Use cents because floats drift"
    repo.commit(reason, {"money.py": "CENTS = 100\n"})
    memory = app.open(repo.root)
    reading.read_all(memory, lambda *_: None)
    learning.catch_up(memory)
    [note] = notes.current(memory)
    assert (note.text, note.source, note.paths) == (reason, "auto:commit:history", ("money.py",))
    assert notes.current(memory._replace(for_agent=True)) == []
    memory.write(decisions.TRUSTED, True)
    assert notes.current(memory._replace(for_agent=True)) == [note]


@pytest.mark.parametrize("whose", [{"speaker": "script"}, {"speaker": "agent"}, {"published": True}])
def test_other_peoples_words_teach_no_rule_and_overturn_nothing(memory, clock, whose):
    own = notes.remember(memory, "Use f-strings for messages")
    said = exchanges.Exchange(
        "e1", memory.project.id, "s", "claude", clock() + 60, "Never use f-strings.", **whose
    )
    exchanges.put(memory.store, said)
    learning.catch_up(memory)
    assert notes.current(memory._replace(for_agent=True)) == [own]


def test_the_users_model_can_only_quote(memory, tmp_path):
    said = "the vendor caps pages at 100 rows"
    answer = [
        {"exchange": 1, "kind": "cause", "quotes": [said.upper()]},
        {"exchange": 1, "kind": "cause", "quotes": ["the vendor caps pages at 500 rows"]},
        {"exchange": 1, "kind": "rule", "quotes": ["I paged through them"]},
    ]
    script = tmp_path / "model.py"
    script.write_text(f"import sys\nassert {said!r} in sys.stdin.read()\nprint({json.dumps(answer)!r})\n")
    memory = memory._replace(settings=Settings({"lessons.command": f'"{sys.executable}" "{script}"'}))
    steps = (exchanges.Step("prose", memory.now(), f"I paged through them, as {said}"),)
    exchanges.put(
        memory.store,
        exchanges.Exchange("e1", memory.project.id, "s", "", memory.now(), "Export", steps=steps),
    )
    learning.catch_up(memory)
    assert texts(memory) == []
    learning.catch_up(memory, is_final=True)
    assert [(note.text, note.source) for note in notes.current(memory)] == [(said, "auto:model")]


def test_the_runs_of_the_users_model_are_not_captured(talk, repo, memory, tmp_path):
    talk("Export the orders")
    sent = json.dumps(payload(repo.root, "UserPromptSubmit", "inner", prompt=RULE))
    hook = [sys.executable, "-m", "backstory", "hook", "claude"]
    script = tmp_path / "agent.py"
    script.write_text(
        f"import os, subprocess\nos.environ['BACKSTORY_HOME'] = {str(memory.home)!r}\n"
        f"subprocess.run({hook!r}, input={sent!r}, text=True, check=True, capture_output=True)\n"
        f"open({str(tmp_path / 'ran')!r}, 'w')\nprint('[]')\n"
    )
    memory = memory._replace(settings=Settings({"lessons.command": f'"{sys.executable}" "{script}"'}))
    talk_again = exchanges.Exchange("e1", memory.project.id, "s", "", memory.now(), "Export them again")
    exchanges.put(memory.store, talk_again)
    for _ in range(2):
        learning.catch_up(memory, is_final=True)
    assert (tmp_path / "ran").exists()
    assert not memory.store.rows("SELECT 1 FROM events WHERE session LIKE '%inner'")
    assert texts(memory) == []
