"""Gathers what happened in a stretch of work from its events in one pass."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from backstory.features.tracking.turns import APPROVED_PLAN
from backstory.formats.markdown import code
from backstory.formats.text import count_tokens, cut_at_word, one_line
from backstory.model import Event, EventOf
from backstory.rules import gist, likeness
from backstory.rules.commands import only_looks_around, reported_checks, simple_commands
from backstory.rules.failures import Failure, recognised_errors
from backstory.rules.open_failures import OpenFailure, Results, no_results, take_edit, take_run
from backstory.rules.outcomes import FileState, error_outlasts_save, moves_files, verdict
from backstory.rules.paths import is_generated

if TYPE_CHECKING:
    from backstory.event_data import CommandData, EditData, GitData


_SETS_UP_THE_SHELL = r"(?:export|unset) [^;&]*|(?:source|\.) \S*activate\S*"
_SENT_AGAIN = 0.7

ActKind = Literal["edit", "run", "commit", "branch", "push", "pull request"]


class Act(NamedTuple):
    after: int
    """The agent had said this many things in the exchange by then."""
    kind: ActKind
    subject: str
    result: str | None = None
    """This is the verdict on a check, or says that another command failed."""


# A session's start loads this module, and would wait for `dataclasses`.
class Exchange:
    def __init__(self, prompt: str, asked: str, correction: str = "") -> None:
        self.prompt, self.asked, self.correction = prompt, asked, correction
        self.replies: list[str] = []
        self.edits = 0
        self.acts: list[Act] = []
        self.choices: list[str] = []
        """The user gave these answers to the agent's forms."""
        self.item = ""
        """The user picked this from a numbered list of the agent's."""
        self.plan = ""
        """This is the heading of a plan that the user approved."""
        self.is_answered = False
        """It is true if the agent's words are the last thing in it."""
        self.is_agreed = False
        """The user said yes to the agent's last words."""

    def add(self, kind: ActKind, subject: str, result: str | None = None) -> None:
        self.acts.append(Act(len(self.replies), kind, subject, result))


class FileEdits:
    def __init__(self) -> None:
        self.lines: dict[int, None] = {}
        self.added: list[str] = []
        self.edits = 0


class Trouble:
    def __init__(
        self, subject: str, error: str, is_command: bool = True, edited_since: dict[str, None] | None = None
    ) -> None:
        self.subject = subject
        """This is the command that failed, or the file that had an error."""
        self.error, self.is_command = error, is_command
        self.edited_since = edited_since or {}


