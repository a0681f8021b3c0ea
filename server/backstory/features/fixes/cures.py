"""Works out from the recent events which edits cured which errors. In doubt, nothing was cured."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backstory.features.fixes.fingerprints import fingerprint
from backstory.formats.diffs import Replacement, replacements_in
from backstory.model import Event
from backstory.rules.failures import Failure
from backstory.rules.outcomes import Run, moves_files, run_of

# A checkout can be noticed just after the errors that it cleared.
_CHECKOUT_SECONDS = 2
_MOST_RUNS = 10


class Cure(NamedTuple):
    """A cure is told again with other hunks when the edit is saved, and with none if it is thrown away."""

    failure: Failure
    began: Event
    ended: Event
    hunks: Sequence[Replacement]
    shared: bool = False
    """The hunks cured other errors too."""


def diff_of(event: Event) -> str:
    if event.kind == "edit" or event.kind == "file_saved" or event.kind == "diagnostics":
        return event.data.get("diff") or ""
    return ""


def changes_in(events: Sequence[Event]) -> list[Replacement]:
    return [hunk for event in events if event.path for hunk in replacements_in(event.path, diff_of(event))]


def is_due_to_git(cure: Cure, events: Sequence[Event]) -> bool:
    return any(_is_during(event, cure) and moves_files(event) for event in events)


def _is_during(event: Event, cure: Cure) -> bool:
    if event.kind != "git":
        return cure.began.id < event.id < cure.ended.id
    # Git's events arrive when they are noticed, dated in whole seconds.
    slack = _CHECKOUT_SECONDS if cure.ended.kind == "diagnostics" else 0
    is_in_time = event.id < cure.ended.id or event.at <= cure.ended.at + slack
    return event.id > cure.began.id and event.at > cure.began.at - 1 and is_in_time


def command_cures(earlier: Sequence[Event], success: Event) -> Iterator[Cure]:
    """Gives the errors of the failing runs that this one ends. Hunks are those that events reported."""
    passing = run_of(success)
    if not (passing and passing.passed):
        return
    failing = _failing_runs([event for event in earlier if event.branch in ("", success.branch)], passing)
    for index, (event, failures) in enumerate(failing):
        later = failing[index + 1 :]
        # A run with other errors may only have hidden this one, so the cure lasts until no new one shows.
        ended = next((run for run, errors in later if errors.keys() <= failures.keys()), success)
        edits = [
            edit for edit in earlier if event.id < edit.id < ended.id and edit.kind in ("edit", "file_saved")
        ]
        for key, failure in failures.items():
            if not any(key in errors for _, errors in later):
                yield Cure(failure, event, success, changes_in(edits), shared=len(failures) > 1)


def _failing_runs(earlier: Sequence[Event], passing: Run) -> list[tuple[Event, dict[str, Failure]]]:
    """Gives those that no earlier success has ended."""
    failing: list[tuple[Event, Run]] = []
    for event in earlier:
        run = run_of(event)
        if run and passing.covers(run):
            failing = (
                [old for old in failing if not run.covers(old[1])] if run.passed else [*failing, (event, run)]
            )
    return [
        (event, {fingerprint(error): error for error in run.failures()})
        for event, run in failing[-_MOST_RUNS:]
    ]
