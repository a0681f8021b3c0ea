"""Words the facts of a stretch as a hand-over: what was asked and done, how it stands, and what is next."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from backstory.features.book import wording
from backstory.features.book.render import listed, render
from backstory.features.book.story import job_names, jobs, titles
from backstory.features.book.story.conversation import ending, retold
from backstory.features.book.story.facts import Facts, FileEdits, Trouble
from backstory.features.lessons import key_decisions
from backstory.formats.markdown import code, with_code_in_spans
from backstory.formats.text import count_tokens, cut_at_word, plural
from backstory.model import Chapter, Note
from backstory.rules import code_names, gist, likeness
from backstory.rules.open_failures import kinds_of

_MOST = 8
_MOST_FILES = 30
_MOST_FAILURES = 5
# A chapter may take a tenth of its events, but a short stretch still deserves a whole hand-over.
_FEWEST_TOKENS, _MOST_TOKENS = 500, 1500
_MILESTONES = {
    "merge": "Merged into {}",
    "rebase": "Rebased {}",
    "push": "Pushed {}",
    "merged": "{} was merged",
    "pull request": "Opened the pull request {}",
}
_FILE_OPERATIONS = {"create": "Created", "rename": "Moved", "delete": "Deleted", "change": "Changed on disk"}
_ALIKE = 0.6


class Background(NamedTuple):
    """Holds what the events alone do not say."""

    notes: Sequence[Note] = ()
    """These were written or finished during the stretch, or are tasks still open at its end."""
    summary: str = ""
    """These are the user's own words."""
    branch: str | None = None
    """A transcript leaves it to the facts."""
    earlier_title: str = ""
    """This is the title of the chapter that a conversation continues."""
    source: Callable[[str], Sequence[str]] = lambda _path: ()
    since: float = 0.0
    """The stretch began then."""


