"""Decides which exchanges are new, however often and by whichever way they come, and lets old ones go."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.config import Retention
from backstory.features.memory import Memory
from backstory.model import DAY
from backstory.rules.identity import text_digest
from backstory.store import exchanges, turns
from backstory.store.exchanges import Exchange, Known

# A hook and the transcript date one request this far apart, and may spell it differently.
SAME_MOMENT = 2.0


class Change(NamedTuple):
    exchange: Exchange
    before: Exchange | None = None


def named(memory: Memory, exchange: Exchange) -> Exchange:
    digest = exchange.digest or text_digest(exchange.request)
    key = text_digest(f"{memory.project.id} {exchange.session} {digest} {exchange.at:.3f}")[:12]
    other = exchange.id and exchanges.get(memory.store, exchange.id)
    is_free = exchange.id and not (other and (other.project, other.digest) != (memory.project.id, digest))
    return exchange._replace(id=exchange.id if is_free else key, project=memory.project.id, digest=digest)


def changes(memory: Memory, session: Sequence[Exchange]) -> list[Change]:
    """Says what storing one session's exchanges would add or complete."""
    found, oldest = [], oldest_kept(memory)
    for exchange, twin in zip(session, twins(memory, session), strict=True):
        old = exchanges.get(memory.store, twin.id) if twin else None
        if twin is None and exchange.at >= oldest:
            found.append(Change(exchange))
        elif old and _completes(exchange, old):
            found.append(Change(exchange._replace(id=old.id), old))
    return found


def is_still_due(memory: Memory, change: Change) -> bool:
    """Another process may have stored, changed or forgotten it since the change was planned."""
    exchange, before = change
    stored = exchanges.get(memory.store, exchange.id)
    if before:
        return stored is not None and _completes(exchange, stored)
    known = exchanges.known(memory.store, exchange.project, exchange.session, [exchange.at])
    return stored is None and all((each.digest, each.at) != (exchange.digest, exchange.at) for each in known)


def _completes(new: Exchange, old: Exchange) -> bool:
    """A repository's text never replaces the user's own, and a shorter copy never a longer one."""
    if old.sealed or old.session != new.session or (new.published and not old.published):
        return False
    sizes = [(len(each.prose), len(each.files), len(each.steps)) for each in (new, old)]
    return sizes[0] > sizes[1] or (old.published and not new.published)


def twins(memory: Memory, session: Sequence[Exchange]) -> list[Known | None]:
    """Pairs each with the stored or forgotten exchange that it repeats.

    That is the nearest in time with its words, or in a forked session the one of the very same time.
    """
    if not session:
        return []
    name = session[0].session
    known = exchanges.known(memory.store, memory.project.id, name, (each.at for each in session))
    pairs = sorted(
        (other.digest != each.digest, abs(other.at - each.at), number, other)
        for number, each in enumerate(session)
        for other in known
        if _may_be_same(each, other)
    )
    found: dict[int, Known] = {}
    taken = set()
    for *_, number, other in pairs:
        if number not in found and other not in taken:
            found[number] = other
            taken.add(other)
    whole = max((each for each in known if not each.digest and each.session == name), default=None)
    return [
        found.get(number) or (whole if whole and each.at <= whole.at else None)
        for number, each in enumerate(session)
    ]


def _may_be_same(exchange: Exchange, other: Known) -> bool:
    if other.session != exchange.session:
        return (other.digest, other.at) == (exchange.digest, exchange.at)
    return other.digest == exchange.digest or (
        bool(other.digest) and abs(other.at - exchange.at) < SAME_MOMENT
    )


def oldest_kept(memory: Memory) -> float:
    """Whoever keeps raw events for less than the default wants no longer a record of what was said."""
    settings = memory.settings
    days = settings.retention.exchange_days
    is_lowered = settings.retention.event_days < vars(Retention)["event_days"].default
    if is_lowered and "retention.exchange_days" not in settings.origins:
        days = settings.retention.event_days
    return memory.now() - days * DAY


def let_go(memory: Memory) -> None:
    if old := exchanges.older_than(memory.store, memory.project.id, oldest_kept(memory)):
        turns.each(memory.store, old, lambda exchange_id: exchanges.drop(memory.store, exchange_id))
