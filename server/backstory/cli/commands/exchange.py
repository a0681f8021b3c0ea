"""`backstory import` and `backstory export`."""

import sys
from pathlib import Path

import click

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import exchange
from backstory.formats.text import plural

_SKIPS_SHOWN = 30


@handles(exchange.import_path)
@click.argument("path", type=click.Path(readable=False), required=False)
@click.option("--undo", is_flag=True, help="Take back the latest import; again, the one before it.")
def import_(session: Session, path: str | None, dry_run: bool, undo: bool, project: str | None) -> None:
    """Without PATH, offer what is found.

    The format is recognised by its content. Importing again adds only what is new, and the source is never
    changed.
    """
    if undo and (path is not None or dry_run or project):
        raise click.UsageError("--undo takes no path and no other option")
    if undo:
        _undo(session)
    elif path is not None:
        _import(session, path, dry_run, project)
    else:
        _offer(session, dry_run)


@shows(exchange.export)
def exported(session: Session, report: exchange.Exported) -> None:
    counts = f"{plural(report['notes'], 'note')} and {plural(report['chapters'], 'chapter')}"
    if report["exchanges"]:
        counts = f"{counts.replace(' and', ',')} and {plural(report['exchanges'], 'exchange')}"
    display.success(f"Exported {counts} to {Path(session.arguments['path'])} ({report['format']})")


def _import(session: Session, path: str, dry_run: bool, project: str | None = None) -> None:
    report = exchange.import_path(session, path, dry_run=dry_run, project=project)
    session.tick()
    session.answer(report, lambda: _show(report, session.file(path)))


def _undo(session: Session) -> None:
    report = exchange.undo_import(session)
    session.tick()

    def show() -> None:
        display.success(f"Undid the import of {report['path']}: {plural(report['undone'], 'change')}")
        _show_skips(report["skipped"])

    session.answer(report, show)


def _offer(session: Session, dry_run: bool) -> None:
    found = exchange.find_sources(session)
    session.answer(found, lambda: _show_found(found))
    if found and session.may_ask and not dry_run and sys.stdout.isatty():
        for offer in found:
            if click.confirm(f"Import {display.safe(offer['path'])}?"):
                _import(session, offer["path"], dry_run=False)
    elif found and not session.as_json:
        display.hint("Import one with: backstory import PATH")


def _show_found(found: list[exchange.Source]) -> None:
    if found:
        rows = ((each["path"], each["format"], each["description"]) for each in found)
        display.table(("path", "format", "holds"), rows)
    else:
        display.hint("Found nothing new to import for this project. Name a file or folder to import it.")


def _show(report: exchange.Imported, path: Path) -> None:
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
    if not report["dry_run"] and (report["imported"] or report["exchanges"] or report["updated"]):
        display.hint("To take it back: backstory import --undo")


def _show_skips(skips: list[exchange.Skip]) -> None:
    for skip in skips[:_SKIPS_SHOWN]:
        display.say(f"! {skip['where']}: {skip['why']}")
    if len(skips) > _SKIPS_SHOWN:
        display.hint(f"… and {len(skips) - _SKIPS_SHOWN} more; --dry-run --json lists them all")