def tell(blank: Chapter, facts: Facts, background: Background) -> Chapter:
    """`blank` brings the times, contexts and session."""
    changed = sorted(facts.changes, key=lambda path: (_is_side_work(path), -_size(facts.changes[path])))
    learned = _each_once([note for note in background.notes if note.kind in key_decisions.LABELS])
    chapter = blank._replace(
        title=_title(blank, facts, background, changed),
        happened=tuple(_work(facts, background, changed)),
        decisions=_last(map(key_decisions.line_of, learned)),
        outcomes=tuple(_outcomes(facts, background)),
        continuity=tuple(_continuity(facts, background, changed)),
        files=tuple(changed[:_MOST_FILES]),
        tokens=facts.tokens,
        branch=_branch(facts, background),
    )
    room = min(max(facts.tokens // 10, _FEWEST_TOKENS), _MOST_TOKENS)
    used = count_tokens(render(chapter))
    said = retold(facts.exchanges, room - used - 10)
    return chapter._replace(happened=(*said, *chapter.happened))


def _branch(facts: Facts, background: Background) -> str:
    return facts.branch if background.branch is None else background.branch


def _each_once(notes: list[Note]) -> list[Note]:
    """An agent says a finding when it makes it, and again when it sums up."""
    kept: dict[frozenset[str], Note] = {}
    for note in notes:
        words = likeness.gist(note.text)
        is_echo = note.is_automatic and any(likeness.similarity(words, other) >= _ALIKE for other in kept)
        if not is_echo or note.kind != "discovery":
            kept[words] = note
    return list(kept.values())


def _title(blank: Chapter, facts: Facts, background: Background, changed: list[str]) -> str:
    if background.summary:
        return gist.headline(background.summary)
    if title := titles.of(facts, _steps(background)):
        # "Fix the build" says little by itself.
        is_short = changed and job_names.is_vague(title) and _file_name(changed[0]) not in title
        return f"{title} ({_file_name(changed[0])})" if is_short else title
    asked = [exchange for exchange in facts.exchanges if exchange.asked]
    goes_on = all(map(jobs.leans_on_earlier, asked)) and (asked or facts.exchanges[0].replies)
    if goes_on and background.earlier_title:
        return f"{background.earlier_title.removesuffix(' (continued)')} (continued)"
    if asked and not changed:
        said = gist.headline(asked[0].asked)
        return said if jobs.is_routine(asked[0]) else f"Looked into “{said}”"
    what = _what_was_touched(facts, background, changed)
    is_tagged = blank.contexts and not asked
    return cut_at_word(f"{blank.contexts[0]}: {what}" if is_tagged else what[0].upper() + what[1:], 80)


def _steps(background: Background) -> list[str]:
    """Gives the agent's own list: what it finished, and then what it had before it, in its order."""
    listed = [note for note in background.notes if note.source == "auto:todo" and "dropped" not in note.extra]
    done = [note for note in listed if note.status == "done"]
    rest = [note for note in reversed(listed) if note.status != "done"]
    return [note.text for part in (done, rest) for note in sorted(part, key=lambda note: note.created)]


def _what_was_touched(facts: Facts, background: Background, changed: list[str]) -> str:
    if changed:
        names, file = _names(background, changed[0], facts.changes[changed[0]]), _file_name(changed[0])
        others = f" and {plural(len(changed) - 1, 'more file')}" if changed[1:] else ""
        return f"work on {names[0]} in {file}{others}" if names else f"work on {file}{others}"
    # A title is read long after, so it gives no verdict.
    checks = [
        *(each.subject for each in facts.failing),
        *(each["command"] for each in facts.checks["passes"]),
    ]
    lines = [
        *(line for line in _work(facts, background, changed) if wording.CURED not in line),
        *(line for line in _outcomes(facts, background) if not line.startswith("Passed on ")),
        *(f"Ran {code(command)}" for command in checks),
    ]
    return lines[0][0].lower() + lines[0][1:].rstrip(".") if lines else "upkeep"


def _work(facts: Facts, background: Background, changed: list[str]) -> Iterator[str]:
    if changed:
        described = (_change(background, path, facts.changes[path]) for path in changed[:6])
        yield f"Changed {listed([*described, *changed[6:]], 6)}."
    edited = set(map(code, changed))
    for operation, touched in facts.file_operations.items():
        # The editor's file watcher also sees what an agent has reported.
        if paths := [path for path in touched if operation != "change" or path not in edited]:
            yield f"{_FILE_OPERATIONS[operation]} {listed(paths, 4)}."
    cures = {each.subject: each for each in facts.cured if each.error and "lint" not in each.subject}
    for trouble in list(cures.values())[-2:]:
        files = listed((code(_file_name(path)) for path in trouble.edited_since), 3)
        yield f"{_failure(trouble, 'failed', 'had an error')}{wording.CURED}{files}."
    if facts.debugged:
        yield f"Debugged {listed(map(code, facts.debugged), 3)}."
    others = list(facts.commands)
    if others and not any(exchange.replies for exchange in facts.exchanges):
        yield f"Ran {listed(map(code, reversed(others)), 4)}."
    yield from _last(
        f"Noted: {cut_at_word(with_code_in_spans(n.text), 400)}"
        for n in background.notes
        if n.kind in ("fact", "debt")
    )


def _change(background: Background, path: str, change: FileEdits) -> str:
    names = _names(background, path, change)[:3]
    return code(path) + (f" ({', '.join(map(code, names))})" if names else "")


def _names(background: Background, path: str, change: FileEdits) -> list[str]:
    if path.lower().endswith((".md", ".txt", ".rst")):
        return []
    return code_names.defined(change.added) or code_names.around(background.source(path), change.lines)


def _outcomes(facts: Facts, background: Background) -> Iterator[str]:
    if background.summary:
        yield background.summary
    own = ("", _branch(facts, background))
    yield from _last(
        (wording.COMMITTED if branch in own or not own[1] else f"Committed on {code(branch)}: ") + subject
        for subject, branch in facts.commit_branches.items()
    )
    done = (note for note in background.notes if note.status == "done" and "dropped" not in note.extra)
    yield from _last(wording.DONE + cut_at_word(note.text, 200) for note in done)
    for action, subject in facts.milestones.items():
        if action in _MILESTONES:
            yield _MILESTONES[action].format(code(subject) if subject else "a detached head") + "."
    if passing := [each["command"] for each in facts.checks["passes"]]:
        yield f"Passed on the last run: {listed(map(code, passing), 3)}."


def _continuity(facts: Facts, background: Background, changed: list[str]) -> Iterator[str]:
    yield from ending(facts.exchanges[-1], facts.exchanges[:-1])
    if "conflict" in facts.milestones:
        yield wording.CONFLICT
    for trouble in facts.failing[-_MOST_FAILURES:]:
        yield _failure(trouble) + ("; edited since, but not run again." if _was_tried(trouble) else ".")
    if len(facts.failing) > _MOST_FAILURES:
        yield f"(More failures: {len(facts.failing) - _MOST_FAILURES}.)"
    tasks = [note for note in background.notes if note.kind == "task" and note.status == "current"]
    # What the user noted goes before an agent's own list.
    tasks.sort(key=lambda task: task.source == "auto:todo")
    most = max(_MOST, sum(not task.is_automatic and task.created >= background.since for task in tasks))
    yield from (wording.LEFT_TO_DO + cut_at_word(task.text, 400) for task in tasks[:most])
    if len(tasks) > most:
        yield f"{wording.TASKS_LEFT_OUT}{len(tasks) - most}.)"
    for path in changed[:6]:
        reminders = code_names.reminders(background.source(path), facts.changes[path].lines)
        for line, text in list(reminders.items())[:2]:
            yield f"{wording.LEFT_AT}{code(f'{path}:{line}')}: {text}"
    if facts.cursor:
        path, line = facts.cursor
        within = "".join(f", in {code(name)}" for name in code_names.around(background.source(path), [line]))
        yield f"The last edit was at {code(f'{path}:{line}')}{within}."
    if "tests" in kinds_of([each["command"] for each in facts.checks["passes"]]) and facts.unchecked:
        yield f"Edited after the tests last ran: {listed((code(_file_name(p)) for p in facts.unchecked), 4)}."


def _failure(
    trouble: Trouble,
    of_command: str = "failed on its last run",
    of_file: str = "had an error when last saved",
) -> str:
    verdict = f"{code(trouble.subject)} {of_command if trouble.is_command else of_file}"
    return f"{verdict}: {code(trouble.error)}" if trouble.error else verdict


def _was_tried(trouble: Trouble) -> bool:
    return trouble.is_command and bool(trouble.edited_since)


def _is_side_work(path: str) -> bool:
    """Tests and docs follow the change that they are about."""
    return bool(re.search(r"(?i)(?:^|[/_.])(?:tests?|spec)[/_.]|\.md$", path))


def _size(change: FileEdits) -> int:
    return max(len(change.lines), len(change.added)) + change.edits


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _last(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(lines))[-_MOST:]
