"""Withdraws what was stored of turns that the user has since rewound."""

from collections.abc import Sequence
from itertools import takewhile

from backstory.features import notes
from backstory.features.agents.hook.conversation import Conversation, digest
from backstory.features.history.exchanges.erasing import Quotations
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.formats.transcripts.turns import Turn
from backstory.model import RULE, Event, Note
from backstory.store import events, exchanges
from backstory.store import notes as stored_notes

_FROM_CONVERSATION = (RULE, "auto:conversation", "auto:model")
_MOST = 1000
_CLOCKS_DIFFER = 60
# A long message is stored without its middle.
_OPENING = 200


def withdraw(memory: Memory, known: Conversation, withdrawn: Sequence[Turn], new: Sequence[Turn]) -> None:
    """A note stays if the user asked for it, or if it was also said before the branch or after it."""
    if not withdrawn:
        return
    latest = events.latest(memory.store, memory.project.id, "message", _MOST)
    stored = [event for event in reversed(latest) if event.session == memory.session]
    dropped = _drop_messages(memory, known, stored, withdrawn)
    since = min((each.at for each in dropped or withdrawn if each.at), default=memory.now())
    had_todos = any(turn.kind in ("todos", "todo") for turn in withdrawn)
    for note in stored_notes.touched(
        memory.store, memory.project.id, since - _CLOCKS_DIFFER, memory.now(), _MOST
    ):
        is_todo = had_todos and note.source == "auto:todo" and note.extra.get("session") == memory.session
        is_taken_back = note.is_automatic and _was_rewound(
            memory, note, withdrawn, [*map(_as_turn, stored), *new]
        )
        if (note.created >= since and is_todo) or is_taken_back:
            stored_notes.remove(memory.store, note.id)
        elif is_todo and note.status == "done" and note.updated >= since:
            extra = note.extra.copy()
            extra.pop("dropped", None)
            notes.change(memory, note._replace(status="current", extra=extra))
    if dropped:
        from backstory.features.book import scrub

        scrub.drop_rewound(memory, [_as_turn(event).text for event in dropped], since)


def stored_after(memory: Memory, kept: Sequence[Turn], until: float) -> list[Turn]:
    """Gives the session's messages up to that time which follow the last of those that are `kept`."""
    openings = {
        _opening(memory.store.redact(turn.text)) for turn in kept if turn.kind in ("user", "assistant")
    }
    latest = events.latest(memory.store, memory.project.id, "message", _MOST)
    said = (_as_turn(e)._replace(at=e.at) for e in latest if e.session == memory.session and e.at <= until)
    gone = list(takewhile(lambda turn: _opening(turn.text) not in openings, said))[::-1]
    # Events do not say whether these turns changed the todo list, so they are taken to have.
    return [*gone, Turn("todos", at=gone[0].at)] if gone else []


def _drop_messages(
    memory: Memory, known: Conversation, stored: list[Event], withdrawn: Sequence[Turn]
) -> list[Event]:
    """People often send a rewound prompt again, so of several alike the nearest in time goes."""
    dropped = []
    openings = {event.id: _opening(_as_turn(event).text) for event in stored}
    for turn in withdrawn:
        opening = _opening(memory.store.redact(turn.text)) if turn.kind in ("user", "assistant") else None
        if alike := [e for e in stored if openings[e.id] == opening and _as_turn(e).kind == turn.kind]:
            dropped.append(min(alike, key=lambda event: abs(event.at - (turn.at or 0))))
            stored.remove(dropped[-1])
            events.drop(memory.store, dropped[-1].id)
            if digest(turn.text) in known.messages:
                known.messages.remove(digest(turn.text))
    return dropped


def _as_turn(event: Event) -> Turn:
    return Turn(event.data["role"], event.data["text"]) if event.kind == "message" else Turn("system")


def _opening(text: str) -> str:
    return one_line(text[: _OPENING * 4])[:_OPENING]


def _was_rewound(memory: Memory, note: Note, withdrawn: Sequence[Turn], standing: Sequence[Turn]) -> bool:
    """A lesson leaves with its exchange, or with the words that it quotes."""
    if note.source not in _FROM_CONVERSATION or Quotations(turn.text for turn in standing).has_all_of(
        note.text
    ):
        return False
    source = note.extra.get("from")
    is_gone = source is not None and exchanges.get(memory.store, source) is None
    return is_gone or Quotations(memory.store.redact(turn.text) for turn in withdrawn).has_all_of(note.text)
