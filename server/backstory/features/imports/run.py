"""Importing a file or folder, and undoing that."""

import os
import time
from pathlib import Path

from backstory.errors import Refusal
from backstory.features.imports import read, seen, write
from backstory.features.imports.planner import make_plan
from backstory.features.imports.read import Progress, silent
from backstory.features.imports.readers import ai_memory
from backstory.features.memory import Memory
from backstory.formats import times
from backstory.formats.text import well_formed
from backstory.formats.times import iso
from backstory.model import Json
from backstory.store import backups, imports


def import_path(
    memory: Memory,
    path: Path,
    *,
    dry_run: bool = False,
    project: str | None = None,
    progress: Progress = silent,
) -> Json:
    """`project` names the one to take from a source that covers several."""
    path, began = Path(os.path.realpath(path)), time.time()
    entries, skips = read.read(memory, path, progress)
    plan = make_plan(memory, entries, skips, project, progress)
    backup, name = None, None
    if plan.steps and not dry_run:
        if any(entry.format == "ai-memory" and ai_memory.is_flat(f"/{entry.file}") for entry in entries):
            backup = backups.take(
                memory.store, f"before-migration-{times.backup_stamp(plan.now, seconds=True)}"
            )
        name = _name(write.write(memory, plan, well_formed(str(path)), progress), plan.now)
    if not dry_run and any(entry.format == "transcript" for entry in entries):
        seen.mark(memory, path, began)
    return plan.report() | {"id": name, "dry_run": dry_run, "backup": backup and str(backup)}


def _name(import_id: int, at: float) -> str:
    """The number of an import that was undone is given out again, so the time is part of the name."""
    return f"{import_id}-{round(at * 1000):x}"


def undo(memory: Memory, progress: Progress = silent, name: str | None = None) -> Json:
    """Takes back the import of that name, or this project's latest; called again, the one before it."""
    made = imports.newest_first(memory.store, memory.project.id)
    latest = next((each for each in made if name in (None, _name(each.id, each.at))), None)
    if latest is None:
        raise Refusal(
            "That import was already undone" if name else "There is no import to undo in this project"
        )
    undone, left = write.take_back(memory.store, latest.id, progress)
    seen.clear(memory)
    return {
        "undone": undone,
        "skipped": [skip._asdict() for skip in left],
        "path": latest.path,
        "at": iso(latest.at),
    }
