"""Sorts a checkout's events into strands, and decides where each stretch of work on one of them ends."""

from typing import TYPE_CHECKING

from backstory.config import Settings
from backstory.features.book.strands import Saved, Session, Strand, Strands, Stretch, Turn, begun
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.features.tracking import cursors
from backstory.model import HOUR, MINUTE, Event
from backstory.rules.activity import is_activity, is_idle, is_long_conversation
from backstory.rules.commands import only_looks_around, purposes, reported_checks
from backstory.rules.paths import is_generated
from backstory.rules.sessions import is_conversation, is_guest, is_window
from backstory.store import events as stored_events
from backstory.store.state import Key
from backstory.workspace.git import branch_of_work

if TYPE_CHECKING:
    from backstory.event_data import GitData

_GIT_WORK = ("commit", "merge", "rebase", "push")
_MOST_REQUESTS = 5
_MOST_EDITS = 8
_MOST_LOOSE = 100
_MOST_ADOPTED = 500


_STRETCHES = Key[Saved]("stretches", {}, "checkout")


class Stretches(Strands):
    def observe(self, event: Event, context: str | None) -> None:
        event = event._replace(branch=event.branch or self.branch)
        if event.kind == "git":
            self._observe_git(event, event.data, context)
            return
        self.finish_idle(event.at)
        if is_guest(event.session):
            if is_activity(event):
                self._add(self._host(event.branch) or self.strand("", event.branch), event, context)
            return
        session = self.sessions.setdefault(event.session, {"began": event.at})
        if event.kind == "opened":
            self._begin(session, event, event.data.get("process", 0))
        elif event.kind == "closed" or (
            event.kind == "trigger" and event.data["name"] in ("farewell", "compaction")
        ):
            session["is_over"] = event.kind != "trigger" or event.data["name"] == "farewell"
            self._finish_session(event.session, event.at)
        elif is_activity(event) or event.kind in ("usage", "diagnostics"):
            self._observe_own(session, event, context)

    def _observe_own(self, session: Session, event: Event, context: str | None) -> None:
        is_work = _is_work(event, self._settings)
        strand = self._strand_for(session, event, is_work)
        if self._has_grown_too_long(strand["open"], event):
            self._finish(strand, event.at)
        if not is_activity(event):
            if strand["open"]:
                _take_in(strand["open"], event, is_next=session.get("branch") == strand["branch"])
            return
        session["seen"] = max(event.at, session.get("seen", 0))
        if is_work and session.get("is_over"):
            session["is_over"] = False
            if is_conversation(event.session) and self.is_gone(event.session):
                session["process"] = 0  # It goes on in another one.
        if event.kind == "message" and is_work:
            was_work = strand["open"].get("is_work", False)
            session["turn"] = Turn(
                request=event.id,
                at=event.at,
                is_settled=False,
                was_work=was_work,
                ended_before=strand["ended"],
            )
            strand["requests"] = [*strand["requests"], event.id][-_MOST_REQUESTS:]
        elif event.kind in ("edit", "files") and "turn" in session:
            session["turn"]["is_settled"] = True
        # A window's watcher also sees what an agent or a second window wrote.
        if event.kind == "files" and is_window(event.session) and self._host(event.branch, but=strand):
            is_work = False
        is_aside = event.kind == "command" and strand["branch"] != session.get("branch", strand["branch"])
        self._add(strand, event, context, is_work=is_work, is_next=session.get("branch") == strand["branch"])
        if not (is_aside and is_conversation(event.session)):
            session["branch"] = strand["branch"]

    def _strand_for(self, session: Session, event: Event, is_work: bool) -> Strand:
        """A request and its answer belong to the branch on which the work was done."""
        before, turn = session.get("branch", event.branch), session.get("turn")
        is_prompt = event.kind == "message" and event.data["role"] == "user"
        if before == event.branch or not turn or (is_prompt and (is_work or turn["is_settled"])):
            return self.strand(event.session, event.branch)
        left = self.strand(event.session, before)
        if event.kind not in ("edit", "files", "command"):
            return left
        if turn["is_settled"] and event.kind == "command" and not reported_checks(event.data["command"]):
            return left
        strand = self.strand(event.session, event.branch)
        if not turn["is_settled"]:
            self._move_turn(turn, left, strand)
            session["branch"] = event.branch
        elif event.kind != "command" and turn["request"] in left["requests"]:
            self._add_time(strand, event.at, True)
            if turn["request"] not in strand["requests"]:
                strand["requests"].append(turn["request"])
                strand["open"]["adopted"].append(turn["request"])
        return strand

    def _move_turn(self, turn: Turn, left: Strand, strand: Strand) -> None:
        request, old = turn["request"], left["open"]
        before = {"was_work": strand["open"].get("is_work", False), "ended_before": strand["ended"]}
        self._add_time(strand, turn["at"] if old else left["ended"], True)
        if spans := [span for span in old.get("spans", []) if span[1] >= request]:
            strand["open"]["spans"] += ([max(first, request), last] for first, last in spans)
            old["spans"] = [
                [first, min(last, request - 1)] for first, last in old["spans"] if first < request
            ]
            old["is_work"] = turn["was_work"]
            left["ended"] = turn["ended_before"]
        left["requests"] = [each for each in left["requests"] if each != request]
        strand["requests"] = [*strand["requests"], request][-_MOST_REQUESTS:]
        turn["was_work"], turn["ended_before"] = bool(before["was_work"]), before["ended_before"]

    def _begin(self, session: Session, event: Event, process: int) -> None:
        """What the same session or a window that is gone left open, a crash left open."""
        # Copilot reports its start just after its first prompt.
        if "process" in session or event.at - session.get("began", 0) > MINUTE:
            self._finish_session(event.session, event.at)
        session |= {"seen": event.at, "is_over": False, "process": process}
        for name, other in self.sessions.items():
            if name != event.session and not other.get("is_over") and self.is_gone(name):
                other["is_over"] = True
                self._finish_session(name, event.at)
        for strand in self.strands:
            if "first" in strand["open"] and not strand["open"]["spans"]:
                self.sessions.get(strand["session"], {})["is_over"] = strand["session"] != event.session
                self._finish(strand, event.at)

    def _observe_git(self, event: Event, git: "GitData", context: str | None) -> None:
        """Git is looked at only when a tick starts, so a commit can be stored after the farewell."""
        action, paths = git["action"], git.get("paths", [])
        if action == "reset":  # A stash leaves this trace.
            for strand in self.strands:
                if strand["open"] and strand["branch"] == event.branch:
                    strand["open"]["loose"] = []
        if action in ("reset", "seen", "checkout"):
            return
        self.finish_idle(event.at)
        self._follow_work_to(event.branch, paths)
        late = [
            each
            for each in self.finished
            if event.at <= each["closed"] and not is_idle(self._settings, event.at - each["ended"])
        ]
        stretches = [*late, *(strand["open"] for strand in self.strands if strand["open"])]
        here = [
            each
            for each in stretches
            if "spans" in each and (action == "merged" or each["branch"] == event.branch)
        ]
        owner = max(here, key=lambda each: _claim(each, event, paths), default=None)
        if owner is None and action not in _GIT_WORK:
            return
        strand = self.strand(owner["session"], owner["branch"]) if owner else self.strand("", event.branch)
        strand["has_commits"] |= action == "commit"
        if owner and ("closed" in owner or not is_activity(event)):
            owner["adopted"].append(event.id)
        else:
            self._add(strand, event, context)
        for each in here:
            each["loose"] = [path for path in each["loose"] if path not in paths]
        if action in _GIT_WORK and (turn := self.sessions.get(strand["session"], {}).get("turn")):
            turn["is_settled"] |= event.at >= int(turn["at"])

    def _follow_work_to(self, branch: str, committed: list[str]) -> None:
        """People often make the branch once the work is done."""
        opened = [strand for strand in self.strands if strand["open"]]
        if any(each["branch"] == branch and set(each["open"]["loose"]) & set(committed) for each in opened):
            return
        for left in opened:
            old = left["open"]
            if (
                left["branch"] != branch
                and old["loose"]
                and set(old["loose"]) <= set(committed)
                and "first" not in old
            ):
                strand = self.strand(left["session"], branch)
                self._merge(left, strand)
                strand["requests"] = sorted({*left["requests"], *strand["requests"]})[-_MOST_REQUESTS:]
                strand["edits"] = left["edits"] | strand["edits"]
                self.strands = [each for each in self.strands if each is not left]
                session = self.sessions.get(left["session"], {})
                if session.get("branch") == left["branch"]:
                    session["branch"] = branch

    def _merge(self, left: Strand, strand: Strand) -> None:
        old, left["open"] = left["open"], {}
        for at in (old["started"], old["ended"]):
            self._add_time(strand, at, old["is_work"])
        stretch = strand["open"]
        stretch["spans"] = sorted(old["spans"] + stretch["spans"])
        stretch["adopted"] = old["adopted"] + stretch["adopted"]
        stretch["loose"] = old["loose"] + stretch["loose"]
        stretch["contexts"] = old["contexts"] | stretch["contexts"]
        stretch["seconds"] += old["seconds"]

    def _host(self, branch: str, but: Strand | None = None) -> Strand | None:
        """Work without a session joins the branch's open chapter."""
        here = (each for each in self.worked() if each["branch"] == branch and each is not but)
        return next((each for each in here if each["open"].get("is_work")), None)

    def _add(
        self,
        strand: Strand,
        event: Event,
        context: str | None,
        *,
        is_work: bool = False,
        is_next: bool = False,
    ) -> None:
        worked = event.worked if strand["open"] else 0.0
        is_work = is_work or (event.kind == "git" and event.data["action"] in _GIT_WORK)
        guests = self.strand("", strand["branch"])
        if is_work and guests is not strand and guests["open"] and not guests["open"]["is_work"]:
            self._merge(guests, strand)
        self._add_time(strand, event.at, is_work)
        stretch = strand["open"]
        _take_in(stretch, event, is_next=is_next)
        stretch["seconds"] += worked
        stretch["messages"] += event.kind == "message"
        if context:
            stretch["contexts"][context] = stretch["contexts"].get(context, 0.0) + worked
        if event.kind == "command" and "git" in purposes(event.data["command"]):
            stretch["ran_git"] = event.at
        if event.kind == "edit" and event.path and event.session == strand["session"]:
            strand["edits"].pop(event.path, None)
            strand["edits"][event.path] = ((event.data.get("lines") or [1])[-1], event.at)
            strand["edits"] = dict(list(strand["edits"].items())[-_MOST_EDITS:])
            stretch["loose"] = list(dict.fromkeys([*stretch["loose"], event.path]))[-_MOST_LOOSE:]

    def _has_grown_too_long(self, stretch: Stretch, event: Event) -> bool:
        """A long conversation folds into a chapter between turns."""
        if event.at - stretch.get("started", event.at) >= self._settings.retention.compact_hours * HOUR:
            return True
        is_prompt = event.kind == "message" and event.data.get("role") == "user"
        return is_prompt and is_long_conversation(self._settings, stretch.get("messages", 0))


