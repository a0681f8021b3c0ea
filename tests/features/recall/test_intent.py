"""Questions about what is gone, and about how to do something."""

import pytest

from backstory.commands import tools
from backstory.features.history import reading
from backstory.features.recall import intent
from backstory.features.recall.search import Filters, recall
from backstory.workspace import removals

CODE = "def warm_up_pool():\n    pass\n\n\ndef start():\n    warm_up_pool()\n"
ENTRY = "- `warm_up_pool` is deprecated. Connections open on first use."
CHANGES = f"# Changes\n\n## 2.0\n\n- Headers keep their order.\n{ENTRY}\n- Removed the `verbose` flag.\n"


def found(memory, query, **more):
    reading.read_all(memory, lambda *_: None)
    return recall(memory, query, **more)


@pytest.fixture
def remover(repo):
    repo.commit("Warm the pool up, since the first request was slow", {"pool.py": CODE})
    repo.commit("Removed useless code from the pool", {"other.py": "1"})
    repo.commit("Prepare the notes", {"CHANGES.md": CHANGES})
    repo.commit("Spring cleaning", {"pool.py": "def start():\n    # No warm_up_pool here.\n    pass\n"})
    commit = repo.git("rev-parse", "HEAD")
    repo.commit("Fix a comment", {"pool.py": "def start():\n    pass\n"})
    return commit


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("Why was the `proxies` argument removed?", "proxies"),
        ("why was mix_stderr removed from CliRunner", "mix_stderr"),
        ("why did we drop colorama", "colorama"),
        ("why has Group.resultcallback been renamed", "resultcallback"),
        ("what happened to flask.ext?", "flask.ext"),
        ("where did the --fast flag go", "--fast"),
        ("when was Python 2 support dropped", None),
    ],
)
def test_a_question_names_what_is_gone(question, name):
    assert intent.removal_in(question).name == name


@pytest.mark.parametrize(
    "question", ["why do we remove empty rows", "how do I drop a table", "why is it gone"]
)
def test_other_questions_name_nothing(question):
    assert intent.removal_in(question) is None


def test_the_changelogs_entry_and_the_silent_commit_lead(app, memory, remover, cli):
    question = "why was warm_up_pool removed?"
    entry, commit, *_ = found(memory, question)
    assert (entry.text, commit.id, commit.removed) == (ENTRY, remover, "warm_up_pool")
    assert "its diff removes warm_up_pool" in tools.answer(app, memory, "recall", {"query": question})
    assert "its diff removes warm_up_pool" in cli("recall", question)
    assert {hit.type for hit in found(memory, question, filters=Filters("doc"))} == {"doc"}


@pytest.mark.parametrize(
    "subject", ["--all", "C++", "a::b", "😀", "缓存", "'; DROP", "x" * 500, "1.2", "foo_(bar)", "-S", "é.é"]
)
def test_any_subject_is_only_text(memory, remover, subject):
    assert not any(hit.removed for hit in found(memory, f"why was {subject} removed"))


def test_a_word_of_prose_must_be_what_went():
    removal = intent.removal_in("why did we drop moment")
    assert removal.told_in("Replaces moment with dayjs")
    assert removal.told_in("Moment is no longer a dependency.")
    assert not removal.told_in("It is made the moment they fire, which drops the announcement.")


def test_a_hook_does_not_wait_for_git(memory, remover):
    assert remover not in [hit.id for hit in found(memory, "why was warm_up_pool removed", unasked=True)]


def test_what_is_still_in_use_was_not_removed(repo):
    repo.commit("Add", {"pool.py": CODE + "warm_up_pool()\n"})
    repo.commit("Call it once", {"pool.py": CODE})
    assert removals.commit_that_removed(repo.root, repo.git("rev-parse", "HEAD"), "warm_up_pool") is None


def test_a_note_on_the_removal_stays_first(memory, remover, note):
    kept = note("warm_up_pool was removed because it doubled the start-up time")
    assert found(memory, "why was warm_up_pool removed")[0].id == kept.id


def test_how_finds_the_section_among_many_commits_with_its_word(memory, repo):
    guide = "# Guide\n\n## Style\n\nMake lines short.\n\n## Releasing\n\nTag the commit, and push the tag.\n"
    repo.commit("Write a guide", {"docs/guide.md": guide})
    for number in range(12):
        repo.commit(
            f"Make the release script {number} quicker\n\nThe release was slow because of the wheels."
        )
    assert found(memory, "How do I make a release?")[0].title == "Guide > Releasing"


def test_a_note_with_all_the_words_leads_commits(memory, repo, note):
    for number in range(8):
        repo.commit(f"Test redirect auth {number}\n\n{'The redirect lost auth because of a bug. ' * 6}")
    kept = note("Redirects drop the Authorization header when the host changes")
    assert found(memory, "redirect auth")[0].id == kept.id
