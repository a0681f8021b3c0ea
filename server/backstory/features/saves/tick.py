"""Decides when to save. Triggers that fire within one tick make one save, if anything has changed."""

from backstory.features.memory import Memory
from backstory.features.saves import snapshots
from backstory.features.saves.snapshots import UNSAVED, Unsaved
from backstory.model import Event
from backstory.rules.activity import changes_something, is_activity, is_idle
from backstory.rules.triggers import Moment, Tally, Trigger


def on_events(memory: Memory, events: list[Event]) -> None:
    unsaved = memory.read(UNSAVED)
    tally = Tally(unsaved.get("tally", {}))
    table = memory.plugins.rows("register_triggers", Trigger)
    for event in events:
        if is_activity(event):
            # The pause may have passed with no tick in it, as when a laptop sleeps.
            if _is_idle(memory, unsaved, event.at):
                _fire(memory, unsaved, "idle")
            unsaved["last_activity"] = event.at
        unsaved["changed"] = unsaved.get("changed") or changes_something(event)
        tally.add(event)
        _check(memory, unsaved, table, Moment(event, tally, memory.settings))
    unsaved["tally"] = tally.saved()
    memory.write(UNSAVED, unsaved)


def settle(memory: Memory) -> None:
    """Makes the save that fired triggers ask for."""
    unsaved = memory.read(UNSAVED)
    if not (unsaved.get("fired") or _is_idle(memory, unsaved, memory.now())):
        return
    with memory.store.transaction():
        unsaved = memory.read(UNSAVED)  # Another window may have been first.
        at = memory.now()
        if _is_idle(memory, unsaved, at):
            at = unsaved.pop("last_activity")
            _fire(memory, unsaved, "idle")
        if unsaved.get("fired"):
            snapshots.take(memory, unsaved, at)
        else:
            memory.write(UNSAVED, unsaved)


def _check(memory: Memory, unsaved: Unsaved, table: list[Trigger], moment: Moment) -> None:
    last_fired = unsaved.setdefault("last_fired", {})
    for trigger in table:
        is_resting = 0 <= moment.event.at - last_fired.get(trigger.name, 0) < trigger.rests
        if not is_resting and memory.plugins.guarded(trigger.name, _fires, trigger, moment):
            last_fired[trigger.name] = moment.event.at
            _fire(memory, unsaved, trigger.name)


def _fires(trigger: Trigger, moment: Moment) -> bool:
    return bool(trigger.fires(moment))


def _fire(memory: Memory, unsaved: Unsaved, name: str) -> None:
    if name not in memory.settings.saves.disabled and name not in unsaved.setdefault("fired", []):
        unsaved["fired"].append(name)


def _is_idle(memory: Memory, unsaved: Unsaved, at: float) -> bool:
    return is_idle(memory.settings, at - unsaved.get("last_activity", at))
