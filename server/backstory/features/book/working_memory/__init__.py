"""Working memory: the session-context.md of a checkout, which people and agents may edit."""

from backstory.features.book.working_memory.location import (
    NAME,
    checkout_folder,
    needs_attention,
    path,
    written,
)
from backstory.features.memory import Memory

__all__ = ["NAME", "checkout_folder", "needs_attention", "path", "refresh", "written"]


def refresh(memory: Memory) -> None:
    from backstory.features.book.working_memory import write as working_memory_write

    working_memory_write.rewrite(memory)
