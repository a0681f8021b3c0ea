"""The commands that start another door. They have no result, so they have no definition in `commands`."""

from collections.abc import Callable

import click

from backstory.app import App
from backstory.errors import Refusal
from backstory.features.agents.connect.host_table import HOSTS

Servers = dict[str, Callable[[App], None]]


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some clients always pass it.
@click.pass_obj
def lsp(servers: Servers) -> None:
    """Run the language server on standard input and output."""
    servers["lsp"](App())


@click.command()
@click.pass_obj
def mcp(servers: Servers) -> None:
    """Run the MCP server on standard input and output."""
    servers["mcp"](App())


@click.command()
@click.argument("host", type=click.Choice(list(HOSTS), case_sensitive=False))
def hook(host: str) -> None:
    """Handle one event of an agent, as JSON on standard input. Always exits with 0."""
    # `__main__` sends every other spelling past click.
    raise Refusal(f"Call it as: backstory [-C DIR] hook {host}")