def _take_in(stretch: Stretch, event: Event, *, is_next: bool) -> None:
    """`is_next` says that the session's event before this one belongs to the same strand."""
    if event.kind == "git" or is_guest(event.session):
        stretch["adopted"] = [*stretch["adopted"], event.id][-_MOST_ADOPTED:]
    elif is_next and stretch["spans"]:
        stretch["spans"][-1][1] = event.id
    elif is_activity(event):
        stretch["spans"].append([event.id, event.id])


def _claim(stretch: Stretch, event: Event, paths: list[str]) -> tuple[bool, int, bool, float]:
    """What git did belongs to whoever ran git, or else edited those files, or else worked last."""
    has_run_git = -2 < stretch.get("ran_git", 0) - event.at < MINUTE
    return has_run_git, len(set(paths).intersection(stretch["loose"])), stretch["is_work"], stretch["ended"]


def _is_work(event: Event, settings: Settings) -> bool:
    if event.kind == "message":
        from backstory.rules import gist

        return event.data["role"] == "user" and bool(gist.request(event.data["text"]))
    if event.kind == "command":
        return not only_looks_around(event.data["command"])
    paths = event.data["paths"] if event.kind == "files" else [event.path] * (event.kind == "edit")
    return event.kind == "debug" or any(
        not is_generated(path, settings.tracking.ignore) for path in paths if path
    )


