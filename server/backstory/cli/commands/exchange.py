"""`backstory import` and `backstory export`. Their features load late, to keep other commands quick."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.formats.text import plural
from backstory.model import Json

_SKIPS_SHOWN = 30


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False), required=False)
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and change nothing.")
@click.option("--undo", is_flag=True, help="Take back the latest import; again, the one before it.")
@click.option(
    "--project", metavar="NAME", help="Of a source that covers several projects, bring this one here."
)
@with_session
def import_(session: Session, path: Path | None, dry_run: bool, undo: bool, project: str | None) -> None:
    """Import a file or folder of notes, or another tool's memory. Without PATH, offer what is found.

    The format is recognised by its content. Importing again adds only what is new, and the source is never
    changed.
    """
    if undo and (path or dry_run or project):
        raise click.UsageError("--undo takes no path and no other option")
    if undo:
        _undo(session)
    elif path:
        _import(session, path.expanduser(), dry_run, project)
    else:
        _offer(session, dry_run)


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown", "ai-memory"], case_sensitive=False),
    help="By default markdown for a .md file, ai-memory for a folder, and otherwise jsonl.",
)
@with_session
def export(session: Session, path: Path, format: str | None) -> None:
    """Write this project's memory and the global notes to PATH. Only jsonl holds everything."""
    from backstory.features import exports

    report = exports.export(session.memory, path.expanduser(), format)
    counts = f"{plural(report['notes'], 'note')} and {plural(report['chapters'], 'chapter')}"
    session.answer(report, lambda: display.success(f"Exported {counts} to {path} ({report['format']})"))


def _import(session: Session, path: Path, dry_run: bool, project: str | None = None) -> None:
    from backstory.features.imports.run import import_path

    with _progress_bar() as progress:
        report = import_path(session.memory, path, dry_run=dry_run, project=project, progress=progress)
    session.tick()
    session.answer(report, lambda: _show(report, path))


def _undo(session: Session) -> None:
    from backstory.features.imports.run import undo

    with _progress_bar() as progress:
        report = undo(session.memory, progress)
    session.tick()

    def show() -> None:
        display.success(f"Undid the import of {report['path']}: {plural(report['undone'], 'change')}")
        _show_skips(report["skipped"])

    session.answer(report, show)


def _offer(session: Session, dry_run: bool) -> None:
    from backstory.features.imports.discovery import find

    found = find(session.memory)
    session.answer(found, lambda: _show_found(found))
    if found and not (session.as_json or dry_run) and sys.stdin.isatty() and sys.stdout.isatty():
        for offer in found:
            if click.confirm(f"Import {display.safe(offer['path'])}?"):
                _import(session, Path(offer["path"]), dry_run=False)
    elif found and not session.as_json:
        display.hint("Import one with: backstory import PATH")


def _show_found(found: list[Json]) -> None:
    if found:
        display.table(("path", "format", "holds"), ([*offer.values()] for offer in found))
    else:
        display.hint("Found nothing new to import for this project. Name a file or folder to import it.")


def _show(report: Json, path: Path) -> None:
    formats = f" ({', '.join(report['formats'])})" if report["formats"] else ""
    known = f"; {report['unchanged']} already here" if report["unchanged"] else ""
    display.success(
        f"{'Would import' if report['dry_run'] else 'Imported'} {path}{formats}: {report['summary']}{known}"
    )
    if report["dry_run"]:
        for text in report["preview"]:
            display.say(f"  {text}")
    if report["other_projects"]:
        display.say(f"Some of it belongs to other projects: {', '.join(report['other_projects'])}")
    if report["backup"]:
        display.say(f"The store as it was before is in {report['backup']}")
    _show_skips(report["skipped"])
    if not report["dry_run"] and (report["imported"] or report["updated"]):
        display.hint("To take it back: backstory import --undo")


def _show_skips(skips: list[Json]) -> None:
    for skip in skips[:_SKIPS_SHOWN]:
        display.say(f"! {skip['where']}: {skip['why']}")
    if len(skips) > _SKIPS_SHOWN:
        display.hint(f"… and {len(skips) - _SKIPS_SHOWN} more; --dry-run --json lists them all")


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """On standard error, and only in a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
