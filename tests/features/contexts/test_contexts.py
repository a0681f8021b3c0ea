"""Evidence, the lead, the life cycle, links, time and key files."""

import pytest
from support.work import Work

from backstory.errors import BackstoryError
from backstory.features.contexts import actions
from backstory.features.team import trust


def detail(work, name, field):
    return actions.details(work.memory, name)[field]


@pytest.mark.parametrize(
    ("prompt", "contexts"),
    [
        ("working on authentication", ["authentication"]),
        ("OK, I'm working on the billing export today", ["billing-export"]),
        ("Let's work on auth.", ["authentication"]),
        ("working on #123", ["issue-123"]),
        ("Who was working on invoices?", []),
        ("The button is not working on mobile", []),
        ("I'm working on it", []),
        ("Fix #123 please", ["issue-123"]),
        ("See PAY-88", ["pay-88"]),
        ("Use UTF-8 and SHA-256, colour #123456, see CVE-2024-1234", []),
        ("why does login hang?", ["authentication"]),
        ("who is the author?", []),
    ],
)
def test_prompts(work, prompt, contexts):
    work.say(prompt)
    assert work.contexts == contexts


def test_what_the_agent_says_is_no_evidence(work):
    work.say("I'm working on login", role="assistant")
    assert work.contexts == []


@pytest.mark.parametrize(
    ("branch", "contexts"),
    [
        ("feature/auth-system", ["feature-auth-system"]),
        ("fix/123-vat", ["fix-123-vat", "issue-123"]),
        ("PAY-88-refunds", ["pay-88-refunds", "pay-88"]),
        ("release/2026-03-01", ["release-2026-03-01"]),
        ("master", []),
    ],
)
def test_branches(work, repo, branch, contexts):
    repo.git("checkout", "-q", "-b", branch)
    work.tick()
    assert work.contexts == contexts


def test_neither_a_detached_head_nor_the_remotes_default_branch_is_a_context(app, repo, tmp_path, clock):
    repo.git("branch", "-m", "stable")
    clone = repo.clone(tmp_path / "clone")
    work = Work(app, app.open(clone.root), clock)
    assert work.contexts == []
    clone.git("checkout", "-q", "--detach")
    work.tick()
    assert work.contexts == []


@pytest.mark.parametrize(
    ("path", "contexts"),
    [
        ("src/api/orders.py", ["api"]),
        ("src/auth/session.py", ["authentication"]),
        ("packages/cart/src/total.ts", ["cart"]),
        (".github/workflows/test.yml", ["ci"]),
        ("docs/img/logo.svg", ["documentation"]),
        ("src/main.py", ["core"]),
        ("src/shop/main.py", ["core"]),
        ("src/request.test.ts", ["core", "testing"]),
        ("cart.test.js", ["testing"]),
        ("src/api/test_orders.py", ["api", "testing"]),
        ("latest.py", []),
        ("jwtHelper.ts", ["authentication"]),
        ("author.py", []),
        ("node_modules/auth/index.js", []),
        ("dist/api/orders.js", []),
        ("scratch/auth/try.py", []),
        ("notes/keep.py", ["notes"]),
        ("notes/other.py", []),
    ],
)
def test_files(work, repo, path, contexts):
    repo.write(".gitignore", "# mine\r\n/scratch/\r\n")
    repo.write("notes/.gitignore", "*.py\n!keep.py\n")
    work.focus(path)
    assert work.contexts == contexts


@pytest.mark.parametrize(
    ("subject", "contexts"), [("Fix VAT, closes #12", ["issue-12"]), ("Fix VAT (#12)", [])]
)
def test_commits(work, repo, subject, contexts):
    repo.commit(subject)
    work.tick()
    assert work.contexts == contexts


def test_errors_give_keywords_at_once_and_debugging_after_a_save(work):
    work.edit("a.py")
    work.errors("a.py", "jwt is not defined")
    assert work.contexts == ["authentication"]
    work.save("a.py")
    assert "debugging" in work.contexts


@pytest.mark.parametrize(
    ("command", "exit_code", "contexts"),
    [("pytest", 1, ["debugging"]), ("pytest", 0, []), ("pytest", 130, []), ("grep x y", 1, [])],
)
def test_a_failing_test_run(work, command, exit_code, contexts):
    work.run(command, exit_code)
    assert work.contexts == contexts


def test_a_debug_session(work):
    work.event("debug", phase="start", name="Run")
    assert work.contexts == ["debugging"]
    work.event("debug", phase="end", name="Run")
    assert work.contexts == []


def test_debugging_lasts_until_nothing_is_broken(work):
    work.run("pytest", 1)
    work.errors("a.py", "broken")
    work.save("a.py")
    work.run("pytest")
    assert work.contexts == ["debugging"]
    work.errors("a.py")
    assert work.contexts == []


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_repository_can_add_aliases_and_keywords(app, repo, clock, is_trusted):
    rules = "contexts:\n    aliases: {inv: invoicing}\n    keywords: {vat: taxes}"
    repo.write(".memory.md", f"---\nmemory:\n  {rules}\n---\n")
    trust.choose(app.open(repo.root), is_trusted)
    work = Work(app, app.open(repo.root), clock)
    work.focus("inv/vat.py")
    assert work.contexts == (["invoicing", "taxes"] if is_trusted else ["inv"])


