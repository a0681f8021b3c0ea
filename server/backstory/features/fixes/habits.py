"""Keeps notes on what keeps working: command sequences, and package versions that pass the tests."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from backstory.features import notes, tracking
from backstory.features.fixes import packages
from backstory.features.memory import Memory
from backstory.features.tracking import cursors
from backstory.formats.markdown import code
from backstory.model import MINUTE, Event, Note
from backstory.rules.commands import CODE_CHECKS, only_looks_around, purposes
from backstory.rules.identity import text_digest
from backstory.rules.outcomes import moves_files, run_of
from backstory.rules.paths import is_private
from backstory.rules.secrets.redaction import REDACTED
from backstory.store import events as stored_events
from backstory.store import notes as stored_notes
from backstory.store.state import Key
from backstory.workspace import files

Steps = tuple[str, ...]

REPEATS = 3
_LONGEST = 5
_GAP_SECONDS = 15 * MINUTE
# These do work, but a workflow is the same with or without them.
_NO_STEP = r"(?:vim?|nano|code|git)\b"


def workflows(events: Iterable[Event]) -> list[Steps]:
    """Finds the longest sequences that hold a test, a build or a deploy and passed whole several times."""
    counts = Counter(steps for streak in _streaks(events) for steps in _sequences(streak))
    found: list[Steps] = []
    for steps in sorted(counts, key=lambda steps: (-len(steps), -counts[steps])):
        # Going round a loop repeats each of its parts and rotations too.
        is_new = counts[steps] >= REPEATS and not any(set(steps) <= set(other) for other in found)
        if is_new and any(purposes(step) & CODE_CHECKS for step in steps):
            found.append(steps)
    return found


def _streaks(events: Iterable[Event]) -> Iterator[list[str]]:
    streak: list[str] = []
    last_at = 0.0
    for event in events:
        run = run_of(event)
        if run is None or _is_aside(run.command):
            continue
        is_step = run.passed and _is_repeatable(run.command)
        if not is_step or event.at - last_at > _GAP_SECONDS:
            yield streak
            streak = []
        if is_step and streak[-1:] != [run.command]:
            streak.append(run.command)
        last_at = event.at
    yield streak


def _is_aside(command: str) -> bool:
    return only_looks_around(command) or bool(
        re.match(_NO_STEP, command) and not purposes(command) & CODE_CHECKS
    )


def _is_repeatable(command: str) -> bool:
    is_plain = 0 < len(command) <= 200 and "\n" not in command and REDACTED not in command
    return is_plain and "risky" not in purposes(command)


def _sequences(streak: list[str]) -> Iterator[Steps]:
    for length in range(2, _LONGEST + 1):
        for start in range(len(streak) - length + 1):
            steps = tuple(streak[start : start + length])
            if len(set(steps)) == length:
                yield steps


_COMMANDS = 300
_MOST_PACKAGES = 40
_CURSOR = Key[int]("habits.seen", 0, "checkout")


def upkeep(memory: Memory) -> None:
    store, checkout = memory.store, memory.checkout.id
    if not (first := cursors.unread(memory, _CURSOR, 1, ["command"])):
        return
    commands = stored_events.up_to(store, checkout, sys.maxsize, _COMMANDS, ["command"])
    new = [event for event in commands if event.id >= first[0].id]
    passed = [event for event in new if (run := run_of(event)) and run.passed]
    is_due = passed and memory.settings.tracking.gather and not tracking.is_paused(memory)
    sequences, versions = (workflows(commands), list(_versions(memory, passed))) if is_due else ([], [])
    with store.transaction():
        if not cursors.advance(memory, _CURSOR, new):
            return
        for steps in sequences:
            _keep_workflow(memory, steps)
        for note in versions:
            _keep_versions(memory, note)


def _versions(memory: Memory, passed: Sequence[Event]) -> Iterator[Note]:
    def read(path: str) -> str:
        is_closed = is_private(path, memory.settings.privacy.private_files)
        return "" if is_closed else files.read_inside(memory.checkout.root, path)

    commands = [(event, event.data["command"]) for event in passed if event.kind == "command"]
    for event, command in [pair for pair in commands if "tests" in purposes(pair[1])][-1:]:
        # `make test` does not say whose tests it runs.
        named = [kind for kind in packages.ECOSYSTEMS if re.search(kind.runners, command)]
        for kind in named or packages.ECOSYSTEMS:
            found = {} if _may_have_changed(memory, event, kind) else packages.versions(kind, read)
            if found:
                listed = [f"{name} {version}" for name, version in found.items()]
                more = f" and {len(listed) - _MOST_PACKAGES} more" if len(listed) > _MOST_PACKAGES else ""
                text = f"{kind.name} packages that passed the tests together: "
                text += ", ".join(listed[:_MOST_PACKAGES]) + more
                yield Note(text, "dependency", source="auto:versions", origin=f"versions:{kind.name}")


def _may_have_changed(memory: Memory, tested: Event, kind: packages.Ecosystem) -> bool:
    """The files are read now, which can be a while after the tests ran."""
    later = stored_events.after(
        memory.store, memory.checkout.id, tested.id, kinds=["command", "git", "edit", "file_saved"]
    )
    return any(
        event.path in kind.files
        or moves_files(event)
        or (event.kind == "command" and "install" in purposes(event.data.get("command", "")))
        for event in later
    )


def _keep_workflow(memory: Memory, steps: Steps) -> None:
    """A longer workflow takes the place of its parts."""
    known = [(note, set(note.extra.get("steps", ()))) for note in _own(memory, "workflow:")]
    if any(its_steps.issuperset(steps) for _, its_steps in known):
        return
    text = f"These commands keep succeeding in this order: {', then '.join(map(code, steps))}"
    origin = "workflow:" + text_digest("\n".join(sorted(steps)))
    note = Note(text, "workflow", source="auto:workflow", origin=origin, extra={"steps": steps})
    if kept := notes.gather(memory, note):
        for old, its_steps in known:
            if old.is_automatic and its_steps.issubset(steps):
                notes.supersede(memory, old, kept)


def _keep_versions(memory: Memory, note: Note) -> None:
    old = next((old for old in _own(memory, note.origin or "") if old.is_automatic), None)
    if old is None:
        notes.gather(memory, note)
    elif old.text != note.text:
        notes.change(memory, old._replace(text=note.text))


def _own(memory: Memory, origin: str) -> list[Note]:
    return [
        note for note in stored_notes.by_origin(memory.store, origin) if note.project == memory.project.id
    ]
