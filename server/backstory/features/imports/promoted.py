"""Tells what `promote` wrote into a file of instructions, so that it does not come back as a new note."""

import html
import re
from collections.abc import Callable

from backstory.features.memory import Memory
from backstory.formats.markup import heading_key
from backstory.rules.identity import text_digest
from backstory.store import imports, notes


def written_by_us(memory: Memory) -> Callable[[str], bool]:
    """The test takes a list item. Its note may since have been reworded, superseded or forgotten."""
    store, project = memory.store, memory.project.id
    own = imports.promoted_notes(store)
    said = {
        _words(text)
        for note in own
        for text in (note.text, *(w.text for w in notes.wordings(store, note.id)))
    }
    forgotten = {
        mark.digest for mark in notes.tombstones(store) if mark.project in (project, None) and not mark.origin
    }

    def is_ours(item: str) -> bool:
        forms = {item, re.sub(r"\s+\(`[^`]*`\)$", "", item)}
        plain = (re.sub(r"\\([^\w\s]|_)", r"\1", form) for form in forms)
        return any(_words(form) in said or text_digest(form) in forgotten for form in plain)

    return is_ours


def _words(text: str) -> str:
    return heading_key(html.unescape(text))
