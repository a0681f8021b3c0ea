"""Tells what was done in a period, what is unfinished and what comes next. Git says what is done."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import TypedDict

from backstory.errors import Refusal
from backstory.features.book import chapters, situation, stretches, wording
from backstory.features.book.render import listed, worked
from backstory.features.memory import Memory
from backstory.features.tracking import failing
from backstory.formats import times
from backstory.formats.markdown import with_code_in_spans
from backstory.formats.text import cut_at_word, one_line
from backstory.model import DAY, DETACHED, Chapter
from backstory.rules.identity import context_name
from backstory.rules.sessions import is_conversation
from backstory.store import chapters as stored_chapters
from backstory.store import contexts, notes
from backstory.workspace import git, present

PERIODS = ("today", "since-last-day", "week")

_LINES = 8
_MOST = 200
_DRAFT = r"(?i)fixup!|squash!|amend!|\W*wip\b"


class Standup(TypedDict):
    since: str
    seconds: int
    worked_on: list[str]
    done: list[str]
    in_progress: list[str]
    failing: list[str]
    decided: list[str]
    next: list[str]
    text: str
    """It says all of the above, as plain text that reads well in any chat."""


def standup(memory: Memory, period: str = "since-last-day") -> Standup:
    """The period starts this morning, on the last earlier day with work, or seven days ago."""
    store, project, since = memory.store, memory.project.id, _start(memory, period)
    time: Counter[str] = Counter()
    for span in contexts.spans(store, project):
        if span.ended >= since:
            time[span.context] += round(span.ended - max(span.started, since))
    reading = situation.read(memory)
    with git.within(situation.git_seconds(memory)):
        commits = present.own_commits(memory.checkout.root, since, _MOST) if memory.checkout.git_dir else []
    subjects = [memory.store.redact(commit.subject) for commit in commits or ()]
    touched = notes.touched(store, project, since, memory.now(), _MOST)[::-1]
    done = [subject for subject in subjects if not re.match(_DRAFT, subject)]
    in_progress = [subject for subject in subjects if re.match(_DRAFT, subject)]
    for chapter, is_done in _chapters(memory, since, commits, reading.situation):
        if is_done:
            done.append(chapter.title)
        elif chapter.title not in done:
            in_progress.append(_on(chapter.title, chapter.branch))
        else:
            in_progress.append(_on(f"More on {listed(chapter.files, 3) or chapter.title}", chapter.branch))
    # An agent drops from its list what it gave up, too.
    done += (note.text for note in touched if note.status == "done" and "session" not in note.extra)
    sections = {
        "Worked on": [
            f"{name} ({worked(seconds)})" for name, seconds in time.most_common(5) if name and worked(seconds)
        ],
        "Done": done,
        "In progress": in_progress,
        "Failing": list(_failing(memory)),
        "Decided": [note.text for note in touched if note.kind == "decision" and note.status == "current"],
        "Next": [task.text for task in reading.tasks if task.id not in reading.maybe_done],
    }
    sections = {name: list(dict.fromkeys(map(line_of, lines))) for name, lines in sections.items()}
    days = " to ".join(dict.fromkeys([times.day(since), times.day(memory.now())]))
    title = ": ".join(filter(None, [f"{memory.project.name}, {days}", worked(time.total())]))
    parts = [_section(heading, lines) for heading, lines in sections.items() if lines]
    return {
        "since": times.iso(since),
        "seconds": time.total(),
        "worked_on": sections["Worked on"],
        "done": sections["Done"],
        "in_progress": sections["In progress"],
        "failing": sections["Failing"],
        "decided": sections["Decided"],
        "next": sections["Next"],
        "text": "\n\n".join([title, *(parts or ["No work was recorded in that time."])]),
    }


def line_of(text: str) -> str:
    return cut_at_word(with_code_in_spans(text), 160)


def _start(memory: Memory, period: str) -> float:
    if period not in PERIODS:
        raise Refusal(f"There is no period {one_line(period, 40)!r}: choose from {', '.join(PERIODS)}")
    today = _midnight(memory.now())
    if period != "since-last-day":
        return today if period == "today" else _midnight(memory.now(), days_back=6)
    starts = (each.started for each in stored_chapters.heads(memory.store, memory.project.id, _MOST))
    return _midnight(max((at for at in starts if at < today), default=today - DAY / 2))


def _midnight(at: float, days_back: int = 0) -> float:
    day = times.local(at).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    return (day - timedelta(days=days_back)).timestamp()


def _chapters(
    memory: Memory, since: float, commits: list[present.Commit] | None, now: situation.Situation
) -> Iterator[tuple[Chapter, bool]]:
    """Gives those that the commits do not already tell, each with whether it is done."""
    running, problems = stretches.load(memory), failing.load(memory)
    opened = [
        each["open"] for each in running.worked() if each["open"].get("is_work") and each["ended"] >= since
    ]
    told = [chapters.told(memory, stretch) for stretch in opened]
    told += stored_chapters.ended_since(memory.store, memory.project.id, since, _MOST)
    git_dir, seen = memory.checkout.git_dir, set()
    stashes = present.stashed_on(git_dir) if git_dir else []
    for chapter in told:
        is_last = (chapter.session, chapter.branch) not in seen
        seen.add((chapter.session, chapter.branch))
        is_left = any(wording.is_open_end(line) for line in chapter.continuity)
        has_failed = any(map(wording.is_failure, chapter.continuity))
        is_failing = has_failed and bool(
            problems.on(chapter.branch or running.branch)["failures"] or chapter.origin
        )
        if chapter.files and git_dir:
            # Edits that are in no commit are not done, though they may have been thrown away.
            loose = _not_committed(running, chapter, commits or [])
            is_here = chapter.branch in ("", running.branch)
            is_dirty = is_here and any(path.startswith(tuple(now["uncommitted"] or ())) for path in loose)
            if is_dirty or (loose and chapter.branch in stashes) or (is_last and is_left and loose):
                yield chapter, False
        elif is_left or is_failing:
            if is_last and is_left:
                yield chapter, False
        elif chapter.id and _is_an_achievement(chapter):
            yield chapter, True


def _not_committed(running: stretches.Stretches, chapter: Chapter, commits: list[present.Commit]) -> set[str]:
    """A commit holds a file's changes if it follows the file's last edit."""
    edits = running.strand(chapter.session, chapter.branch)["edits"]
    edited = {
        path: min(edits[path][1], chapter.ended) if path in edits else chapter.ended for path in chapter.files
    }
    return {
        path
        for path, at in edited.items()
        if not any(path in each.paths and each.at >= int(at) for each in commits)
    }


def _is_an_achievement(chapter: Chapter) -> bool:
    """Running commands is none, and commits are told by git."""
    if any(line.startswith("Committed") for line in chapter.outcomes):
        return False
    is_summed_up = bool(chapter.outcomes) and chapter.outcomes[0].lower().startswith(
        chapter.title[:15].lower()
    )
    is_routine = all(line.startswith(("Ran ", "Noted: ", "Debugged ", "`")) for line in chapter.happened)
    if is_summed_up and not re.match(r"Passed on |Pushed |Rebased |Merged ", chapter.outcomes[0]):
        return True
    # A conversation that changed no file was only talk.
    is_talk = is_conversation(chapter.session) and not chapter.files
    return not is_talk and not is_routine and not any(map(wording.is_failure, chapter.continuity))


def _failing(memory: Memory) -> Iterator[str]:
    git_dir, problems = memory.checkout.git_dir, failing.load(memory)
    for branch, results in reversed(problems.branches.items()):
        if branch == problems.branch or not (git_dir and present.is_gone(git_dir, branch)):
            yield from (_on(each["test"] or each["command"], branch) for each in results["failures"])


def _on(text: str, branch: str) -> str:
    if branch in ("", DETACHED):
        return text
    bare = text.removeprefix(f"{context_name(branch)}: ")  # A title can open with the branch's context.
    return f"{one_line(text if bare == text else bare[:1].upper() + bare[1:], 110)} (on {branch})"


def _section(heading: str, lines: list[str]) -> str:
    left_out = [f"and {len(lines) - _LINES} more"] if len(lines) > _LINES else []
    return "\n- ".join([heading, *lines[:_LINES], *left_out])
