"""Says how the work stands at this moment, as data. The brief and the editor both show it.

What git knows is asked now, within a deadline. What it did not answer in time is None, and goes unsaid.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypedDict

from backstory.features.book import chapters, hand_over, stretches, tasks, wording
from backstory.features.book.hand_over import HandOver
from backstory.features.book.strands import Strand
from backstory.features.book.stretches import Stretches
from backstory.features.memory import Memory
from backstory.features.tracking import failing
from backstory.formats.times import day, iso
from backstory.model import DAY, DETACHED, Chapter, Note
from backstory.rules.sessions import is_conversation
from backstory.store import chapters as stored_chapters
from backstory.store import notes
from backstory.workspace import files, git, present

_MOST_COMMITS = 50
_COMMITS_SHOWN = 10
_MOST_OTHERS = 5
_OTHERS_DAYS = 7
_MOST_CHECKOUTS = 8
_PERSON_WAITS = 5


class Failing(TypedDict):
    test: str | None
    """It is None for a command that named no test, and for an error that the editor shows."""
    command: str | None
    error: str
    path: str | None
    line: int | None
    at: str
    edited_since: bool
    seen_by: str | None
    """It names the session that ran it, if that is another one and still at work."""


class Passed(TypedDict):
    command: str
    at: str
    edited_since: bool


class LastEdit(TypedDict):
    path: str
    line: int
    at: str


class RecentCommit(TypedDict):
    id: str
    subject: str
    at: str


class NextTask(TypedDict):
    id: str
    text: str


class OtherStrand(TypedDict):
    name: str
    branch: str | None
    folder: str | None
    """It names another worktree or clone."""
    at: str
    is_live: bool
    request: str | None
    title: str | None
    edited: list[str]
    failing: list[str]
    is_merged: bool
    """Git says that its commits are in the reader's branch."""
    has_stash: bool


class Situation(TypedDict):
    branch: str | None
    commit: str | None
    strand: str | None
    """It names whose work this is, unless it is the reader's own."""
    request: str | None
    unfinished: list[str]
    failing: list[Failing]
    passed: list[Passed]
    next_task: NextTask | None
    last_edits: list[LastEdit]
    uncommitted: list[str] | None
    commits: list[RecentCommit] | None
    stashes: int
    operation: str | None
    """It names the rebase, merge, cherry-pick or revert that is under way."""
    merged_into: str | None
    others: list[OtherStrand]


class Reading(NamedTuple):
    """Holds the situation, and what the brief needs beside it."""

    situation: Situation
    chapter: Chapter | None
    chapter_by: str
    """It names whose chapter that is, unless it is the reader's own."""
    story: list[str]
    """These lines of the chapter are neither about unfinished work nor overtaken."""
    tasks: list[Note]
    maybe_done: dict[str, str]
    """It says for a task's id what may have finished it."""
    live: set[str]
    """These other sessions are still at work."""

    @property
    def is_chapter_live(self) -> bool:
        return self.chapter is not None and self.chapter.session in self.live


def situation(memory: Memory) -> Situation:
    return read(memory).situation


def git_seconds(memory: Memory) -> float:
    return (
        memory.settings.brief.git_milliseconds
        / 1000
        * (1 if is_conversation(memory.session) else _PERSON_WAITS)
    )


