"""Commands that finished: whether they passed, and whether two of them check the same thing."""

import re
from typing import NamedTuple

from backstory.formats.transcripts.turns import Turn
from backstory.model import Event
from backstory.rules.commands import purposes
from backstory.rules.failures import Failure, errors_in, plain, recognised_errors

CHECKS = frozenset({"tests", "build", "deploy"})
# What changes how a command reports, and not what it checks.
_PRESENTATION = (
    r" (?:2>&1|\|(?!\|).*|-[qvxs]+\b|--(?:quiet|verbose|silent|lf|ff|(?:no-)?colou?r\S*|tb=\S+)(?!\S))"
)
_MOVES_FILES = (
    r"\bgit (?:-C \S+ )?(?:checkout|switch|restore|stash|reset|pull|merge|rebase|revert|cherry-pick)\b"
)
_SENTENCE = r"(?i)^(?!.*(?:exit|\d+ (?:fail|error)|make\S*: |log))(?:.*?\b[a-z]{2,}\b){3}"
_INTERRUPTED = (130, 143, -2, -15)


class Run(NamedTuple):
    command: str
    exit_code: int
    output: str

    @property
    def passed(self) -> bool:
        # A pipe, as in `pytest | tail`, hides the exit code.
        return self.exit_code == 0 and not ("|" in self.command and recognised_errors(self.output))

    @property
    def words(self) -> list[str]:
        return re.sub(_PRESENTATION, "", self.command).split()

    def covers(self, other: "Run") -> bool:
        """Whether this passing shows that the other would: `pytest` covers `pytest tests/a.py`."""
        mine, theirs = self.words, other.words
        if mine == theirs:
            return True
        checks = purposes(other.command) & CHECKS
        return theirs[: len(mine)] == mine and bool(checks) and checks <= purposes(self.command)

    def failures(self) -> list[Failure]:
        """A check that names no error is known by its last words. Other commands must name one."""
        found = errors_in(self.output)
        if not purposes(self.command) & CHECKS:
            return [failure for failure in found if failure.path or "error" in failure.message.lower()]
        last_line = self.output.strip().rpartition("\n")[2].strip()
        # A line such as "2 failed" would stand for every failure.
        return found or ([Failure(last_line[:400])] if re.search(_SENTENCE, last_line[:400]) else [])


def run_of(event: Event) -> Run | None:
    """None unless the event is a command that ran to its end."""
    if (
        event.kind != "command"
        or (exit_code := event.data.get("exit_code")) is None
        or exit_code in _INTERRUPTED
    ):
        return None
    return Run(event.data.get("command", "").strip(), exit_code, plain(event.data.get("output") or ""))


def moves_files(event: Event) -> bool:
    """Whether git replaced files, so that what changed is nobody's edit."""
    if event.kind == "git":
        return event.data.get("action") in ("checkout", "merge", "rebase", "reset", "conflict")
    return event.kind == "command" and re.search(_MOVES_FILES, event.data.get("command", "")) is not None


_FAILED_RUN = r"(?m)^(?:--- FAIL|FAIL\b|FAILED\b|panic: |Traceback \(|error(?:\[\w+\])?: |npm (?:ERR!|error))"


_READS_ONLY = r"(?:cat|grep|rg|sed|head|tail|git (?:log|show|diff)|gh)\b"


def has_failed(turn: Turn) -> bool:
    """A pipe such as `| tail` hides the exit code of the tests before it."""
    if turn.failed or turn.kind != "command":
        return turn.failed
    is_hidden = turn.exit_code is None or "|" in turn.text
    return is_hidden and not re.match(_READS_ONLY, turn.text) and bool(re.search(_FAILED_RUN, turn.output))
