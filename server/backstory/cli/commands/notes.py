"""Writing, listing, correcting, reviewing and promoting notes."""

import sys
from typing import Any, cast

import click

from backstory.cli import display
from backstory.cli.dispatch import Result, Show, handles, shows
from backstory.cli.session import Session
from backstory.commands import anchors, notes, recall
from backstory.config import NOTE_BYTES
from backstory.errors import Refusal
from backstory.features.forgetting import exchanges_named
from backstory.features.notes import find, own, task, was_redacted
from backstory.features.promotion import GLOBAL
from backstory.formats.json_views import NoteJson, note_from_json, place_label
from backstory.formats.text import decode, one_line, plural
from backstory.formats.times import ago, from_iso
from backstory.model import Place

_REDACTED = "A secret was redacted and not stored."


def _in_one_line(verb: str) -> Show[NoteJson]:
    return lambda _session, note: display.success(f"{verb} {note['id']}: {one_line(note['text'], 70)}")


def _with_place(verb: str) -> Show[NoteJson]:
    def show(_session: Session, note: NoteJson) -> None:
        where = f" at {place_label(Place(**note['anchor']))}" if note["anchor"] else ""
        display.success(f"{verb} {note['id']}{where}")

    return show


shows(notes.keep)(_in_one_line("Kept"))
shows(recall.merge)(_in_one_line("Merged into"))
shows(anchors.confirm)(_with_place("Confirmed"))


@handles(notes.done)
@click.argument("id", nargs=-1, required=True)
def done(session: Session, id: tuple[str, ...]) -> None:
    """It takes several ids, and finishes all of them or none."""
    tasks = {task(session.memory, each).id: each for each in id}
    _answer_each(session, [notes.done(session, each) for each in tasks.values()], _in_one_line("Finished"))


@handles(notes.forget)
@click.argument("id", nargs=-1, required=True)
def forget(call: Session, /, id: tuple[str, ...], session: bool) -> None:
    """It takes several ids, and erases nothing if one of them is unknown."""
    results: list[NoteJson | notes.Forgotten] = []
    for each in id if len(id) > 1 else ():
        _ = exchanges_named(call.memory, each, whole_session=session) or find(call.memory, each)
    for each in id:
        try:
            results.append(notes.forget(call, each, session=session))
        except Refusal:
            # It may have gone with an earlier one, as a replaced note does.
            if not results or _is_known(call, each, session):
                raise
    _answer_each(call, results, _forgot)


def _is_known(call: Session, id: str, whole_session: bool) -> bool:
    try:
        return bool(exchanges_named(call.memory, id, whole_session=whole_session) or find(call.memory, id))
    except Refusal:
        return False


def _answer_each(session: Session, results: list[Result], show: Show[Result]) -> None:
    """One id gives one value, and several give a list."""

    def show_all() -> None:
        for result in results:
            show(session, result)

    session.tick()
    session.answer(results if len(session.arguments["id"]) > 1 else results[0], show_all)


def _forgot(session: Session, gone: NoteJson | notes.Forgotten) -> None:
    if "text" in gone:
        _in_one_line("Forgot")(session, cast(NoteJson, gone))
        return
    quoting = (
        f", and {plural(len(gone['notes']), 'automatic note')} taken from there" if gone["notes"] else ""
    )
    display.success(
        f"Forgot {plural(len(gone['exchanges']), 'exchange')} of session {gone['session']}{quoting}"
    )


@handles(notes.remember)
def remember(session: Session, text: str, **options: Any) -> None:
    """With - as TEXT it is read from standard input."""
    note = notes.remember(session, _given(text), **options)
    if note["redacted"]:
        display.warn(_REDACTED)
    session.tick()

    def show() -> None:
        _in_one_line("Remembered")(session, note)
        for old in note["contradicts"]:
            display.say(f"  It may contradict {old['id']}: {one_line(old['text'], 70)}")
            display.hint(f"  To supersede that: backstory merge {old['id']} --into {note['id']}")
        for old in note["alike"]:
            display.say(f"  It is much like {old['id']}: {one_line(old['text'], 70)}")
            display.hint(f"  To keep only the new one: backstory merge {old['id']} --into {note['id']}")

    session.answer(note, show)


@shows(notes.list_notes)
def listed(session: Session, found: list[NoteJson]) -> None:
    for note in found:
        display.note(note, session.memory.now(), in_list=True)
    if not found:
        is_filtered = any(session.arguments.values())
        display.hint("No such notes." if is_filtered else 'No notes yet. Try: backstory remember "…"')


@handles(notes.edit)
@click.option("--text", "text_option", metavar="TEXT", help="The same as TEXT.")
@click.option("--critical/--not-critical", default=None, help="Whether it is always in the brief.")
def edit(
    session: Session,
    id: str,
    text: str | None,
    text_option: str | None,
    kind: str | None,
    critical: bool | None,
    confirm: bool,
) -> None:
    """Without TEXT it is read from standard input, or your editor opens."""
    text = text_option if text is None else text
    if text is None and kind is None and critical is None:
        current = own(session.memory, id).text
        if sys.stdin.isatty() and not session.may_ask:
            raise click.UsageError("Give the new TEXT")
        text = (click.edit(current, extension=".md") or current) if session.may_ask else "-"
    text = None if text is None else _given(text)
    note = notes.edit(session, id, text, kind=kind, critical=critical, confirm=confirm)
    if text and was_redacted(text, note_from_json(note)):
        display.warn(_REDACTED)
    session.tick()
    session.answer(note, lambda: _in_one_line("Edited")(session, note))


@shows(notes.history)
def history(session: Session, note: notes.NoteWithHistory) -> None:
    now = session.memory.now()
    display.note(note, now)
    if words := note.get("withdrawn_by"):
        display.say(f"  withdrawn when you said: {words}")
        display.hint(f"  To bring it back: backstory keep {note['id']}")
    for wording in reversed(note["history"]):
        display.say(f"  {wording['why']} {ago(from_iso(wording['at']), now)}: {wording['text']}")


@shows(notes.promote)
def promoted(_session: Session, result: notes.Promoted) -> None:
    told = f"Promoted {result['id']} to {result['target']}"
    if result["target"] == GLOBAL:
        told += ": it now shows in every project, and sits on no code"
    display.success(told)


@handles(anchors.attach)
@click.argument("at", metavar="FILE:LINE[-LINE]")
def attach(session: Session, id: str, at: str) -> None:
    note = anchors.attach(session, id, at)
    session.tick()
    session.answer(note, lambda: _with_place("Attached")(session, note))


@shows(anchors.changes)
def changes(session: Session, found: anchors.Changes) -> None:
    note = notes.one_note(session, session.arguments["id"])
    display.note(note, session.memory.now())
    if not note_from_json(note).is_stale:
        display.hint("Its code is as it was confirmed.")
    elif not found["diff"]:
        display.hint("There is nothing to show: the confirmed code was not kept, or only a secret differs.")
    else:
        display.diff(f"\n{found['diff']}")


def _given(text: str) -> str:
    # UTF-32 takes four bytes a character; reading stops there, so endless input is refused too.
    return decode(sys.stdin.buffer.read(4 * NOTE_BYTES + 8)) if text == "-" else text
