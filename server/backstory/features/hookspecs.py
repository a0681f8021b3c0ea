"""Declares the hooks that a plugin can answer. It marks its functions with `hookimpl`."""

from pluggy import HookimplMarker, HookspecMarker

from backstory.features.book.retention import Strategy
from backstory.features.memory import Memory
from backstory.rules.evidence import ContextRule
from backstory.rules.triggers import Trigger

hookspec = HookspecMarker("backstory")
hookimpl = HookimplMarker("backstory")


@hookspec
def on_session_start(memory: Memory) -> str | None:
    """An editor window or an agent's session began. Text that is returned reaches the agent."""


@hookspec
def on_context_warning(memory: Memory, percent: int) -> None:
    """An agent's window is filling up."""


@hookspec
def on_session_end(memory: Memory) -> None:
    """An editor window or an agent's session ended."""


@hookspec
def on_user_request(memory: Memory, prompt: str) -> str | None:
    """The user sent an agent a prompt. Text that is returned reaches the agent."""


@hookspec
def register_triggers() -> list[Trigger] | None:
    """More moments that deserve a save."""


@hookspec
def register_context_rules() -> list[ContextRule] | None:
    """More evidence for contexts."""


@hookspec
def register_compaction_strategies() -> list[Strategy] | None:
    """Gives more to do whenever the store is tidied."""
