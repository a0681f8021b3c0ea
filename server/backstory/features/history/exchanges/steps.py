"""Makes the steps of an exchange, alike from a transcript and from the hooks' events."""

from collections.abc import Iterable, Sequence

from backstory.config import MESSAGE_CHARACTERS
from backstory.features.history.exchanges import fingerprints
from backstory.features.memory import Memory
from backstory.formats.text import cut_middle
from backstory.formats.transcripts.turns import Turn
from backstory.rules.paths import is_private
from backstory.store.exchanges import Step

QUOTED_QUESTION = "> "
UNDO_REACH = 5
"""An edit is compared with those of so many exchanges before its own."""
_MOST_STEPS = 1000
_MOST_PROSE = 2 * MESSAGE_CHARACTERS
_MOST_HASHES = 200_000
_LONGEST_EDIT = 300_000
# This share of an edit's lines must be taken back for it to count as undone.
_UNDONE = 0.8


def words(memory: Memory, text: str) -> str:
    """It is redacted before the last cut, which could leave half a secret unrecognisable."""
    return cut_middle(
        memory.store.redact(cut_middle(text, 8 * MESSAGE_CHARACTERS)), MESSAGE_CHARACTERS
    ).strip()


def objection(turn: Turn, at: float) -> Step | None:
    """Returns the step for a turn in which the user stopped the agent, or refused a tool."""
    if turn.kind == "system" and turn.text in ("interrupted", "rejected"):
        return Step("interrupted" if turn.text == "interrupted" else "rejected", at)
    return None


def edit(memory: Memory, path: str, diff: str, at: float) -> Step:
    """Secrets are redacted before hashing, since a short one could be guessed from its hash."""
    if is_private(path, memory.settings.privacy.private_files):
        return Step("edit", at, path=path)
    marked = diff[:_LONGEST_EDIT].split("\n")
    added, removed = (
        memory.store.redact("\n".join(line[1:] for line in marked if line.startswith(mark))).split("\n")
        for mark in "+-"
    )
    quoted = set(added) & set(removed)
    new, old = (
        [fingerprints.words_of(line) for line in lines if line not in quoted] for lines in (added, removed)
    )
    runs, runs_before = (
        fingerprints.of_runs([word for line in lines for word in line]) for lines in (new, old)
    )
    if runs and runs == runs_before:
        return Step("edit", at, path=path)  # It only laid the code out anew.
    lines = fingerprints.of_lines(new), fingerprints.of_lines(old)
    return Step("edit", at, "", path, *lines, tuple(dict.fromkeys(runs)))


def with_undoing(step: Step, earlier: Iterable[Step]) -> Step:
    """`earlier` has the session's steps, the nearest first."""
    added, removed = _net(step)
    for other in earlier if added or removed else ():
        if other.path == step.path:
            other_added, other_removed = _net(other)
            taken_back = len(other_added & removed) + len(other_removed & added)
            sizes = (len(other_added) + len(other_removed), len(added) + len(removed))
            if taken_back >= _UNDONE * max(sizes):
                return step._replace(undoes=other.at)
    return step


def _net(step: Step) -> tuple[set[int], set[int]]:
    added, removed = set(step.added), set(step.removed)
    return added - removed, removed - added


def bounded(steps: Sequence[Step]) -> tuple[Step, ...]:
    """An endless turn keeps its beginning, and its last words, which sum it up."""
    kept, prose, hashes = [], 0, 0
    for step in [*steps[:-1][: _MOST_STEPS - 1], *steps[-1:]]:
        prose += len(step.text)
        hashes += len(step.runs) + len(step.added) + len(step.removed)
        if not step.text or prose <= _MOST_PROSE or step is steps[-1]:
            kept.append(step if hashes <= _MOST_HASHES else step._replace(runs=(), added=(), removed=()))
    return tuple(kept)
