"""Gathers what a summary needs of a conversation, in one pass and without keeping the conversation.

The lines that it picks from an edit or a failure stay exactly as they were.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from backstory.formats.text import cut_end, cut_middle
from backstory.formats.transcripts.turns import Todo, Turn, todos_after
from backstory.rules import code_names
from backstory.rules.failures import plain
from backstory.rules.outcomes import has_failed
from backstory.rules.statements import statements_in

_SHORT_OUTPUT = 600
_MOST_ERROR_LINES = 150
_LONGEST_LINE = 1000
_KEY_LINES = 4
_ERROR = (
    r"(?i:error|fail|fatal|panic|exception|traceback|assert|expected|conflict|cannot|can't|could not|unable"
    r"|not found|no such|denied|refused|rejected|undefined|invalid|unknown|illegal|missing|timed out|abort"
    r"|segmentation)|ERR!|\.\w{1,5}[:(]\d+\b|^E  |^\s*File \"|^\s*(?:Received|got|want|actual)\b|[✗✕✖●×]"
)
_SUCCESS = r"\s*(?:=== (?:RUN|PAUSE|CONT)|--- (?:PASS|SKIP)|ok\s|PASS\b|✓)|.*(?: PASSED\b|\.\.\. ok$)"
_TRIVIAL = r".\s*(?:(?://|#|/\*|\*|import\b|from \S+ import|package\b).*|\W*)$"


def error_lines(output: str) -> list[str]:
    """Keeps all of a short output; of a long one, its ends and each line that reads like an error."""
    lines = [line.rstrip() for line in plain(output).split("\n") if line.strip()]
    if sum(map(len, lines)) > _SHORT_OUTPUT:
        errors = [line for line in lines if is_error(line)]
        lines = [lines[0], *(errors or lines[-5:]), lines[-1]]
    distinct = [cut_end(line, _LONGEST_LINE) for line in dict.fromkeys(lines)]
    if (excess := len(distinct) - _MOST_ERROR_LINES) > 0:
        middle = _MOST_ERROR_LINES // 2
        distinct[middle : middle + excess] = [f"[… {excess} more lines …]"]
    return distinct


def is_error(line: str) -> bool:
    line = line[:_LONGEST_LINE]
    return bool(re.search(_ERROR, line)) and not re.match(_SUCCESS, line)


def key_lines(change: str) -> list[str]:
    """Keeps all of a small change; of a large one, its new definitions and then its first new statements."""
    lines = [line for line in change.split("\n") if line[1:].strip()]
    if len(lines) > _KEY_LINES:
        ranked = sorted(range(len(lines)), key=lambda index: _dullness(lines[index]))
        lines = [lines[index] for index in sorted(ranked[:_KEY_LINES])]
    return [cut_end(line, 200) for line in lines]


def _dullness(line: str) -> tuple[bool, bool, bool]:
    line = line[:200]
    defines = line[0] == "+" and code_names.defined([line[1:]])
    return line[0] == "-", not defines, bool(re.match(_TRIVIAL, line))


_CODE_NAME = r"`([^\W\d][\w.:/-]{2,50}(?:\(\))?)`"


@dataclass
class Request:
    text: str
    reply: str = ""
    """This is the last thing that the agent said before the next request."""


@dataclass
class EditedFile:
    edits: int = 0
    excerpts: dict[str, None] = field(default_factory=dict)


@dataclass(eq=False)
class Problem:
    """Describes a call that failed, however many times in a row."""

    action: str
    is_command: bool
    edits_before: int
    lines: dict[str, None] = field(default_factory=dict)
    times: int = 0
    is_solved: bool = False
    cured_by: tuple[str, ...] = ()
    """These are the files that were last edited before it passed."""


class Digest:
    """Dictionaries without values are ordered sets. `clean` sees text whole, before any of it is cut."""

    def __init__(self, turns: Iterable[Turn], clean: Callable[[str], str]) -> None:
        self._clean = clean
        self.tokens = 0
        self.requests: list[Request] = []
        self.carried_over = ""
        """This is the agent's summary of an earlier conversation that this one continues."""
        self.plans: dict[str, None] = {}
        self.goal = self.goal_status = ""
        self.relayed: list[str] = []
        self.last_reply = ""
        self.findings: dict[tuple[str, str], None] = {}
        self.names: Counter[str] = Counter()
        self.edited: dict[str, EditedFile] = {}
        self.read: dict[str, None] = {}
        self.problems: dict[Problem, None] = {}
        self.todos: list[Todo] = []
        self.last_actions: list[str] = []
        self._unsolved: dict[str, Problem] = {}
        self._edited_paths: list[str] = []
        for turn in turns:
            self._add(turn)

    def _add(self, turn: Turn) -> None:
        self.tokens += turn.tokens
        if turn.kind in ("user", "assistant"):
            self._add_message(turn.kind, self._clean(turn.text))
        elif turn.kind == "compaction" and not self.requests:
            self.carried_over = self._clean(turn.text)
        elif turn.kind == "plan":
            self.plans[self._clean(turn.text)] = None
        elif turn.kind == "goal":
            self.goal, self.goal_status = self._clean(turn.text) or self.goal, turn.output
        elif turn.kind == "relayed":
            self.relayed.append(self._clean(turn.text))
        elif turn.kind in ("todos", "todo"):
            todos = tuple(todo._replace(text=self._clean(todo.text)) for todo in turn.todos)
            self.todos = todos_after(self.todos, turn._replace(todos=todos))
        elif turn.kind in ("command", "edit", "read", "tool"):
            self._add_call(turn._replace(path=self._clean(turn.path)))

    def _add_message(self, role: str, text: str) -> None:
        if role == "user":
            self.requests.append(Request(text))
        else:
            self.last_reply = text
            # What ends in a colon only announces a tool call.
            if self.requests and not text.rstrip().endswith(":"):
                self.requests[-1].reply = text[:2000]
        self.findings |= dict.fromkeys(statements_in(role, text))
        self.names.update(dict.fromkeys(re.findall(_CODE_NAME, text), 1))

    def _add_call(self, turn: Turn) -> None:
        action = f"{turn.kind} {turn.path}" if turn.path else cut_middle(self._clean(turn.text), 400)
        if turn.kind in ("command", "edit"):
            self.last_actions = [*self.last_actions[-4:], action]
        if turn.unfinished:
            return
        # The same command with other plumbing is still the same command.
        key = " ".join(re.split(r" 2>&1| \| ", action)[0].split())
        if has_failed(turn):
            self._add_failure(key, action, turn)
            return
        for step in {key, *key.split(" && ")} & self._unsolved.keys():
            problem = self._unsolved.pop(step)
            problem.is_solved = True
            if problem.is_command:
                problem.cured_by = tuple(dict.fromkeys(self._edited_paths[problem.edits_before :]))[-8:]
        if turn.kind == "edit":
            self._add_edit(turn)
        elif turn.kind == "read":
            self.read[turn.path] = None

    def _add_failure(self, key: str, action: str, turn: Turn) -> None:
        new = Problem(action, turn.kind == "command", len(self._edited_paths))
        problem = self._unsolved.setdefault(key, new)
        self.problems[problem] = self.problems.pop(problem, None)
        problem.times += 1
        lines = error_lines(self._clean(turn.output)) or [f"Exit code {turn.exit_code}"] * bool(
            turn.exit_code
        )
        # The newest run comes first, since a short form shows only the first error.
        problem.lines = dict.fromkeys(lines) | problem.lines

    def _add_edit(self, turn: Turn) -> None:
        file = self.edited[turn.path] = self.edited.pop(turn.path, EditedFile())
        file.edits += bool(turn.text)
        if lines := key_lines(self._clean(turn.text)):
            file.excerpts["\n".join(lines)] = None
        self._edited_paths.append(turn.path)
