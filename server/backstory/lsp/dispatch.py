"""Runs the editor's commands on the right thread, and answers failures with their cause.

How a function in `lsp.commands` becomes a `workspace/executeCommand`.
"""

import asyncio
import inspect
import pkgutil
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pydantic import ConfigDict, ValidationError, validate_call
from pygls.exceptions import JsonRpcException

from backstory.errors import BackstoryError, Refusal, StoreError
from backstory.features.memory import Memory
from backstory.formats.json_views import parse_place
from backstory.formats.text import one_line
from backstory.lsp import commands
from backstory.lsp.drafts import Drafts
from backstory.lsp.messages import explained
from backstory.lsp.positions import lines_of, path_of
from backstory.lsp.scheduler import Pulse
from backstory.lsp.tracker import Tracker
from backstory.lsp.window import Window
from backstory.model import Json
from backstory.store import state

Function = TypeVar("Function", bound=Callable[..., Any])


class Call(NamedTuple):
    """The first argument of every command; its others are the fields of the client's object."""

    window: Window
    memory: Memory
    path: str | None
    """What `uri` names, from the project's root."""

    @property
    def buffers(self) -> dict[str, list[str]]:
        return self.window.buffers(self.memory)

    def project_path(self, file: str) -> str:
        """Of a URI, an absolute path or one from the project's root."""
        return self.memory.project_path(path_of(file) or file)

    def code_at(self, where: types.Range | str) -> tuple[str, int, int, list[str] | None]:
        """Path, first line, last line and unsaved text of `FILE:LINE[-LINE]`, or of a range in `uri`."""
        if isinstance(where, str):
            file, first, last = parse_place(where)
            path = self.project_path(file)
        elif self.path is None:
            raise Refusal("A note can only sit on a file: save the document first")
        else:
            path, (first, last) = self.path, lines_of(where)
        return path, first, last, self.buffers.get(path)


class Command(NamedTuple):
    name: str
    function: Callable[..., Any]
    in_order: bool


def command(name: str, *, in_order: bool = True) -> Callable[[Function], Function]:
    """Offers the function as `backstory.NAME`. It runs on a thread, after all that the editor has reported.

    With `in_order` off it neither waits for tracking nor holds it up: for searches and long jobs.
    """

    def mark(function: Function) -> Function:
        vars(function)["command"] = Command(f"backstory.{name}", function, in_order)
        return function

    return mark


def all_commands() -> list[Command]:
    modules = (
        import_module(f"{commands.__name__}.{found.name}")
        for found in pkgutil.iter_modules(commands.__path__)
    )
    marks = (getattr(value, "command", None) for module in modules for value in vars(module).values())
    return list({mark.name: mark for mark in marks if isinstance(mark, Command)}.values())


def run(window: Window, wanted: Command, fields: Mapping[str, Any]) -> Any:
    call = Call(window, *window.locate_for(fields.get("uri")))
    # `global` is a keyword, and a long option's name has hyphens.
    named = {
        "is_global" if key == "global" else key.replace("-", "_"): value for key, value in fields.items()
    }
    parameters = list(inspect.signature(wanted.function).parameters)[1:]
    arguments = {key: named[key] for key in parameters if named.get(key) is not None}
    try:
        return _validated(wanted.function)(call, **arguments)
    except ValidationError as error:
        raise Refusal(explained(wanted.name, error)) from error


@cache
def _validated(function: Callable[..., Any]) -> Callable[..., Any]:
    function.__annotations__[next(iter(inspect.signature(function).parameters))] = Any
    return validate_call(config=ConfigDict(coerce_numbers_to_str=True))(function)


class Executor:
    def __init__(self, window: Window, tracker: Tracker, pulse: Pulse) -> None:
        self._window, self._tracker, self._pulse = window, tracker, pulse
        self.commands = {command.name: command for command in all_commands()}
        self.drafts = Drafts(window)

    def handler(self, name: str) -> Callable[..., Awaitable[Any]]:
        async def handle(*arguments: Any) -> Any:
            try:
                fields = arguments[0] if arguments and arguments[0] is not None else {}
                if not isinstance(fields, dict):
                    raise Refusal(f"{name} takes one object")
                return await self._ask_first(name, fields) or await self.execute(name, fields)
            except (BackstoryError, OSError) as error:
                raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

        return handle

    async def execute(self, name: str, fields: Json) -> Any:
        command = self.commands[name]
        if not command.in_order:
            return await self._window.aside(run, self._window, command, fields)
        self._tracker.take_typing()
        self._tracker.take_watched()
        try:
            return await self._window.in_order(self._after_catching_up, command, fields)
        finally:
            self._pulse.soon()

    def store_draft(self, file: Path, lines: list[str]) -> None:
        self._storing = asyncio.ensure_future(self._store_draft(file, *self.drafts.saved(file, lines)))

    async def _store_draft(self, file: Path, name: str, fields: Json) -> None:
        try:
            note = await self.execute(name, fields)
            self.drafts.stored_as(file, note["id"])
            told = types.ShowMessageParams(
                types.MessageType.Info, f"Remembered: {one_line(note['text'], 60)}"
            )
        except BackstoryError as error:
            told = types.ShowMessageParams(types.MessageType.Error, str(error))
        self._window.server.window_show_message(told)

    async def _ask_first(self, name: str, fields: Json) -> Json | None:
        """A code action knows which lines or which note, but not the words."""
        if name == "backstory.remember" and fields.keys() == {"uri", "range"}:
            self.drafts.begin(name, fields, "")
        elif name == "backstory.edit" and fields.keys() <= {"uri", "id"}:
            self.drafts.begin(name, fields, (await self.execute("backstory.note", fields))["text"])
        else:
            return None
        return {"draft": True}

    def _after_catching_up(self, command: Command, fields: Json) -> Any:
        try:
            with self._window.app.store.waiting_at_most(1):
                self._window.locate_for(fields.get("uri"))
                self._pulse.catch_up()
        except StoreError:
            pass  # A command that only reads still works; one that writes reports the cause itself.
        result = run(self._window, command, fields)
        with suppress(StoreError), self._window.app.store.waiting_at_most(0):
            self._window.revision = state.revision(self._window.app.store)
        return result
