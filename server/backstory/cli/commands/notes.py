"""Writing, listing, correcting and promoting notes."""

import sys

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.config import NOTE_BYTES
from backstory.features import anchors, forgetting, notes, promotion
from backstory.features.similar_notes import neighbours
from backstory.features.team import tick as team_tick
from backstory.formats.json_views import note_json
from backstory.formats.text import decode, one_line
from backstory.formats.times import ago, iso
from backstory.model import NOTE_KINDS, Note

KIND = click.Choice(NOTE_KINDS, case_sensitive=False)


@click.command()
@click.argument("text")
@click.option("--kind", type=KIND, metavar="KIND", help=f"One of {', '.join(NOTE_KINDS)}.")
@click.option("--at", "place", metavar="FILE:LINE[-LINE]", help="Put the note on this code.")
@click.option("--context", help="Its context, if not the leading one.")
@click.option("--global", "is_global", is_flag=True, help="Remember it in every project.")
@click.option("--critical", is_flag=True, help="Always show it in the brief.")
@click.option("--supersedes", metavar="ID", help="The note that this one replaces.")
@with_session
def remember(
    session: Session,
    text: str,
    kind: str | None,
    place: str | None,
    context: str | None,
    is_global: bool,
    critical: bool,
    supersedes: str | None,
) -> None:
    """Store a note. With - as TEXT it is read from standard input."""
    text, memory = _given(text), session.memory
    anchor = anchors.capture(memory, *session.code_at(place)) if place else None
    note = notes.remember(
        memory,
        text,
        kind=kind,
        context=context,
        is_global=is_global,
        critical=critical,
        anchor=anchor,
        supersedes=supersedes,
    )
    _mention_redaction(text, note)
    _changed(session, note, "Remembered")
    if not session.as_json:
        _offer_merges(session, note)


@click.command("notes")
@click.option("--file", help="Only the notes on this file's code.")
@click.option("--kind", type=KIND, metavar="KIND", help="Only this kind.")
@click.option("--context", help="Only this context.")
@click.option("--stale", is_flag=True, help="Only notes whose code has changed or is gone.")
@click.option("--automatic", is_flag=True, help="Only what Backstory gathered by itself.")
@with_session
def list_notes(
    session: Session, file: str | None, kind: str | None, context: str | None, stale: bool, automatic: bool
) -> None:
    """List the current notes, newest first."""
    path = session.project_path(file) if file else None
    found = notes.current(
        session.memory, path=path, kind=kind, context=context, stale=stale, automatic=automatic
    )

    def show() -> None:
        for note in found:
            display.note(note, session.memory.now())
        if not found:
            is_filtered = any((file, kind, context, stale, automatic))
            display.hint("No such notes." if is_filtered else 'No notes yet. Try: backstory remember "…"')

    session.answer([note_json(note) for note in found], show)


@click.command()
@click.argument("note_id", metavar="ID")
@click.argument("text", required=False)
@click.option("--text", "text_option", metavar="TEXT", help="The same as TEXT.")
@click.option("--kind", type=KIND, metavar="KIND", help="Make it this kind.")
@click.option("--critical/--not-critical", default=None, help="Whether it is always in the brief.")
@with_session
def edit(
    session: Session,
    note_id: str,
    text: str | None,
    text_option: str | None,
    kind: str | None,
    critical: bool | None,
) -> None:
    """Reword a note. Without TEXT it is read from standard input, or your editor opens."""
    text = text_option if text is None else text
    if text is None and kind is None and critical is None:
        current = notes.own(session.memory, note_id).text
        is_interactive = sys.stdin.isatty() and not session.as_json
        if sys.stdin.isatty() and not is_interactive:
            raise click.UsageError("Give the new TEXT")
        text = (click.edit(current, extension=".md") or current) if is_interactive else "-"
    text = None if text is None else _given(text)
    note = notes.edit(session.memory, note_id, text, kind=kind, critical=critical)
    _mention_redaction(text or note.text, note)
    _changed(session, note, "Edited")


@click.command()
@click.argument("note_id", metavar="ID")
@with_session
def keep(session: Session, note_id: str) -> None:
    """Vouch for a note that Backstory gathered, so that it ranks like your own."""
    _changed(session, notes.edit(session.memory, note_id), "Kept")


@click.command()
@click.argument("note_id", metavar="ID")
@with_session
def done(session: Session, note_id: str) -> None:
    """Finish a task."""
    _changed(session, notes.done(session.memory, note_id), "Finished")


@click.command()
@click.argument("note_id", metavar="ID")
@with_session
def forget(session: Session, note_id: str) -> None:
    """Erase a note for good, from backups too."""
    _changed(session, forgetting.forget(session.memory, note_id), "Forgot")


@click.command()
@click.argument("note_id", metavar="ID")
@with_session
def history(session: Session, note_id: str) -> None:
    """Show a note with its earlier wordings and the notes that it replaced."""
    memory = session.memory
    note = notes.placed(memory, notes.find(memory, note_id))
    past = notes.history(memory, note)

    def show() -> None:
        display.note(note, memory.now())
        for wording in reversed(past):
            display.say(f"  {wording.why} {ago(wording.at, memory.now())}: {wording.text}")

    earlier = [{"text": wording.text, "why": wording.why, "at": iso(wording.at)} for wording in past]
    session.answer(note_json(note) | {"history": earlier}, show)


@click.command()
@click.argument("note_id", metavar="ID")
@click.option(
    "--to", "target", metavar="TARGET", help=f"One of {', '.join(promotion.TARGETS)}, or another file."
)
@with_session
def promote(session: Session, note_id: str, target: str | None) -> None:
    """Write a note, once, into a file of instructions, team memory or global memory.

    With a chapter's ID it writes that chapter into team memory.
    """
    promoted, target = promotion.promote(session.memory, note_id, target)
    session.tick()
    told = f"Promoted {promoted.id} to {target}"
    if target == promotion.GLOBAL:
        told += ": it now shows in every project, and sits on no code"
    session.answer(promotion.as_json(promoted, target), lambda: display.success(told))


def _given(text: str) -> str:
    # UTF-32 takes four bytes a character; reading stops there, so endless input is refused too.
    return decode(sys.stdin.buffer.read(4 * NOTE_BYTES + 8)) if text == "-" else text


def _mention_redaction(text: str, note: Note) -> None:
    if notes.was_redacted(text, note):
        display.warn("A secret was redacted and not stored.")


def _offer_merges(session: Session, note: Note) -> None:
    near = neighbours(session.memory, note)
    for old in near.contradicts:
        display.say(f"  It may contradict {old.id}: {one_line(old.text, 70)}")
        display.hint(f"  To supersede that: backstory merge {old.id} --into {note.id}")
    for old in near.alike:
        display.say(f"  It is much like {old.id}: {one_line(old.text, 70)}")
        display.hint(f"  To keep only the new one: backstory merge {old.id} --into {note.id}")


def _changed(session: Session, note: Note, verb: str) -> None:
    session.tick()
    session.answer(note_json(note), lambda: display.success(f"{verb} {note.id}: {one_line(note.text, 70)}"))
    if hint := team_tick.hint(session.memory, note):
        display.warn(hint)
