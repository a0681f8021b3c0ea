"""`backstory context`."""

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.features.contexts import actions
from backstory.formats.text import one_line
from backstory.formats.times import duration


@click.group()
def context() -> None:
    """List, start, resume, finish and link strands of work."""


@context.command("list")
@click.option("--all", "archived", is_flag=True, help="Archived ones too.")
@with_session
def list_contexts(session: Session, archived: bool) -> None:
    """List contexts, the leading one first."""
    found = actions.listing(session.memory, archived=archived)
    rows = [
        (
            f"{'▸' if row['leading'] else ' '} {row['name']}",
            row["status"],
            duration(row["seconds"]),
            str(len(row["tasks"]) or ""),
            row["reason"] if row["status"] == "active" else "",
        )
        for row in found
    ]

    def show() -> None:
        if rows:
            display.table(("  context", "status", "time", "tasks", "why"), rows)
        else:
            display.hint("No contexts yet. They come from your work, or: backstory context start NAME")

    session.answer(found, show)


@context.command()
@click.argument("name")
@with_session
def start(session: Session, name: str) -> None:
    """Say what you are working on; it takes the lead."""
    _report(session, actions.start(session.memory, name), "Working on")


@context.command()
@click.argument("name")
@with_session
def resume(session: Session, name: str) -> None:
    """Go back to a context, and show its files and tasks."""
    _report(session, actions.resume(session.memory, name), "Resumed")


@context.command()
@click.argument("name")
@with_session
def complete(session: Session, name: str) -> None:
    """Mark a context as done. More work revives it."""
    _report(session, actions.finish(session.memory, name, "completed"), "Completed")


@context.command()
@click.argument("name")
@with_session
def archive(session: Session, name: str) -> None:
    """Put a context out of sight. More work revives it."""
    _report(session, actions.finish(session.memory, name, "archived"), "Archived")


@context.command()
@click.argument("name")
@click.argument("kind", type=click.Choice(actions.LINK_KINDS), metavar="KIND")
@click.argument("other")
@click.option("--remove", is_flag=True, help="Take the link away.")
@with_session
def link(session: Session, name: str, kind: str, other: str, remove: bool) -> None:
    """Link NAME to OTHER. KIND is depends, conflicts, parent (OTHER is the parent) or related."""
    _report(session, actions.link(session.memory, name, kind, other, remove=remove), "Links of")


def _report(session: Session, name: str, verb: str) -> None:
    session.tick()
    details = actions.details(session.memory, name)

    def show() -> None:
        display.success(f"{verb} {name}")
        for file in details["key_files"]:
            display.say(f"  {file['path']}:{file['line']}")
        for task in details["tasks"]:
            display.say(f"  ☐ {one_line(task['text'], 90)}")
        for linked in details["links"]:
            display.hint(f"  {linked['source']} {linked['kind']} {linked['target']}")

    session.answer(details, show)
