"""Offers all that a plugin needs to import. docs/plugins.md shows it in use."""

from backstory.errors import BackstoryError
from backstory.features.book.retention import Strategy
from backstory.features.hookspecs import hookimpl
from backstory.features.memory import Memory
from backstory.features.notes import current as current_notes
from backstory.features.notes import done as finish_task
from backstory.features.notes import edit as edit_note
from backstory.features.notes import find as find_note
from backstory.features.notes import remember
from backstory.model import Chapter, Checkout, Context, Event, EventKind, Note, Place, Project, Save
from backstory.rules.evidence import ContextRule
from backstory.rules.triggers import Trigger

__all__ = [
    "BackstoryError",
    "Chapter",
    "Checkout",
    "Context",
    "ContextRule",
    "Event",
    "EventKind",
    "Memory",
    "Note",
    "Place",
    "Project",
    "Save",
    "Strategy",
    "Trigger",
    "current_notes",
    "edit_note",
    "find_note",
    "finish_task",
    "hookimpl",
    "remember",
]
