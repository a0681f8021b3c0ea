"""Follows what is broken and when it recovers. As the first step of a tick, it also times the work."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypedDict

from backstory.features import tracking
from backstory.features.memory import Memory
from backstory.features.tracking import cursors
from backstory.model import MINUTE, Event, EventOf
from backstory.rules.activity import is_activity
from backstory.rules.commands import CHECKS
from backstory.rules.open_failures import Results, kinds_of, no_results, take_edit, take_run
from backstory.rules.outcomes import FileState, error_outlasts_save
from backstory.store import events as stored_events
from backstory.store.state import Key
from backstory.workspace.git import branch_of_work

if TYPE_CHECKING:
    from backstory.event_data import CommandData, TriggerData

_RECOVERIES = {"tests": "tests_fixed", "deploy": "deploy_recovered"}
_MOST_FILES = 200
_MOST_BRANCHES = 20


class CheckResult(TypedDict):
    command: str
    passed: bool


class _Saved(TypedDict, total=False):
    files: dict[str, FileState]
    branches: dict[str, Results]
    checks: dict[str, CheckResult]
    """The first release kept the last run for each purpose, and no branch."""


_PROBLEMS = Key[_Saved]("health", {}, "checkout")
_LAST_ACTIVITY = Key[float]("last_activity", 0.0, "project")
_FOCUSED = Key[tuple[str, int] | None]("focused", None, "store")
"""It holds the ids of the project and the checkout that an editor showed last."""


class Problems:
    def __init__(self, saved: _Saved, branch: str = "", root: str = "") -> None:
        self._root = root
        self.files = saved.get("files", {})
        self.branches = saved.get("branches", {})
        self.branch = branch
        """What is not asked of one branch is answered for this one."""

    def saved(self) -> _Saved:
        branches = [(name, each) for name, each in self.branches.items() if any(each.values())]
        # A branch with failures outlasts those without.
        branches.sort(key=lambda pair: bool(pair[1]["failures"]))
        return {
            "files": dict(list(self.files.items())[-_MOST_FILES:]),
            "branches": dict(branches[-_MOST_BRANCHES:]),
        }

    def on(self, branch: str) -> Results:
        return self.branches.get(branch) or no_results()

    @property
    def checks(self) -> dict[str, CheckResult]:
        """Says for each purpose whether anything of it fails."""
        results = self.on(self.branch)
        runs = [
            *((each["command"], True) for each in results["passes"]),
            *((each["command"], False) for each in results["failures"]),
        ]
        return {
            kind: {"command": command, "passed": passed}
            for command, passed in runs
            for kind in kinds_of([command]) & CHECKS
        }

    def lasting_errors(self) -> dict[str, FileState]:
        """Gives the files whose error outlasted a save."""
        return {
            path: file
            for path, file in self.files.items()
            if file.get("lasted") and file.get("branch", self.branch) == self.branch
        }

    def open_errors(self) -> list[str]:
        failing = {failure["command"] for failure in self.on(self.branch)["failures"]}
        lasting = [f"{path}: {file['error']}" for path, file in self.lasting_errors().items()]
        return [*(f"{command} fails" for command in sorted(failing)), *lasting]

    def observe(self, event: Event) -> set[str]:
        was_troubled = (event.kind == "debug" and event.data["phase"] == "end") or bool(self.open_errors())
        signals = self._signals(event, event.branch or self.branch)
        is_clear = (was_troubled or event.kind == "git") and not self.open_errors()
        return signals | {"all_clear"} if is_clear else signals

    def _signals(self, event: Event, branch: str) -> set[str]:
        if event.kind == "command":
            return self._after_command(event, event.data, branch)
        if event.kind == "git" and event.data["action"] == "reset":
            self.files.clear()
        elif event.kind == "git" and event.data["action"] == "checkout":
            self.files = {path: file for path, file in self.files.items() if file.get("branch") == branch}
        for path in event.data["paths"] if event.kind == "files" else [event.path] * (event.kind == "edit"):
            take_edit(self.on(branch), path or "")
        if event.path and event.kind in ("edit", "file_saved", "diagnostics"):
            file = self.files[event.path] = self.files.pop(event.path, {})
            if event.kind == "diagnostics":
                file |= {"branch": branch, "at": event.at}
            return self._after_file_event(event, file)
        return set()

    def _after_file_event(self, event: Event, file: FileState) -> set[str]:
        if error_outlasts_save(file, event):
            file["lasted"] = True
            return {"error_lasted"}
        is_closed = event.kind == "diagnostics" and event.data.get("closed")
        is_fixed = not file.get("error") and file.pop("lasted", False) and not is_closed
        return {"error_fixed"} if is_fixed else set()

    def _after_command(self, event: Event, ran: "CommandData", branch: str) -> set[str]:
        results = self.branches[branch] = self.branches.pop(branch, no_results())
        result, cured = take_run(
            results,
            # An agent often names the project's own folder in full.
            re.sub(rf"(?<=cd )([\"']?){re.escape(self._root)}(?=[/\s\"';&])", r"\1.", ran["command"])
            if self._root
            else ran["command"],
            ran.get("exit_code"),
            ran.get("output") or "",
            at=event.at,
            session=event.session,
            folder=ran.get("folder", ""),
        )
        if not result:
            return set()
        recovered = kinds_of([failure["command"] for failure in cured]) if result == "passed" else set()
        return {f"{kind}_{result}" for kind in kinds_of([ran["command"]]) & CHECKS} | {
            _RECOVERIES[kind] for kind in recovered & _RECOVERIES.keys()
        }


def annotate(memory: Memory, events: list[Event]) -> list[Event]:
    # The project has one clock, so that a second window or worktree adds no time.
    last = last_activity(memory)
    longest_gap = memory.settings.contexts.pause_minutes * MINUTE
    current = load(memory)
    annotated = []
    for event in events:
        worked = 0.0
        if is_activity(event):
            gap = event.at - last
            worked = gap if 0 < gap <= longest_gap else 0.0
            # A late event leaves the clock alone; a clock that was set back moves it.
            last = event.at if gap > 0 or last > memory.now() + longest_gap else last
        annotated.append(event._replace(worked=worked, signals=frozenset(current.observe(event))))
    memory.write(_LAST_ACTIVITY, last)
    memory.write(_PROBLEMS, current.saved())
    if any(event.kind == "focus" and not event.data.get("by") for event in events):
        _notice_project_switch(memory)
    return annotated


def load(memory: Memory) -> Problems:
    saved = memory.read(_PROBLEMS)
    problems = Problems(saved, branch_of_work(memory.checkout.git_dir), str(memory.checkout.root))
    if earlier := saved.get("checks"):
        results = problems.branches[cursors.branch_of_first_release(memory)] = no_results()
        for check in sorted(earlier.values(), key=lambda check: not check["passed"]):
            take_run(
                results,
                check["command"].partition(" | ")[0],
                int(not check["passed"]),
                "",
                at=last_activity(memory),
            )
    return problems


def drop_failures(memory: Memory, is_unwanted: Callable[[str], bool]) -> None:
    """Takes out the results whose words must not be kept."""
    problems = load(memory)
    for results in problems.branches.values():
        results["passes"] = [each for each in results["passes"] if not is_unwanted(each["command"])]
        results["failures"] = [
            each
            for each in results["failures"]
            if not any(map(is_unwanted, (each["command"], each["test"], each["error"])))
        ]
    memory.write(_PROBLEMS, problems.saved())


def last_activity(memory: Memory) -> float:
    return float(memory.read(_LAST_ACTIVITY))


def _notice_project_switch(memory: Memory) -> None:
    """The save belongs to the project that was left, so its next tick makes it."""
    left = memory.read(_FOCUSED)
    if left and (left[0], left[1]) == (memory.project.id, memory.checkout.id):
        return
    memory.write(_FOCUSED, (memory.project.id, memory.checkout.id))
    if left and left[0] != memory.project.id and not tracking.is_paused(memory):
        asked: TriggerData = {"name": "project_switch"}
        request: Event = EventOf("trigger", memory.now(), asked, checkout=left[1])
        stored_events.add(memory.store, left[0], request)
