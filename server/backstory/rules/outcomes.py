"""Says whether a command passed, whether two commands check the same thing, and which errors count."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from backstory.formats.text import one_line
from backstory.formats.transcripts.turns import Turn
from backstory.model import Event
from backstory.rules.check_steps import Step, check_steps, ran_on_other_files
from backstory.rules.commands import CODE_CHECKS, only_looks_around, purposes
from backstory.rules.failures import Failure, errors_in, plain, recognised_errors

_MOVES_FILES = (
    r"\bgit (?:-C \S+ )?(?:checkout|switch|restore|stash|reset|pull|merge|rebase|revert|cherry-pick)\b"
)
_SENTENCE = r"(?i)^(?!.*(?:exit|\d+ (?:fail|error)|make\S*: |log))(?:.*?\b[a-z]{2,}\b){3}"
# 124 is the code of `timeout`, and 137 that of a process that was killed.
_INTERRUPTED = (124, 130, 137, 143, -2, -9, -15)
_NOT_STARTED = (126, 127)
# After one of these the exit code is that of a later step, as in `pytest | tail`.
_HIDES_EXIT_CODE = "|;\n"
_FAILED_RUN = r"(?m)^(?:--- FAIL|FAIL\b|FAILED\b|panic: |Traceback \(|error(?:\[\w+\])?: |npm (?:ERR!|error))"
_FAILED_CHECK = (
    r"(?m)(?<![\w.])[1-9]\d* (?:failed|failing|fail|failures?|errors?)\b|^\s*(?:--- FAIL|FAIL\b|FAILED\b"
    r"|not ok )"
    r"|^\(fail\) |ELIFECYCLE|^\S*make\S*: \*\*\*|BUILD FAIL|^(?:#|ℹ) fail [1-9]|Failed!|(?:Failures"
    r"|Errors): [1-9]"
)
_COUNTED_PASSES = r"(?m)\b[1-9]\d* (?:passed|passing|pass)\b|\b0 failures\b|^(?:#|ℹ) fail 0|^OK\b|Passed!"
_PASSING_LINE = r"(?m)^(?:ok\s|PASS\b)|BUILD SUCCESS|All tests passed"
_RAN_NOTHING = (
    r"no tests ran|No tests? (?:files )?found|\[no tests to run\]"
    r"|(?m:^\W*(?:\d+ (?:deselected|skipped|warnings?),? )+in \d)"
    r"|could not find `Cargo.toml`|go.mod file not found|ERROR: file or directory not found"
)


def verdict(command: str, exit_code: int | None, output: str) -> Literal["passed", "failed"] | None:
    """Gives None if the command never started, was interrupted, or ended in a way that nothing shows."""
    if exit_code in _INTERRUPTED or exit_code in _NOT_STARTED:
        return None
    steps, output = check_steps(command), plain(output)
    if not steps:
        is_hidden = exit_code is None or any(mark in command for mark in _HIDES_EXIT_CODE)
        if exit_code or (is_hidden and _shows_failure(command, output)):
            return "failed"
        return None if exit_code is None else "passed"
    if re.search(_RAN_NOTHING, output) and not re.search(_FAILED_CHECK + r"|^ok\s(?!.*no tests)", output):
        return None
    hidden = [step for step in steps if step.hides_exit_code]
    if (hidden or exit_code is None) and _shows_failed_check(steps, command, output):
        return "failed"
    if exit_code and steps[-1].is_negated:
        return "passed" if all(_shows_success(step, output) for step in steps) else None
    if exit_code:
        # `pytest | grep FAILED` fails when the tests pass.
        return None if steps[-1].hides_exit_code else "failed"
    if steps[-1].is_negated and steps[-1].is_last:
        return None if exit_code is None else "failed"
    return "passed" if exit_code == 0 and all(_shows_success(step, output) for step in hidden) else None


def tally(command: str, output: str) -> str:
    """Gives how many tests passed and failed, and no other word of the output."""
    is_test = any("tests" in step.kinds for step in check_steps(command))
    counts = re.findall(r"(?<![\w.=-])\d{1,4} (?:pass|fail)(?:ed|ing)?\b", plain(output)) if is_test else []
    return ", ".join(counts[-2:])


def shows_passing_tests(output: str) -> bool:
    return bool(re.search(_COUNTED_PASSES, output)) and not re.search(_FAILED_CHECK, output)


def _shows_failure(command: str, output: str) -> bool:
    """A log that is only being read can be full of failures."""
    if not output or only_looks_around(command):
        return False
    return bool(re.search(_FAILED_RUN, output) or recognised_errors(output))


def _shows_failed_check(steps: Sequence[Step], command: str, output: str) -> bool:
    """Tests that pass can log errors."""
    if all(step.kinds == {"tests"} for step in steps) and shows_passing_tests(output):
        return False
    return bool(re.search(_FAILED_CHECK, output)) or _shows_failure(command, output)


def _shows_success(step: Step, output: str) -> bool:
    """Where the exit code is another step's, only the output can say that a check passed."""
    programs = {text.split()[0] for text in step.piped_to}
    limits = [
        int(next(iter(re.findall(r"\d+", text)), 10)) for text in step.piped_to if text.startswith("head")
    ]
    is_uncut = all(len(output.strip().split("\n")) < limit for limit in limits)
    shows_the_end = is_uncut and programs <= {"tail", "head", "tee", "cat"}
    if "tests" in step.kinds:
        # Where failures are counted on a line of their own, a filter may have taken that line.
        is_half = not shows_the_end and re.search(r"\d pass(?:ing)?\b", output) and "0 fail" not in output
        is_counted = re.search(_COUNTED_PASSES, output) and not is_half
        return bool(is_counted or (shows_the_end and re.search(_PASSING_LINE, output)))
    return shows_the_end and not step.hides_output and not errors_in(output)


