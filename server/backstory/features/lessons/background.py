"""Has the learning done when only hooks ever run: a hook starts a process that learns and then ends."""

import time

from backstory.features.memory import Memory
from backstory.store import lessons
from backstory.store.state import Key

_STARTED = Key[float]("learner_started", 0, "project")
_RECENT_SECONDS = 10
_WAIT_SECONDS = 0.6
_MOST_LOOKED_AT = 5


def is_due(memory: Memory) -> bool:
    return any(lessons.waiting(memory.store, memory.project.id, way, 1) for way in ("exchange", "commit"))


def learn_unless_in_hook(memory: Memory) -> None:
    if not memory.in_hook and is_due(memory):
        from backstory.features.lessons import learning

        learning.briefly(memory)


def start(memory: Memory, *, is_final: bool) -> None:
    """The agent does not wait for it."""
    settings = memory.settings
    slow: list[lessons.Way] = ["closely", "model"] if is_final and settings.lessons.command else ["closely"]
    has_work = is_due(memory) or any(lessons.waiting(memory.store, memory.project.id, way, 1) for way in slow)
    if not (settings.lessons.background and settings.tracking.gather and has_work):
        return
    from backstory.features.lessons import learner_process

    memory.write(_STARTED, memory.now())
    learner_process.launch(memory, is_final=is_final)


def wait_a_moment(memory: Memory) -> None:
    """A session that starts on the heels of another should have its rules in the brief."""
    if 0 <= memory.now() - memory.read(_STARTED) < _RECENT_SECONDS and _has_a_rule(memory):
        until = time.monotonic() + _WAIT_SECONDS
        while is_due(memory) and time.monotonic() < until:
            time.sleep(0.03)


def _has_a_rule(memory: Memory) -> bool:
    """Nothing else is worth the wait, since other lessons are delivered when they bear on the work."""
    refs = lessons.waiting_exchanges(memory.store, memory.project.id, "exchange", _MOST_LOOKED_AT)
    if not refs:
        return False
    from backstory.features.lessons import said
    from backstory.store import exchanges

    waiting = (exchanges.get(memory.store, ref) for ref in refs)
    return any(each and said.rules_in(each.request, is_backed=True) for each in waiting)
