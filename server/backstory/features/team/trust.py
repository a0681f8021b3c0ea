"""Decides whether what a repository brings may reach agents."""

from contextlib import suppress

from backstory.errors import StoreError
from backstory.features.memory import Memory
from backstory.features.team import tick
from backstory.store import decisions, state


def is_trusted(memory: Memory) -> bool:
    return bool(memory.read(decisions.TRUSTED))


def choose(memory: Memory, trusted: bool) -> None:
    with memory.store.transaction():
        memory.write(decisions.TRUSTED, trusted)
        state.bump_revision(memory.store)


def open_in_editor(memory: Memory, is_trusted_workspace: bool) -> None:
    """Has the team's notes ready for the first hover. The user's own choice outranks the editor's."""
    with suppress(StoreError), memory.store.waiting_at_most(1):  # The next beat tries again.
        if is_trusted_workspace and memory.read(decisions.TRUSTED) is None:
            choose(memory, True)
        tick.upkeep(memory)
