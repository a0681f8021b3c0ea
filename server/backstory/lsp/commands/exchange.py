"""Import and export. Their features load late, to keep the server's start quick."""

from pathlib import Path

from backstory.lsp.dispatch import Call, command
from backstory.lsp.positions import path_of
from backstory.model import Json


@command("import.find", in_order=False)
def find_sources(call: Call) -> list[Json]:
    from backstory.features.imports import discovery

    return discovery.find(call.memory)


@command("import", in_order=False)
def import_path(call: Call, path: str, dry_run: bool = False, project: str | None = None) -> Json:
    from backstory.features.imports import run as imports_run

    return imports_run.import_path(call.memory, _located(call, path), dry_run=dry_run, project=project)


@command("import.undo", in_order=False)
def undo_import(call: Call) -> Json:
    from backstory.features.imports import run as imports_run

    return imports_run.undo(call.memory)


@command("export", in_order=False)
def export(call: Call, path: str, format: str | None = None) -> Json:
    from backstory.features import exports

    return exports.export(call.memory, _located(call, path), format)


def _located(call: Call, path: str) -> Path:
    """A URI, an absolute path or one from the project's root."""
    return call.memory.checkout.root / (path_of(path) or Path(path).expanduser())
