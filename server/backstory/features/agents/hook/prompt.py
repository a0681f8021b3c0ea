"""Chooses what an agent hears with a prompt: nothing at all, unless memory has something to add."""

from contextlib import suppress

from backstory.config import QUERY_CHARACTERS
from backstory.errors import StoreError
from backstory.features.agents.delivery.for_request import placed
from backstory.features.agents.hook import asking, delivering
from backstory.features.agents.hook.conversation import Conversation, Reply
from backstory.features.book import working_memory
from backstory.features.memory import Memory
from backstory.formats import agent_text
from backstory.rules import prompts
from backstory.store import notes

_RECENT = 15


def answer(memory: Memory, reply: Reply, known: Conversation) -> None:
    prompt = reply.hook.text if reply.hook.moment == "prompt" else next(delivering.prompts_so_far(memory), "")
    if topic := prompts.topic_asked(prompt):
        _answer_question(memory, reply, topic[:QUERY_CHARACTERS])
    elif prompt:
        delivering.about_prompt(memory, reply, known, prompt)
    asking.add(memory, reply, known, prompt)
    _add_news(memory, reply, known)
    if prompt:
        for text in memory.plugins.call("on_user_request", memory=memory, prompt=memory.store.redact(prompt)):
            reply.add(str(text))


def _answer_question(memory: Memory, reply: Reply, topic: str) -> None:
    from backstory.features.agents.answers import hit_entries
    from backstory.features.recall.search import recall

    found = recall(memory, topic, by_meaning=False, unasked=True, marked=False)
    # The question itself has just been stored.
    hits = [hit for hit in found if hit.note or not prompts.topic_asked(hit.text)]
    if not hits:
        reply.add("Backstory's memory has nothing in those words; its recall tool also searches by meaning.")
        return
    text, count = agent_text.listing("What memory holds about that:", hit_entries(hits, topic), reply.room)
    reply.add(text, [hit.note for hit in hits[:count] if hit.note])


def _add_news(memory: Memory, reply: Reply, known: Conversation) -> None:
    """Adds what the developer and other agents wrote, in working memory or anywhere else."""
    with suppress(StoreError):
        if working_memory.needs_attention(memory):
            working_memory.refresh(memory)
    reply.told = memory.now()
    recent = notes.current(memory.store, memory.scope, limit=_RECENT) if known.told else []
    written = [note for note in recent if note.updated > known.told and not note.is_automatic]
    reply.add_notes("New in working memory since the last prompt:", placed(memory, written), known.shown)
