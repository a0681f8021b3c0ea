"""Import and export. Their features load late, to keep other commands quick."""

from typing import Annotated, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command


class Skip(TypedDict):
    where: str
    why: str


class _Report(TypedDict):
    imported: int
    skipped: list[Skip]
    notes: int
    chapters: int
    contexts: int
    exchanges: int


class Imported(_Report):
    id: str | None
    """`import.undo` takes it. It is null when nothing was written."""
    updated: int
    unchanged: int
    formats: list[str]
    other_projects: list[str]
    summary: str
    preview: list[str]
    dry_run: bool
    backup: str | None


class Exported(_Report):
    path: str
    format: str


class Undone(TypedDict):
    undone: int
    skipped: list[Skip]
    path: str
    at: str


class Source(TypedDict):
    path: str
    format: str
    description: str


@command("import", writes=True, in_order=False)
def import_path(
    call: Call,
    path: Annotated[str, Arg(is_path=True)],
    *,
    dry_run: Annotated[bool, Arg("Show what would be imported, and change nothing.")] = False,
    project: Annotated[
        str | None, Arg("Of a source that covers several projects, bring this one here.", "NAME")
    ] = None,
) -> Imported:
    """Import a file or folder of notes, or another tool's memory."""
    from backstory.features.imports import run

    with call.progress() as progress:
        report = run.import_path(
            call.memory, call.file(path), dry_run=dry_run, project=project, progress=progress
        )
    return cast(Imported, report)


@command("import.find", only="editor", in_order=False)
def find_sources(call: Call) -> list[Source]:
    """List what could be imported for this project."""
    from backstory.features.imports import discovery

    return cast(list[Source], discovery.find(call.memory))


@command("import.undo", only="editor", in_order=False)
def undo_import(call: Call, id: str | None = None) -> Undone:
    """Take back an import, by default the latest."""
    from backstory.features.imports import run

    with call.progress() as progress:
        return cast(Undone, run.undo(call.memory, progress, id))


_FORMAT = "By default markdown for a .md file, ai-memory for a folder, and otherwise jsonl."


@command("export", in_order=False)
def export(
    call: Call,
    path: Annotated[str, Arg(is_path=True)],
    *,
    format: Annotated[str | None, Arg(_FORMAT, choices=("jsonl", "markdown", "ai-memory"))] = None,
) -> Exported:
    """Write this project's memory and the global notes to PATH. Only jsonl holds everything."""
    from backstory.features import exports

    return cast(Exported, exports.export(call.memory, call.file(path), format))
