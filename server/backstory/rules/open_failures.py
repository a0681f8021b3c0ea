"""Keeps the failures of one branch. Each is known by its test, and only a run that covers it clears it."""

import re
from collections.abc import Iterator, Sequence
from typing import TypedDict

from backstory.config import OUTPUT_CHARACTERS
from backstory.formats.text import cut_at_word, one_line
from backstory.rules.check_steps import Step, check_steps, ran_on_other_files
from backstory.rules.failures import Failure, errors_in, recognised_errors
from backstory.rules.outcomes import shows_passing_tests, verdict

_MOST_FAILURES = 50
_MOST_PASSES = 4
_STOPS_EARLY = r"\s(?:-[qvs]*x[qvs]*|--exitfirst|--maxfail\S*|--bail\S*|--?fail-?fast|--sw)(?!\S)"
_STOPPED_EARLY = (
    r"(?m)Interrupted: |stopping after \d|^panic: |\[(?:build|setup) failed\]|failed to run|Bailed out"
)
_BUN_OR_UNITTEST = r"(?m)^(?:\(fail\) (.+?)(?: \[[\d.]+m?s\])?|(?:FAIL|ERROR): (\w+ \([\w.]+\)))$"
_COUNT = r"(?m)^(?!.*(?:Test Suites|Test Files)).*?\b(\d+) (?:failed|failing|fail)\b"


class OpenFailure(TypedDict):
    test: str
    """It is empty if the output named none. The failure then stands for the whole command."""
    home: str
    """This is the test's file, or its Go package."""
    error: str
    path: str | None
    line: int | None
    command: str
    steps: list[str]
    """These checks of the command have yet to pass."""
    at: float
    session: str
    edited: list[str]
    """These files were edited since."""


class Pass(TypedDict):
    command: str
    at: float
    is_edited_since: bool


class Results(TypedDict):
    failures: list[OpenFailure]
    passes: list[Pass]


def no_results() -> Results:
    return {"failures": [], "passes": []}


def kinds_of(commands: Sequence[str]) -> set[str]:
    return {kind for command in commands for step in check_steps(command) for kind in step.kinds}


def take_edit(results: Results, path: str) -> None:
    for failure in results["failures"]:
        if path not in failure["edited"] and len(failure["edited"]) < 10:
            failure["edited"].append(path)
    for passed in results["passes"]:
        passed["is_edited_since"] = True


def take_run(
    results: Results,
    command: str,
    exit_code: int | None,
    output: str,
    *,
    at: float = 0,
    session: str = "",
    folder: str = "",
) -> tuple[str | None, list[OpenFailure]]:
    """Gives the verdict on the command's checks, if there is one, and the failures that it cured."""
    steps = check_steps(command, folder)
    result = verdict(command, exit_code, output) if steps and not ran_on_other_files(command) else None
    if result == "failed" and not steps[-1].is_last and not _blames_a_check(command, output):
        return None, []  # A later step failed, as in `pytest && git push`.
    if result is None:
        return None, []
    shown = cut_at_word(" && ".join([steps[0].text, *(_beside(step, steps[0]) for step in steps[1:])]), 160)
    before = results["failures"]
    if result == "passed":
        results["failures"] = [each for each in before if not _is_cleared(each, steps, output)]
        stay = [each for each in results["passes"] if not _all_covered([each["command"]], steps)]
        results["passes"] = [*stay, Pass(command=shown, at=at, is_edited_since=False)][-_MOST_PASSES:]
        return result, [each for each in before if each not in results["failures"]]
    blank = OpenFailure(
        test="",
        home="",
        error="",
        path=None,
        line=None,
        command=shown,
        steps=[],
        at=at,
        session=session,
        edited=[],
    )
    return result, _take_failed_run(results, steps, output, blank)


def _take_failed_run(
    results: Results, steps: Sequence[Step], output: str, blank: OpenFailure
) -> list[OpenFailure]:
    testing = [step for step in steps if "tests" in step.kinds]
    texts = [step.text for step in testing]
    named = (
        list({_key(each): each for each in _named(output, blank | {"steps": texts})}.values())
        if texts
        else []
    )
    counted = sum(map(int, re.findall(_COUNT, output)[-1:]))
    new = named[:_MOST_FAILURES]
    if counted > len(new) or not new:
        new.append(
            _unnamed(output, blank | {"steps": texts if new else [s.text for s in steps]}, len(new), counted)
        )
    is_whole = (
        len(testing) == 1
        and len(named) == len(new)
        and not re.search(_STOPS_EARLY, testing[0].text)
        and not re.search(_STOPPED_EARLY, output)
        and bool(counted or not (testing[0].piped_to or len(output) > 0.9 * OUTPUT_CHARACTERS))
    )
    # Of several checks in a line, nothing says which ones ran.
    ran = steps if len(steps) == 1 else testing if named and len(testing) == 1 else ()
    keys, kept, cured = set(map(_key, new)), list[OpenFailure](), list[OpenFailure]()
    for old in results["failures"]:
        if _key(old) in keys or (not old["test"] and _all_covered(old["steps"], ran)):
            continue
        (cured if old["test"] and is_whole and _is_cleared(old, testing, output) else kept).append(old)
    results["failures"] = [*kept, *new][-2 * _MOST_FAILURES :]
    kinds = {kind for step in steps for kind in step.kinds}
    results["passes"] = [each for each in results["passes"] if not kinds & kinds_of([each["command"]])]
    return cured