def load(memory: Memory) -> Stretches:
    saved = memory.read(_STRETCHES)
    stretches = Stretches(saved, memory.settings, memory.session, branch_of_work(memory.checkout.git_dir))
    if "open" in saved:
        _carry_over(memory, stretches, saved["open"])
    return stretches


def _carry_over(memory: Memory, stretches: Stretches, earlier: Stretch) -> None:
    """The first release's stretch becomes the strand of whoever made its last request."""
    branch = cursors.branch_of_first_release(memory)
    for stretch in stretches.finished:
        stretch |= {"session": ", ".join(stretch["sessions"][:3]), "branch": branch}
    said = stored_events.up_to(memory.store, memory.checkout.id, memory.read(cursors.TICK), 80, ["message"])
    since = stretches.latest.get("started", float("inf"))
    asked = [event for event in said if event.at >= since and _is_work(event, memory.settings)]
    name = asked[-1].session if asked else next(iter(earlier.get("sessions", [])), "")
    strand = stretches.strand(name, branch)
    strand["ended"] = stretches.latest.get("ended", 0.0)
    strand["requests"] = [event.id for event in asked if event.session == name][-_MOST_REQUESTS:]
    strand["open"] = begun(strand, 0) | earlier if earlier else {}
    stretches.sessions[name] = {"began": stretches.latest.get("started", 0.0), "branch": branch}


def keep(memory: Memory, stretches: Stretches) -> None:
    memory.write(_STRETCHES, stretches.saved())


def follow(memory: Memory, events: list[Event]) -> None:
    stretches, context = load(memory), leadership.name(memory)
    stretches.notice_clock(memory.now())
    for event in events:
        stretches.observe(event, context)
    keep(memory, stretches)


def events_of(memory: Memory, stretch: Stretch) -> list[Event]:
    store, checkout = memory.store, memory.checkout.id
    found = stored_events.between(store, checkout, stretch.get("first", 1), stretch.get("last", 0))
    for first, last in stretch.get("spans", []):
        within = stored_events.between(store, checkout, first, last)
        found += (event for event in within if event.session == stretch["session"] and event.kind != "git")
    found += filter(None, (stored_events.get(store, each) for each in stretch.get("adopted", [])))
    return sorted({event.id: event for event in found}.values(), key=lambda event: event.id)
