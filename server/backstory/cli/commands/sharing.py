"""`backstory init`, `trust`, `sync` and `topics`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.config import TEAM_FILE
from backstory.features import global_notes, promotion
from backstory.features.team import trust
from backstory.features.team import write as team_write
from backstory.formats.json_views import note_json
from backstory.formats.text import one_line, plural
from backstory.model import Note

if TYPE_CHECKING:
    from backstory.features.sync.run import Outcome


@click.command()
@with_session
def init(session: Session) -> None:
    """Start team memory: create .memory.md, and let git merge it without conflicts."""
    written = team_write.init(session.memory)
    session.tick()

    def show() -> None:
        display.success(f"Wrote {' and '.join(written)}" if written else "Team memory is set up already")
        display.hint(f"Share a note with `backstory promote ID --to {TEAM_FILE}`, then commit the file.")

    session.answer({"path": TEAM_FILE, "written": written}, show)


@click.command("trust")
@click.option(
    "--revoke", is_flag=True, help="Keep it from agents, even in a workspace that the editor trusts."
)
@with_session
def trust_command(session: Session, revoke: bool) -> None:
    """Let agents read what this repository's .memory.md holds. People see it either way."""
    trust.choose(session.memory, not revoke)
    told = f"Agents {'do not get' if revoke else 'now get'} the team memory of {session.memory.project.name}"
    session.answer({"trusted": not revoke}, lambda: display.success(told))


@click.command()
@with_session
def topics(session: Session) -> None:
    """List the global notes by topic."""
    index = global_notes.topics(session.memory)

    def show() -> None:
        for topic, notes in index.items():
            click.echo(display.styled(topic, bold=True))
            for note in notes:
                display.say(f"  {_brief(note)}")
        if not index:
            display.hint('No global notes yet. Try: backstory remember --global "…"')

    listed = [{"topic": topic, "notes": list(map(note_json, notes))} for topic, notes in index.items()]
    session.answer(listed, show)


@click.command()
@click.option("--remote", metavar="URL", help="A private git remote of your own. It is remembered.")
@click.option(
    "--strategy",
    type=click.Choice(["newest_wins", "ask"]),
    help="How global notes that disagree are settled, if not as sync.strategy says.",
)
@click.option(
    "--link", metavar="ID", help="Say that this waiting project from another machine is the one here."
)
@with_session
def sync(session: Session, remote: str | None, strategy: str | None, link: str | None) -> None:
    """Exchange all your memory with your other machines, and reconcile what your projects have learned."""
    from backstory.features.sync import run as sync_run  # It loads pydantic, which other commands do without.

    memory, may_ask = session.memory, sys.stdin.isatty() and not session.as_json
    outcome = sync_run.sync(memory, remote, strategy=strategy, link=link, folder=Path.cwd(), may_ask=may_ask)
    if warning := sync_run.warning(memory, outcome):
        display.warn(warning)

    def show() -> None:
        _show_exchange(outcome)
        for conflict in outcome.conflicts:
            _show_conflict(session, conflict, may_ask)
        for offer in outcome.offers:
            _show_offer(session, offer, may_ask)

    session.answer(outcome.as_json(), show)
    session.tick()


def _show_exchange(outcome: "Outcome") -> None:
    if outcome.remote is None:
        display.hint("No remote yet, so nothing left this machine. Give one with --remote URL.")
        return
    display.success(f"Synced with {outcome.remote}")
    display.say(f"  Sent {_counted(outcome.sent)}; received {_counted(outcome.received)}.")
    for skip in outcome.skipped:
        display.warn(f"Skipped {skip['where']}: {skip['why']}")
    for project in outcome.waiting:
        display.say(f"  The memory of {project['name']} waits on the remote: it matches no project here yet.")
        display.hint(
            f"  In its folder run `backstory sync`, or else `backstory sync --link {project['id']}`."
        )


def _show_conflict(session: Session, conflict: global_notes.Conflict, may_ask: bool) -> None:
    older, newer, is_resolved = conflict
    display.say(f"Two global notes disagree:\n  older  {_brief(older)}\n  newer  {_brief(newer)}")
    if is_resolved:
        display.hint(f"  The newer one holds. The other is in `backstory history {newer.id}`.")
    elif not may_ask:
        display.hint(f"  To keep the newer one: backstory merge {older.id} --into {newer.id}")
    elif (kept := click.prompt("  Keep", "both", type=click.Choice(["older", "newer", "both"]))) == "both":
        global_notes.decline(session.memory, older, newer)
    else:
        winner, loser = (older, newer) if kept == "older" else (newer, older)
        global_notes.prefer(session.memory, winner, over=loser)


def _show_offer(session: Session, offer: global_notes.Offer, may_ask: bool) -> None:
    display.say(f"{plural(len(offer.projects), 'project')} have learned this:\n  {_brief(offer.note)}")
    if not may_ask:
        display.hint(f"  To have it everywhere: backstory promote {offer.note.id} --to global")
    elif click.confirm("  Make it global?"):
        promotion.promote(session.memory, offer.note.id, promotion.GLOBAL)
    else:
        global_notes.decline(session.memory, offer.note)


def _counted(counts: Mapping[str, int]) -> str:
    nouns = {"notes": "note", "chapters": "chapter", "contexts": "context", "forgotten": "deletion"}
    return ", ".join(plural(count, nouns[name]) for name, count in counts.items() if count) or "nothing new"


def _brief(note: Note) -> str:
    return f"{note.id}  {one_line(note.text, 90)}"
