"""Searching as the user types, and merging notes that are alike."""

from contextlib import suppress

from backstory.errors import BackstoryError
from backstory.features import similar_notes
from backstory.features.recall import search
from backstory.features.recall.search import Filters, hit_json
from backstory.formats.json_views import note_json
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("recall", in_order=False)
def recall(
    call: Call,
    query: str,
    limit: int | None = None,
    kind: str | None = None,
    context: str | None = None,
    file: str | None = None,
    since: str | None = None,
    until: str | None = None,
    all_projects: bool = False,
    open_files: tuple[str, ...] = (),
) -> list[Json]:
    buffers = call.buffers
    paths = set(buffers)
    for open_file in open_files:
        # A window can show files of several projects, and of none.
        with suppress(BackstoryError):
            paths.add(call.project_path(open_file))
    filters = Filters(kind, context, file and call.project_path(file), since, until, all_projects)
    hits = search.recall(
        call.memory, query, limit=limit, filters=filters, open_files=paths, buffers=buffers, typing=True
    )
    return [hit_json(hit) for hit in hits]


@command("alike", in_order=False)
def list_alike(call: Call) -> list[list[Json]]:
    return [[note_json(note) for note in pair] for pair in similar_notes.pairs(call.memory)]


@command("merge")
def merge(call: Call, id: str, into: str) -> Json:
    return note_json(similar_notes.merge(call.memory, id, into))
