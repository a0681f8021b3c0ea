"""Decides when to save. Triggers that fire within one tick make one save; nothing changed, no save."""

from backstory.features.memory import Memory
from backstory.features.saves import snapshots
from backstory.model import MINUTE, Event, Json
from backstory.rules.activity import changes_something, is_activity
from backstory.rules.triggers import Moment, Tally, Trigger


def on_events(memory: Memory, events: list[Event]) -> None:
    pile = snapshots.pile(memory)
    tally = Tally(pile.get("tally", {}))
    table = memory.plugins.rows("register_triggers", Trigger)
    for event in events:
        if is_activity(event):
            # The pause may have passed with no tick in it, as when a laptop sleeps.
            if _is_idle(memory, pile, event.at):
                _fire(memory, pile, "idle")
            pile["last_activity"] = event.at
        pile["changed"] = pile.get("changed") or changes_something(event)
        tally.add(event)
        _check(memory, pile, table, Moment(event, tally, memory.settings))
    pile["tally"] = vars(tally)
    memory.put_checkout_state("unsaved", pile)


def settle(memory: Memory) -> None:
    """Makes the save that fired triggers ask for."""
    pile = snapshots.pile(memory)
    if not (pile.get("fired") or _is_idle(memory, pile, memory.now())):
        return
    with memory.store.transaction():
        pile = snapshots.pile(memory)  # Another window may have been first.
        at = memory.now()
        if _is_idle(memory, pile, at):
            at = pile.pop("last_activity")
            _fire(memory, pile, "idle")
        if pile.get("fired"):
            snapshots.take(memory, pile, at)
        else:
            memory.put_checkout_state("unsaved", pile)


def _check(memory: Memory, pile: Json, table: list[Trigger], moment: Moment) -> None:
    last_fired = pile.setdefault("last_fired", {})
    for trigger in table:
        is_resting = 0 <= moment.event.at - last_fired.get(trigger.name, 0) < trigger.rests
        if not is_resting and memory.plugins.guarded(trigger.name, trigger.fires, moment):
            last_fired[trigger.name] = moment.event.at
            _fire(memory, pile, trigger.name)


def _fire(memory: Memory, pile: Json, name: str) -> None:
    if name not in memory.settings.saves.disabled and name not in pile.setdefault("fired", []):
        pile["fired"].append(name)


def _is_idle(memory: Memory, pile: Json, at: float) -> bool:
    return bool(at - pile.get("last_activity", at) >= memory.settings.saves.idle_minutes * MINUTE)
