"""The command line's root: finds the commands, and turns failures into one line."""

import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import click

from backstory.cli import commands
from backstory.cli.dispatch import click_command
from backstory.cli.servers import Servers, hook, lsp, mcp
from backstory.commands.definition import GROUPS, commands_in
from backstory.errors import BackstoryError, Refusal
from backstory.formats.text import one_line

SECTIONS = {
    "Find out": "brief recall why show review status",
    "Notes": "remember notes edit done keep forget history alike merge",
    "Notes on code": "changes confirm attach",
    "Your work": "context save saves chapter outline standup report",
    "Agents": "connect disconnect delivered unhelpful compact",
    "Sharing": "promote checkpoint topics init trust sync import export",
    "Looking after it": "doctor config index tracking",
    "Started by editors and agents": "lsp mcp hook",
}


class _Root(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, shown), default=0)
        for title, names in (SECTIONS | {"More": " ".join(sorted(shown))}).items():
            rows = [
                (name.ljust(width), shown.pop(name).get_short_help_str(limit=200))
                for name in names.split()
                if name in shown
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


@click.group(cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="backstory", message="backstory %(version)s")
@click.option(
    "-C", "folder", type=click.Path(path_type=Path), metavar="DIR", help="Act as if started in DIR."
)
def backstory(folder: Path | None) -> None:
    """Memory for developers and their AI agents that lives beside the editor."""
    if folder:
        if not folder.is_dir():
            raise Refusal(f"There is no folder {folder}")
        os.chdir(folder)


def with_commands() -> click.Group:
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")
    defined = commands_in("terminal")
    groups = {name: click.Group(name, help=help) for name, help in GROUPS.items()}
    for each in (lsp, mcp, hook, *groups.values()):
        backstory.add_command(each)
    for command in defined:
        group = command.name.rpartition(".")[0]
        (groups[group] if group else backstory).add_command(click_command(command))
    return backstory


def run(arguments: list[str], servers: Servers) -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # What loads here lives as long as the process, so looking through it for garbage is wasted time.
    gc.disable()
    root = with_commands()
    gc.freeze()
    gc.enable()
    try:
        root.main(arguments, prog_name="backstory", obj=servers, windows_expand_args=False)
    except (BackstoryError, OSError) as error:
        click.echo(f"backstory: {one_line(str(error))}", err=True)
        sys.exit(1)
