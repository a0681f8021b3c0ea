"""A call from the terminal: the working directory's project, `--json`, warnings and progress bars."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from backstory.app import App
from backstory.cli import display
from backstory.commands.call import Call, Progress, Selection
from backstory.errors import Refusal, StoreError
from backstory.features import backup_schedule, forgetting
from backstory.features.memory import Memory
from backstory.formats.json_views import parse_place


class Session(Call):
    def __init__(self, as_json: bool, arguments: dict[str, Any]) -> None:
        app = App()
        super().__init__(app, lambda: app.open(Path.cwd()))
        self.as_json = as_json
        self.arguments = arguments
        self.may_ask = not as_json and sys.stdin is not None and sys.stdin.isatty()

    def answer(self, value: Any, show: Callable[[], None]) -> None:
        """Prints `value` as JSON if that was asked for, and otherwise calls `show`."""
        if self.as_json:
            click.echo(json.dumps(value, ensure_ascii=False))
        else:
            show()

    def prepare(self, memory: Memory) -> None:
        for problem in memory.settings.problems:
            display.warn(problem)
        self._tick(memory)

    def tick(self) -> None:
        """Follows a change, so that saves, readable files and backups have it."""
        self._tick(self.memory)
        forgetting.finish_abandoned(self.memory)
        backup_schedule.if_due(self.memory)

    def _tick(self, memory: Memory) -> None:
        # The command itself has succeeded, or only reads: a busy or read-only store must not fail it.
        try:
            with self.app.store.waiting_at_most(2):
                self.app.tick(memory)
        except StoreError as error:
            self.app.log("tick", error)

    @property
    def folder(self) -> Path:
        return Path.cwd()

    def file(self, path: str) -> Path:
        return Path(path).expanduser()

    def _named(self, file: str) -> Path | str:
        """The file is looked for in the working directory, and then in the project's root."""
        from_here = Path(file).absolute()
        return from_here if from_here.exists() else file

    def code_at(self, where: str | Selection) -> tuple[str, int, int]:
        try:
            file, first, last = parse_place(str(where))
        except Refusal as error:
            raise click.UsageError(str(error)) from error
        return self.enter(file, only_known=False), first, last

    def warn(self, problem: str) -> None:
        display.warn(problem)

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """The bar is on standard error, and only in a terminal."""
        from rich import console, progress

        bar = progress.Progress(
            console=console.Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )
        task = bar.add_task("", total=None)

        def report(stage: str, done: int, total: int) -> None:
            bar.update(task, description=stage, completed=done, total=total)
            # It starts late, to leave the terminal to a download's own bar until then.
            bar.start()

        try:
            yield report
        finally:
            if bar.live.is_started:
                bar.stop()
