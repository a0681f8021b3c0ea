"""Connecting agents, and the two doors through which they come."""

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.features.agents.connect.host_table import HOSTS
from backstory.model import Json

HOST = click.Choice(list(HOSTS), case_sensitive=False)
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("host", type=HOST)
@click.option("--project", is_flag=True, help="Write this project's settings, not your own.")
@with_session
def connect(session: Session, host: str, project: bool) -> None:
    """Give an agent the memory, through its hooks and MCP."""
    from backstory.features.agents import connect as wiring

    result = wiring.connect(session.memory, host, project)
    _report(session, result, "is connected" if result["changes"] else "was already connected")


@click.command()
@click.argument("host", type=HOST)
@click.option("--project", is_flag=True, help="From this project's settings, not your own.")
@with_session
def disconnect(session: Session, host: str, project: bool) -> None:
    """Take out what connect wrote. The memory stays."""
    from backstory.features.agents import connect as wiring

    result = wiring.disconnect(session.memory, host, project)
    place = "this project's" if project else "your own"
    _report(
        session, result, "is disconnected" if result["changes"] else f"is not connected in {place} settings"
    )


@click.command()
@click.argument("host", type=HOST)
def hook(host: str) -> None:
    """Handle one event of an agent, as JSON on standard input. Always exits with 0."""
    from backstory.errors import Refusal

    # `__main__` sends every other spelling past click.
    raise Refusal(f"Call it as: backstory [-C DIR] hook {host}")


def _report(session: Session, result: Json, outcome: str) -> None:
    def show() -> None:
        for change in result["changes"]:
            click.echo(display.styled(change["path"], bold=True))
            for line in change["diff"].split("\n"):
                click.echo(display.styled(line, fg=_COLOURS.get(line[:1])))
        display.success(f"{HOSTS[result['host']].name} {outcome}. {result['hint']}".strip())

    session.tick()
    session.answer(result, show)
