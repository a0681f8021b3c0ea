"""Follows the stretch of work that is going on in a checkout, and decides where it ends."""

from typing import TypedDict

from backstory.config import Settings
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.model import HOUR, Event
from backstory.rules.activity import is_activity, is_idle, is_long_conversation
from backstory.rules.commands import only_looks_around
from backstory.rules.paths import is_generated
from backstory.store.state import Key

_GIT_WORK = ("commit", "merge", "rebase", "push")


class Stretch(TypedDict, total=False):
    """It is empty while no stretch is open; otherwise only the last two keys can be missing."""

    first: int
    last: int
    """These two are ids of events."""
    started: float
    ended: float
    seconds: float
    contexts: dict[str, float]
    sessions: list[str]
    messages: int
    is_work: bool
    summary: str
    closed: float


class _Period(TypedDict, total=False):
    started: float
    ended: float


class _Saved(TypedDict, total=False):
    open: Stretch
    finished: list[Stretch]
    latest: _Period


_STRETCHES = Key[_Saved]("stretches", {}, "checkout")


class Stretches:
    def __init__(self, saved: _Saved, settings: Settings) -> None:
        self._settings = settings
        self.open = saved.get("open", {})
        self.finished = saved.get("finished", [])
        """These wait for their chapter."""
        self.latest = saved.get("latest", {})
        """It says when the last one with work in it started and ended."""

    def saved(self) -> _Saved:
        return {"open": self.open, "finished": self.finished, "latest": self.latest}

    def is_idle(self, at: float) -> bool:
        return is_idle(self._settings, at - self.open.get("ended", at))

    def notice_clock(self, now: float) -> None:
        """After the clock was set back, a stretch that ends in the future would stay open until then."""
        if is_idle(self._settings, self.open.get("ended", now) - now):
            self.finish(now)

    def observe(self, event: Event, context: str | None) -> None:
        if self._is_late_news(event):
            self.finished[-1]["last"] = event.id
            return
        # What was left open when a session starts, a crash left open; or it is that session's hand-over.
        if event.kind == "opened" or self.is_idle(event.at) or self._has_grown_too_long(event):
            self.finish(event.at)
        if is_activity(event):
            self._add(event, context)
        if self.open:
            self.open["last"] = event.id
        if self._takes_leave(event):
            self.finish(event.at)

    def sum_up(self, summary: str, at: float) -> None:
        self.open = (self.open or _begun(0, at)) | {"summary": summary, "is_work": True}

    def finish(self, at: float) -> None:
        if self.open.get("is_work"):
            self.finished.append(self.open | {"closed": at})
        self.open = {}

    def _add(self, event: Event, context: str | None) -> None:
        worked = event.worked if self.open else 0.0
        stretch = self.open = self.open or _begun(event.id, event.at)
        stretch["started"] = min(stretch["started"], event.at)
        stretch["ended"] = max(stretch["ended"], event.at)
        stretch["seconds"] += worked
        stretch["messages"] += event.kind == "message"
        stretch["is_work"] = stretch["is_work"] or _is_work(event, self._settings)
        if context:
            stretch["contexts"][context] = stretch["contexts"].get(context, 0.0) + worked
        if event.session and event.session not in stretch["sessions"]:
            stretch["sessions"].append(event.session)
        if stretch["is_work"]:
            self.latest = {"started": stretch["started"], "ended": stretch["ended"]}

    def _is_late_news(self, event: Event) -> bool:
        """Git is looked at only when a tick starts, so a commit can be stored after the farewell."""
        if event.kind != "git" or not self.finished or self.open.get("is_work"):
            return False
        last = self.finished[-1]
        return event.at <= last["closed"] and not is_idle(self._settings, event.at - last["ended"])

    def _has_grown_too_long(self, event: Event) -> bool:
        """A long conversation folds into a chapter between turns."""
        limits = self._settings.retention
        if event.at - self.open.get("started", event.at) >= limits.compact_hours * HOUR:
            return True
        is_prompt = event.kind == "message" and event.data.get("role") == "user"
        return is_prompt and is_long_conversation(self._settings, self.open.get("messages", 0))

    def _takes_leave(self, event: Event) -> bool:
        if event.kind == "trigger":
            return event.data["name"] in ("farewell", "idle", "compaction")
        sessions = self.open.get("sessions", [])
        if event.kind != "closed" or event.session not in sessions:
            return False
        return not event.session.startswith("editor:") or sessions == [event.session]


def _begun(event_id: int, at: float) -> Stretch:
    return {
        "first": event_id,
        "last": event_id,
        "started": at,
        "ended": at,
        "seconds": 0.0,
        "contexts": {},
        "sessions": [],
        "messages": 0,
        "is_work": False,
    }


def _is_work(event: Event, settings: Settings) -> bool:
    if event.kind == "message":
        from backstory.rules import gist

        return event.data["role"] == "user" and bool(gist.request(event.data["text"]))
    if event.kind == "command":
        return not only_looks_around(event.data["command"])
    if event.kind == "git":
        return event.data["action"] in _GIT_WORK
    paths = event.data["paths"] if event.kind == "files" else [event.path] * (event.kind == "edit")
    return event.kind == "debug" or any(
        not is_generated(path, settings.tracking.ignore) for path in paths if path
    )


def load(memory: Memory) -> Stretches:
    return Stretches(memory.read(_STRETCHES), memory.settings)


def keep(memory: Memory, stretches: Stretches) -> None:
    memory.write(_STRETCHES, stretches.saved())


def follow(memory: Memory, events: list[Event]) -> None:
    stretches, context = load(memory), leadership.name(memory)
    stretches.notice_clock(memory.now())
    for event in events:
        stretches.observe(event, context)
    keep(memory, stretches)
