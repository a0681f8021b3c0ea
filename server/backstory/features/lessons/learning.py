"""Works through what waits to be learned from. A server, the terminal or a short-lived process does it."""

import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event

from backstory.errors import StoreError
from backstory.features.history.exchanges import live, steps
from backstory.features.lessons import from_commits, keeping, overturning, stances
from backstory.features.lessons.extraction import lessons_of
from backstory.features.lessons.replies import agrees
from backstory.features.memory import Memory
from backstory.model import RULE
from backstory.rules import statements
from backstory.store import exchanges, lessons, turns
from backstory.store.exchanges import Exchange

_SOURCE = "auto:conversation"
_AT_ONCE = 200
_BRIEFLY_SECONDS = 0.3


def briefly(memory: Memory) -> None:
    """Somebody waits, so a backlog is left to a server or to `index`."""
    began = time.monotonic()
    with suppress(StoreError):
        _learn(_as_user(memory), lambda: time.monotonic() - began > _BRIEFLY_SECONDS)


def catch_up(memory: Memory, stop: Event | None = None, *, is_final: bool = False) -> None:
    memory = _as_user(memory)
    live.catch_up(memory, stop)
    _learn(memory, lambda: bool(stop and stop.is_set()))
    if memory.settings.tracking.gather:
        from_commits.of_history(memory)
        if memory.settings.lessons.command:
            from backstory.features.lessons import own_model

            own_model.catch_up(memory, stop, is_final=is_final)


def _as_user(memory: Memory) -> Memory:
    """What an agent may not see must still be known, or it would be learned twice."""
    return memory._replace(for_agent=False)


def _learn(memory: Memory, is_time_up: Callable[[], bool]) -> None:
    store, project = memory.store, memory.project.id
    from_commits.of_own(memory)
    while waiting := lessons.waiting_exchanges(store, project, "exchange", _AT_ONCE):
        for ref in waiting:
            exchange = exchanges.get(store, ref)
            try:
                if exchange and memory.settings.tracking.gather:
                    _learn_from(memory, exchange)
                else:
                    lessons.drop_waiting(store, project, "exchange", ref)
            except StoreError:
                raise
            except Exception as error:
                # One bad exchange must not hold up all that follow it.
                memory.log(__name__, error)
                lessons.drop_waiting(store, project, "exchange", ref)
            if is_time_up():
                return


def _learn_from(memory: Memory, exchange: Exchange) -> None:
    store, project = memory.store, memory.project.id
    earlier = exchanges.before(store, exchange, steps.UNDO_REACH)
    previous = next(iter(earlier), None)
    following = lessons.exchange_after(store, exchange)
    rulings = overturning.rulings_of(exchange, earlier)
    overturned = overturning.against(memory, exchange, rulings)
    rulings += overturning.of_sources(exchange, overturned, rulings)
    overturned += overturning.refuted_by(memory, exchange, previous)
    # A proposal becomes a decision only by the answer to it.
    proposed = lessons_of(previous, None, exchange) if previous and agrees(exchange) else []
    adopted = [each for each in proposed if each.kind == "decision" and each.step is not None]
    drafts = (
        [(previous, each) for each in keeping.drafts(memory, previous, adopted, _SOURCE)] if previous else []
    )
    found = lessons_of(exchange, previous, following)
    drafts += ((exchange, each) for each in keeping.drafts(memory, exchange, found, _SOURCE))

    def write(_: object) -> None:
        if exchanges.get(store, exchange.id) != exchange:
            return  # It has grown or gone meanwhile. If it is there, it still waits.
        lessons.drop_waiting(store, project, "exchange", exchange.id)
        lessons.put_rulings(store, project, exchange.id, [(r, stances.terms_in(r.text)) for r in rulings])
        kept = [note for source, draft in drafts if (note := keeping.keep(memory, draft, source))]
        claims = [note.id for note in kept if note.kind in overturning.CLAIMS and note.created >= exchange.at]
        for note in overturned:
            overturning.overturn(memory, note.id, exchange.at, next(iter(claims), None))
        if not any(note.kind == "pattern" for note in kept):
            _count_reminder(memory, exchange, earlier)
        if memory.settings.lessons.command and not exchange.published:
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