def test_a_glance_does_not_take_the_lead_and_lasting_work_does(work):
    for path in ("api/a.py", "cart/b.py", "api/a.py", "cart/b.py"):
        work.focus(path, after=60)
        assert work.contexts[0] == "api"
    work.edit("cart/b.py", after=100)
    assert work.contexts == ["cart", "api"]


def test_failing_tests_do_not_unseat_the_work_that_they_test(work):
    work.focus("api/a.py")
    for _ in range(3):
        work.wait(minutes=2)
        work.run("pytest", 1)
    assert work.contexts == ["api", "debugging"]


def test_what_is_said_outranks_the_branch_which_outranks_folders(work, repo):
    repo.git("checkout", "-q", "-b", "feature/cart")
    for _ in range(3):
        work.edit("api/a.py", after=120)
    assert work.contexts[0] == "feature-cart"
    work.say("working on refunds")
    assert work.contexts == ["refunds", "feature-cart", "api"]


def test_leaving_pauses_a_branch_merging_completes_it_and_work_revives_it(work, repo):
    def after(*arguments):
        repo.git(*arguments)
        work.wait(seconds=5)
        return detail(work, "cart", "status")

    assert after("checkout", "-q", "-b", "cart") == "active"
    repo.commit("Add a cart", {"cart.py": "1"})
    assert after("checkout", "-q", "main") == "paused"
    assert after("merge", "-q", "cart") == "completed"
    work.wait(days=31)
    assert detail(work, "cart", "status") == "archived"
    assert after("checkout", "-q", "cart") == "active"


@pytest.mark.parametrize(("squashed", "status"), [(True, "completed"), (False, "paused")])
def test_a_squashed_branch_is_merged_and_a_dropped_one_is_not(work, repo, squashed, status):
    repo.git("checkout", "-q", "-b", "cart")
    repo.commit("Add a cart", {"cart.py": "1"})
    work.tick()
    repo.git("checkout", "-q", "main")
    repo.commit("Something", {"cart.py": "1"} if squashed else {"other.py": "2"})
    repo.git("branch", "-D", "cart")
    work.wait(seconds=5)
    assert detail(work, "cart", "status") == status


def test_a_branch_leads_again_after_a_long_absence(work, repo):
    repo.git("checkout", "-q", "-b", "cart")
    work.tick()
    work.wait(days=40)
    assert work.contexts == []
    work.edit("api/a.py")
    assert work.contexts[0] == "cart"


def test_done_with_completes_a_context(work):
    work.say("working on authentication")
    work.say("I'm done with auth")
    assert (work.contexts, detail(work, "authentication", "status")) == ([], "completed")


def test_other_work_pauses_a_context_and_a_mere_glance_leaves_no_trace(work):
    work.focus("api/a.py")
    work.focus("glanced/a.py", after=60)
    for _ in range(10):
        work.edit("cart/b.py", after=240)
    assert {row["name"]: row["status"] for row in actions.listing(work.memory)} == {
        "cart": "active",
        "api": "paused",
    }


def test_browsing_leaves_only_a_few_contexts_active(work):
    for name in "abcdefgh":
        work.focus(f"{name}{name}/file.py")
    assert work.contexts == ["aa", "hh", "gg", "ff", "ee"]


def test_idle_time_and_a_second_window_add_no_time(app, work, repo, clock):
    second = Work(app, app.open(repo.root, session="editor:second"), clock)
    work.focus("api/a.py")
    for _ in range(3):
        work.edit("api/a.py", after=60)
        second.edit("api/b.py", after=0)
    work.edit("api/a.py", after=3600)
    assert detail(work, "api", "seconds") == 180


def test_each_worktree_has_its_own_leader(app, work, repo, clock, tmp_path):
    repo.git("checkout", "-q", "-b", "cart")
    repo.git("worktree", "add", "-q", "-b", "hotfix", tmp_path / "hotfix")
    other = Work(app, app.open(tmp_path / "hotfix"), clock)
    work.tick()
    assert (work.contexts, other.contexts) == (["cart"], ["hotfix"])


def test_key_files_are_ranked_by_interest_that_fades(work, repo):
    for name in ("old", "new", "deleted"):
        repo.write(f"api/{name}.py", "")
    for _ in range(5):
        work.edit("api/old.py", [40])
    work.focus("api/new.py", line=7, character=3)
    work.focus("api/deleted.py")
    (repo.root / "api/deleted.py").unlink()
    assert [file["path"] for file in detail(work, "api", "key_files")] == ["api/old.py", "api/new.py"]
    work.wait(days=14)
    work.focus("api/new.py")
    assert detail(work, "api", "key_files")[0] == {"path": "api/new.py", "line": 7, "character": 3}


def test_links(work):
    for name in "abc":
        work.say(f"working on {name}{name}")
    actions.link(work.memory, "aa", "depends", "bb")
    actions.link(work.memory, "bb", "depends", "cc")
    with pytest.raises(BackstoryError, match="cycle"):
        actions.link(work.memory, "cc", "depends", "aa")
    actions.link(work.memory, "cc", "conflicts", "aa")
    work.say("working on aa")
    assert work.contexts == ["aa", "bb"]
    work.say("working on cc")
    assert work.contexts == ["cc", "bb"]


def test_contexts_that_are_often_active_together_become_related(work):
    work.say("working on billing")
    for visit in range(3):
        assert actions.links(work.memory) == [], visit
        work.focus("api/a.py")
        actions.finish(work.memory, "api", "completed")
    assert [link[:3] for link in actions.links(work.memory)] == [("api", "related", "billing")]