def read(memory: Memory, most_tasks: int = 50) -> Reading:
    root, git_dir = memory.checkout.root, memory.checkout.git_dir
    running, problems = stretches.load(memory), failing.load(memory)
    strand = hand_over.followed(memory, running)
    head = git.head(git_dir).commit
    with git.within(git_seconds(memory)):
        commits = present.commits(root, _MOST_COMMITS, head) if git_dir else None
        uncommitted = present.uncommitted(root) if git_dir else None
        merged = _merged_branches(memory, running, head)
        is_at_rest = any(each["has_commits"] and each["branch"] == running.branch for each in running.strands)
        merged_into = present.merged_into(root, git_dir, running.branch) if git_dir and is_at_rest else None
    found, unfinished, story = _handed_over(memory, running, strand, commits)
    if found and not strand and hand_over.is_at_work(memory, running, found.chapter.session):
        # What it has not finished is not for the reader to take up.
        said = [line for line in unfinished if not line.startswith(wording.OF_THE_REQUEST)]
        unfinished, story = [], [*said, *story]
    worked_on = strand or (found and found.strand)
    open_tasks = tasks.of_reader(memory, running, most_tasks)
    maybe_done = tasks.maybe_done(memory, open_tasks, commits or [])
    next_task = next(
        (task for task in open_tasks if task.id not in maybe_done and tasks.is_at_hand(memory, task)), None
    )
    stashes = present.stashed_on(git_dir) if git_dir else []
    result: Situation = {
        "branch": _named(running.branch),
        "commit": head,
        "strand": _whose(memory, running, strand["session"]) or None if strand else None,
        "request": (strand and hand_over.request_of(memory, strand)) or None,
        "unfinished": unfinished,
        "failing": failures(memory, running, problems),
        "passed": [
            {"command": each["command"], "at": iso(each["at"]), "edited_since": each["is_edited_since"]}
            for each in problems.on(running.branch)["passes"]
        ],
        "next_task": {"id": next_task.id, "text": next_task.text} if next_task else None,
        "last_edits": [
            {"path": path, "line": line, "at": iso(at)}
            for path, (line, at) in reversed(worked_on["edits"].items() if worked_on else {}.items())
            if files.stamp(root / path)
        ],
        "uncommitted": None if uncommitted is None else list(map(memory.store.redact, uncommitted)),
        "commits": None
        if commits is None
        else [
            {"id": each.id, "subject": memory.store.redact(each.subject), "at": iso(each.at)}
            for each in commits[:_COMMITS_SHOWN]
        ],
        "stashes": stashes.count(running.branch),
        "operation": present.operation(git_dir) if git_dir else None,
        "merged_into": merged_into,
        "others": others(memory, running, [strand, found and found.strand], merged, stashes),
    }
    live = {name for name in running.sessions if hand_over.is_at_work(memory, running, name)}
    return Reading(
        result,
        found and found.chapter,
        _whose(memory, running, found.chapter.session) if found and found.chapter.session else "",
        story,
        open_tasks,
        maybe_done,
        live - {memory.session, strand["session"] if strand else ""},
    )


def _merged_branches(memory: Memory, running: Stretches, head: str | None) -> list[str]:
    """Each branch takes a question, so only those that may be shown are asked about."""
    root, git_dir, since = memory.checkout.root, memory.checkout.git_dir, memory.now() - _OTHERS_DAYS * DAY
    recent = (each["branch"] for each in running.worked() if each["has_commits"] and each["ended"] >= since)
    names = [name for name in dict.fromkeys(recent) if name not in (running.branch, DETACHED)]
    tips = [(name, tip) for name in names if git_dir and (tip := git.tip(git_dir, name))]
    return [name for name, tip in tips[:_MOST_OTHERS] if present.holds(root, head, tip)]


def failures(memory: Memory, running: Stretches, problems: failing.Problems) -> list[Failing]:
    """They belong to the branch, whoever ran them, since all work in a checkout shares its files."""
    found: list[Failing] = [
        {
            "test": "::".join(filter(None, [each["home"] * each["home"].endswith(".py"), each["test"]]))
            or None,
            "command": each["command"],
            "error": each["error"],
            "path": _in_project(memory, each["path"], each["command"]),
            "line": each["line"],
            "at": iso(each["at"]),
            "edited_since": bool(each["edited"]),
            "seen_by": _whose(memory, running, each["session"]) or None
            if hand_over.is_at_work(memory, running, each["session"])
            else None,
        }
        for each in reversed(problems.on(running.branch)["failures"])
    ]
    return found + [
        {
            "test": None,
            "command": None,
            "error": file.get("error") or "",
            "path": path,
            "line": file.get("line"),
            "at": iso(file.get("at", memory.now())),
            "edited_since": not file.get("saved"),
            "seen_by": None,
        }
        for path, file in problems.lasting_errors().items()
    ]


