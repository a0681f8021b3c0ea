"""Takes, lists and thins out saves."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from backstory import keep_released_names
from backstory.errors import Refusal
from backstory.features import projects, tracking
from backstory.features.contexts import key_files, leadership
from backstory.features.memory import Memory
from backstory.features.saves import patches
from backstory.features.settings import layers
from backstory.features.tracking import failing
from backstory.model import Checkout, Json, Save
from backstory.rules.commands import folders_at_risk, purposes
from backstory.rules.triggers import SavedTally, thinned_out
from backstory.store import notes, saves
from backstory.store.state import Key
from backstory.workspace import git, uncommitted
from backstory.workspace.roots import find_root

_MOST_TASKS = 50
_MOST_ERRORS = 20


class Unsaved(TypedDict, total=False):
    """It holds what happened since the last save. The last three keys outlast a save."""

    tally: SavedTally
    changed: bool
    fired: list[str]
    last_fired: dict[str, float]
    last_activity: float
    worktree: str


UNSAVED = Key[Unsaved]("unsaved", {}, "checkout")


def save_now(memory: Memory) -> Save:
    """Gives the last save again if nothing has changed since."""
    save = _take_with_worktree(memory, "manual", uncommitted.stamp(memory.checkout), None) or latest(memory)
    assert save is not None
    return save


def before_command(memory: Memory, command: str, folder: Path | None = None) -> Save | None:
    """Keeps uncommitted work as a patch if the command, run in `folder`, could destroy it.

    Another repository that the command reaches into gets a save of its own.
    """
    if "risky" not in purposes(command) or not _wants_patch(memory):
        return None
    others = [_keep_work(other) for other in _reached(memory, command, folder) if _wants_patch(other)]
    return next(filter(None, [*others, _keep_work(memory)]), None)


def _wants_patch(memory: Memory) -> bool:
    return "risky" not in memory.settings.saves.disabled and not tracking.is_paused(memory)


def _reached(memory: Memory, command: str, folder: Path | None) -> Iterator[Memory]:
    seen = {memory.checkout.root}
    for spelled in folders_at_risk(command):
        place = (folder or memory.checkout.root) / os.path.expanduser(os.path.expandvars(spelled))
        root = find_root(place)
        if root.git_dir and root.path not in seen and os.path.lexists(place):
            seen.add(root.path)
            if uncommitted.changes(Checkout(0, root.path)._replace(git_dir=root.git_dir)):
                project, checkout = projects.identify(memory.store, root)
                settings = layers.in_force(memory.store, project, checkout, os.environ, {})
                yield memory._replace(project=project, checkout=checkout, settings=settings)


def _keep_work(memory: Memory) -> Save | None:
    patch, left_out = patches.of(memory.checkout, memory.settings.privacy.private_files, memory.store.redact)
    for last in _recent(memory):
        if (saves.patch(memory.store, last.id), last.state.get("left_out", [])) == (patch, left_out):
            patch, left_out = None, []
    return _take_with_worktree(memory, "risky", None, patch, left_out)


def take(
    memory: Memory, unsaved: Unsaved, at: float, patch: bytes | None = None, left_out: Sequence[str] = ()
) -> Save | None:
    """Starts afresh, and makes a save if anything has changed. Call it inside a transaction."""
    state, last = working_state(memory), latest(memory)
    if left_out:
        state["left_out"] = list(left_out)
    save = None
    if unsaved.get("changed") or patch or left_out or last is None or _essence(last.state) != _essence(state):
        save = Save(0, at, tuple(unsaved["fired"]), state)
        save = saves.add(memory.store, memory.project.id, memory.checkout.id, save, patch)
    lasting = unsaved.copy()
    lasting.pop("tally", None)
    lasting.pop("changed", None)
    lasting.pop("fired", None)
    memory.write(UNSAVED, lasting)
    return save


def working_state(memory: Memory) -> Json:
    head, problems = git.head(memory.checkout.git_dir), failing.load(memory)
    tasks = notes.current(memory.store, memory.scope, kind="task", limit=_MOST_TASKS)
    return {
        "contexts": [context.name for context in leadership.active(memory)],
        "branch": head.branch,
        "commit": head.commit,
        "key_files": [file.path for file in key_files.of(memory, leadership.name(memory))],
        # Only ids are kept, so that a forgotten task leaves no words here.
        "open_tasks": [task.id for task in tasks],
        "open_errors": problems.open_errors()[:_MOST_ERRORS],
        "checks": {purpose: check["passed"] for purpose, check in problems.checks.items()},
    }


def latest(memory: Memory) -> Save | None:
    return next(iter(_recent(memory)), None)


def listing(memory: Memory, limit: int = -1) -> list[Save]:
    return saves.newest_first(memory.store, memory.project.id, limit)


def find(memory: Memory, save_id: int) -> Save:
    save = saves.get(memory.store, memory.project.id, save_id) if abs(save_id) < 2**63 else None
    if save is None:
        raise Refusal(f"This project has no save {save_id}")
    return save


def patch_of(memory: Memory, save_id: int | None) -> tuple[Save, bytes]:
    """Without an id, it gives the newest patch."""
    candidates = listing(memory) if save_id is None else [find(memory, save_id)]
    for save in candidates:
        if save.has_patch and (patch := saves.patch(memory.store, save.id)):
            return save, patch
    which = "No save has a" if save_id is None else f"Save {save_id} has no"
    raise Refusal(f"{which} patch: one is kept before a risky command, if work is uncommitted")


def thin_out(memory: Memory) -> None:
    saves.remove(
        memory.store, thinned_out(listing(memory), memory.now(), memory.settings.saves.keep_all_days)
    )


def _recent(memory: Memory) -> list[Save]:
    return saves.newest_first(memory.store, memory.project.id, 1, memory.checkout.id)


def _take_with_worktree(
    memory: Memory, trigger: str, worktree: str | None, patch: bytes | None, left_out: Sequence[str] = ()
) -> Save | None:
    with memory.store.transaction():
        unsaved = memory.read(UNSAVED)
        unsaved["fired"] = [*unsaved.get("fired", ()), trigger]
        if worktree is not None and worktree != unsaved.get("worktree", ""):
            unsaved |= {"changed": True, "worktree": worktree}
        return take(memory, unsaved, memory.now(), patch, left_out)


def _essence(state: Mapping[str, Any]) -> list[object]:
    """Looking around reorders files and adds minor contexts, which is no change worth a save."""
    return [
        state["contexts"][:1],
        *(state[key] for key in ("branch", "commit", "open_tasks", "open_errors", "checks")),
    ]


keep_released_names(__name__)
