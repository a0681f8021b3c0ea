"""Searching memory, keeping its index, and merging notes that are alike."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.commands.places import area_named
from backstory.commands.tools import tool
from backstory.errors import Refusal
from backstory.features import similar_notes
from backstory.features.agents import answers
from backstory.features.agents.delivery import preparing
from backstory.features.history import reading
from backstory.features.history.views import CommitJson, DocJson
from backstory.features.recall import by_meaning, checks, search
from backstory.features.recall.hit import whole
from backstory.formats.json_views import Correction, NoteJson, note_json


class _Found(TypedDict):
    score: float
    snippet: str
    marks: list[tuple[int, int]]
    """They say where the query's words start and end in the snippet, in characters."""
    project: NotRequired[str]
    project_id: NotRequired[str]
    unsure: NotRequired[bool]
    """Nothing matched clearly, and this is one of the nearest."""
    correction: NotRequired[Correction]
    """This is the user's latest word against it."""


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
    """This says who wrote the part that matched."""
    request: str
    files: NotRequired[list[str]]
    session: NotRequired[str]
    published: NotRequired[bool]


class CommitHit(CommitJson, _Found):
    title: str
    removed: NotRequired[str]
    """The commit took this name, which the question asks about, out of the code."""


class DocHit(DocJson, _Found):
    pass


Hit = NoteHit | ChapterHit | MessageHit | CommitHit | DocHit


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
        str | None,
        Arg("Only this kind of note, or only: note, chapter, message, commit, doc.", "KIND", agent=""),
    ] = None,
    context: Annotated[str | None, Arg("Only this context.")] = None,
    file: Annotated[
        str | None,
        Arg(
            "Only this folder, file or FILE:LINE[-LINE].",
            agent="Only about this file",
        ),
    ] = None,
    since: Annotated[
        str | None, Arg("Only from then on: 2026-03-02, yesterday, 'last week'.", "WHEN")
    ] = None,
    until: Annotated[str | None, Arg("Only up to and including then.", "WHEN")] = None,
    all_projects: Annotated[bool, Arg("Search every project's memory.", agent="")] = False,
    nearest: Annotated[
        bool, Arg("When nothing matches clearly, give the nearest few, marked unsure.")
    ] = False,
    open_files: Annotated[tuple[str, ...], Arg(only="editor")] = (),
) -> list[Hit]:
    """Search notes, chapters, conversations, commits and documents, best first."""
    path, lines = area_named(call, file) if file else (None, None)
    buffers = call.buffers
    paths = set(buffers)
    for open_file in open_files:
        # A window can show files of several projects, and of none.
        with suppress(Refusal):
            paths.add(call.project_path(open_file))
    filters = search.Filters(kind, context, path, since, until, all_projects, lines=lines)
    hits = search.recall(
        call.memory,
        query,
        limit=limit,
        filters=filters,
        open_files=paths,
        buffers=buffers,
        typing=call.in_editor,
        nearest=nearest,
    )
    return list(map(_json, hits))


@command("show")
def show(call: Call, id: str) -> Hit:
    """Print a whole note, chapter, exchange, commit or document."""
    if not call.in_editor:
        reading.catch_up_briefly(call.memory)
    found = whole(call.memory, id, call.buffers)
    if found.note:
        call.show(found.text)
    return _json(found)


def _json(hit: search.Hit) -> Hit:
    return cast(Hit, search.hit_json(hit) | {"marks": list(hit.snippet.marks)})


@tool("recall", recall, read_only=True)
def recall_tool(
    call: Call, query: str = "", offset: Annotated[int, Arg(agent="For the next page")] = 0, **filters: Any
) -> str:
    """Search notes, past chats, commits and docs. A hit's id gives all of it; no query lists notes."""
    return answers.recall(call.memory, query, offset=offset, **filters)


@command("index", only="terminal")
def index(call: Call, *, rebuild: Annotated[bool, Arg("Index everything anew.")] = False) -> Indexed:
    """Fetch the embedding model if needed, and bring the search index up to date."""
    from backstory.features.history.exchanges import published
    from backstory.features.lessons import learning

    memory = call.memory
    if rebuild:
        checks.rebuild(memory)
    with call.progress() as progress:
        reading.read_all(memory, progress)
        published.catch_up(memory, progress=partial(progress, "Reading sessions"))
    has_model = memory.settings.recall.by_meaning and not by_meaning.missing_libraries()
    try:
        if has_model:
            by_meaning.fetched(memory, show_progress=True)
    finally:
        # Both steps are better with the model, and both must be done without it.
        with call.progress() as progress:
            learning.finish(memory, partial(progress, "Learning"))
        preparing.catch_up(memory)
    if not has_model:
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
