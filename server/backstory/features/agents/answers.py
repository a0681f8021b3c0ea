"""Words what the tools answer, briefly and with each note's text and id."""

from contextlib import suppress

from backstory import keep_released_names
from backstory.errors import BackstoryError
from backstory.features import notes
from backstory.features.book import promote_queue
from backstory.features.memory import Memory
from backstory.features.recall import search
from backstory.features.recall.search import Filters, Hit
from backstory.formats import agent_text, markdown
from backstory.formats.agent_text import note_entry
from backstory.formats.times import day
from backstory.model import Note

keep_released_names(__name__)

_PAGE_BYTES = 8000
_ENTRY_CHARACTERS = 600
_WHOLE_CHARACTERS = 6000


def recall(
    memory: Memory,
    query: str,
    kind: str | None,
    file: str | None,
    limit: int | None,
    offset: int,
    all_projects: bool,
) -> str:
    if note := _named(memory, query):
        return _whole(note, offset)
    limit, path = limit or memory.settings.recall.limit, memory.project_path(file) if file else None
    # One more than a page shows whether there is another.
    if query.strip():
        filters = Filters(kind or None, file=path, all_projects=all_projects)
        entries = list(
            map(hit_entry, search.recall(memory, query, limit=limit + 1, offset=offset, filters=filters))
        )
    else:
        listed = notes.current(memory, path=path, kind=kind or None)[offset : offset + limit + 1]
        entries = [note_entry(note, _ENTRY_CHARACTERS) for note in listed]
    count = min(limit, agent_text.fitting(entries, _PAGE_BYTES))
    more = [f"More: offset={offset + count}"] if count < len(entries) else []
    return "\n".join(entries[:count] + more) or "Nothing found."


def hit_entry(hit: Hit) -> str:
    project = f" (project {hit.project.name})" if hit.project else ""
    if hit.note:
        return note_entry(hit.note, _ENTRY_CHARACTERS) + project
    label = ", ".join(filter(None, (hit.type, hit.title, day(hit.at))))
    return markdown.bullet(f"[{label}] {agent_text.shortened(hit.text, _ENTRY_CHARACTERS)}{project}")


def saved(note: Note, given: str, contradicts: list[Note], alike: list[Note]) -> str:
    lines = [receipt("Saved", note, given)]
    for heading, others in (("It seems to contradict", contradicts), ("It is much like", alike)):
        if others:
            lines += [f"{heading} these. To replace one, send it again with supersedes:"]
            lines += [note_entry(other, 200) for other in others]
    return "\n".join(lines)


def propose(memory: Memory, note_id: str, target: str | None) -> str:
    note, target = promote_queue.propose(memory, note_id, target)
    return receipt(f"Proposed for {target}; the developer decides with `backstory checkpoint`", note)


def receipt(verb: str, note: Note, given: str = "") -> str:
    redacted = given and notes.was_redacted(given, note)
    return f"{verb}{', with a secret redacted' if redacted else ''}:\n{note_entry(note, 200)}"


def _named(memory: Memory, query: str) -> Note | None:
    with suppress(BackstoryError):
        note = notes.find(memory, query[:100])
        if note.id == query.strip().lower() and note.status == "current":
            return notes.placed(memory, note)
    return None


def _whole(note: Note, offset: int) -> str:
    end = offset + _WHOLE_CHARACTERS
    more = f"\nMore: offset={end}" if end < len(note.text) else ""
    return note_entry(note._replace(text=note.text[offset:end]), _WHOLE_CHARACTERS) + more
