"""The first step of a tick: how long the work took, what broke or recovered, and when it stopped or moved.

Follows what is broken, and signals when it breaks and when it recovers.
"""

from typing import TYPE_CHECKING

from backstory.features import tracking
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import MINUTE, Event, EventOf, Json
from backstory.rules.activity import is_activity
from backstory.rules.commands import CHECKS, purposes
from backstory.store import events as stored_events
from backstory.store import state

if TYPE_CHECKING:
    from backstory.event_data import CommandData, TriggerData

_RECOVERIES = {"tests": "tests_fixed", "deploy": "deploy_recovered"}
_NO_VERDICT = (None, 126, 127, 130)  # Not finished, not started, or stopped with Ctrl+C.
_MOST_FILES = 200


class Health:
    def __init__(self, saved: Json) -> None:
        self.files: dict[str, Json] = saved.get("files", {})
        """By path: {error: its first one, saved: whether it is unedited since a save, lasted}."""
        self.checks: dict[str, Json] = saved.get("checks", {})
        """By purpose: {command, passed} of its last run."""

    def saved(self) -> Json:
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

    def _after_file_event(self, event: Event, file: Json) -> set[str]:
        if event.kind == "diagnostics":
            errors = event.data["errors"]
            file["error"] = one_line(errors[0]["message"], 160) if errors else None
        else:
            file["saved"] = event.kind == "file_saved"
        if not file.get("error"):
            return {"error_fixed"} if file.pop("lasted", False) and not event.data.get("closed") else set()
        if file.get("saved") and not event.data.get("unsaved"):
            file["lasted"] = True
            return {"error_lasted"}
        return set()

    def _after_command(self, ran: "CommandData") -> set[str]:
        command, exit_code = ran["command"], ran.get("exit_code")
        if exit_code in _NO_VERDICT:
            return set()
        signals = set()
        for purpose in purposes(command) & CHECKS:
            was_failing = not self.checks.get(purpose, {"passed": True})["passed"]
            self.checks[purpose] = {"command": one_line(command, 120), "passed": exit_code == 0}
            signals.add(f"{purpose}_passed" if exit_code == 0 else f"{purpose}_failed")
            if exit_code == 0 and was_failing and purpose in _RECOVERIES:
                signals.add(_RECOVERIES[purpose])
        return signals


def annotate(memory: Memory, events: list[Event]) -> list[Event]:
    # One clock for the project, so that a second window or worktree adds no time.
    last = last_activity(memory)
    longest_gap = memory.settings.contexts.pause_minutes * MINUTE
    current = health(memory)
    annotated = []
    for event in events:
        worked = 0.0
        if is_activity(event):
            gap = event.at - last
            worked = gap if 0 < gap <= longest_gap else 0.0
            # A late event leaves the clock alone; a clock that was set back moves it.
            last = event.at if gap > 0 or last > memory.now() + longest_gap else last
        annotated.append(event._replace(worked=worked, signals=frozenset(current.observe(event))))
    memory.put_project_state("last_activity", last)
    memory.put_checkout_state("health", current.saved())
    if any(event.kind == "focus" and not event.data.get("by") for event in events):
        _notice_project_switch(memory)
    return annotated


def health(memory: Memory) -> Health:
    return Health(memory.checkout_state("health", {}))


def last_activity(memory: Memory) -> float:
    return float(memory.project_state("last_activity", 0.0))


def _notice_project_switch(memory: Memory) -> None:
    """The save belongs to the project that was left, so its next tick makes it."""
    left = state.get(memory.store, "focused")
    if left == [memory.project.id, memory.checkout.id]:
        return
    state.put(memory.store, "focused", [memory.project.id, memory.checkout.id])
    if left and left[0] != memory.project.id and not tracking.is_paused(memory):
        asked: TriggerData = {"name": "project_switch"}
        request: Event = EventOf("trigger", memory.now(), asked, checkout=left[1])
        stored_events.add(memory.store, left[0], request)
