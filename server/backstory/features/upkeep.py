"""Lists the slow work that a running server does in the background."""

from collections.abc import Callable
from threading import Event

from backstory.features import anchors, backup_schedule, forgetting
from backstory.features.agents.delivery import preparing
from backstory.features.history import reading
from backstory.features.history.exchanges import published
from backstory.features.lessons import learning
from backstory.features.memory import Memory
from backstory.features.recall import by_meaning

# Each step costs next to nothing when there is nothing to do, and a long one returns once the event is set.
STEPS: list[Callable[[Memory, Event], None]] = [
    lambda memory, _stop: forgetting.finish_abandoned(memory),
    lambda memory, _stop: anchors.search_for_the_missing(memory),
    lambda memory, _stop: backup_schedule.if_due(memory),
    published.keep_current,
    preparing.keep_current,
    learning.keep_current,
    by_meaning.keep_current,
]


def upkeep(memory: Memory, stop: Event, report: reading.Report = lambda *_: None) -> None:
    """Commits come first: in a fresh clone they are all that there is to find."""
    reading.keep_current(memory, stop, report)
    for step in STEPS:
        if not stop.is_set():
            step(memory, stop)
    report("Indexing by meaning", 0, by_meaning.waiting(memory))
