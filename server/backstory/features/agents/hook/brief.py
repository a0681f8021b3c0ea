"""Writes what an agent reads first: at the start of a session, and again once it has compacted."""

import shlex
from pathlib import Path

from backstory.errors import BackstoryError
from backstory.features.agents.hook.conversation import Reply
from backstory.features.book import stretches
from backstory.features.book.brief import brief
from backstory.features.book.tasks import of_reader
from backstory.features.memory import Memory
from backstory.formats import agent_text, markdown
from backstory.formats.loose_json import mappings
from backstory.formats.text import cut_middle
from backstory.model import RULE
from backstory.store import events, lessons
from backstory.workspace.files import size_of

_REQUESTS = 3
_TASKS = 15
_RULES = 100
_OPENING = "This conversation was compacted. What follows is Backstory's own record of it."


def at_start(memory: Memory, reply: Reply) -> None:
    """Replaces what the reply held."""
    draft = Reply(reply.hook)
    draft.add(brief(memory, max_bytes=draft.room))
    reply.blocks = draft.blocks
    _note_rules(memory, reply)


def _note_rules(memory: Memory, reply: Reply) -> None:
    """A rule that stands in the brief need not come again with a prompt."""
    text, rules = "\n".join(reply.blocks), lessons.with_source(memory.store, memory.project.id, RULE, _RULES)
    reply.note_shown(rule for rule in rules if rule.text in text)


def after_compaction(memory: Memory, reply: Reply) -> None:
    reply.add(brief(memory, max_bytes=reply.room * 2 // 5))
    _note_rules(memory, reply)
    rest, room = reply.blocks, reply.room
    # A long transcript can take more time than is left, so the store's shorter answer is put ready first.
    reply.blocks = [_from_store(memory, room), *rest]
    if summary := _from_transcript(memory, reply, room):
        reply.blocks = [summary, *rest]


def _from_store(memory: Memory, room: int) -> str:
    messages = events.latest(memory.store, memory.project.id, "message", 200)
    said = (event.data for event in messages if event.kind == "message" and event.session == memory.session)
    own = [message["text"] for message in said if message["role"] == "user"]
    requests = [markdown.fenced(cut_middle(text, room // 10)) for text in own[:_REQUESTS]]
    asked, _ = agent_text.listing("## The latest requests, newest first", requests, room * 3 // 5)
    tasks = of_reader(memory, stretches.load(memory), _TASKS)
    to_do, _ = agent_text.listing(
        "## Open tasks", [agent_text.note_entry(task, 200) for task in tasks], room // 4
    )
    whole = "`backstory chapter list` has the rest."
    return "\n\n".join(
        filter(None, (f"{_OPENING} {whole}", asked if requests else "", to_do if tasks else ""))
    )


def _from_transcript(memory: Memory, reply: Reply, room: int) -> str:
    from backstory.features.summary import hand_back

    hook = reply.hook
    if hook.messages and hook.host == "opencode":
        transcript: Path | list[dict[str, object]] = mappings(hook.messages)
        command = f"opencode export {shlex.quote(hook.session)} > FILE, then backstory compact FILE"
    elif hook.has_readable_transcript and size_of(hook.transcript):
        transcript, command = Path(hook.transcript), f"backstory compact {shlex.quote(hook.transcript)}"
    else:
        return ""
    opening = f"{_OPENING} For the whole of it: {command}\n\n"
    try:
        summary = agent_text.within(
            room - agent_text.size(opening),
            lambda most_bytes: hand_back(memory.settings, transcript, most_bytes),
        )
    except BackstoryError as problem:
        memory.log(f"hook {hook.host}", problem)
        return ""
    return opening + summary.strip() if summary.strip() else ""
