import os
import subprocess
import sys

import pytest
from support.repository import Repository
from support.secrets import made_up_secrets
from support.work import Work

from backstory.features import notes, tracking
from backstory.features.fixes.lookup import known_for

BROKEN = "def total(prices):\n    return sum(prices['net'])\n"
CURED = "def total(prices):\n    return sum(prices.get('net', []))\n"
HUNK = "@@ cart.py:2 @@\n def total(prices):\n"
HUNK += "-    return sum(prices['net'])\n+    return sum(prices.get('net', []))"
FIX = f"KeyError: 'net'\nFixed by:\n```diff\n{HUNK}\n```"
FAILURE = "FAILED test_cart.py::test_total - KeyError: 'net'"


@pytest.fixture
def failed(repo, work):
    repo.commit("Add the cart", {"cart.py": BROKEN})
    work.run("pytest test_cart.py", 1, FAILURE)


def test_a_real_test_run_is_cured_outside_the_editor(repo, work, kept):
    def run_tests():
        quick = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", "--color=yes", "--junitxml=report.xml"]
        run = subprocess.run(command, cwd=repo.root, env=quick, capture_output=True, text=True)
        work.run("python -m pytest", run.returncode, run.stdout)

    repo.commit("Add a test", {"test_cart.py": "import cart\ndef test_total(): assert not cart.total({})\n"})
    repo.write("cart.py", BROKEN)
    repo.write("README.md", "Changed before the failure")
    run_tests()
    repo.write("cart.py", CURED)
    run_tests()
    assert kept() == [FIX]


@pytest.mark.parametrize(
    "command", ["pytest test_cart.py", "pytest", "pytest -q test_cart.py 2>&1 | tail -5"]
)
def test_the_same_or_a_wider_run_shows_the_cure(failed, repo, work, kept, command):
    repo.commit("Allow an empty cart", {"cart.py": CURED.replace("\n", "\r\n")})
    work.run(command, 0, "1 passed in 0.01s")
    assert kept() == [FIX]


def test_without_git(app, clock, tmp_path):
    folder = Repository(tmp_path / "plain")
    folder.write("cart.py", BROKEN)
    work = Work(app, app.open(folder.root), clock)
    work.run("pytest", 1, FAILURE)
    folder.write("cart.py", CURED)
    work.run("pytest")
    assert [note.text for note in notes.current(work.memory)] == [FIX]


def test_an_agents_turn_is_read_afterwards_and_each_error_gets_its_own_edit(memory, work, kept):
    second = "FAILED test_vat.py::test_rate - NameError: name 'rate' is not defined"
    for kind, path, data in [
        ("command", None, {"command": "pytest | tail", "exit_code": 0, "output": f"{FAILURE}\n{second}"}),
        ("edit", "cart.py", {"by": "agent", "lines": [], "diff": "-a['net']\n+a.get('net')"}),
        ("command", None, {"command": "pytest", "exit_code": 1, "output": second}),
        ("edit", "vat.py", {"by": "agent", "lines": [], "diff": "+rate = 19"}),
        ("command", None, {"command": "pytest", "exit_code": 0, "output": ""}),
    ]:
        tracking.record(memory, kind, data, path=path)
    work.tick()
    assert kept() == [
        "KeyError: 'net'\nFixed by:\n```diff\n@@ cart.py @@\n-a['net']\n+a.get('net')\n```",
        "NameError: name 'rate' is not defined\nFixed by:\n```diff\n@@ vat.py @@\n+rate = 19\n```",
    ]


def test_an_outside_edit_is_found_by_its_date_when_both_runs_are_read_afterwards(repo, work, clock, kept):
    repo.commit("Add the cart", {"cart.py": BROKEN, "vat.py": "rate = 7\n"})
    start = clock()
    os.utime(repo.write("vat.py", "rate = 19\n"), (start - 5, start - 5))
    tracking.record(work.memory, "command", {"command": "pytest", "exit_code": 1, "output": FAILURE})
    os.utime(repo.write("cart.py", CURED), (start + 1, start + 1))
    work.run("pytest")
    assert kept() == [FIX]


def test_an_unknown_deploy_tool_is_known_by_its_last_words(repo, work, memory):
    work.run("./deploy.sh", 1, "uploading\nbucket shop-17 lies in another region")
    repo.write("deploy.toml", 'region = "north"\n')
    work.run("./deploy.sh")
    [note] = known_for(memory, "uploading\nbucket shop-4 lies in another region")
    assert '+region = "north"' in note.text


def test_a_flaky_rerun_teaches_nothing_then_or_later(failed, repo, work, kept):
    for path in ("README.md", "report.xml", "build/cart.js"):
        repo.write(path, "changed")
    work.run("pytest")
    repo.write("cart.py", CURED)
    work.run("pytest")
    assert kept() == []


def test_other_tests_passing_teach_nothing(failed, repo, work, kept):
    repo.write("cart.py", CURED)
    work.run("pytest test_vat.py")
    work.run("ls")
    assert kept() == []


def test_a_checkout_teaches_nothing(failed, repo, work, kept):
    repo.git("checkout", "-qb", "cured")
    repo.commit("Cure it", {"cart.py": CURED})
    work.run("pytest")
    assert kept() == []


@pytest.mark.parametrize(("exit_code", "output"), [(1, ""), (1, None), (130, FAILURE), (1, "1 failed in 2s")])
def test_a_run_that_shows_no_error_teaches_nothing(repo, work, kept, exit_code, output):
    work.run("pytest", exit_code, output)
    repo.write("cart.py", CURED)
    work.run("pytest")
    assert kept() == []


def test_a_bare_assertion_stays_with_its_test_and_project(repo, work, memory, app, tmp_path):
    work.run("pytest", 1, "FAILED a.py::test_total - assert 3 == 4")
    repo.write("cart.py", CURED)
    work.run("pytest")
    again = "FAILED a.py::test_total - assert 5 == 6"
    assert [note.text.split("\n")[0] for note in known_for(memory, again)] == ["test_total: assert 3 == 4"]
    assert known_for(memory, again.replace("total", "count")) == []
    assert known_for(app.open(Repository.create(tmp_path / "blog").root), again) == []


def test_neither_private_files_nor_secrets_reach_the_store(repo, work, kept, app):
    _, _, token = made_up_secrets()[0]
    repo.commit("Add settings", {".env": "MODE=before-the-failure\n", "cart.py": BROKEN})
    repo.write(".env", "MODE=at-the-failure\n")
    repo.write("client.py", f"KEY = '{token}'\n")
    work.run("pytest", 1, FAILURE)
    assert token.encode() not in app.store.path.read_bytes()
    repo.write(".env", "MODE=after-the-failure\n")
    repo.write("cart.py", CURED)
    work.run("pytest")
    assert kept() == [FIX]
    assert b"-the-failure" not in app.store.path.read_bytes()
