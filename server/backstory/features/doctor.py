"""Checks the set-up and the store, and mends what it can. Both work when the store does not open."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from backstory.config import TEAM_FILE
from backstory.errors import BackstoryError, StoreBusyError, StoreError
from backstory.features import backup_schedule, forgetting
from backstory.features.agents.connect import checks as connect_checks
from backstory.features.book import files
from backstory.features.book.working_memory.write import disown_lost_lines
from backstory.features.memory import Memory
from backstory.features.recall import checks as recall_checks
from backstory.features.team import tick as team_tick
from backstory.features.team import trust
from backstory.features.team import write as team_write
from backstory.formats.text import plural
from backstory.formats.times import ago, backup_stamp
from backstory.model import Check, Json
from backstory.store import backups, recovery, state
from backstory.store.database import Store
from backstory.store.recovery import Recovery
from backstory.store.sync import LAST_SYNC
from backstory.workspace import git, log


def checks(memory: Memory) -> list[Check]:
    return [*_team_checks(memory), *_sync_checks(memory)]


def _team_checks(memory: Memory) -> list[Check]:
    if problem := team_tick.problem(memory):
        return [Check("team memory", "broken", problem)]
    if not (memory.checkout.root / TEAM_FILE).exists():
        return []
    notices = []
    if memory.checkout.git_dir and not team_write.has_merge_attribute(memory):
        notices.append(f"Branches that each add to {TEAM_FILE} may conflict: run `backstory init`")
    elif memory.checkout.git_dir and team_write.has_unguarded_entries(memory):
        notices.append(f"A merge may undo changes to some entries of {TEAM_FILE}: run `backstory init`")
    if not trust.is_trusted(memory):
        notices.append(f"Agents do not get {TEAM_FILE} until you run `backstory trust`")
    found = [Check("team memory", "notice", notice) for notice in notices]
    return found or [Check("team memory", "ok", f"{TEAM_FILE} is read, and agents get it too")]


def _sync_checks(memory: Memory) -> list[Check]:
    last = memory.read(LAST_SYNC)
    if last is None:
        return []
    when = ago(last["at"], memory.now())
    if last["problem"]:
        return [Check("sync", "notice", f"Failed {when}: {last['problem']}")]
    return [Check("sync", "ok", f"Synced {when}")]


Opener = Callable[[], Memory]

_LOG_LINES = 5


def examine(store: Store, open_memory: Opener) -> list[Check]:
    found = [_store(store)]
    try:
        memory = open_memory()
        found += _set_up(memory)
        for checks_of in (recall_checks.checks, checks, connect_checks.checks):
            found += checks_of(memory)
    except BackstoryError as error:
        if found[0].state != "broken":
            found.append(Check("project", "broken", str(error)))
    return found + [Check("log", "notice", line) for line in log.last_lines(store.path.parent, _LOG_LINES)]


def repair(store: Store, open_memory: Opener, now: float) -> list[str]:
    """Says what was done, and what is missing."""
    done = []
    is_damaged = store.path.exists() and backups.damage_in_use(store)
    if is_damaged or backup_schedule.was_emptied(store):
        store.close()
        kept = recovery.keep_damaged(store.path, backup_stamp(now))
        done += _told(recovery.recover(store.path, needs_backup=not is_damaged))
        done.append(f"The file as it was is kept as {kept}, until a note that it holds is forgotten")
    memory = open_memory()
    if done:
        disown_lost_lines(memory)
    forgetting.finish(memory)
    recall_checks.rebuild(memory)
    files.rebuild(memory)
    state.bump_revision(store)
    backup_schedule.take(memory)
    return [*done, "Rebuilt the search index and this project's readable files, and took a backup"]


def as_json(found: list[Check]) -> Json:
    return {"ok": all(check.state != "broken" for check in found), "checks": [c._asdict() for c in found]}


def _store(store: Store) -> Check:
    advice = "run `backstory doctor --repair`"
    try:
        if store.path.exists() and (damage := backups.damage_in_use(store)):
            return Check("store", "broken", f"{store.path} is damaged ({damage}): {advice}")
        if backup_schedule.was_emptied(store):
            afresh = f"or remove {backups.folder(store.path)} to start afresh"
            return Check("store", "broken", f"{store.path} was emptied or removed: {advice}, {afresh}")
        with suppress(StoreBusyError), store.waiting_at_most(1):
            state.bump_revision(store)  # Only a write shows a full disk or a read-only folder.
    except StoreError as error:
        return Check("store", "broken", str(error))
    return Check("store", "ok", f"{store.path} is sound, {store.path.stat().st_size / 1e6:.1f} MB")


def _set_up(memory: Memory) -> Iterator[Check]:
    yield backup_schedule.check(memory)
    yield from (Check("settings", "notice", problem) for problem in memory.settings.problems)
    if not git.is_installed(memory.checkout.root):
        yield Check("git", "notice", "git was not found, so commits and merges are not noticed")
    elif memory.checkout.git_dir and not git.accepts(memory.checkout.root):
        yield Check("git", "notice", "git refuses this repository: see what `git status` says")


def _told(found: Recovery) -> list[str]:
    if found.is_whole:
        return ["Every table could be read, so the store was written anew and nothing is missing"]
    salvaged = f"{plural(found.salvaged_notes, 'note')} that could still be read"
    lost = "an unknown number of notes" if found.lost_notes is None else plural(found.lost_notes, "note")
    read_back = "What session-context.md still shows of missing notes is read back"
    if found.backup is None:
        return [
            f"There was no good backup. The store holds {salvaged}",
            f"Missing: {lost}, all saves and recent events, and any chapter that could not be read. "
            "`backstory import` gets chapters back from the readable files, `backstory sync` from a remote",
            read_back,
        ]
    return [
        f"Restored the backup {found.backup.name}, and added {salvaged}",
        f"Missing, from after that backup: {lost}, saves and events, "
        "and any rewording or chapter that could not be read",
        read_back,
    ]
