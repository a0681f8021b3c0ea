"""Runs the editor's commands on the right thread, and answers failures with their cause."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from lsprotocol import types
from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, create_model
from pygls.exceptions import JsonRpcException

from backstory.commands.call import Call, Selection
from backstory.commands.definition import Command, editor_commands
from backstory.errors import BackstoryError, Refusal, StoreError
from backstory.formats.validation import explained
from backstory.lsp.drafts import Drafts
from backstory.lsp.messages import structured
from backstory.lsp.positions import lines_of, path_of
from backstory.lsp.scheduler import Scheduler
from backstory.lsp.tracker import Tracker
from backstory.lsp.window import Window
from backstory.model import Json, Note

_FROM_RANGE = Annotated[
    Any, PlainValidator(lambda value: Selection(*lines_of(structured(value, types.Range))))
]


class EditorCall(Call):
    """The optional `uri` picks the project, and the document that a selection is in."""

    in_editor = True

    def __init__(self, window: Window, uri: object, is_about_code: bool = False) -> None:
        memory, self._path = window.locate_for(uri, is_about_code=is_about_code)
        super().__init__(window.app, lambda: memory)
        self._window = window
        self._is_in_notebook = isinstance(uri, str) and uri.startswith("vscode-notebook-cell:")
        self._is_on_disk = isinstance(uri, str) and path_of(uri) is not None
        self.before_attaching = window.before_attaching

    @property
    def buffers(self) -> dict[str, list[str]]:
        return self._window.buffers(self.memory)

    def file(self, path: str) -> Path:
        return path_of(path) or super().file(path)

    def _named(self, file: str) -> Path | str:
        return path_of(file) or file

    def code_at(self, where: str | Selection) -> tuple[str, int, int]:
        if isinstance(where, Selection) and self._path is not None:
            return self._path, *where
        if isinstance(where, Selection) and self._is_in_notebook:
            raise Refusal("A notebook's cells cannot take notes")
        if isinstance(where, Selection) and self._is_on_disk:
            raise Refusal("This file is outside the window's projects")
        return super().code_at(where)

    def followed(self, note: Note) -> Note:
        documents, root = list(self._window.documents.values()), self.memory.checkout.root
        places = (
            each.live.settled(note) for each in documents if each.live and each.file.is_relative_to(root)
        )
        return note._replace(place=next(filter(None, places), None))

    def warn(self, problem: str) -> None:
        self._window.say_once(problem)

    def show(self, text: str) -> None:
        # The extension opens the result itself. Other editors drop what a lens or a code action returns.
        if not self._window.reports_focus:
            self._window.show(text)

    def show_page(self, name: str, markdown: str) -> None:
        if not self._window.reports_focus:
            self._window.show_page(name, markdown)


def _run(window: Window, name: str, command: Command, fields: Mapping[str, Any]) -> Any:
    call = EditorCall(window, fields.get("uri"), any(fields.get(each) for each in ("range", "id")))
    # `global` is a keyword, and a long option's name has hyphens.
    given = {
        "is_global" if key == "global" else key.replace("-", "_"): value
        for key, value in fields.items()
        if value is not None
    }
    for each in command.parameters_in("editor"):
        if each.keyword in given:
            given[each.keyword] = each.given(given[each.keyword])
    try:
        arguments = dict(_shape_of(name).model_validate(given))
    except ValidationError as error:
        raise Refusal(f"{name}: {explained(error)}") from error
    return command.function(call, **arguments)


@cache
def _shape_of(name: str) -> type[BaseModel]:
    fields: Json = {
        each.keyword: (
            _FROM_RANGE if each.type is Selection else each.type,
            ... if each.is_required else each.default,
        )
        for each in editor_commands()[name].parameters_in("editor")
    }
    return create_model(name, __config__=ConfigDict(coerce_numbers_to_str=True), **fields)


class Executor:
    def __init__(self, window: Window, tracker: Tracker, scheduler: Scheduler) -> None:
        self._window, self._tracker, self._scheduler = window, tracker, scheduler
        self.commands = editor_commands()
        self.drafts = Drafts(window, self.execute)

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
            return await self._window.aside(_run, self._window, name, command, fields)
        self._tracker.take_typing()
        self._tracker.take_watched()
        try:
            return await self._window.in_order(self._after_catching_up, name, command, fields)
        finally:
            self._scheduler.soon()

    async def _ask_first(self, name: str, fields: Json) -> Json | None:
        """A code action knows which lines or which note, but not the words."""
        if name == "backstory.remember" and fields.keys() == {"uri", "range"}:
            self.drafts.begin(name, fields, "")
        elif name == "backstory.edit" and fields.keys() <= {"uri", "id", "confirm"}:
            self.drafts.begin(name, fields, (await self.execute("backstory.note", fields))["text"])
        else:
            return None
        return {"draft": True}

    def _after_catching_up(self, name: str, command: Command, fields: Json) -> Any:
        try:
            with self._window.app.store.waiting_at_most(1):
                self._window.locate_for(fields.get("uri"))
                self._scheduler.catch_up()
        except StoreError:
            pass  # A command that only reads still works; one that writes reports the cause itself.
        result = _run(self._window, name, command, fields)
        with suppress(StoreError), self._window.app.store.waiting_at_most(0):
            self._window.revision = self._window.app.revision()
        return result
