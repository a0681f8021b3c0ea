"""Whether what a repository brings may reach agents."""

from contextlib import suppress

from backstory.errors import StoreError
from backstory.features.memory import Memory
from backstory.features.team import tick
from backstory.store import state


def is_trusted(memory: Memory) -> bool:
    return bool(memory.project_state("trusted"))


def choose(memory: Memory, trusted: bool) -> None:
    with memory.store.transaction():
        memory.put_project_state("trusted", trusted)
        state.bump_revision(memory.store)


def open_in_editor(memory: Memory, is_trusted_workspace: bool) -> None:
    """Has the team's notes ready for the first hover. The user's own choice outranks the editor's."""
    with suppress(StoreError), memory.store.waiting_at_most(1):  # The next beat tries again.
        if is_trusted_workspace and memory.project_state("trusted") is None:
            choose(memory, True)
        tick.upkeep(memory)
