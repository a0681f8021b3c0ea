"""Takes rotating backups. Servers and commands take them; hooks never do, as agents wait for those."""

from contextlib import suppress
from typing import TypedDict

from backstory.errors import StoreError
from backstory.features.memory import Memory
from backstory.formats.times import ago, backup_stamp
from backstory.model import HOUR, Check
from backstory.store import backups, state
from backstory.store.database import Store
from backstory.workspace import files

_RETRY_SECONDS = HOUR


class Attempt(TypedDict):
    at: float
    problem: str | None


_LAST = state.Key[Attempt | None]("backup", None, "store")


def if_due(memory: Memory) -> None:
    """Never raises: a failure is kept for `doctor`."""
    store = memory.store
    with suppress(StoreError), store.waiting_at_most(2):
        if not _is_due(memory) or was_emptied(store):
            return
        with store.transaction():
            if not _is_due(memory):  # Another process was first.
                return
            _note(memory, "it did not finish")
        try:
            take(memory)
        except StoreError as error:
            memory.log("backup", error)
            _note(memory, str(error))


def take(memory: Memory) -> None:
    _note(memory, "it did not finish")
    files.remove_abandoned([*backups.drafts(memory.store.path), *files.drafts_in(memory.home)])
    backups.take(memory.store, f"{backups.ROTATING}-{backup_stamp(memory.now())}")
    backups.rotate(memory.store.path, memory.settings.backups.keep)
    _note(memory, None)


def was_emptied(store: Store) -> bool:
    """The store knows of no backup though there are some, which backups of it must not push out."""
    return not _LAST.read(store) and any(
        backups.ROTATING in file.name for file in backups.listing(store.path)
    )


def check(memory: Memory) -> Check:
    last, kept = _LAST.read(memory.store), backups.listing(memory.store.path)
    if last and last["problem"]:
        return Check(
            "backups", "notice", f"The one of {ago(last['at'], memory.now())} failed: {last['problem']}"
        )
    if not (last and kept):
        return Check("backups", "notice", "There is none yet")
    if damage := backups.damage(kept[0]):
        advice = "`backstory doctor --repair` takes a new one"
        return Check("backups", "notice", f"{kept[0]} is damaged ({damage}): {advice}")
    return Check(
        "backups", "ok", f"{len(kept)} in {kept[0].parent}, the last {ago(last['at'], memory.now())}"
    )


def _is_due(memory: Memory) -> bool:
    last = _LAST.read(memory.store)
    rest = _RETRY_SECONDS if last and last["problem"] else memory.settings.backups.every_hours * HOUR
    return bool(abs(memory.now() - (last["at"] if last else 0)) >= rest)


def _note(memory: Memory, problem: str | None) -> None:
    _LAST.write(memory.store, Attempt(at=memory.now(), problem=problem))
