"""Reviewing a note whose code has changed or is gone."""

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.features import anchors, notes
from backstory.formats.json_views import note_json, place_label
from backstory.model import Note

_DIFF_COLOURS = {"+": "green", "-": "red"}


@click.command()
@click.argument("note_id", metavar="ID")
@with_session
def confirm(session: Session, note_id: str) -> None:
    """Say that a note still holds for its code as it is now."""
    _answer(session, anchors.confirm(session.memory, notes.find(session.memory, note_id)), "Confirmed")


@click.command()
@click.argument("note_id", metavar="ID")
@click.argument("place", metavar="FILE:LINE[-LINE]")
@with_session
def attach(session: Session, note_id: str, place: str) -> None:
    """Put a note on other code, or on code for the first time."""
    note = notes.find(session.memory, note_id)
    _answer(session, anchors.attach(session.memory, note, *session.code_at(place)), "Attached")


@click.command()
@click.argument("note_id", metavar="ID")
@with_session
def changes(session: Session, note_id: str) -> None:
    """Show how a note's code differs from when the note was last confirmed."""
    memory = session.memory
    note = notes.placed(memory, notes.find(memory, note_id))
    found = anchors.changes(memory, note)

    def show() -> None:
        display.note(note, memory.now())
        if not note.is_stale:
            display.hint("Its code is as it was confirmed.")
        elif not found.diff:
            display.hint(
                "There is nothing to show: the confirmed code was not kept, or only a secret differs."
            )
        else:
            for line in ["", *found.diff.split("\n")]:
                click.echo(display.styled(line, fg=_DIFF_COLOURS.get(line[:1])))

    session.answer(found._asdict(), show)


def _answer(session: Session, note: Note, verb: str) -> None:
    session.tick()
    where = f" at {place_label(note.place)}" if note.place else ""
    session.answer(note_json(note), lambda: display.success(f"{verb} {note.id}{where}"))
