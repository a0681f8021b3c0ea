"""A change is checked against memory, by its author and by a CI that has only the repository."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support.terminal import Terminal

from backstory.config import Settings
from backstory.errors import Refusal
from backstory.features import anchors, notes
from backstory.features.review import layouts, run
from backstory.workspace.changes import span_of

TOTAL = """\
def total(lines, rate):
    net = sum(line.price * line.count for line in lines)
    gross = net * (1 + rate)
    return round(gross, 2)
"""
REFUND = """\
def refund(order, reason):
    payment = gateway.find(order.payment_id)
    return gateway.reverse(payment, note=reason)
"""
TAX = f"{TOTAL}\n\n{REFUND}"


@pytest.fixture
def shop(repo):
    repo.commit("Add tax", {"src/tax.py": TAX, "src/old.py": "price = float(text)\n"})
    repo.git("checkout", "-qb", "work")
    return repo


@pytest.fixture
def review(shop, memory):
    def reviewed(asked=None, staged=False):
        span = span_of(shop.root, shop.root / ".git", asked, staged=staged)
        return run.review(shop.root, span, memory.settings, memory)["findings"]

    return reviewed


@pytest.fixture
def noted(shop, memory):
    return notes.remember(memory, "Round once", anchor=anchors.capture(memory, "src/tax.py", 1, 4))


def places(findings):
    return [(each["type"], each["path"], each["line"]) for each in findings]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/tax.py": TAX.replace("gross, 2", "gross, 3")}, [("changed", "src/tax.py", 4)]),
        (
            {"src/tax.py": TAX.replace("    gross =", "    net = int(net)\n    gross =")},
            [("changed", "src/tax.py", 3)],
        ),
        ({"src/tax.py": REFUND}, [("gone", "src/tax.py", 1)]),
        ({"src/tax.py": TAX.replace("note=", "why=")}, []),
        ({"src/tax.py": f"{REFUND}\n\n{TOTAL}"}, []),
        ({"src/tax.py": REFUND, "src/sümme neu.py": TOTAL}, []),
        ({"src/tax.py": TAX.replace("\n", "\r\n")}, []),
        (
            {"src/tax.py": TAX.replace("gross, 2", "gross, 3").encode("utf-16")},
            [("changed", "src/tax.py", 4)],
        ),
        ({"src/tax.py": REFUND, "src/sum.py": TOTAL.replace("2)", "3)")}, [("changed", "src/sum.py", 1)]),
    ],
)
def test_what_became_of_noted_code_is_the_same_before_and_after_committing(
    shop, noted, review, files, expected
):
    for path, content in files.items():
        shop.write(path, content)
    assert places(review()) == expected
    assert review(staged=True) == []
    shop.git("add", "-A")
    assert places(review(staged=True)) == expected
    shop.commit("Work")
    assert places(review("main..work")) == places(review("HEAD^!")) == expected


def test_a_note_that_was_stale_already_or_is_confirmed_or_reworded_is_no_finding(
    shop, memory, clock, noted, review
):
    edited = TAX.replace("gross, 2", "gross, 3")
    shop.commit("Three places", {"src/tax.py": edited})
    assert review()[0]["hunk"] == "-    return round(gross, 2)\n+    return round(gross, 3)"
    shop.write("src/tax.py", edited.replace("note=", "why="))
    assert review("HEAD") == []
    anchors.confirm(memory, notes.find(memory, noted.id))
    assert review() == []
    shop.write("src/tax.py", edited.replace("3)", "4)"))
    assert len(review()) == 1
    clock.advance(seconds=600)
    notes.edit(memory, noted.id, "Round to four places")
    assert review() == []


def test_only_an_added_line_under_its_paths_breaks_a_rule(shop, memory, review):
    notes.remember(memory, "Money is never a float", paths=["src/**/*.py"], never=["float("])
    shop.write("src/old.py", "if text:\n    price = float(text)\n")
    shop.write("tools/plot.py", "x = float(y)\n")
    shop.write("src/a/new.py", "import refloat\nrefloat(1)\n")
    assert places(review()) == [("applies", "src/old.py", 1)]
    shop.write("src/a/new.py", "import os\nrate = float(os.environ['RATE'])\n")
    assert places(review()) == [("broken", "src/a/new.py", 2)]


def test_a_rule_on_a_definition_holds_only_there(shop, memory, review):
    notes.remember(memory, "Exact", anchor=anchors.capture(memory, "src/tax.py", 1, 4), never=["float("])
    shop.write("src/tax.py", TAX.replace("=reason", "=float(reason)").replace("+ rate", "+ float(rate)"))
    assert places(review()) == [("broken", "src/tax.py", 3), ("changed", "src/tax.py", 3)]


def test_a_note_on_a_file_is_gone_with_it_and_outdated_by_its_move(shop, memory, review):
    notes.remember(memory, "Finance owns this", paths=["src/tax.py"])
    shop.git("mv", "src/tax.py", "src/vat.py")
    assert [each["type"] for each in review()] == ["outdated"]
    shop.git("rm", "-f", "src/vat.py")
    assert places(review()) == [("gone", "src/tax.py", 1)]


def test_a_hunk_shows_no_secret_and_nothing_of_a_private_file(shop, memory, review):
    notes.remember(memory, "No tokens in files", never=["TOKEN"])
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    shop.write("src/conf.py", f'TOKEN = "{secret}"\n')
    shop.write(".env", "TOKEN_HINT=blue\n")
    found = review()
    assert places(found) == [("broken", ".env", 1), ("broken", "src/conf.py", 1)]
    assert secret not in json.dumps(found)
    assert "blue" not in json.dumps(found)


def test_reverted_code_that_comes_back_is_named_with_the_reason(shop, review):
    cached = TAX.replace("def total", "@lru_cache(maxsize=None)\ndef total")
    shop.commit("Cache totals", {"src/tax.py": cached})
    shop.git("revert", "--no-commit", "HEAD")
    shop.commit('Revert "Cache totals"\n\nRates change at midnight.')
    assert review("HEAD^!") == []
    shop.write("src/tax.py", cached)
    (found,) = review()
    assert (found["type"], found["commit"]) == ("reverted", shop.git("rev-parse", "HEAD"))
    assert "Rates change at midnight." in found["message"]


def test_a_file_that_always_changed_with_these_is_missed(shop, review):
    for number in range(8):
        shop.commit(f"Add field {number}", {"api.yaml": f"{number}\n", "client.ts": f"{number}\n"})
    shop.write("api.yaml", "new\n")
    assert places(review("HEAD")) == [("companion", "client.ts", 1)]
    shop.write("client.ts", "new\n")
    assert review("HEAD") == []


def test_instructions_that_name_a_removed_path_or_script_are_outdated(shop, review):
    told = (
        "Read src/old.py.\nRun `npm run lint` and npm run lint:css.\nThe docs are old. See src/.\n`make db`\n"
    )
    scripts = {"lint": "x", "lint:css": "y"}
    files = {"package.json": json.dumps({"scripts": scripts}), "Makefile": "db:\n\tx\n", "docs/a.md": "a\n"}
    shop.commit("Instruct", {"AGENTS.md": told, **files})
    shop.git("rm", "-r", "src/old.py", "docs")
    shop.write("package.json", json.dumps({"scripts": {"lint:css": "y"}}))
    shop.write("Makefile", "database:\n\tx\n")
    assert places(review("HEAD")) == [("outdated", "AGENTS.md", line) for line in (1, 2, 4)]


def test_a_missing_base_says_what_to_fetch(shop, tmp_path):
    shop.commit("Work", {"a.txt": "a\n"})
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), shallow := tmp_path / "shallow")
    with pytest.raises(Refusal, match="git fetch origin gone:refs/remotes/origin/gone"):
        span_of(shop.root, shop.root / ".git", "origin/gone..HEAD")
    for asked in ("main..HEAD", "HEAD^!", "HEAD~1"):
        with pytest.raises(Refusal, match="git fetch --unshallow"):
            span_of(shallow, shallow / ".git", asked)
    advice = Terminal(shallow).error("review")
    assert "git fetch --unshallow" in advice
    assert "refs/heads/*:refs/remotes/origin/*" in advice
    with pytest.raises(Refusal, match="no commit --output"):
        span_of(shop.root, shop.root / ".git", "--output=x")


@pytest.fixture
def team(repo, cli):
    repo.commit("Add tax", {"src/tax.py": TAX})
    on_code = cli.json("remember", "Round once", "--at", "src/tax.py:total", "--critical")
    rule = cli.json("remember", "Money, 100%\nexact", "--at", "src", "--never", "float(", "--never", "1e")
    assert (on_code["anchor"]["end_line"], rule["paths"], rule["never"]) == (4, ["src"], ["float(", "1e"])
    for note in (on_code, rule):
        cli("promote", note["id"], "--to", ".memory.md")
    repo.commit("Share")
    return on_code["id"], rule["id"]


def test_ci_reviews_from_the_repository_alone_until_a_teammate_confirms(repo, team, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.git("checkout", "-qb", "work")
    clone.commit("Floats", {"src/tax.py": TAX.replace("+ rate", "+ float(rate)")})
    ci, mate = (Terminal(clone.root, BACKSTORY_HOME=tmp_path / name) for name in ("ci", "mate"))
    checked = ci.run("review", "--check", "--format", "github")
    assert checked.returncode == 1
    assert checked.stdout.split("\n")[0] == (
        "::error file=src/tax.py,line=3,title=Backstory%3A broken::This line adds `float(`, which a rule "
        f"forbids%0AMoney, 100%25%0Aexact ({team[1]})"
    )
    (sarif,) = json.loads(ci("review", "--format", "sarif"))["runs"]
    assert [(each["ruleId"], each["level"]) for each in sarif["results"]] == [
        ("broken", "error"),
        ("changed", "error"),
    ]
    assert not (tmp_path / "ci").exists()

    clone.write("src/tax.py", TAX.replace("+ rate", "+ rate / 100"))
    mate("confirm", team[0])
    assert f"promote {team[0]}" in mate("review", "--check")
    assert ci.run("review", "--check").returncode == 1
    mate("promote", team[0], "--to", ".memory.md")
    assert [each["type"] for each in ci.json("review", "--check")["findings"]] == ["applies"]


def test_the_hook_runs_under_the_real_pre_commit_also_for_commit_all(repo, team, tmp_path, monkeypatch):
    definition = (Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text()
    hooks = type(repo).create(tmp_path / "hooks")
    hooks.commit("Define", {".pre-commit-hooks.yaml": definition})
    # The installed program stands in for the environment that pre-commit would download.
    hook = {"id": "backstory-review", "language": "system"}
    config = {"repos": [{"repo": str(hooks.root), "rev": hooks.git("rev-parse", "HEAD"), "hooks": [hook]}]}
    repo.commit("Check", {".pre-commit-config.yaml": json.dumps(config)})
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.root, check=True)

    def commit(text):
        repo.write("src/tax.py", text)
        return subprocess.run(["git", "commit", "-am", "Work"], cwd=repo.root, capture_output=True)

    refused = commit(TAX + "RATE = float(19)\n")
    assert (refused.returncode, b"src/tax.py:10: broken" in refused.stderr) == (1, True), refused
    assert commit(TAX + "RATE = 19\n").returncode == 0


@pytest.mark.parametrize(
    "text",
    ["![x](http://a/b) <img src=x> @all", "`a` <b>`", "``<img src=x>``", "\\`<img src=x>`", "`a`\n# [x](y)"],
)
def test_a_notes_text_stays_text_in_a_pull_request(shop, memory, text):
    notes.remember(memory, text, paths=["src"])
    shop.write("src/old.py", "```\n<img src=y>\n")
    found = run.review(shop.root, span_of(shop.root, shop.root / ".git", None), Settings({}, {}, []), memory)
    page = MarkdownIt("commonmark").render(layouts.as_markdown(found))
    assert "Applies" in page
    assert [mark for mark in ("<img", "<a ", "<b>", "<h1", "@all") if mark in page] == []


def test_at_takes_a_file_a_folder_or_a_glob_from_where_it_is_typed(shop, cli):
    for at, path in (("tax.py", "src/tax.py"), (".", "src"), ("..", "**"), ("*.py", "*.py")):
        assert cli.json("-C", "src", "remember", f"About {path}", "--at", at)["paths"] == [path]
    assert len(cli.json("notes", "--file", "src/old.py")) == 3
    assert "no file or folder scr" in cli.error("remember", "x", "--at", "scr")
    assert "one line" in cli.error("remember", "x", "--never", " ")
