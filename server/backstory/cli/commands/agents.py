"""Connecting agents, and the summary of a transcript."""

import sys

import click

from backstory.cli import display
from backstory.cli.dispatch import shows
from backstory.cli.session import Session
from backstory.commands import agents, summary
from backstory.features.agents.connect.host_table import HOSTS


@shows(agents.connect)
def connected(_session: Session, result: agents.Wiring) -> None:
    _show_wiring(result, "is connected" if result["changes"] else "was already connected")


@shows(agents.disconnect)
def disconnected(session: Session, result: agents.Wiring) -> None:
    place = "this project's" if session.arguments["project"] else "your own"
    _show_wiring(result, "is disconnected" if result["changes"] else f"is not connected in {place} settings")


@shows(summary.compact)
def compacted(_session: Session, result: summary.Summary) -> None:
    if sys.stdout.isatty():
        display.say(result["text"])
        display.hint(f"{result['tokens_before']:,} tokens → {result['tokens_after']:,}")
    else:
        sys.stdout.write(result["text"])


def _show_wiring(result: agents.Wiring, outcome: str) -> None:
    for change in result["changes"]:
        click.echo(display.styled(change["path"], bold=True))
        display.diff(change["diff"])
    display.success(f"{HOSTS[result['host']].name} {outcome}. {result['hint']}".strip())
