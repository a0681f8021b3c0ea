"""Says at a glance where a project stands."""

from functools import partial
from typing import TypedDict

from backstory.features import anchors, tracking
from backstory.features.book import promote_queue
from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.features.saves import snapshots
from backstory.features.team import tick as team_tick
from backstory.features.tracking import failing
from backstory.formats.json_views import SaveJson, save_json
from backstory.formats.text import plural
from backstory.model import HOUR, MINUTE
from backstory.rules.identity import context_name
from backstory.store import events, notes, state
from backstory.workspace import git


class ProjectJson(TypedDict):
    id: str
    name: str
    root: str


class ActiveContext(TypedDict):
    name: str
    reason: str
    seconds: int


class Status(TypedDict):
    project: ProjectJson
    contexts: list[ActiveContext]
    tags: list[str]
    """These of the contexts only describe the leading one, and are shown as its tags."""
    strand: str | None
    """It names the leading context, unless that only repeats the branch."""
    failing: list[str]
    """These tests, commands and files fail on this branch."""
    pending_tasks: int
    stale_notes: int
    last_save: SaveJson | None
    branch: str | None
    paused: bool
    loaded: str
    away: bool
    revision: int
    warning: str | None
    promote_queue: int


def status(memory: Memory, stale_notes: int | None = None) -> Status:
    """A caller that asks often passes the count of stale notes that it already has."""
    project, active, last_save = memory.project, leadership.active(memory), snapshots.latest(memory)
    pending_tasks = notes.count(memory.store, memory.scope, "task")
    last_activity, branch = failing.last_activity(memory), git.head(memory.checkout.git_dir).branch
    tags = [context.name for context in active if context.name in leadership.tags(memory)]
    counts = f"{plural(len(active) - len(tags), 'active context')} | {plural(pending_tasks, 'pending task')}"
    return {
        "project": {"id": project.id, "name": project.name, "root": str(memory.checkout.root)},
        "contexts": [{"name": c.name, "reason": c.reason, "seconds": round(c.seconds)} for c in active],
        "tags": tags,
        "strand": next((c.name for c in active[:1] if c.name != context_name(branch or "")), None),
        "failing": _failing(memory),
        "pending_tasks": pending_tasks,
        "stale_notes": count_stale_notes(memory) if stale_notes is None else stale_notes,
        "last_save": save_json(last_save) if last_save else None,
        "branch": branch,
        "paused": tracking.is_paused(memory),
        "loaded": f"✓ Loaded: {project.name} ({project.id}) | {counts}",
        "away": 0 < last_activity < memory.now() - memory.settings.working_memory.stale_hours * HOUR,
        "revision": state.revision(memory.store),
        "warning": team_tick.problem(memory) or _window_warning(memory),
        "promote_queue": len(promote_queue.candidates(memory)),
    }


def _failing(memory: Memory) -> list[str]:
    problems = failing.load(memory)
    failures = problems.on(problems.branch)["failures"]
    return [*(each["test"] or each["command"] for each in failures), *problems.lasting_errors()]


def count_stale_notes(memory: Memory) -> int:
    return sum(note.is_stale for note in anchors.placed(memory, anchors.on_code(memory)))


def _window_warning(memory: Memory) -> str | None:
    percent = memory.settings.window.warn_percent
    recent = partial(
        events.latest, memory.store, memory.project.id, limit=50, since=memory.now() - 10 * MINUTE
    )
    compactions = [
        event for event in recent("trigger") if event.kind == "trigger" and event.data["name"] == "compaction"
    ]
    endings = compactions + recent("closed")
    for usage in recent("usage"):
        is_over = any(end.session == usage.session and end.id > usage.id for end in endings)
        if usage.kind == "usage" and percent in usage.data.get("crossed", ()) and not is_over:
            return f"An agent's context window is over {percent}% full; its work is saved"
    return None
