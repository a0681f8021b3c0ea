from backstory.features.contexts import tick
from backstory.features.contexts.leadership import Leadership
from backstory.features.memory import Memory
from backstory.model import ContextStatus


def end(memory: Memory, running: Leadership, name: str, status: ContextStatus, at: float) -> None:
    tick.end(memory, running, name, status, at)
