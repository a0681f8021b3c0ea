"""Says which events show that someone is at work."""

from backstory.config import Settings
from backstory.model import MINUTE, Event

# Git can move and diagnostics can arrive with nobody there.
_OWN_GIT_ACTIONS = ("commit", "merge", "rebase", "push", "checkout")
_ACTIVE_KINDS = ("focus", "edit", "file_saved", "files", "command", "debug", "message", "note", "said")


def is_activity(event: Event) -> bool:
    return event.kind in _ACTIVE_KINDS or (event.kind == "git" and event.data["action"] in _OWN_GIT_ACTIONS)


def changes_something(event: Event) -> bool:
    """Looking around or running a command again changes nothing."""
    if event.kind == "git":
        return event.data["action"] != "seen"
    return event.kind in ("edit", "file_saved", "files", "debug", "message", "note", "usage")


def is_idle(settings: Settings, seconds: float) -> bool:
    """So long a gap in the activity makes a save and ends a stretch of work."""
    return seconds >= settings.saves.idle_minutes * MINUTE


def is_long_conversation(settings: Settings, messages: int) -> bool:
    """With so many messages, a stretch of work ends at the next prompt."""
    return messages >= settings.retention.compact_entries