def others(
    memory: Memory, running: Stretches, shown: list[Strand | None], merged: list[str], stashes: list[str]
) -> list[OtherStrand]:
    """Gives every session that is at work, and the last strand of each other branch of the last week."""
    found: list[tuple[bool, float, Memory, Stretches, Strand]] = []
    elsewhere = [each for each in chapters.others(memory) if each.checkout.root.is_dir()][-_MOST_CHECKOUTS:]
    git_dir, now = memory.checkout.git_dir, memory.now()
    for place in (memory, *elsewhere):
        there = running if place is memory else stretches.load(place)
        covered = {running.branch} if place is memory else set()
        since = max((each["ended"] for each in shown if each), default=now) if place is memory else now
        for strand in there.worked():
            session, branch = strand["session"], strand["branch"]
            is_live = there.is_live(session, now) and there.sessions[session].get("branch") == branch
            is_telling = bool(strand["requests"] or strand["edits"] or strand["has_commits"])
            is_past = strand["ended"] < now - _OTHERS_DAYS * DAY or (
                place is memory
                and git_dir is not None
                and branch != running.branch
                and present.is_gone(git_dir, branch)
            )
            is_news = branch not in covered or (branch == running.branch and strand["ended"] > since)
            if (
                is_telling
                and not is_past
                and (is_live or is_news)
                and not any(strand is each for each in shown)
            ):
                covered.add(branch)
                found.append((is_live, strand["ended"], place, there, strand))
    found.sort(key=lambda entry: entry[:2], reverse=True)
    told = [_other(memory, *entry[2:], entry[0], merged, stashes) for entry in found[:_MOST_OTHERS]]
    places = [(each["folder"], each["branch"]) for each in told]
    for number, each in enumerate(told):
        if places[number] in places[:number]:  # Failures belong to the branch, and are said once.
            each["failing"] = []
    return told


def _other(
    memory: Memory,
    place: Memory,
    there: Stretches,
    strand: Strand,
    is_live: bool,
    merged: list[str],
    stashes: list[str],
) -> OtherStrand:
    branch, is_here = strand["branch"], place is memory
    is_readers_branch = is_here and branch == there.branch
    broken = [] if is_readers_branch else failing.load(place).on(branch)["failures"]
    chapter = None if strand["open"].get("is_work") else stored_chapters.get(memory.store, strand["chapter"])
    return {
        "name": _whose(memory, there, strand["session"])
        or f"this {'session' if memory.for_agent else 'window'}",
        "branch": _named(branch),
        "folder": None if is_here else place.checkout.root.name,
        "at": iso(strand["ended"]),
        "is_live": is_live,
        "request": hand_over.request_of(place, strand, 160) or None,
        "title": chapter.title if chapter else None,
        "edited": list(reversed(strand["edits"])),
        "failing": [each["test"] or each["command"] for each in broken],
        "is_merged": is_here
        and not is_readers_branch
        and strand["has_commits"]
        and branch in merged
        and not is_live,
        "has_stash": not is_readers_branch and branch in stashes,
    }


