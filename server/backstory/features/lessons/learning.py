"""Works through what waits to be learned from. A server, the terminal or a short-lived process does it.

An exchange is read quickly, by its words, so that a plain rule is there for the next session. It is read
again closely, with the model, where nobody waits.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from threading import Event

from backstory.errors import StoreError
from backstory.features.history.exchanges import live, steps
from backstory.features.lessons import from_commits, keeping, learner_process, models, overturning, stances
from backstory.features.lessons.classifier import Model
from backstory.features.lessons.extraction import lessons_of
from backstory.features.lessons.replies import agrees
from backstory.features.memory import Memory
from backstory.model import DAY, MINUTE, RULE
from backstory.rules import statements
from backstory.store import exchanges, lessons, turns
from backstory.store.exchanges import Exchange
from backstory.store.lessons import Way
from backstory.store.state import Key

_READING_SINCE = Key[float]("close_reading_since", 0, "project")
_SOURCE = "auto:conversation"
_AT_ONCE = 200
_BRIEFLY_SECONDS = 0.3
# An import can take the model minutes, which must not hold up a server's other work.
_CLOSELY_SECONDS = 5
_POLL_SECONDS = 0.1


def briefly(memory: Memory) -> None:
    """Somebody waits, so a backlog is left to a server or to `index`."""
    with suppress(StoreError):
        _learn_quickly(_as_user(memory), _timer(_BRIEFLY_SECONDS))


def keep_current(memory: Memory, stop: Event) -> None:
    """A server would keep the model's memory and share its time with typing, so another process asks it."""
    is_apart = memory.settings.lessons.background
    catch_up(memory, stop, with_model=not is_apart)
    if is_apart and memory.settings.tracking.gather and _is_the_models_turn(memory):
        learner = learner_process.launch(memory)
        while learner.poll() is None and not stop.wait(_POLL_SECONDS):
            pass


def catch_up(
    memory: Memory, stop: Event | None = None, *, is_final: bool = False, with_model: bool = True
) -> None:
    memory = _as_user(memory)
    live.catch_up(memory, stop)
    _learn_quickly(memory, _timer(float("inf"), stop))
    if memory.settings.tracking.gather:
        if with_model and _is_the_models_turn(memory):
            _learn_closely_alone(memory, stop)
        from_commits.of_history(memory)
        if memory.settings.lessons.command:
            from backstory.features.lessons import own_model

            own_model.catch_up(memory, stop, is_final=is_final)


def finish(memory: Memory, report: Callable[[int, int], None] = lambda *_: None) -> None:
    """Leaves nothing waiting. It reports how many exchanges the model has read, and how many are due."""
    catch_up(memory, is_final=True)
    due, done = len(lessons.waiting(memory.store, memory.project.id, "closely")), count(1)

    def go_on() -> bool:
        report(min(next(done), due), due)
        return False

    _learn_closely(_as_user(memory), go_on)


def _as_user(memory: Memory) -> Memory:
    """What an agent may not see must still be known, or it would be learned twice."""
    return memory._replace(for_agent=False)


def _timer(seconds: float, stop: Event | None = None) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end or bool(stop and stop.is_set())


def _learn_quickly(memory: Memory, is_time_up: Callable[[], bool]) -> None:
    from_commits.of_own(memory)
    if lessons.waiting(memory.store, memory.project.id, "exchange", 1):
        _learn(memory, "exchange", models.stand_in(memory), is_time_up)


def _is_the_models_turn(memory: Memory) -> bool:
    """Each turn of each agent starts a learner, and they would all read the same exchange."""
    return (
        bool(lessons.waiting(memory.store, memory.project.id, "closely", 1))
        and not 0 <= memory.now() - memory.read(_READING_SINCE) < MINUTE
        and models.is_there(memory)
    )


def _learn_closely_alone(memory: Memory, stop: Event | None) -> None:
    with memory.store.transaction():
        if not _is_the_models_turn(memory):
            return
        memory.write(_READING_SINCE, memory.now())
    try:
        _learn_closely(memory, _timer(_CLOSELY_SECONDS, stop))
    finally:
        memory.write(_READING_SINCE, 0)


