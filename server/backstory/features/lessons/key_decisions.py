"""Puts lessons among a chapter's key decisions, also when they are learned after it was closed."""

from backstory.features.memory import Memory
from backstory.formats.markdown import with_code_in_spans
from backstory.formats.text import cut_at_word
from backstory.model import MINUTE, Note
from backstory.store import chapters

LABELS = {
    "decision": "",
    "architecture": "",
    "pattern": "Convention: ",
    "preference": "Preference: ",
    "discovery": "Found: ",
    "dead_end": "Dead end: ",
}
"""These kinds of note are key decisions, and have these labels."""
_MOST = 8
_CHAPTERS_SEARCHED = 20


def line_of(note: Note) -> str:
    return LABELS[note.kind] + cut_at_word(with_code_in_spans(note.text), 400)


def add(memory: Memory, note: Note, session: str) -> None:
    """An imported chapter has its lessons from the start."""
    for chapter in chapters.ended_since(
        memory.store, memory.project.id, note.created - MINUTE, _CHAPTERS_SEARCHED
    ):
        is_during = chapter.started - MINUTE <= note.created and chapter.session.endswith(session)
        if is_during and not chapter.origin and line_of(note) not in chapter.decisions:
            if len(chapter.decisions) < _MOST or note.kind == "pattern":
                chapters.put(memory.store, chapter._replace(decisions=(*chapter.decisions, line_of(note))))
            return
