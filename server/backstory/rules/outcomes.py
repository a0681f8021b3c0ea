"""Says whether a command passed, whether two commands check the same thing, and which errors count."""

import re
from typing import Literal, NamedTuple, TypedDict

from backstory.formats.text import one_line
from backstory.formats.transcripts.turns import Turn
from backstory.model import Event
from backstory.rules.commands import CODE_CHECKS, only_looks_around, purposes
from backstory.rules.failures import Failure, errors_in, plain, recognised_errors

# These change how a command reports, and not what it checks.
_PRESENTATION = (
    r" (?:2>&1|\|(?!\|).*|-[qvxs]+\b|--(?:quiet|verbose|silent|lf|ff|(?:no-)?colou?r\S*|tb=\S+)(?!\S))"
)
_MOVES_FILES = (
    r"\bgit (?:-C \S+ )?(?:checkout|switch|restore|stash|reset|pull|merge|rebase|revert|cherry-pick)\b"
)
_SENTENCE = r"(?i)^(?!.*(?:exit|\d+ (?:fail|error)|make\S*: |log))(?:.*?\b[a-z]{2,}\b){3}"
_INTERRUPTED = (130, 143, -2, -15)
_NOT_STARTED = (126, 127)
# After one of these the exit code is that of a later step, as in `pytest | tail`.
_HIDES_EXIT_CODE = "|;\n"
_FAILED_RUN = r"(?m)^(?:--- FAIL|FAIL\b|FAILED\b|panic: |Traceback \(|error(?:\[\w+\])?: |npm (?:ERR!|error))"


def verdict(command: str, exit_code: int | None, output: str) -> Literal["passed", "failed"] | None:
    """Gives None if the command never started, was interrupted, or ended in a way that nobody reported."""
    if exit_code in _INTERRUPTED or exit_code in _NOT_STARTED:
        return None
    is_hidden = exit_code is None or any(mark in command for mark in _HIDES_EXIT_CODE)
    if exit_code or (is_hidden and _shows_failure(command, output)):
        return "failed"
    return None if exit_code is None else "passed"


def _shows_failure(command: str, output: str) -> bool:
    """A log that is only being read can be full of failures."""
    if not output or only_looks_around(command):
        return False
    return bool(re.search(_FAILED_RUN, plain(output)) or recognised_errors(output))


class Run(NamedTuple):
    command: str
    exit_code: int
    output: str

    @property
    def passed(self) -> bool:
        return verdict(self.command, self.exit_code, self.output) == "passed"

    @property
    def words(self) -> list[str]:
        return re.sub(_PRESENTATION, "", self.command).split()

    def covers(self, other: "Run") -> bool:
        """Tells whether the other would pass if this does, as `pytest` covers `pytest tests/a.py`."""
        mine, theirs = self.words, other.words
        if mine == theirs:
            return True
        checks = purposes(other.command) & CODE_CHECKS
        return theirs[: len(mine)] == mine and bool(checks) and checks <= purposes(self.command)

    def failures(self) -> list[Failure]:
        """A check that names no error is known by its last words. Other commands must name one."""
        found = errors_in(self.output)
        if not purposes(self.command) & CODE_CHECKS:
            return [failure for failure in found if failure.path or "error" in failure.message.lower()]
        last_line = self.output.strip().rpartition("\n")[2].strip()
        # A line such as "2 failed" would stand for every failure.
        return found or ([Failure(last_line[:400])] if re.search(_SENTENCE, last_line[:400]) else [])


def run_of(event: Event) -> Run | None:
    """Gives a command that ended by itself. One that could not start counts, since an edit may cure that."""
    if (
        event.kind != "command"
        or (exit_code := event.data.get("exit_code")) is None
        or exit_code in _INTERRUPTED
    ):
        return None
    return Run(event.data.get("command", "").strip(), exit_code, plain(event.data.get("output") or ""))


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


def error_outlasts_save(file: FileState, event: Event) -> bool:
    """Updates `file` with an edit, a save or a report of its errors. Any other error is only typing."""
    if event.kind == "diagnostics":
        errors = event.data["errors"]
        file["error"] = one_line(errors[0]["message"], 160) if errors else None
    else:
        file["saved"] = event.kind == "file_saved"
    is_unsaved = event.kind == "diagnostics" and event.data.get("unsaved")
    return bool(file.get("error") and file.get("saved") and not is_unsaved)