class Run(NamedTuple):
    command: str
    exit_code: int
    output: str

    @property
    def passed(self) -> bool:
        return verdict(self.command, self.exit_code, self.output) == "passed"

    def covers(self, other: "Run") -> bool:
        """Tells whether the other would pass if this does, as `pytest` covers `pytest tests/a.py`."""
        mine, theirs = check_steps(self.command), check_steps(other.command)
        if not theirs:
            return _without_filters(self.command) == _without_filters(other.command)
        is_covered = all(any(step.covers(each) for step in mine) for each in theirs)
        return is_covered and not ran_on_other_files(self.command)

    def failures(self) -> list[Failure]:
        """A check that names no error is known by its last words. Other commands must name one."""
        found = errors_in(self.output)
        if not purposes(self.command) & CODE_CHECKS:
            return [failure for failure in found if failure.path or "error" in failure.message.lower()]
        last_line = self.output.strip().rpartition("\n")[2].strip()
        # A line such as "2 failed" would stand for every failure.
        return found or ([Failure(last_line[:400])] if re.search(_SENTENCE, last_line[:400]) else [])


def _without_filters(command: str) -> list[str]:
    return re.sub(r" (?:2>&1|\|(?!\|).*|-[qvxs]+\b|--(?:quiet|verbose|silent)(?!\S))", "", command).split()


def run_of(event: Event) -> Run | None:
    """Gives a command that ended by itself. One that could not start counts, since an edit may cure that."""
    if (
        event.kind != "command"
        or (exit_code := event.data.get("exit_code")) is None
        or exit_code in _INTERRUPTED
    ):
        return None
    run = Run(event.data.get("command", "").strip(), exit_code, plain(event.data.get("output") or ""))
    return run if exit_code in _NOT_STARTED or verdict(*run) else None


def moves_files(event: Event) -> bool:
    """Tells whether git replaced files, so that what changed is nobody's edit."""
    if event.kind == "git":
        return event.data.get("action") in ("checkout", "merge", "rebase", "reset", "conflict")
    return event.kind == "command" and re.search(_MOVES_FILES, event.data.get("command", "")) is not None


def has_failed(turn: Turn) -> bool:
    if turn.failed or turn.kind != "command":
        return turn.failed
    return verdict(turn.text, turn.exit_code, turn.output) == "failed"


class FileState(TypedDict, total=False):
    error: str | None
    """This is the first error that the editor shows."""
    saved: bool
    """The file is unedited since a save."""
    lasted: bool
    line: int
    branch: str
    at: float
    """The editor last reported the file's errors on that branch, at this time."""


def error_outlasts_save(file: FileState, event: Event) -> bool:
    """Updates `file` with an edit, a save or a report of its errors. Any other error is only typing."""
    if event.kind == "diagnostics":
        errors = event.data["errors"]
        file["error"] = one_line(errors[0]["message"], 160) if errors else None
        file["line"] = errors[0].get("line", 1) if errors else 1
    else:
        file["saved"] = event.kind == "file_saved"
    is_unsaved = event.kind == "diagnostics" and event.data.get("unsaved")
    return bool(file.get("error") and file.get("saved") and not is_unsaved)