def _handed_over(
    memory: Memory, running: Stretches, strand: Strand | None, commits: list[present.Commit] | None
) -> tuple[HandOver | None, list[str], list[str]]:
    """A chapter with nothing to hand over, such as that of a stray command, does not hide the one before."""
    subjects = {" ".join(memory.store.redact(commit.subject).split())[:100] for commit in commits or ()}
    first: tuple[HandOver, list[str], list[str]] | None = None
    candidates = islice(hand_over.candidates(memory, running, strand), 4)

    def is_so(line: str) -> bool:
        subject = line.removeprefix(wording.COMMITTED)
        is_held = subject == line or subject[:100] in subjects or not memory.checkout.git_dir
        return is_held and not wording.is_of_the_moment(line)

    for found in candidates:
        chapter = found.chapter
        unfinished, said = list(_still_open(memory, found)), _exchanges(chapter)
        outcomes = list(filter(is_so, chapter.outcomes))
        rest = [line for line in chapter.happened if line not in said and is_so(line)]
        if not (unfinished or said or outcomes or chapter.files or chapter.origin):
            first = first or (found, [], rest)
            continue
        if chapter.origin and unfinished and (since := _commits_since(chapter, commits or [])):
            # Nothing here saw how it went on, and the work has moved since.
            return found, [], [*said, f"{since} {' '.join(unfinished[:3])}", *outcomes, *rest]
        # A conversation that has only just gone on is understood from its chapter before.
        same = (each for each in candidates if each.chapter.session == chapter.session)
        if len(said) < 2 and is_conversation(chapter.session) and (earlier := next(same, None)):
            left = earlier.chapter.continuity
            if not (said or unfinished):  # Without a word since, what was open then still is.
                unfinished = list(filter(wording.is_open_end, left))
            elif not any("” → " in line or line.startswith(wording.LAST_SAID) for line in said + unfinished):
                rest[:0] = (
                    f"Before a pause, t{line[1:]}" for line in left if line.startswith(wording.LAST_SAID)
                )
            before = _exchanges(earlier.chapter)
            said = list(dict.fromkeys([*before[:1], *before[-2:], *said]))
        return found, unfinished, [*said, *outcomes, *rest]
    return first or (None, [], [])


def _commits_since(chapter: Chapter, commits: list[present.Commit]) -> str:
    if commits and commits[0].at > chapter.ended + DAY:
        return (
            f"Commits on this branch go on until {day(commits[0].at)}, so what it left open may be long done."
        )
    return ""


def _exchanges(chapter: Chapter) -> list[str]:
    return [line for line in chapter.happened if line.startswith((wording.ASKED, wording.CORRECTED))]


def _still_open(memory: Memory, found: HandOver) -> Iterator[str]:
    chapter = found.chapter
    for line in chapter.continuity:
        if task := wording.task_in(line):
            # A task that is a note is listed with the open ones, unless it is done by now.
            if chapter.origin and not notes.with_text(memory.store, memory.scope, task):
                yield line
        elif wording.is_failure(line):
            # Here the last run counts. Of a chapter from elsewhere there may be none.
            if chapter.origin and not _has_run_since(memory, chapter):
                yield re.sub(r"` still fails", "` failed on its last run", line, count=1)
        elif line.startswith(wording.LEFT_AT):
            if _is_still_there(memory, line):
                yield line
        elif not wording.is_of_the_moment(line):
            yield line.replace("Still under way: ", wording.UNFINISHED, 1)


def _has_run_since(memory: Memory, chapter: Chapter) -> bool:
    problems = failing.load(memory)
    results = problems.on(problems.branch)
    return any(each["at"] > chapter.ended for each in (*results["passes"], *results["failures"]))


def _is_still_there(memory: Memory, line: str) -> bool:
    found = re.match(r"Left at `(.+?):(\d+)`: (.{1,30})", line)
    lines = found and files.read_lines(memory.checkout.root, found[1])
    return bool(found and lines and found[3].rstrip("…") in "".join(lines[int(found[2]) - 1 : int(found[2])]))


def _whose(memory: Memory, running: Stretches, session: str) -> str:
    return "" if session == memory.session else hand_over.name(running, session)


def _named(branch: str) -> str | None:
    return None if branch in ("", DETACHED) else branch


def _in_project(memory: Memory, path: str | None, command: str) -> str | None:
    """A runner names files from the folder in which it ran."""
    folder = re.match(r"cd (\S+) && ", command)
    root = memory.checkout.root
    return path and (files.relative(root, root / (folder[1] if folder else "") / path) or path)
