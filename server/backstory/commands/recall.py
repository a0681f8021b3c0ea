"""Searching memory, keeping its index, and merging notes that are alike."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.commands.tools import tool
from backstory.errors import Refusal
from backstory.features import similar_notes
from backstory.features.agents import answers
from backstory.features.recall import by_meaning, checks, search
from backstory.formats.json_views import NoteJson, note_json


class _Found(TypedDict):
    score: float
    snippet: str
    marks: list[tuple[int, int]]
    """They say where the query's words start and end in the snippet, in characters."""
    project: NotRequired[str]
    project_id: NotRequired[str]


class NoteHit(NoteJson, _Found):
    type: Literal["note"]


class _Passage(_Found):
    id: str
    text: str
    created: str


class ChapterHit(_Passage):
    type: Literal["chapter"]
    title: str


class MessageHit(_Passage):
    type: Literal["message"]
    role: str


Hit = NoteHit | ChapterHit | MessageHit


class Indexed(TypedDict):
    model: str | None
    embedded: int


@command("recall", in_order=False)
def recall(
    call: Call,
    query: str,
    *,
    limit: Annotated[int | None, Arg("The most hits to give.", "N", least=1, agent="")] = None,
    kind: Annotated[
        str | None, Arg("Only this kind of note, or only: note, chapter, message.", "KIND", agent="")
    ] = None,
    context: Annotated[str | None, Arg("Only this context.")] = None,
    file: Annotated[
        str | None, Arg("Only notes on this file's code, and what names it.", agent="Only about this file")
    ] = None,
    since: Annotated[
        str | None, Arg("Only from then on: 2026-03-02, yesterday, 'last week'.", "WHEN")
    ] = None,
    until: Annotated[str | None, Arg("Only up to and including then.", "WHEN")] = None,
    all_projects: Annotated[bool, Arg("Search every project's memory.", agent="")] = False,
    open_files: Annotated[tuple[str, ...], Arg(only="editor")] = (),
) -> list[Hit]:
    """Search notes, chapters and recent messages by words and by meaning, best first."""
    buffers = call.buffers
    paths = set(buffers)
    for open_file in open_files:
        # A window can show files of several projects, and of none.
        with suppress(Refusal):
            paths.add(call.project_path(open_file))
    path = call.project_path(file) if file else None
    filters = search.Filters(kind, context, path, since, until, all_projects)
    hits = search.recall(
        call.memory,
        query,
        limit=limit,
        filters=filters,
        open_files=paths,
        buffers=buffers,
        typing=call.in_editor,
    )
    return [cast(Hit, search.hit_json(hit) | {"marks": list(hit.snippet.marks)}) for hit in hits]


@tool("recall", recall, read_only=True)
def recall_tool(
    call: Call, query: str = "", offset: Annotated[int, Arg(agent="For the next page")] = 0, **filters: Any
) -> str:
    """Search notes and past work, best first. A note's id gives all of it; no query lists notes."""
    return answers.recall(call.memory, query, offset=offset, **filters)


@command("index", only="terminal")
def index(call: Call, *, rebuild: Annotated[bool, Arg("Index everything anew.")] = False) -> Indexed:
    """Fetch the embedding model if needed, and bring the search index up to date."""
    from backstory.features.history.exchanges import published

    memory = call.memory
    if rebuild:
        checks.rebuild(memory)
    with call.progress() as progress:
        published.catch_up(memory, progress=partial(progress, "Reading sessions"))
    if not memory.settings.recall.by_meaning:
        return {"model": None, "embedded": 0}
    with call.progress() as progress:
        embedded = by_meaning.index(memory, partial(progress, "Indexing"))
    return {"model": memory.settings.recall.model, "embedded": embedded}


@command("alike", in_order=False)
def list_alike(call: Call) -> list[tuple[NoteJson, NoteJson]]:
    """List the pairs of notes that say nearly the same."""
    return [(note_json(one), note_json(other)) for one, other in similar_notes.pairs(call.memory)]


@command("merge", writes=True)
def merge(call: Call, id: str, *, into: Annotated[str, Arg("The note whose words stay.", "ID")]) -> NoteJson:
    """Merge a note into another, which gains its code, context and criticality and keeps it as history."""
    return note_json(similar_notes.merge(call.memory, id, into))
