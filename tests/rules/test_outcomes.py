import pytest

from backstory.features.book import chapters, current_state
from backstory.features.fixes.habits import workflows
from backstory.formats.transcripts.turns import Turn
from backstory.model import Event
from backstory.rules.commands import only_looks_around
from backstory.rules.outcomes import Run, has_failed, verdict

FAILURE = "FAILED tests/test_a.py::test_total - assert 3 == 4\n1 failed in 0.1s"
COMPILER_ERROR = "src/a.ts(3,1): error TS2304: Cannot find name 'total'."


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "expected"),
    [
        ("pytest", 0, "3 passed", "passed"),
        ("pytest", 1, "", "failed"),
        ("pytest | tail", 0, "3 passed", "passed"),
        ("pytest | tail", 0, FAILURE, "failed"),
        ("pytest; echo done", 0, FAILURE, "failed"),
        ("git diff && pytest | tail", 0, FAILURE, "failed"),
        ("tsc | head", 0, COMPILER_ERROR, "failed"),
        ("go test ./... | tail", 0, "FAIL\tshop/cart\t0.01s", "failed"),
        ("cd logs && cat ci.log | tail", 0, FAILURE, "passed"),
        ("pnpm --filter web exec tsc --noEmit | grep src", 0, "", None),
        ("bun test | head -2", 0, "bun test v1\n 5 pass", None),
        ("bun test | grep -E 'pass|fail'", 0, " 5 pass\n 0 fail", "passed"),
        ("bun run tsc:check | tail", 0, COMPILER_ERROR, "failed"),
        ("! pytest", 0, FAILURE, "failed"),
        ("! pytest -q", 0, "", "failed"),
        ("! pytest", 1, "3 passed", "passed"),
        ("! pytest && echo red", 0, "red", None),
        ("if pytest; then echo good; fi", 0, FAILURE, "failed"),
        ("if ! pytest > log; then cat log; fi", 0, "", None),
        ("pytest", None, FAILURE, "failed"),
        ("pytest", None, "", None),
        *(("pytest", code, FAILURE, None) for code in (126, 127, 130, 143, -2, -15)),
    ],
)
def test_one_verdict_serves_fixes_and_summaries(command, exit_code, output, expected):
    assert verdict(command, exit_code, output) == expected
    assert Run(command, exit_code, output).passed == (expected == "passed")
    assert has_failed(Turn("command", command, output=output, exit_code=exit_code)) == (expected == "failed")


def told(memory):
    chapter = chapters.current(memory)
    return " ".join(line.text for line in current_state.state(memory)), " ".join(
        chapter.outcomes + chapter.continuity
    )


def test_the_state_and_the_chapter_agree_that_piped_tests_fail(work, memory):
    work.edit("src/a.py")
    work.run("pytest | tail", 0, FAILURE)
    state, chapter = told(memory)
    assert "fails" in state
    assert "Passed" not in state
    assert "test_total" in chapter
    assert "pass" not in chapter.lower()


def test_a_killed_run_changes_neither(work, memory):
    work.edit("src/a.py")
    work.run("pytest", 0)
    before = told(memory)
    work.run("pytest", 143)
    assert told(memory) == before
    assert "Passed" in before[0]


@pytest.mark.parametrize(
    "command", ["ls -la", "rg total | head", "git -C shop log", "sed -n 1,9p a.py", "gh run view 7"]
)
def test_reading_is_only_looking_around(command):
    assert only_looks_around(command)


@pytest.mark.parametrize(
    "command", ["cd shop && make", "sed -i s/a/b/ a.py", "find . -delete", "git commit", "gh pr create"]
)
def test_a_step_that_does_something_is_more(command):
    assert not only_looks_around(command)


def test_a_workflow_keeps_a_step_that_starts_by_changing_folder():
    steps = ("cd web && npm run generate", "pytest")
    ran = [Event("command", at, {"command": step, "exit_code": 0}) for at, step in enumerate(steps * 3)]
    assert workflows(ran) == [steps]
