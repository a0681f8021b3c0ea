"""Adds the user's later corrections to the backstory of code, which history alone cannot know."""

from backstory.features.history.why import Why, WhyNote, WhySource
from backstory.features.lessons.corrections import correction_of
from backstory.features.memory import Memory
from backstory.formats.json_views import note_from_json
from backstory.formats.times import from_iso, iso


def add_corrections(memory: Memory, found: Why) -> None:
    """As in a search, it looks at conversations, commits and disputed notes."""
    for note in found["notes"]:
        if note_from_json(note).is_disputed:
            _correct(memory, note, [])
    for source in found["sources"]:
        if source["type"] != "doc":
            _correct(memory, source, source["files"])


def _correct(memory: Memory, said: WhyNote | WhySource, paths: list[str]) -> None:
    if later := correction_of(memory, said["id"], said["text"], from_iso(said["created"]), paths):
        said["correction"] = {"text": later.text, "at": iso(later.at)}
