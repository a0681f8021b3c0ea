"""`backstory init`, `trust`, `sync` and `topics`."""

from typing import Any

import click

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import sharing
from backstory.features import global_notes, notes, promotion
from backstory.formats.json_views import NoteJson
from backstory.formats.text import one_line, plural


@shows(sharing.init)
def initialised(_session: Session, result: sharing.Initialised) -> None:
    written = result["written"]
    display.success(f"Wrote {' and '.join(written)}" if written else "Team memory is set up already")
    display.hint(f"Share a note with `backstory promote ID --to {result['path']}`, then commit the file.")


@shows(sharing.choose_trust)
def trusted(session: Session, result: sharing.Trust) -> None:
    verb = "now get" if result["trusted"] else "do not get"
    display.success(f"Agents {verb} the team memory of {session.memory.project.name}")


@shows(sharing.topics)
def topics(_session: Session, index: list[sharing.Topic]) -> None:
    for topic in index:
        click.echo(display.styled(topic["topic"], bold=True))
        for note in topic["notes"]:
            display.say(f"  {_brief(note)}")
    if not index:
        display.hint('No global notes yet. Try: backstory remember --global "…"')


@handles(sharing.sync)
def sync(session: Session, **options: Any) -> None:
    outcome = sharing.sync(session, **options)

    def show() -> None:
        _show_exchange(outcome)
        for conflict in outcome["conflicts"]:
            _show_conflict(session, conflict)
        for offer in outcome["offers"]:
            _show_offer(session, offer)

    session.answer(outcome, show)
    session.tick()


def _show_exchange(outcome: sharing.Synced) -> None:
    if outcome["remote"] is None:
        display.hint("No remote yet, so nothing left this machine. Give one with --remote URL.")
        return
    display.success(f"Synced with {outcome['remote']}")
    display.say(f"  Sent {_counted(outcome['sent'])}; received {_counted(outcome['received'])}.")
    for skip in outcome["skipped"]:
        display.warn(f"Skipped {skip['where']}: {skip['why']}")
    for project in outcome["waiting"]:
        display.say(f"  The memory of {project['name']} waits on the remote: it matches no project here yet.")
        display.hint(
            f"  In its folder run `backstory sync`, or else `backstory sync --link {project['id']}`."
        )


def _show_conflict(session: Session, conflict: sharing.Conflict) -> None:
    older, newer = conflict["older"], conflict["newer"]
    display.say(f"Two global notes disagree:\n  older  {_brief(older)}\n  newer  {_brief(newer)}")
    if conflict["resolved"]:
        display.hint(f"  The newer one holds. The other is in `backstory history {newer['id']}`.")
    elif session.may_ask:
        _ask_which(session, older["id"], newer["id"])
    else:
        display.hint(f"  To keep the newer one: backstory merge {older['id']} --into {newer['id']}")


def _ask_which(session: Session, older_id: str, newer_id: str) -> None:
    kept = click.prompt("  Keep", "both", type=click.Choice(["older", "newer", "both"]))
    older, newer = (notes.find(session.memory, each) for each in (older_id, newer_id))
    if kept == "both":
        global_notes.decline(session.memory, older, newer)
    else:
        winner, loser = (older, newer) if kept == "older" else (newer, older)
        global_notes.prefer(session.memory, winner, over=loser)


def _show_offer(session: Session, offer: sharing.Offer) -> None:
    note_id = offer["note"]["id"]
    display.say(f"{plural(len(offer['projects']), 'project')} have learned this:\n  {_brief(offer['note'])}")
    if not session.may_ask:
        display.hint(f"  To have it everywhere: backstory promote {note_id} --to global")
    elif click.confirm("  Make it global?"):
        promotion.promote(session.memory, note_id, promotion.GLOBAL)
    else:
        global_notes.decline(session.memory, notes.find(session.memory, note_id))


def _counted(counts: sharing.Counts) -> str:
    named = {
        "note": counts["notes"],
        "chapter": counts["chapters"],
        "context": counts["contexts"],
        "deletion": counts["forgotten"],
    }
    return ", ".join(plural(count, noun) for noun, count in named.items() if count) or "nothing new"


def _brief(note: NoteJson) -> str:
    return f"{note['id']}  {one_line(note['text'], 90)}"