class Facts:
    """Dictionaries without values are ordered sets."""

    def __init__(self, events: Iterable[Event], ignored: Sequence[str] = ()) -> None:
        self.tokens = 0
        self.exchanges = [Exchange("", "")]
        """The first holds what went on before any request."""
        self.changes: dict[str, FileEdits] = {}
        self.file_operations: dict[str, dict[str, None]] = {}
        self.commits: dict[str, int] = {}
        """It holds subjects, each with the number of edits that it took in."""
        self.milestones: dict[str, str] = {}
        """It holds merges, pushes and the like, each with its branch."""
        self.commands: dict[str, None] = {}
        self.debugged: dict[str, None] = {}
        self.unchecked: dict[str, None] = {}
        """These files were edited since tests last ran."""
        self.cured: list[Trouble] = []
        self.branch = ""
        self.cursor: tuple[str, int] | None = None
        self.commit_branches: dict[str, str] = {}
        self._troubles: dict[str, Trouble] = {}
        self._checks: dict[str, Results] = {}
        self._checked_branch = self._speaker = ""
        self._files: dict[str, FileState] = {}
        self._error_lines: dict[str, int] = {}
        self._edits = reported = 0
        for event in events:
            reported += event.data.get("tokens", 0) if event.kind == "usage" else 0
            self.tokens += count_tokens(" ".join(map(str, [event.path or "", *event.data.values()])))
            if not (event.path and is_generated(event.path, ignored)):
                self._add(event)
        self.tokens = reported or self.tokens

    def _add(self, event: Event) -> None:
        if moves_files(event):  # What passes after that, no edit cured.
            for failure in self.checks["failures"]:
                failure["edited"] = []
        if event.kind in ("edit", "command") and event.session == self._speaker:
            self.exchanges[-1].is_answered = False  # The agent went on after its last words.
        if event.kind == "message":
            self._speaker = event.session
            self._add_message(event.data["role"], event.data["text"])
        elif event.kind == "command" and not event.data.get("started"):
            self._add_command(event.data)
        elif event.kind == "git":
            self._add_git(event.data)
        elif event.kind == "files":
            moves = [f"{code(old)} to {code(new)}" for old, new in event.data.get("moves", ())]
            touched = dict.fromkeys(moves or map(code, event.data["paths"]))
            self.file_operations.setdefault(event.data["operation"], {}).update(touched)
        elif event.kind == "debug":
            self.debugged[event.data.get("name") or "a program"] = None
        elif event.path and event.kind == "edit":
            self._add_edit(event.path, event.data)
            self._follow_errors(event.path, event)
        elif event.path and event.kind in ("file_saved", "diagnostics"):
            self._follow_errors(event.path, event)

    def _add_message(self, role: str, text: str) -> None:
        last = self.exchanges[-1]
        item = gist.chosen_item(text, last.replies[-1]) if role == "user" and last.replies else ""
        if role != "user" and text.startswith(APPROVED_PLAN):
            last.plan, last.is_answered = text.removeprefix(APPROVED_PLAN), False
        elif role != "user":
            last.replies.append(text)
            last.is_answered, last.is_agreed = True, False
        elif choice := gist.choice(text):
            last.choices.append(choice)
            last.is_answered = False
        elif asked := gist.request(text, 320):
            correction = gist.correction(text) if len(self.exchanges) > 1 or self.exchanges[0].replies else ""
            if last.asked and not (last.replies or last.acts) and _is_sent_again(last.asked, asked):
                self.exchanges.pop()
            self.exchanges.append(Exchange(text, asked, correction=correction))
            self.exchanges[-1].item = item
        elif gist.is_confirmation(text) and self.exchanges[-1].replies:
            question = "" if item else gist.question(last.replies[-1])
            last.is_agreed, last.item = bool(question), item or last.item
            last.is_answered = not (question or item)
            last.choices += [f"({cut_at_word(question, 200)}) {text.strip()}"] if question else []

    def _add_edit(self, path: str, edit: "EditData") -> None:
        change = self.changes.setdefault(path, FileEdits())
        lines = edit.get("lines") or []
        change.lines |= dict.fromkeys(lines)
        change.added += re.findall(r"(?m)^\+(.{1,200})", edit.get("diff") or "")
        change.edits += 1
        self._edits += 1
        self.unchecked[path] = None
        self.cursor = (path, lines[-1]) if lines and edit.get("by") != "agent" else None
        self.exchanges[-1].edits += 1
        if edit.get("by") == "agent":
            self.exchanges[-1].add("edit", path)
        take_edit(self.checks, path)
        for trouble in self._troubles.values():
            trouble.edited_since[path] = None

    def _follow_errors(self, path: str, event: Event) -> None:
        if event.kind == "diagnostics":
            if errors := event.data["errors"]:
                self._error_lines[path] = errors[0].get("line", 1)
            elif not event.data.get("closed"):
                self._cure(path)
        file = self._files.setdefault(path, {})
        if error_outlasts_save(file, event):
            trouble = self._troubles.setdefault(path, Trouble(path, "", is_command=False))
            trouble.error = f"line {self._error_lines[path]}: {file['error']}"

    def _add_command(self, ran: "CommandData") -> None:
        command, exit_code, output = ran["command"], ran.get("exit_code"), ran.get("output") or ""
        is_git = any(words[0] in ("git", "gh") for words in simple_commands(command))
        if is_git:
            self._read_git_output(command, output)
        if only_looks_around(command):
            return
        shown = cut_at_word(
            re.split(r" 2>&1| \| |\n", re.sub(r"^cd \S+ && ", "", command))[0].rstrip(" \\"), 100
        )
        if kinds := reported_checks(command):
            result, cured = take_run(self.checks, command, exit_code, output, folder=ran.get("folder", ""))
            self.exchanges[-1].add("run", shown.removeprefix("! "), result or "unknown")
            if result and "tests" in kinds:
                self.unchecked.clear()
            self.cured += (_trouble(each) for each in cured if each["edited"])
            return
        result = verdict(command, exit_code, output)
        is_telling = result == "failed" or not is_git or moves_files(EventOf("command", 0, ran))
        if (is_telling or ("git push" in shown and "->" not in output)) and not only_looks_around(shown):
            self.exchanges[-1].add("run", shown, "failed" if result == "failed" else None)
        if result == "passed":
            if not re.fullmatch(_SETS_UP_THE_SHELL, shown):
                self.commands[shown] = None
            self._cure(shown)
        # A search that finds nothing fails too, and tells nobody anything.
        elif result and (errors := recognised_errors(output)):
            self._troubles[shown] = Trouble(shown, one_line(_wording(errors[0]), 180))

    @property
    def checks(self) -> Results:
        """A transcript can visit several branches, whose runs say nothing of each other."""
        return self._checks.setdefault(self._checked_branch, no_results())

    @property
    def failing(self) -> list[Trouble]:
        return [*self._troubles.values(), *map(_trouble, self.checks["failures"])]

    def _cure(self, key: str) -> None:
        if (trouble := self._troubles.pop(key, None)) and trouble.edited_since:
            self.cured.append(trouble)

    def _add_git(self, git: "GitData") -> None:
        action, branch = git["action"], git.get("branch") or ""
        if action != "merged":
            self.branch = branch or self.branch
        if action == "commit":
            self._add_commit(git.get("message") or "", git.get("paths"))
        elif action in ("merge", "rebase", "push", "merged", "conflict"):
            self.milestones[action] = branch
        elif action == "resolved":
            self.milestones.pop("conflict", None)

    def _read_git_output(self, command: str, output: str) -> None:
        """A transcript has no other record of commits."""
        for found in re.finditer(r"(?m)^Switched to (?:a new )?branch '(\S+)'", output):
            if "a new" in found[0] and "stash" not in command:  # It has the same files.
                self._checks[found[1]] = self.checks
                self.exchanges[-1].add("branch", found[1])
            self.branch = self._checked_branch = found[1]
        if renamed := re.search(r"\bbranch -m (?:\S+ )?([\w/.-]+)\s*(?:$|&&|;)", command):
            self.exchanges[-1].add("branch", renamed[1])
        if "commit" in command:
            for found in re.finditer(r"(?m)^\[(\S+)(?: \(root-commit\))? [0-9a-f]{7,40}\] (.+)", output):
                self.branch = found[1]
                self._add_commit(found[2], None)
        if "push" in command and (pushed := re.search(r"(?m)^ [ *+] .* -> (\S+)", output)):
            self.milestones["push"] = pushed[1]
            self.exchanges[-1].add("push", pushed[1])
        if "pr create" in command and (link := re.search(r"https://\S+/pull/\d+", output)):
            self.milestones["pull request"] = link[0]
            title = re.search(r"""(?:--title|-t)[ =](["'])(.+?)\1""", command)
            self.exchanges[-1].add("pull request", title[2] if title else "")

    def _add_commit(self, message: str, paths: Sequence[str] | None) -> None:
        subject = one_line(message.strip().partition("\n")[0], 160)
        if subject and subject not in self.commits:
            self.commits[subject], self._edits = self._edits + len(paths or ()), 0
            self.commit_branches[subject] = self.branch
            self.exchanges[-1].add("commit", subject)


def _is_sent_again(before: str, after: str) -> bool:
    """People stop the agent to mend a slip in their prompt, and the second wording holds."""
    first, second = likeness.gist(before), likeness.gist(after)
    return likeness.similarity(first, second) >= _SENT_AGAIN and not re.search(r"\d", "".join(first ^ second))


def _trouble(failure: OpenFailure) -> Trouble:
    where = failure["test"] or failure["path"] or ""
    error = (
        failure["error"] if where in failure["error"] else ": ".join(filter(None, [where, failure["error"]]))
    )
    return Trouble(failure["command"], one_line(error, 240), edited_since=dict.fromkeys(failure["edited"]))


def _wording(failure: Failure) -> str:
    where = failure.subject or failure.path
    return f"{where}: {failure.text}" if where and where not in failure.text else failure.text
