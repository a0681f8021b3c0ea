"""Resume knows its branch, and git changes nothing unasked."""

import pytest

from backstory.errors import Refusal
from backstory.features.contexts import actions, key_files, resuming

LINES = "".join(f"line_{number} = {number}\n" for number in range(1, 41))


@pytest.fixture
def hot_fix(work, repo):
    """The work on refunds was left at line 30, for a hot fix."""
    repo.commit("Add tax", {"tax.py": LINES})
    repo.git("switch", "-c", "feature/refunds")
    work.wait(seconds=5)
    actions.start(work.memory, "shipping")
    work.edit("tax.py", [30])
    repo.commit("Refund", {"tax.py": LINES + "refund = 1\n"})
    repo.git("switch", "-c", "hotfix", "main")
    work.wait(seconds=5)
    return work


@pytest.mark.parametrize("name", ["shipping", "feature-refunds"])
def test_a_context_knows_its_branch(hot_fix, memory, name):
    assert resuming.plan(memory, name, None) == {
        "here": "hotfix",
        "switch_to": "feature/refunds",
        "uncommitted": [],
        "obstacle": None,
    }
    resuming.switch(memory, name, None, stash=False)
    assert resuming.plan(memory, name, None)["switch_to"] is None


def test_a_look_from_another_branch_leaves_the_cursor(hot_fix, memory):
    actions.resume(memory, "shipping")
    hot_fix.focus("tax.py", line=2)
    assert [file.line for file in key_files.of(memory, "shipping")] == [30]
    hot_fix.edit("tax.py", [5])
    assert (key_files.branch_of(memory, "shipping"), key_files.of(memory, "shipping")[0].line) == (
        "hotfix",
        5,
    )


def test_uncommitted_work_is_stashed_only_when_asked_and_comes_back(hot_fix, memory, repo):
    repo.write("tax.py", "half done\n")
    repo.write("new.py", "untracked\n")
    assert resuming.plan(memory, "shipping", None)["uncommitted"] == ["tax.py"]
    with pytest.raises(Refusal, match="uncommitted work"):
        resuming.switch(memory, "shipping", None, stash=False)
    assert (repo.git("branch", "--show-current"), repo.git("stash", "list")) == ("hotfix", "")

    resuming.switch(memory, "shipping", None, stash=True)
    assert (repo.git("status", "--porcelain"), resuming.has_stash(memory)) == ("?? new.py", False)
    repo.write("README.md", "other work\n")
    resuming.switch(memory, None, "hotfix", stash=True)
    resuming.unstash(memory)
    assert (repo.root / "tax.py").read_text() == "half done\n"
    assert repo.git("stash", "list").startswith("stash@{0}: On feature/refunds")


def test_a_switch_that_fails_puts_the_work_back_and_says_why_in_plain_words(hot_fix, memory, repo):
    repo.git("switch", "feature/refunds")
    repo.commit("Add settings", {"local.ini": "theirs\n"})
    repo.git("switch", "hotfix")
    repo.write(".git/info/exclude", "local.ini\n")
    repo.write("local.ini", "mine, and ignored\n")
    repo.write("tax.py", "half done\n")
    with pytest.raises(Refusal, match=r"feature/refunds: files that are not committed are in the way$"):
        resuming.switch(memory, "shipping", None, stash=True)
    assert (repo.root / "local.ini").read_text() == "mine, and ignored\n"
    assert ((repo.root / "tax.py").read_text(), repo.git("stash", "list")) == ("half done\n", "")


def test_a_branch_in_another_worktree_or_deleted_is_not_switched_to(hot_fix, memory, repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "other", "feature/refunds")
    with pytest.raises(Refusal, match=r"open in the folder .*other"):
        resuming.switch(memory, "shipping", None, stash=False)
    repo.git("worktree", "remove", tmp_path / "other")
    repo.git("branch", "-D", "feature/refunds")
    assert resuming.plan(memory, "shipping", None)["switch_to"] is None
    with pytest.raises(Refusal, match="no branch feature/refunds"):
        resuming.plan(memory, None, "feature/refunds")