def _key(failure: OpenFailure) -> tuple[str, ...]:
    folders = [step.folder for text in failure["steps"][:1] for step in check_steps(text)]
    return (*folders, failure["home"], failure["test"]) if failure["test"] else tuple(failure["steps"])


def _beside(step: Step, first: Step) -> str:
    return step.text.removeprefix(f"cd {first.folder} && ")


def _blames_a_check(command: str, output: str) -> bool:
    return verdict(command, None, output) == "failed" or (
        bool(errors_in(output)) and not shows_passing_tests(output)
    )


def _all_covered(commands: Sequence[str], steps: Sequence[Step]) -> bool:
    theirs = [step for command in commands for step in check_steps(command)]
    return bool(theirs) and all(any(step.covers(other) for step in steps) for other in theirs)


def _is_cleared(failure: OpenFailure, steps: Sequence[Step], output: str) -> bool:
    """A line of several checks is also cleared by their passing one at a time."""
    if failure["test"] and any(_ran_test(step, failure, output) for step in steps):
        return True
    left = [text for text in failure["steps"] if not _all_covered([text], steps)]
    failure["steps"] = left or failure["steps"]
    return not left


def _ran_test(step: Step, failure: OpenFailure, output: str) -> bool:
    home, test = failure["home"], failure["test"]
    first = next((each for text in failure["steps"] for each in check_steps(text)), None)
    if "tests" not in step.kinds or first is None or step.folder != first.folder:
        return False
    name = re.escape(test)
    if re.search(rf"(?m)--- PASS: {name} |{re.escape(home)}::{name} PASSED", output):
        return True
    if re.search(rf"(?m)--- SKIP: {name} |::{name} SKIPPED", output):
        return False
    is_same_runner = (step.runner, step.options) == (first.runner, first.options)
    # `make test` can fail in a test that `pytest` then runs by itself.
    is_its_runner = (
        not step.options
        and not first.options
        and first.runner[0] != step.runner[0]
        and (bool(step.targets) or (step.runner == ("pytest",) and home.endswith(".py")))
    )
    if (is_same_runner or is_its_runner) and step.reaches(home, test):
        return True
    # The other way round, only the output says what `make test` ran.
    file = re.escape(home)
    listed = rf"(?m)^\s*(?:(?:ok|PASS|✓)\s+{file}(?:\s(?!.*(?:no tests|skipped))|$)|{file} \.+ )"
    is_whole_file = not (step.narrowing or step.targets or first.options)
    return bool(home) and is_whole_file and re.search(listed, output) is not None


def _named(output: str, blank: OpenFailure) -> Iterator[OpenFailure]:
    errors = recognised_errors(output)
    detailed = {error.subject: error for error in reversed(errors) if error.subject}
    listed = re.findall(r"(?m)^(?:FAILED|ERROR) (\S+\.py)::(\S+?(?:\[.*?\])?)(?: - (.+))?$", output)
    for home, test, message in listed:
        same_name = [error for error in errors if error.subject == test.replace("::", ".")]
        is_plain = len(same_name) == 1 and sum(test == other for _, other, _ in listed) == 1
        error = next((e for e in same_name if is_plain or e.path == home), Failure(message, path=home))
        yield _with_error(blank, error) | {"test": test, "home": home}
    if listed:
        return
    for test, error in reversed(detailed.items()):
        if not test.endswith(".py"):  # That is a file that could not be collected.
            yield _with_error(blank, error) | {"test": one_line(test, 200), "home": _home(output, error)}
    for found in re.finditer(_BUN_OR_UNITTEST, output):
        yield blank | {"test": one_line(found[1] or found[2], 200)}


def _home(output: str, error: Failure) -> str:
    at = max(output.find(f"--- FAIL: {error.subject}"), 0) or output.find(error.subject)
    if f"--- FAIL: {error.subject}" in output:
        return next(iter(re.findall(r"(?m)^FAIL\t(\S+)", output[at:])), "")
    files = re.findall(r"(?m)^\s*FAIL +(\S+\.\w+)\b", output[: max(at, 0)])
    return str(files[-1]) if files else error.path or ""


def _unnamed(output: str, blank: OpenFailure, named: int, counted: int) -> OpenFailure:
    if named:
        return blank | {"error": f"{counted - named} more failed, which the output did not name"}
    errors = errors_in(output)
    if not errors:
        return blank | {"error": f"{counted} failed" if counted else ""}
    failure = _with_error(blank, errors[0])
    more = f" (and {len(errors) - 1} more)" if errors[1:] else ""
    return failure | {"error": failure["error"] + more}


def _with_error(blank: OpenFailure, error: Failure) -> OpenFailure:
    is_telling = error.text != f"{error.subject} failed"
    text = one_line(error.text, 180) if is_telling else ""
    return blank | {"error": text, "path": error.path, "line": error.line, "edited": []}
