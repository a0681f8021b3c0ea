"""Keeps what agents were given unasked, and what the user found unhelpful. It holds ids, and no words."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from backstory.features.memory import Memory
from backstory.store import decisions, state
from backstory.store.state import Key

Why = Literal["request", "file", "edit", "placed"]

_MOST = 200
_LOG = Key[list[tuple[float, str, str, str, Why, str]]]("delivery.log", [], "project")


class Delivery(NamedTuple):
    at: float
    session: str
    type: str
    id: str
    why: Why
    path: str


def add(memory: Memory, given: Iterable[Delivery]) -> None:
    redact = memory.store.redact
    new = [each._replace(session=redact(each.session), path=redact(each.path)) for each in given]
    with memory.store.transaction():
        memory.write(_LOG, [*memory.read(_LOG), *new][-_MOST:])


def newest_first(memory: Memory) -> list[Delivery]:
    return [Delivery(*row) for row in reversed(memory.read(_LOG))]


def unhelpful(memory: Memory) -> list[str]:
    return memory.read(decisions.UNHELPFUL)


def mark(memory: Memory, id: str, *, is_unhelpful: bool) -> None:
    with memory.store.transaction():
        others = [each for each in unhelpful(memory) if each != id]
        memory.write(decisions.UNHELPFUL, [*others, id] if is_unhelpful else others)
        state.bump_revision(memory.store)  # The brief that stands by is written anew.
