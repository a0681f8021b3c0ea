"""Keeps each error that an edit cured as a `solution` note."""

from collections.abc import Iterator, Sequence

from backstory.features import notes, tracking
from backstory.features.fixes import baseline
from backstory.features.fixes.cures import Cure, command_cures, diff_of, is_due_to_git
from backstory.features.fixes.editor_cures import EditorWatch
from backstory.features.fixes.fingerprints import is_local
from backstory.features.fixes.lookup import MOST_OFFERED, fix_text, origin_prefix
from backstory.features.fixes.patches import curing_hunks, is_same_file, near, net, written
from backstory.features.fixes.worth import is_rewrite, is_worth_keeping
from backstory.features.memory import Memory
from backstory.features.tracking import cursors
from backstory.formats.text import one_line
from backstory.model import DAY, Event, EventKind, Note
from backstory.rules.outcomes import run_of
from backstory.rules.paths import is_private
from backstory.store import events
from backstory.store import notes as stored_notes
from backstory.store.state import Key

_KINDS: tuple[EventKind, ...] = ("diagnostics", "file_saved", "edit", "files", "command", "git")
# An error can lie this many events before its cure, and this many new ones are read at once.
_EVENTS = 500
_MOST_FIXES_PER_EDIT = 3
_AROUND_LINES = 20
_CURSOR = Key[int]("fixes.seen", 0, "checkout")


def upkeep(memory: Memory) -> None:
    """Replays the recent events, so that nothing but a cursor has to be kept in step with them."""
    store, checkout = memory.store, memory.checkout.id
    while new := cursors.unread(memory, _CURSOR, _EVENTS, _KINDS):
        past = events.up_to(store, checkout, new[0].id - 1, _EVENTS, _KINDS)
        past = [event for event in past if event.at > new[0].at - DAY]
        cures, held = _findings(memory, past, new)
        with store.transaction():
            if not cursors.advance(memory, _CURSOR, new):
                return  # Another window got here first.
            for cure in cures:
                _keep(memory, cure._replace(hunks=()) if is_due_to_git(cure, past + new) else cure)
            if held != memory.read(baseline.HELD):
                memory.write(baseline.HELD, held)


def _findings(
    memory: Memory, past: list[Event], new: list[Event]
) -> tuple[list[Cure], baseline.Baseline | None]:
    if memory.settings.tracking.gather and not tracking.is_paused(memory):
        try:
            return list(_cures(memory, past, new)), _baseline(memory, new)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            memory.log(__name__, error)  # A malformed event must not hold the cursor for good.
    return [], None


def _cures(memory: Memory, past: list[Event], new: list[Event]) -> Iterator[Cure]:
    watch = EditorWatch()
    for event in past:
        watch.see(event)
    for index, event in enumerate(new):
        cures = watch.see(event)
        if event.kind == "command":
            cures = _with_outside_edits(memory, list(command_cures(past + new[:index], event)), past + new)
            if cures and not any(cure.hunks for cure in cures):
                hunks = baseline.written_between(memory, cures[-1].began.at, event.at)
                cures = [cure._replace(hunks=hunks) for cure in cures if cure.began == cures[-1].began]
        elif (
            cures
            and event.kind == "diagnostics"
            and event.data.get("reloaded")
            and baseline.is_as_committed(memory, event.path or "")
        ):
            continue  # `git restore` leaves no other trace.
        # One missing import can clear dozens of errors.
        yield from list({origin_prefix(cure.failure): cure for cure in cures}.values())[:_MOST_FIXES_PER_EDIT]


def _with_outside_edits(memory: Memory, cures: list[Cure], recent: Sequence[Event]) -> list[Cure]:
    held = memory.read(baseline.HELD) if cures else None
    if not (held and any(cure.began.id == held["event"] for cure in cures)):
        return cures
    since = [event for event in recent if event.id > held["event"]]
    has_committed = any(event.kind == "git" and event.data.get("action") == "commit" for event in since)
    on_disk = baseline.changes(memory, held, has_committed=has_committed)
    if on_disk is None:
        return []
    reported = {event.path for event in since if diff_of(event)}
    outside = [hunk for hunk in on_disk if hunk.path not in reported]
    return [
        cure._replace(hunks=[*cure.hunks, *outside]) if cure.began.id == held["event"] else cure
        for cure in cures
    ]


def _baseline(memory: Memory, new: Sequence[Event]) -> baseline.Baseline | None:
    """Keeps the baseline of the last failing command, for as long as it has not passed."""
    held = memory.read(baseline.HELD)
    failed = events.get(memory.store, held["event"]) if held else None
    for event in new:
        run, failing = run_of(event), run_of(failed) if failed else None
        if run and not run.passed and run.failures():
            failed = event
        elif run and failing and run.passed and run.covers(failing):
            failed = None
    if not failed or failed.at < memory.now() - DAY or not (run := run_of(failed)):
        return None
    return held if held and held["event"] == failed.id else baseline.take(memory, failed, run.failures())


def _keep(memory: Memory, cure: Cure) -> None:
    prefix = origin_prefix(cure.failure)
    origin = f"{prefix}{cure.began.at:.0f}-{cure.began.id}"
    text = _text(memory, cure)
    drafts = stored_notes.with_origin(memory.store, memory.scope, origin)
    if any(not draft.is_automatic or draft.text == text for draft in drafts):
        return
    for draft in drafts:
        stored_notes.remove(memory.store, draft.id)
    kept = notes.gather(
        memory, Note(text, "solution", created=cure.ended.at, source="auto:fix", origin=origin)
    )
    if kept:
        # An everyday error must not fill the store with its variations.
        alike = [
            note for note in stored_notes.by_origin(memory.store, prefix) if note.project == kept.project
        ]
        for old in [note for note in alike if note.is_automatic and note.id != kept.id][MOST_OFFERED - 1 :]:
            notes.supersede(memory, old, kept)


def _text(memory: Memory, cure: Cure) -> str:
    """It is empty where there is nothing to learn."""
    failure, place = cure.failure, cure.failure.path or ""
    if is_private(place.replace("\\", "/"), memory.settings.privacy.private_files):
        return ""
    hunks = [
        hunk
        for hunk in cure.hunks
        if baseline.may_hold(memory, hunk.path)
        and (not hunk.path.lower().endswith((".md", ".rst")) or is_same_file(hunk.path, place))
    ]
    hunks = net(hunks)
    curing = curing_hunks(hunks, place, failure.line, shared=cure.shared)
    # The part of a rewrite that lies at the error can look like a small fix.
    around = near(hunks, place, failure.line, _AROUND_LINES)
    if not (curing and is_worth_keeping(failure, curing)) or (not cure.shared and is_rewrite(around)):
        return ""
    error = f"{failure.subject}: {failure.text}" if failure.subject and is_local(failure) else failure.text
    return fix_text(one_line(error, 500), written(curing))
