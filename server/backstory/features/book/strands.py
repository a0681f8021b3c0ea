"""Holds a checkout's strands. A strand is the work of one session or window on one branch.

It keeps ids, paths and times, and no words.
"""

from collections.abc import Iterator
from typing import TypedDict

from backstory.config import Settings
from backstory.rules.activity import is_idle
from backstory.rules.sessions import is_conversation
from backstory.workspace.parent import is_running

_MOST_STRANDS = 30


class Stretch(TypedDict, total=False):
    """It is empty while no stretch is open."""

    session: str
    branch: str
    spans: list[list[int]]
    """The session's events with ids in these ranges belong to it."""
    adopted: list[int]
    """So do these, which git or a script caused."""
    first: int
    last: int
    sessions: list[str]
    """The first release had these three. All of the checkout's events from `first` to `last` belong to it."""
    started: float
    ended: float
    seconds: float
    contexts: dict[str, float]
    messages: int
    is_work: bool
    loose: list[str]
    """No commit of these edited files has been seen."""
    ran_git: float
    summary: str
    closed: float


class Strand(TypedDict):
    session: str
    branch: str
    ended: float
    """This is when it was last worked on, or 0."""
    requests: list[int]
    """These are the ids of the latest ones, oldest first."""
    edits: dict[str, tuple[int, float]]
    """These files were edited last, at this line and time."""
    has_commits: bool
    chapter: str
    open: Stretch


class Turn(TypedDict):
    """An agent's work on one request, which follows it to another branch until something has been changed."""

    request: int
    at: float
    is_settled: bool
    was_work: bool
    ended_before: float


class Session(TypedDict, total=False):
    began: float
    seen: float
    process: int
    is_over: bool
    branch: str
    turn: Turn


class _Period(TypedDict, total=False):
    started: float
    ended: float


class Saved(TypedDict, total=False):
    strands: list[Strand]
    sessions: dict[str, Session]
    finished: list[Stretch]
    latest: _Period
    open: Stretch
    """The first release had one for the whole checkout."""


class Strands:
    def __init__(self, saved: Saved, settings: Settings, session: str = "", branch: str = "") -> None:
        self._settings, self._session = settings, session
        self.branch = branch
        self.strands = saved.get("strands", [])
        self.sessions = saved.get("sessions", {})
        self.finished = saved.get("finished", [])
        """These wait for their chapter."""
        self.latest = saved.get("latest", {})
        """It says when the last one with work in it started and ended."""

    def saved(self) -> Saved:
        by_age = sorted(self.strands, key=lambda strand: strand["ended"])
        closed = [strand for strand in by_age if strand["ended"] and not strand["open"]]
        strands = [*closed[-_MOST_STRANDS:], *(strand for strand in by_age if strand["open"])]
        wanted = {*list(self.sessions)[-_MOST_STRANDS:], *(strand["session"] for strand in strands)}
        sessions = {name: session for name, session in self.sessions.items() if name in wanted}
        return {"strands": strands, "sessions": sessions, "finished": self.finished, "latest": self.latest}

    def worked(self) -> list[Strand]:
        """The newest comes first."""
        return sorted((each for each in self.strands if each["ended"]), key=lambda each: each["ended"])[::-1]

    def at_hand(self) -> Strand | None:
        """Gives the reader's own strand if it has an open chapter, or else the newest such on this branch."""
        here = [
            each for each in self.worked() if each["branch"] == self.branch and each["open"].get("is_work")
        ]
        own = [each for each in here if each["session"] == self._session]
        return next(iter(own if own or is_conversation(self._session) else here), None)

    @property
    def open(self) -> Stretch:
        return strand["open"] if (strand := self.at_hand()) else {}

    def is_live(self, name: str, now: float) -> bool:
        session = self.sessions.get(name, {})
        is_quiet = is_idle(self._settings, abs(now - session.get("seen", 0)))
        return not (session.get("is_over") or is_quiet or self.is_gone(name))

    def is_gone(self, name: str) -> bool:
        session = self.sessions.get(name, {})
        return bool(session.get("process") and not is_running(session["process"]))

    def is_idle(self, at: float) -> bool:
        return any(self._idle(at))

    def finish_idle(self, at: float) -> None:
        for strand in self._idle(at):
            self._finish(strand, at)

    def notice_clock(self, now: float) -> None:
        """After the clock was set back, a stretch that ends in the future would stay open until then."""
        for strand in self.strands:
            if is_idle(self._settings, strand["open"].get("ended", now) - now):
                self._finish(strand, now)

    def finish(self, at: float, summary: str = "") -> Strand | None:
        """Closes by hand, and gives the strand that it was meant for. The terminal closes all others too."""
        strand = self.at_hand()
        if summary:
            strand = strand or self.strand(self._session, self.branch)
            self._add_time(
                strand, strand["open"].get("ended", at) if strand["open"].get("is_work") else at, True
            )
            strand["open"]["summary"] = summary
        others = [each for each in self.worked() if each["open"].get("is_work") and each is not strand]
        closing = [
            *filter(None, [strand]),
            *(each for each in others if self._session in ("", each["session"])),
        ]
        for each in reversed(closing):
            self._finish(each, at)
        return next(iter(closing), None)

    def strand(self, session: str, branch: str) -> Strand:
        found = next(
            (each for each in self.strands if (each["session"], each["branch"]) == (session, branch)), None
        )
        if found is None:
            found = Strand(
                session=session,
                branch=branch,
                ended=0,
                requests=[],
                edits={},
                has_commits=False,
                chapter="",
                open={},
            )
            self.strands.append(found)
        return found

    def _add_time(self, strand: Strand, at: float, is_work: bool) -> None:
        stretch = strand["open"] = strand["open"] or begun(strand, at)
        stretch["started"], stretch["ended"] = min(stretch["started"], at), max(stretch["ended"], at)
        stretch["is_work"] |= is_work
        if stretch["is_work"]:
            strand["ended"] = stretch["ended"]
            self.latest = {"started": stretch["started"], "ended": stretch["ended"]}

    def _idle(self, at: float) -> Iterator[Strand]:
        return (each for each in self.strands if is_idle(self._settings, at - each["open"].get("ended", at)))

    def _finish_session(self, name: str, at: float) -> None:
        for strand in sorted(self.strands, key=lambda strand: strand["ended"]):
            if strand["session"] == name:
                self._finish(strand, at)

    def _finish(self, strand: Strand, at: float) -> None:
        if strand["open"].get("is_work"):
            self.finished.append(strand["open"] | {"closed": at})
        strand["open"] = {}


def begun(strand: Strand, at: float) -> Stretch:
    return Stretch(
        session=strand["session"],
        branch=strand["branch"],
        spans=[],
        adopted=[],
        started=at,
        ended=at,
        seconds=0.0,
        contexts={},
        messages=0,
        is_work=False,
        loose=[],
    )
