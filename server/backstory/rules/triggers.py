"""Holds the table of moments that deserve a save."""

from collections.abc import Callable
from typing import NamedTuple, TypedDict

from backstory.config import Settings
from backstory.model import DAY, HOUR, MINUTE, Event, Save
from backstory.rules.paths import is_configuration


class SavedTally(TypedDict, total=False):
    worked: float
    tokens: int
    created_or_deleted: list[str]
    lines: dict[str, list[int]]
    operation: str | None
    operation_paths: list[str]


class Tally:
    """Counts what has piled up since the last save."""

    def __init__(self, saved: SavedTally) -> None:
        self.worked: float = saved.get("worked", 0.0)
        self.tokens: int = saved.get("tokens", 0)
        self.created_or_deleted: list[str] = saved.get("created_or_deleted", [])
        self.lines: dict[str, list[int]] = saved.get("lines", {})
        self.operation: str | None = saved.get("operation")
        self.operation_paths: list[str] = saved.get("operation_paths", [])

    def saved(self) -> SavedTally:
        return {
            "worked": self.worked,
            "tokens": self.tokens,
            "created_or_deleted": self.created_or_deleted,
            "lines": self.lines,
            "operation": self.operation,
            "operation_paths": self.operation_paths,
        }

    @property
    def line_count(self) -> int:
        return sum(map(len, self.lines.values()))

    def add(self, event: Event) -> None:
        self.worked += event.worked
        if event.kind == "usage":
            self.tokens += event.data.get("tokens", 0)
        elif event.kind == "files" and event.data["operation"] in ("create", "delete"):
            self.created_or_deleted = sorted({*self.created_or_deleted, *event.data["paths"]})
        elif event.kind == "edit" and event.path:
            # It is a union, so that a line counts once however often it is typed on or reported.
            self.lines[event.path] = sorted({*self.lines.get(event.path, ()), *event.data["lines"]})
            operation = event.data.get("operation")
            others = self.operation_paths if operation and operation == self.operation else []
            self.operation, self.operation_paths = operation, sorted({*others, event.path})


class Moment(NamedTuple):
    event: Event
    tally: Tally
    settings: Settings


class Trigger(NamedTuple):
    name: str
    fires: Callable[[Moment], bool]
    rests: float = 0
    """It keeps quiet for these seconds after firing, where auto-save or tab switching would repeat it."""


def _signal(name: str) -> Callable[[Moment], bool]:
    return lambda moment: name in moment.event.signals


def _git(*actions: str) -> Callable[[Moment], bool]:
    return lambda moment: moment.event.kind == "git" and moment.event.data["action"] in actions


def _asked_for(name: str) -> Callable[[Moment], bool]:
    return lambda moment: moment.event.kind == "trigger" and moment.event.data["name"] == name


def _files_at_once(moment: Moment) -> int:
    if moment.event.kind == "files":
        return len(moment.event.data["paths"])
    return len(moment.tally.operation_paths) if moment.event.kind == "edit" else 0


def _changes_structure(moment: Moment) -> bool:
    if moment.event.kind != "files":
        return False
    operation = moment.event.data["operation"]
    return operation == "rename" or (operation == "create" and bool(moment.event.data.get("folders")))


def _creates_file(moment: Moment) -> bool:
    event = moment.event
    return event.kind == "files" and event.data["operation"] == "create" and bool(event.data["paths"])


def _changes_configuration(moment: Moment) -> bool:
    event = moment.event
    is_written = event.kind == "file_saved" or (event.kind == "edit" and event.data.get("by") == "agent")
    paths = [event.path or ""] if is_written else event.data["paths"] if event.kind == "files" else []
    return any(map(is_configuration, paths))


def _passes_window(moment: Moment) -> bool:
    event = moment.event
    return event.kind == "usage" and moment.settings.window.save_percent in event.data.get("crossed", ())


def _stores_note(kind_matters: Callable[[str], bool]) -> Callable[[Moment], bool]:
    return lambda moment: moment.event.kind == "note" and kind_matters(moment.event.data["kind"])


def register_triggers() -> list[Trigger]:
    rest = 5 * MINUTE
    return [
        Trigger("interval", lambda m: m.tally.worked >= m.settings.saves.interval_minutes * MINUTE),
        Trigger("tokens", lambda m: m.tally.tokens > m.settings.saves.tokens),
        Trigger("window", _passes_window),
        Trigger("lines", lambda m: m.tally.line_count > m.settings.saves.lines),
        Trigger("files", lambda m: _files_at_once(m) > m.settings.saves.files),
        Trigger(
            "created_deleted", lambda m: len(m.tally.created_or_deleted) > m.settings.saves.created_deleted
        ),
        Trigger("new_file", _creates_file),
        Trigger("structure", _changes_structure),
        Trigger("bulk_edit", lambda m: m.event.kind == "edit" and bool(m.event.data.get("bulk"))),
        Trigger("refactor", lambda m: m.event.kind == "edit" and _files_at_once(m) > 1),
        Trigger("tests", _signal("tests_passed")),
        Trigger("build", _signal("build_passed")),
        Trigger("install", _signal("install_passed")),
        Trigger("git", _git("commit", "merge", "rebase", "push")),
        Trigger("config", _changes_configuration, rest),
        Trigger("error_fixed", _signal("error_fixed"), rest),
        Trigger("tests_fixed", _signal("tests_fixed")),
        Trigger("conflict_resolved", _git("resolved")),
        Trigger("debug_ended", lambda m: m.event.kind == "debug" and m.event.data["phase"] == "end"),
        Trigger("deploy_recovered", _signal("deploy_recovered")),
        Trigger("project_switch", _asked_for("project_switch"), rest),
        Trigger("context_switch", lambda m: "context_switch" in m.event.signals and not m.event.path),
        Trigger("context_switch", _signal("context_switch"), 3 * rest),
        Trigger("decision", _asked_for("decision")),
        Trigger("decision", _stores_note(lambda kind: kind == "decision")),
        Trigger("remember", _asked_for("remember")),
        Trigger("remember", _stores_note(lambda kind: kind != "decision")),
        Trigger("risky", _asked_for("risky")),
        Trigger("farewell", _asked_for("farewell")),
        Trigger("idle", _asked_for("idle")),
    ]


def thinned_out(saves: list[Save], now: float, keep_all_days: float) -> list[int]:
    """Gives the ids to drop from `saves`, which are newest first.

    One save an hour stays for a week, then one a day, and after a month one a week.
    A patch keeps its save for that month.
    """
    kept: set[tuple[float, float]] = set()
    dropped = []
    for save in saves:
        age = now - save.at
        if age <= keep_all_days * DAY or (save.has_patch and age <= 30 * DAY):
            continue
        period = HOUR if age <= 7 * DAY else DAY if age <= 30 * DAY else 7 * DAY
        if (period, save.at // period) in kept:
            dropped.append(save.id)
        kept.add((period, save.at // period))
    return dropped
