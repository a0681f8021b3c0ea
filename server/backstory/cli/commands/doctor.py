"""Checking and mending Backstory itself."""

from functools import partial
from pathlib import Path

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.errors import Refusal
from backstory.model import Check

_MARKS = {"ok": ("✓", "green"), "notice": ("!", "yellow"), "broken": ("✗", "red")}


@click.command("doctor")
@click.option(
    "--repair",
    is_flag=True,
    help="Rebuild the search index and the readable files. A damaged store is kept aside, "
    "and replaced by what can be read of it and of the last good backup.",
)
@with_session
def check_up(session: Session, repair: bool) -> None:
    """Check the store, its backups, search and the agents. Fails only where something is broken."""
    from backstory.features import doctor

    app = session.app
    open_memory = partial(app.open, Path.cwd())
    repairs = doctor.repair(app.store, open_memory, app.clock()) if repair else []
    found = doctor.examine(app.store, open_memory)
    session.answer(doctor.as_json(found) | {"repairs": repairs}, lambda: _show(repairs, found))
    if broken := [check for check in found if check.state == "broken"]:
        raise Refusal(broken[0].detail)


def _show(repairs: list[str], found: list[Check]) -> None:
    if repairs:
        display.say("".join(f"{line}.\n" for line in repairs))
    width = max(len(check.name) for check in found)
    for check in found:
        mark, colour = _MARKS[check.state]
        click.echo(f"{display.styled(mark, fg=colour)} {check.name:{width}}  {display.safe(check.detail)}")
