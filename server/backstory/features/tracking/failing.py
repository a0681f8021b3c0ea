"""Follows what is broken and when it recovers. As the first step of a tick, it also times the work."""

from typing import TYPE_CHECKING, TypedDict

from backstory.features import tracking
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import MINUTE, Event, EventOf
from backstory.rules.activity import is_activity
from backstory.rules.commands import CHECKS, purposes
from backstory.rules.outcomes import FileState, error_outlasts_save, verdict
from backstory.store import events as stored_events
from backstory.store.state import Key

if TYPE_CHECKING:
    from backstory.event_data import CommandData, TriggerData

_RECOVERIES = {"tests": "tests_fixed", "deploy": "deploy_recovered"}
_MOST_FILES = 200


class CheckResult(TypedDict):
    command: str
    passed: bool


class _Saved(TypedDict, total=False):
    files: dict[str, FileState]
    checks: dict[str, CheckResult]


_PROBLEMS = Key[_Saved]("health", {}, "checkout")
_LAST_ACTIVITY = Key[float]("last_activity", 0.0, "project")
_FOCUSED = Key[tuple[str, int] | None]("focused", None, "store")
"""It holds the ids of the project and the checkout that an editor showed last."""


class Problems:
    def __init__(self, saved: _Saved) -> None:
        self.files = saved.get("files", {})
        self.checks = saved.get("checks", {})
        """It holds the last run for each purpose."""

    def saved(self) -> _Saved:
        return {"files": dict(list(self.files.items())[-_MOST_FILES:]), "checks": self.checks}

    def open_errors(self) -> list[str]:
        failing = {check["command"] for check in self.checks.values() if not check["passed"]}
        lasting = [f"{path}: {file['error']}" for path, file in self.files.items() if file.get("lasted")]
        return [*(f"{command} fails" for command in sorted(failing)), *lasting]

    def observe(self, event: Event) -> set[str]:
        was_troubled = (event.kind == "debug" and event.data["phase"] == "end") or bool(self.open_errors())
        signals = self._signals(event)
        return signals | {"all_clear"} if was_troubled and not self.open_errors() else signals

    def _signals(self, event: Event) -> set[str]:
        if event.kind == "command":
            return self._after_command(event.data)
        if event.kind == "git" and event.data["action"] in ("checkout", "reset"):
            self.files.clear()
        if event.path and event.kind in ("edit", "file_saved", "diagnostics"):
            file = self.files[event.path] = self.files.pop(event.path, {})
            return self._after_file_event(event, file)
        return set()

    def _after_file_event(self, event: Event, file: FileState) -> set[str]:
        if error_outlasts_save(file, event):
            file["lasted"] = True
            return {"error_lasted"}
        is_closed = event.kind == "diagnostics" and event.data.get("closed")
        is_fixed = not file.get("error") and file.pop("lasted", False) and not is_closed
        return {"error_fixed"} if is_fixed else set()

    def _after_command(self, ran: "CommandData") -> set[str]:
        command = ran["command"]
        checks = purposes(command) & CHECKS
        if not checks or not (result := verdict(command, ran.get("exit_code"), ran.get("output") or "")):
            return set()
        signals = set()
        for purpose in checks:
            was_failing = purpose in self.checks and not self.checks[purpose]["passed"]
            self.checks[purpose] = {"command": one_line(command, 120), "passed": result == "passed"}
            signals.add(f"{purpose}_{result}")
            if result == "passed" and was_failing and purpose in _RECOVERIES:
                signals.add(_RECOVERIES[purpose])
        return signals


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
    return Problems(memory.read(_PROBLEMS))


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
