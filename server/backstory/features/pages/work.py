"""Makes the pages about the user's own work: where it stands, the stand-up, and the chapters."""

import re
from contextlib import suppress
from itertools import groupby

from backstory.errors import Refusal
from backstory.features.anchors.locate import Buffers
from backstory.features.book import chapters, situation, tasks
from backstory.features.book import standup as standups
from backstory.features.book.situation import Failing, OtherStrand, Situation
from backstory.features.contexts import key_files, leadership
from backstory.features.memory import Memory
from backstory.features.pages import first_look, last_edits
from backstory.features.pages.render import View, is_here, view
from backstory.formats import times
from backstory.model import DETACHED, KeyFile
from backstory.workspace import files, git, present

PERIODS = {"today": "Today", "since-last-day": "Since the last working day", "week": "Last 7 days"}

_MOST_COMMITS, _MOST_CHAPTERS, _MOST_FAILURES = 200, 300, 10


def where(memory: Memory, buffers: Buffers) -> View:
    reading = situation.read(memory)
    now = reading.situation
    edits = last_edits.in_order(memory, now["last_edits"], buffers)
    away = _left_elsewhere(now)
    others = [task for task in reading.tasks if tasks.is_at_hand(memory, task)]
    is_new = not (reading.chapter or edits or now["others"] or now["failing"] or reading.tasks)
    return view(
        memory,
        "where",
        "Where was I?",
        now=now,
        edits=edits,
        failing=[(each, _place_of(memory, each)) for each in now["failing"][:_MOST_FAILURES]],
        away=away,
        left_at=re.compile(r"Left at `(.+?):(\d+)`(.*)").match,
        can_resume=bool(away or edits or files_to_reopen(memory, None)),
        chapter=reading.chapter,
        later=[task for task in others if task.id != (now["next_task"] or {"id": ""})["id"]],
        look=first_look.look(memory) if is_new else None,
    )


def files_to_reopen(memory: Memory, context: str | None) -> list[KeyFile]:
    """The first belongs in front. Without a context they are those of this branch's last edits."""
    ranked = key_files.of(memory, context or leadership.name(memory))
    if context:
        return ranked
    edited = sorted(situation.situation(memory)["last_edits"], key=lambda each: each["at"], reverse=True)
    last = [KeyFile(each["path"], 0.0, max(1, each["line"])) for each in edited]
    return last[: memory.settings.contexts.key_files] or ranked


def _left_elsewhere(now: Situation) -> OtherStrand | None:
    """After a hot fix, the work to go back to is on the branch that was left."""
    edited = {each["path"] for each in now["last_edits"]}
    if now["unfinished"] or now["failing"] or now["operation"] or now["stashes"]:
        return None
    if any(path.startswith(tuple(now["uncommitted"] or ())) for path in edited):
        return None
    left = (each for each in now["others"] if _can_go_to(now, each) and not each["is_merged"])
    is_idle_here = not edited or bool(now["merged_into"])
    return next((each for each in left if each["failing"] or each["has_stash"] or is_idle_here), None)


def _can_go_to(now: Situation, strand: OtherStrand) -> bool:
    return strand["branch"] not in (None, now["branch"]) and not strand["folder"]


def _place_of(memory: Memory, failure: Failing) -> tuple[str, int] | None:
    """A run that names no line leads to the test's definition. None means that the file is not here."""
    home, _, test = (failure["test"] or "").partition("[")[0].rpartition("::")
    path = _found(memory, failure["path"])
    if path and failure["line"]:
        return path, failure["line"]
    if not (path := _found(memory, home.partition("::")[0]) or path):
        return None
    if test:
        from backstory.features.anchors import symbols

        with suppress(Refusal):
            return path, symbols.lines_of(path, files.read_lines(memory.checkout.root, path) or [], test)[0]
    return path, 1


def _found(memory: Memory, path: str | None) -> str | None:
    """Some runners, such as Go's, name a file without its folder."""
    if not path or is_here(memory, path):
        return path
    listed = git.run(memory.checkout.root, "ls-files", "-z", "--", f"*/{path}") or ""
    alike = [each for each in listed.split("\0") if is_here(memory, each)]
    return alike[0] if len(alike) == 1 else None


def standup(memory: Memory, period: str) -> View:
    told = standups.standup(memory, period)
    with git.within(situation.git_seconds(memory)):
        since = times.from_iso(told["since"])
        own = memory.checkout.git_dir and present.own_commits(memory.checkout.root, since, _MOST_COMMITS)
    commits = {standups.line_of(memory.store.redact(each.subject)): each.id for each in own or ()}
    return view(memory, "standup", "Stand-up", told=told, commits=commits, periods=PERIODS, period=period)


def chapter(memory: Memory, chapter_id: str | None) -> View:
    found = chapters.find(memory, chapter_id)
    sections = {
        "Left open": found.continuity,
        "What happened": found.happened,
        "Decided": found.decisions,
        "Outcomes": found.outcomes,
    }
    with git.within(situation.git_seconds(memory)):
        root = memory.checkout.root
        own = memory.checkout.git_dir and present.own_commits(root, found.started, _MOST_COMMITS)
    return view(
        memory,
        "chapter",
        found.title,
        chapter=found,
        branch="" if found.branch == DETACHED else found.branch,
        sections=sections,
        commits={
            f"Committed: {memory.store.redact(each.subject)}": each.id
            for each in own or ()
            if each.at <= found.ended + 60
        },
        files=[(path, is_here(memory, path)) for path in found.files],
    )


def outline(memory: Memory) -> View:
    by_day = groupby(chapters.listing(memory, _MOST_CHAPTERS), lambda each: times.day(each.started))
    return view(memory, "outline", "Outline", days=[(day, list(found)) for day, found in by_day])
