"""Makes exchanges of the events that hooks record. A tick does it, so no prompt waits for it."""

from collections.abc import Sequence
from itertools import chain
from threading import Event as Stop

from backstory.features.history.exchanges import keeping, steps
from backstory.features.memory import Memory
from backstory.features.tracking.pauses import paused_times
from backstory.formats.transcripts.turns import Turn
from backstory.model import Event
from backstory.store import events, exchanges, search_index
from backstory.store.exchanges import Exchange, Step
from backstory.store.state import Key
from backstory.workspace import git

_CURSOR = Key[int]("exchanges_cursor", 0, "project")
"""It starts at the first event, so the messages of a store from before exchanges become exchanges too."""
_EVENTS_AT_ONCE = 300
_BRANCH_KNOWN_SECONDS = 3600


def upkeep(memory: Memory) -> bool:
    """Reads a part of the new events, and says whether more are waiting."""
    if not _is_worth_a_write(memory):
        return False
    with memory.store.transaction():
        new = _unread(memory, _EVENTS_AT_ONCE)
        for name in dict.fromkeys(event.session for event in new):
            session = _Session(memory, name)
            for event in new:
                if event.session == name:
                    session.take(event)
            session.store()
        is_more = len(new) == _EVENTS_AT_ONCE
        memory.write(_CURSOR, new[-1].id if is_more else events.last_id(memory.store))
    return is_more


def _is_worth_a_write(memory: Memory) -> bool:
    """The cursor passes other events only now and then, so that they are not searched at every tick."""
    return events.last_id(memory.store) - memory.read(_CURSOR) > _EVENTS_AT_ONCE or bool(_unread(memory, 1))


def catch_up(memory: Memory, stop: Stop | None = None) -> None:
    while not (stop and stop.is_set()) and upkeep(memory):
        pass


def _unread(memory: Memory, most: int) -> list[Event]:
    return events.of_conversations(memory.store, memory.project.id, memory.read(_CURSOR), most)


def exchange_of(memory: Memory, event: Event) -> str | None:
    """Returns the id of the exchange that holds a message."""
    if event.kind != "message":
        return None
    upkeep(memory)
    session = _Session(memory, event.session)
    found = (session.open_at(at) for at in (event.data.get("at", event.at), event.at))
    return next((each.id for each in found if each and event.data["text"].strip() in each.text), None)


def amend(memory: Memory, turns: Sequence[Turn], withdrawn: Sequence[Turn]) -> None:
    """Adds what only a transcript tells: where the user objected, and which requests were rewound."""
    was_paused = paused_times(memory)
    objections = [
        step
        for turn in turns
        if not was_paused(turn.at) and (step := steps.objection(turn, turn.at or memory.now()))
    ]
    rewound = [turn for turn in withdrawn if turn.kind == "user"]
    if not (objections or rewound):
        return
    with memory.store.transaction():
        upkeep(memory)
        session = _Session(memory, memory.session)
        for step in objections:
            if exchange := session.open_at(step.at):
                session.add(exchange, step)
        session.store()
        requests = [session.new(turn.text, turn.at or memory.now()) for turn in rewound]
        for twin in keeping.twins(memory, requests):
            if twin and twin.id:
                exchanges.drop(memory.store, twin.id)