def _learn_closely(memory: Memory, is_time_up: Callable[[], bool]) -> None:
    if lessons.waiting(memory.store, memory.project.id, "closely", 1) and (model := models.tuned(memory)):
        _learn(memory, "closely", model, is_time_up)


def _learn(memory: Memory, way: Way, model: Model | None, is_time_up: Callable[[], bool]) -> None:
    store, project = memory.store, memory.project.id
    # The day's work goes before a backlog of the slow reading.
    first_from = memory.now() - DAY if way == "closely" else 0
    while waiting := lessons.waiting_exchanges(store, project, way, _AT_ONCE, first_from):
        for ref in waiting:
            exchange = exchanges.get(store, ref)
            try:
                if exchange and memory.settings.tracking.gather:
                    _learn_from(memory, exchange, way, model)
                else:
                    lessons.drop_waiting(store, project, way, ref)
            except StoreError:
                raise
            except Exception as error:
                # One bad exchange must not hold up all that follow it.
                memory.log(__name__, error)
                lessons.drop_waiting(store, project, way, ref)
            if is_time_up():
                return


def _learn_from(memory: Memory, exchange: Exchange, way: Way, model: Model | None) -> None:
    store, project = memory.store, memory.project.id
    earlier = exchanges.before(store, exchange, steps.UNDO_REACH)
    previous = next(iter(earlier), None)
    following = lessons.exchange_after(store, exchange)
    rulings = overturning.rulings_of(exchange, earlier)
    overturned = overturning.against(memory, exchange, rulings, model)
    rulings += overturning.of_sources(exchange, overturned, rulings)
    overturned += overturning.refuted_by(memory, exchange, previous)
    # A proposal becomes a decision only by the answer to it.
    proposed = lessons_of(previous, None, exchange, model) if previous and agrees(exchange) else []
    adopted = [each for each in proposed if each.kind == "decision" and each.step is not None]
    drafts = []
    if previous:
        # It sits on the code that the answer led to.
        carried_out = previous._replace(steps=(*previous.steps, *exchange.steps))
        drafts = [(previous, each) for each in keeping.drafts(memory, carried_out, adopted, _SOURCE)]
    found = lessons_of(exchange, previous, following, model)
    drafts += ((exchange, each) for each in keeping.drafts(memory, exchange, found, _SOURCE))

    def write(_: object) -> None:
        if exchanges.get(store, exchange.id) != exchange:
            return  # It has grown or gone meanwhile. If it is there, it still waits.
        lessons.drop_waiting(store, project, way, exchange.id)
        lessons.add_rulings(store, project, [(r, stances.terms_in(r.text)) for r in rulings])
        kept = [note for source, draft in drafts if (note := keeping.keep(memory, draft, source))]
        claims = [note.id for note in kept if note.kind in overturning.CLAIMS and note.created >= exchange.at]
        for note in overturned:
            overturning.overturn(memory, note.id, exchange.at, next(iter(claims), None))
        if not any(note.kind == "pattern" for note in kept):
            _count_reminder(memory, exchange, earlier)
        if way == "exchange" and models.is_wanted(memory):
            lessons.add_waiting(store, project, "closely", exchange.id)
        if way == "exchange" and memory.settings.lessons.command and not exchange.published:
            lessons.add_waiting(store, project, "model", exchange.id)

    turns.each(store, [exchange], write)


def _count_reminder(memory: Memory, exchange: Exchange, earlier: list[Exchange]) -> None:
    """An "I told you already" means the rule that it names, or else the one that was just given."""
    if not (exchange.is_users_word and statements.is_said_again(exchange.request)):
        return
    rules = [
        r for r in lessons.with_source(memory.store, memory.project.id, RULE, 100) if r.created < exchange.at
    ]
    said, recent = stances.terms_in(exchange.request), {each.id for each in earlier}
    named = [r for r in rules if any(thing <= said for thing in stances.stance_of(r.text).rejects)]
    for rule in (named or [r for r in rules if r.extra.get("from") in recent])[:1]:
        keeping.repeated(memory, rule, exchange.at)
