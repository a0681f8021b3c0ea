"""Keeps the answers that also changed a note. `commands.notes` does that now."""

from backstory.compat.features_agents_tools import call
from backstory.features.memory import Memory


def remember(
    memory: Memory,
    text: str,
    kind: str,
    at: str,
    context: str,
    is_global: bool,
    critical: bool,
    supersedes: str,
) -> str:
    fields = {"text": text, "kind": kind, "at": at, "context": context, "supersedes": supersedes}
    return call(memory, "remember", {**fields, "global": is_global, "critical": critical})


def edit(memory: Memory, note_id: str, text: str) -> str:
    return call(memory, "edit", {"id": note_id, "text": text})


def done(memory: Memory, note_id: str) -> str:
    return call(memory, "done", {"id": note_id})
