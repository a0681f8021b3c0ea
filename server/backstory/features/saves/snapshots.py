"""Takes, lists and thins out saves."""

from collections.abc import Mapping
from typing import Any, TypedDict

from backstory import keep_released_names
from backstory.errors import Refusal
from backstory.features import tracking
from backstory.features.contexts import key_files, leadership
from backstory.features.memory import Memory
from backstory.features.tracking import failing
from backstory.model import Json, Save
from backstory.rules.commands import purposes
from backstory.rules.triggers import SavedTally, thinned_out
from backstory.store import notes, saves
from backstory.store.state import Key
from backstory.workspace import git, uncommitted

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


def before_command(memory: Memory, command: str) -> Save | None:
    """Keeps uncommitted work as a patch if the command could destroy it."""
    wanted = "risky" not in memory.settings.saves.disabled and "risky" in purposes(command)
    if not wanted or tracking.is_paused(memory):
        return None
    patch = uncommitted.patch(memory.checkout, memory.settings.privacy.private_files, memory.store.redact)
    if patch and any(
        save.has_patch and saves.patch(memory.store, save.id) == patch for save in _recent(memory)
    ):
        patch = None
    return _take_with_worktree(memory, "risky", None, patch)


def take(memory: Memory, unsaved: Unsaved, at: float, patch: bytes | None = None) -> Save | None:
    """Starts afresh, and makes a save if anything has changed. Call it inside a transaction."""
    state, last = working_state(memory), latest(memory)
    save = None
    if unsaved.get("changed") or patch or last is None or _essence(last.state) != _essence(state):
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
    memory: Memory, trigger: str, worktree: str | None, patch: bytes | None
) -> Save | None:
    with memory.store.transaction():
        unsaved = memory.read(UNSAVED)
        unsaved["fired"] = [*unsaved.get("fired", ()), trigger]
        if worktree is not None and worktree != unsaved.get("worktree", ""):
            unsaved |= {"changed": True, "worktree": worktree}
        return take(memory, unsaved, memory.now(), patch)


def _essence(state: Mapping[str, Any]) -> list[object]:
    """Looking around reorders files and adds minor contexts, which is no change worth a save."""
    return [
        state["contexts"][:1],
        *(state[key] for key in ("branch", "commit", "open_tasks", "open_errors", "checks")),
    ]


keep_released_names(__name__)
