"""What every command shares: the project's memory, `--json`, and arguments that name code."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import click

from backstory.app import App
from backstory.cli import display
from backstory.errors import BackstoryError, StoreError
from backstory.features import backup_schedule
from backstory.features.memory import Memory
from backstory.formats.json_views import parse_place

Servers = dict[str, Callable[[App], None]]
Function = TypeVar("Function", bound=Callable[..., Any])


class Session:
    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self.as_json = False

    @cached_property
    def app(self) -> App:
        return App()

    @cached_property
    def memory(self) -> Memory:
        """Of the working directory's project, up to date."""
        memory = self.app.open(Path.cwd())
        for problem in memory.settings.problems:
            display.warn(problem)
        self._tick(memory)
        return memory

    def tick(self) -> None:
        """After a change, so that saves, readable files and backups follow it."""
        self._tick(self.memory)
        backup_schedule.if_due(self.memory)

    def _tick(self, memory: Memory) -> None:
        # The command itself has succeeded, or only reads: a busy or read-only store must not fail it.
        try:
            with self.app.store.waiting_at_most(2):
                self.app.tick(memory)
        except StoreError as error:
            self.app.log("tick", error)

    def answer(self, value: Any, show: Callable[[], None]) -> None:
        """Prints `value` as JSON if that was asked for, and otherwise calls `show`."""
        if self.as_json:
            click.echo(json.dumps(value, ensure_ascii=False))
        else:
            show()

    def project_path(self, file: str) -> str:
        """A path from the working directory, or else from the project's root, as the project knows it."""
        from_here = Path(file).absolute()
        return self.memory.project_path(from_here if from_here.exists() else file)

    def code_at(self, place: str) -> tuple[str, int, int]:
        """Path, first and last line of `FILE:LINE[-LINE]`."""
        try:
            file, first, last = parse_place(place)
        except BackstoryError as error:
            raise click.UsageError(str(error)) from error
        return self.project_path(file), first, last


def with_session(function: Function) -> Function:
    """Gives the command `--json`, and the Session as its first argument."""

    def choose_json(context: click.Context, _option: click.Parameter, value: bool) -> None:
        context.obj.as_json = value

    json_option = click.option(
        "--json", is_flag=True, expose_value=False, callback=choose_json, help="Print one JSON value."
    )
    return json_option(click.pass_obj(function))  # type: ignore[return-value]