class _Session:
    """Holds one conversation's changed exchanges, so that each is indexed once for many events."""

    def __init__(self, memory: Memory, conversation: str) -> None:
        self._memory = memory
        self._host, _, self._name = (
            conversation.partition(":") if ":" in conversation else ("", "", conversation)
        )
        self._known = exchanges.known(memory.store, memory.project.id, self._name)
        self._changed: dict[str, Exchange] = {}

    def take(self, event: Event) -> None:
        memory = self._memory
        if event.kind == "edit" and event.path:
            self._add_edit(steps.edit(memory, event.path, event.data.get("diff", ""), event.at))
        elif event.kind == "message":
            # Before there were exchanges, a message was indexed by itself.
            search_index.drop(memory.store, "message", str(event.id))
            text, at = event.data.get("text", "").strip(), min(event.data.get("at", event.at), event.at)
            # What the user types comes from a hook, and an answer to a form only from the transcript.
            is_answer = "at" in event.data and text.startswith(steps.QUOTED_QUESTION) and self.open_at(at)
            if event.data.get("role") == "user" and is_answer:
                self._add_prose(Step("answer", at, text), event.checkout)
            elif event.data.get("role") == "user":
                self._begin(text, at if at >= keeping.oldest_kept(memory) else event.at, event.checkout)
            elif text:
                self._add_prose(Step("prose", at if self.open_at(at) else event.at, text), event.checkout)

    def new(self, request: str, at: float) -> Exchange:
        request = steps.words(self._memory, request)
        return keeping.named(self._memory, Exchange("", "", self._name, self._host, at, request))

    def _begin(self, request: str, at: float, checkout: int) -> Exchange | None:
        """An import may have been first."""
        exchange = self.new(request, at)
        if any(
            each.digest == exchange.digest and abs(each.at - at) < keeping.SAME_MOMENT for each in self._known
        ):
            return None
        while (last := self.open_at(exchange.at)) and last.at == exchange.at:
            exchange = self.new(request, exchange.at + 0.001)
        self._changed[exchange.id] = exchange._replace(branch=self._branch(checkout, at))
        return self._changed[exchange.id]

    def _branch(self, checkout: int, at: float) -> str | None:
        memory = self._memory
        is_now = checkout == memory.checkout.id and abs(memory.now() - at) < _BRANCH_KNOWN_SECONDS
        return git.head(memory.checkout.git_dir).branch if is_now else None

    def open_at(self, at: float) -> Exchange | None:
        at += keeping.SAME_MOMENT / 100
        stored = exchanges.open_at(self._memory.store, self._memory.project.id, self._name, at)
        begun = [each for each in self._changed.values() if each.at <= at]
        return max([*begun, *([stored] if stored else [])], key=lambda each: each.at, default=None)

    def _add_prose(self, step: Step, checkout: int) -> None:
        exchange = self.open_at(step.at)
        if self._is_forgotten(exchange, step.at):
            return
        if exchange is None or self._has_paused(exchange, step.at):
            exchange = self._begin("", step.at, checkout)
        if exchange and all(step.text != other.text for other in exchange.steps):
            self.add(exchange, step)

    def _add_edit(self, step: Step) -> None:
        exchange = self.open_at(step.at)
        if exchange is None or self._is_forgotten(exchange, step.at) or self._has_paused(exchange, step.at):
            return
        near = (other for other in exchange.steps if abs(other.at - step.at) < keeping.SAME_MOMENT)
        if any(
            (other.path, other.added, other.removed) == (step.path, step.added, step.removed)
            for other in near
        ):
            return
        recent = {each.id: each for each in exchanges.before(self._memory.store, exchange, steps.UNDO_REACH)}
        recent |= self._changed | {exchange.id: exchange}
        earlier = sorted(
            chain.from_iterable(each.steps for each in recent.values()), key=lambda each: -each.at
        )
        self.add(exchange, steps.with_undoing(step, earlier))

    def _is_forgotten(self, exchange: Exchange | None, at: float) -> bool:
        return any(not each.id and (exchange.at if exchange else 0) < each.at <= at for each in self._known)

    def _has_paused(self, exchange: Exchange, at: float) -> bool:
        """What follows a pause may answer a request that was made in it."""
        since_request, since_step = (paused_times(self._memory, since)(None) for since in (exchange.at, at))
        return since_request and not since_step

    def add(self, exchange: Exchange, step: Step) -> None:
        ordered = sorted([*exchange.steps, step], key=lambda each: each.at)
        self._changed[exchange.id] = exchange._replace(steps=steps.bounded(ordered))

    def store(self) -> None:
        for exchange in self._changed.values():
            exchanges.put(self._memory.store, exchange)
