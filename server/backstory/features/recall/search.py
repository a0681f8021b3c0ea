"""Searches notes, chapters and recent messages, by words and by meaning at once."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from backstory.config import QUERY_CHARACTERS
from backstory.errors import Refusal
from backstory.features import notes as note_features
from backstory.features.anchors.locate import Buffers
from backstory.features.memory import Memory
from backstory.features.recall.candidates import Ranked, Search
from backstory.features.recall.periods import named_period
from backstory.features.recall.ranking import STALE
from backstory.features.recall.snippets import Snippet, snippet
from backstory.formats.json_views import note_json
from backstory.formats.text import one_line, well_formed
from backstory.formats.times import iso, parse_time
from backstory.model import Json, Note, Project
from backstory.rules.identity import context_name
from backstory.rules.terms import Passage
from backstory.store import chapters, events, notes, projects
from backstory.store.search_query import Reach


class Filters(NamedTuple):
    kind: str | None = None
    """This is a kind of note, or `note`, `chapter` or `message`."""
    context: str | None = None
    file: str | None = None
    """This path from the project's root keeps the notes on its code and whatever names it."""
    since: str | None = None
    until: str | None = None
    """Like `since`, this is a date or a period in words, which is included."""
    all_projects: bool = False


class Hit(NamedTuple):
    type: str
    id: str
    text: str
    """This is all of a note; of a chapter or a message, the part that matched."""
    score: float
    snippet: Snippet
    at: float
    project: Project | None
    """It is set when the hit is another project's."""
    note: Note | None = None
    title: str | None = None
    """This is a chapter's title, or who wrote a message."""


def hit_json(hit: Hit) -> Json:
    fields = {"type": hit.type, "id": hit.id, "text": hit.text, "score": round(hit.score, 3)}
    if hit.note:
        fields |= note_json(hit.note)
    else:
        fields |= {"created": iso(hit.at), "title" if hit.type == "chapter" else "role": hit.title}
    if hit.project:
        fields |= {"project": hit.project.name, "project_id": hit.project.id}
    return fields | {"snippet": hit.snippet.text}


_POOL = 100
# Stale notes sink, so a few more than a page are placed on their code.
_PLACED = 20
_TYPES = ("note", "chapter", "message", "commit", "doc")
_NO_FILTERS = Filters()


def recall(
    memory: Memory,
    query: str,
    *,
    limit: int | None = None,
    offset: int = 0,
    filters: Filters = _NO_FILTERS,
    open_files: Collection[str] = (),
    buffers: Buffers | None = None,
    typing: bool = False,
    by_meaning: bool = True,
) -> list[Hit]:
    """Returns the best hits first, and none when nothing is about the query.

    While `typing`, its last word may be unfinished. Hooks turn `by_meaning` off, to keep the model unloaded.
    """
    limit = memory.settings.recall.limit if limit is None else limit
    if limit < 1 or offset < 0:
        raise Refusal("The limit must be 1 or more, and the offset 0 or more")
    if len(query) > QUERY_CHARACTERS:
        raise Refusal(f"A query holds at most {QUERY_CHARACTERS:,} characters")
    end = min(offset + limit, 1_000_000)
    search = Search(memory, _reach(memory, filters), max(_POOL, 2 * end), open_files, typing, by_meaning)
    ranked = search.run(well_formed(query))
    best = list(_each_once(ranked))[: max(end, _PLACED)]
    found = note_features.placed_by_id(
        memory,
        notes.get_many(memory.store, [passage.ref for _, passage in best if passage.type == "note"]),
        buffers,
    )
    # A note can be forgotten by another process between the two reads.
    kept = [
        (score * (STALE if note and note.is_stale else 1), passage, note)
        for score, passage in best
        if (note := found.get(passage.ref)) or passage.type != "note"
    ]
    kept.sort(key=lambda entry: entry[0], reverse=True)
    return [_hit(memory, *entry, ranked.terms) for entry in kept[offset:end]]


def _each_once(ranked: Ranked) -> Iterator[tuple[float, Passage]]:
    """Shows a long text by its best part, and no message that only led to a note that is found too."""
    seen = set()
    noted = [passage.text for _, passage in ranked.passages if passage.type == "note"]
    for score, passage in ranked.passages:
        echoes = passage.type == "message" and any(text in passage.text for text in noted)
        if (passage.type, passage.ref) not in seen and not echoes:
            seen.add((passage.type, passage.ref))
            yield score, passage


def _hit(memory: Memory, score: float, passage: Passage, note: Note | None, terms: Collection[str]) -> Hit:
    elsewhere = passage.project not in (None, memory.project.id)
    return Hit(
        passage.type,
        passage.ref,
        note.text if note else passage.text,
        score,
        snippet(passage.text, terms),
        passage.at,
        projects.get(memory.store, passage.project) if passage.project and elsewhere else None,
        note,
        _title(memory, passage),
    )


def _title(memory: Memory, passage: Passage) -> str | None:
    if (
        passage.type == "message"
        and passage.ref.isdigit()
        and (event := events.get(memory.store, int(passage.ref)))
    ):
        return event.data.get("role") if event.kind == "message" else None
    if passage.type == "chapter" and (chapter := chapters.get(memory.store, passage.ref)):
        return chapter.title
    return None


def _reach(memory: Memory, filters: Filters) -> Reach:
    kind, file = filters.kind and filters.kind.strip().lower(), filters.file and well_formed(filters.file)
    return Reach(
        memory.scope,
        filters.all_projects,
        kind=(kind if kind in _TYPES else note_features.checked_kind(kind)) if kind else None,
        context=context_name(well_formed(filters.context)) if filters.context else None,
        file=file or None,
        notes_in_file=tuple(note.id for note in note_features.current(memory, path=file)) if file else (),
        since=_span(memory, filters.since)[0] if filters.since else None,
        until=_span(memory, filters.until)[1] if filters.until else None,
    )


def _span(memory: Memory, when: str) -> tuple[float, float]:
    """Returns a whole day, month or year where `when` names one, else the moment."""
    for phrase in (when.strip(), f"in {when.strip()}", f"on {when.strip()}"):
        if (period := named_period(phrase, memory.now())) and period.words == phrase:
            return period.start, period.end
    if (at := parse_time(when)) is not None:
        return at, at + 1
    raise Refusal(f"{one_line(when, 40)!r} is not a date: try 2026-03-02, yesterday or 'last week'")
