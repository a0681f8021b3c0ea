"""The cache of commits and documents follows the repository."""

import shutil
from threading import Event

import pytest

from backstory.features.history import commits, reading
from backstory.features.recall import checks, search
from backstory.features.recall.search import recall
from backstory.formats.commits import Commit, references, reverts_among
from backstory.store import commits as cache
from backstory.store import documents


def found(memory, query, type="commit"):
    reading.keep_current(memory, Event())
    return [hit.id for hit in search.recall(memory, query) if hit.type == type]


def head(repo):
    return repo.git("rev-parse", "HEAD")


def test_new_commits_rewrites_and_branch_switches(memory, repo):
    repo.git("switch", "-qc", "side")
    repo.commit("Cache the walrus", {"a b/é.py": "1"})
    assert found(memory, "walrus") == [head(repo)]
    assert cache.get(memory.store, memory.scope, head(repo)).files == ["a b/é.py"]
    repo.git("commit", "-q", "--amend", "-m", "Cache the narwhal")
    assert (found(memory, "walrus"), found(memory, "narwhal")) == ([], [head(repo)])
    assert (
        b"walrus"
        not in str(memory.store.rows("SELECT group_concat(message) FROM history_commits")[0][0]).encode()
    )
    repo.git("switch", "-q", "main")
    assert found(memory, "narwhal") == []
    repo.git("switch", "-q", "side")
    assert found(memory, "narwhal") == [head(repo)]


def test_each_worktree_sees_its_own_history_and_documents(app, memory, repo, tmp_path):
    repo.git("worktree", "add", "-qb", "side", tmp_path / "side")
    repo.commit("Cache the walrus", {"design.md": "# Design\n\nThe walrus is cached.\n"})
    side = app.open(tmp_path / "side")
    assert (len(found(memory, "walrus")), len(found(memory, "walrus", "doc"))) == (1, 1)
    assert found(side, "walrus") == found(side, "walrus", "doc") == []
    shutil.rmtree(tmp_path / "side")
    reading.keep_current(memory, Event())
    assert cache.checkouts(memory.store) == [memory.checkout.id]


def test_the_newest_come_first_and_reading_resumes(memory, repo, monkeypatch):
    monkeypatch.setattr(commits, "_BATCH", 2)
    for number in range(4):
        repo.commit(f"Step {number}")
    next(commits.read(memory))
    assert cache.reached(memory.store, memory.checkout.id) == set(repo.git("rev-list", "-2", "HEAD").split())
    assert not commits.is_current(memory)
    assert list(commits.read(memory)) == [(2, 3), (3, 3)]
    assert commits.is_current(memory)


def test_a_revert_marks_its_commit_until_it_is_reverted_itself(memory, repo):
    repo.commit("Cache the walrus", {"a.py": "1"})
    tried = head(repo)
    for is_reverted in (True, False):
        repo.git("revert", "--no-edit", "HEAD")
        reading.keep_current(memory, Event())
        assert cache.get(memory.store, memory.scope, tried).reverted_by == (
            head(repo) if is_reverted else None
        )


def test_no_secret_is_stored_and_a_rebuild_reads_it_all_again(memory, repo):
    token = "ghp_" + "a1B2" * 9
    repo.commit(f"Use the walrus {token}", {"a.md": f"<private>\n# One\n\nsesame\n</private>\n\n{token}"})
    assert found(memory, "walrus") == [head(repo)]
    stored = memory.store.path.read_bytes()
    assert token.encode() not in stored
    assert b"sesame" not in stored
    checks.rebuild(memory)
    assert found(memory, "walrus") == [head(repo)]


def test_documents_follow_the_working_tree(memory, repo):
    repo.commit("Write", {"docs/a.rst": "Intro\n=====\n\nHello.\n\nPools\n-----\n\nThe walrus swims.\n"})
    repo.write("untracked.md", "The walrus hides.")
    (id,) = found(memory, "walrus", "doc")
    assert documents.get(memory.store, memory.scope, id)[:3] == ("docs/a.rst", 6, "Pools")
    repo.write("docs/a.rst", "The narwhal swims.\n")
    assert (found(memory, "walrus", "doc"), len(found(memory, "narwhal", "doc"))) == ([], 1)
    (repo.root / "docs/a.rst").unlink()
    assert found(memory, "narwhal", "doc") == []


RECORD = "# 2. Walrus\n\n## Status\n\n{}\n\n## Context\n\nIt is cold.\n\n## Decision\n\nWe keep a walrus.\n"


def test_a_decision_record_has_its_status(memory, repo):
    repo.commit("Decide", {"docs/adr/0002-walrus.md": RECORD.format("Superseded by [3](0003-seal.md)")})
    (id,) = found(memory, "walrus", "doc")
    assert documents.get(memory.store, memory.scope, id).status == "superseded by 0003-seal.md"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/0002-walrus.md", RECORD.format("Accepted")),
        ("CLAUDE.md", "# Rules\n\n- Feed the **walrus**\n"),
    ],
)
def test_an_imported_document_shows_once(memory, repo, cli, path, text):
    repo.commit("Write", {path: text})
    assert len(found(memory, "walrus", "doc")) == 1
    cli("import", path)
    assert found(memory, "walrus", "note")
    assert found(memory, "walrus", "doc") == []


def test_a_project_that_is_not_tracked_is_not_read(memory, repo, cli):
    repo.commit("Cache the walrus")
    cli("tracking", "off")
    assert found(memory, "walrus") == []


@pytest.mark.parametrize(
    ("author", "subject", "is_routine"),
    [
        ("dependabot[bot]", "Anything", True),
        ("Test", "Bump lodash from 4.17.20 to 4.17.21 (#9)", True),
        ("Test", "v4.2.0", True),
        ("Test", "release version 8.1.3", True),
        ("Test", "Merge branch 'stable'", True),
        ("Test", "Pin urllib3 below 2.0 because of OpenSSL", False),
        ("Abbot", "Release the lock before sleeping", False),
    ],
)
def test_routine_commits(author, subject, is_routine):
    assert Commit("0" * 40, 0, 0, author, subject, {}).is_routine == is_routine


def test_references_and_reverts_as_hosts_word_them():
    assert references("Fixes #12, PAY-88 and a/b#3; not UTF-8 or &#39;") == ["#12", "PAY-88", "a/b#3"]
    log = [("c" * 40, 'Revert "Cache it" (#6)'), ("b" * 40, "Cache it (#5)"), ("a" * 40, "Cache it")]
    assert reverts_among(log) == {"b" * 40: "c" * 40}
    assert reverts_among([("c" * 40, "Partially revert bbbbbbb"), ("b" * 40, "Cache it")]) == {}


def test_a_document_is_shown_by_the_start_of_its_id(repo, cli):
    repo.commit(
        "Add a guide", {"README.md": "# Tax\n\nThe zebra tax is rounded once, on the whole invoice.\n"}
    )
    [hit] = cli.json("recall", "zebra tax")
    assert cli.json("show", hit["id"][:10])["id"] == hit["id"]


def test_a_shallow_clones_old_document_is_not_dated_by_the_cloning(app, repo, clock, tmp_path):
    repo.commit("Write a guide", {"guide.md": "# Guide\n\nQuaggas are fed at noon.\n"})
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
    memory = app.open(tmp_path / "shallow")
    reading.read_all(memory, lambda *_: None)
    assert [hit.at for hit in recall(memory, "quaggas")] == [clock()]
