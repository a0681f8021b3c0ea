"""Builds the language server, and runs it on standard input and output."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Any, BinaryIO, Literal, NoReturn, cast

from cattrs import Converter
from lsprotocol import types
from pydantic import ValidationError
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCNotification, LanguageServerProtocol, default_converter

from backstory.app import App
from backstory.formats.validation import explained
from backstory.lsp import annotations
from backstory.lsp.abilities import abilities_of
from backstory.lsp.dispatch import Executor
from backstory.lsp.messages import EditorSettings
from backstory.lsp.notifications import Listener
from backstory.lsp.positions import paths_of
from backstory.lsp.scheduler import Scheduler
from backstory.lsp.tracker import Tracker
from backstory.lsp.window import Window
from backstory.workspace.parent import exit_with_parent


class _Protocol(LanguageServerProtocol):
    """Leaves documents to `lsp.documents`, so that pygls keeps no second, slower copy."""

    lsp_text_document__did_open: Any = None
    lsp_text_document__did_change: Any = None
    lsp_text_document__did_close: Any = None

    _phase: Literal["new", "serving", "shut down"] = "new"
    exit_code = 0

    def handle_message(self, message: Any) -> None:
        """Keeps LSP's rules for the start and the end, where pygls would leave a request unanswered."""
        method = getattr(message, "method", None)
        if method == types.EXIT:
            self.exit_code = int(self._phase != "shut down")
        elif method == types.INITIALIZE and self._phase == "new":
            self._phase = "serving"
        elif method and (self._phase != "serving" or method == types.INITIALIZE):
            self._refuse(message)
            return
        elif method == types.SHUTDOWN:
            self._phase = "shut down"
        super().handle_message(message)

    def _refuse(self, message: Any) -> None:
        if not hasattr(message, "id"):
            return
        error = (
            types.ResponseError(types.ErrorCodes.ServerNotInitialized, "Send `initialize` first")
            if self._phase == "new"
            else types.ResponseError(types.ErrorCodes.InvalidRequest, f"The server is already {self._phase}")
        )
        self._send_response(message.id, None, error)


class _Server(LanguageServer):
    def __init__(self, app: App) -> None:
        super().__init__(
            "backstory", version("backstory"), protocol_cls=_Protocol, converter_factory=_converter
        )
        self.app = app

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Writes to the log, where pygls would pop a message up. A refused request has had its answer."""
        if not (isinstance(error, JsonRpcException) and error.code == types.LSPErrorCodes.RequestFailed):
            self.app.log("language server", error)


def serve(app: App) -> NoReturn:
    # pygls would print whole messages, with any secret in them, into the editor's log files.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A hover changes threads several times, and by default each change waits 5 ms for a busy writer.
    # Windows counts whole milliseconds, and with less a waiting thread would spin.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0002)
    window = Window(app, _Server(app))
    tracker = Tracker(window)
    scheduler = Scheduler(window, tracker)
    executor = Executor(window, tracker, scheduler)
    _register_life_cycle(window, tracker, scheduler)
    Listener(window, tracker, scheduler, executor).register()
    annotations.register(window)
    for name in executor.commands:
        window.server.command(name)(executor.handler(name))
    exit_with_parent()
    messages, sys.stdout = sys.stdout.buffer, sys.stderr  # A plugin's print must not corrupt the protocol.
    window.server.start_io(_take_input(), messages)
    tracker.take_typing()
    window.finish(scheduler.stop)
    # Threads may still be waiting for the store or a download.
    os._exit(cast(_Protocol, window.server.protocol).exit_code)


def _take_input() -> BinaryIO:
    """On Windows, loading numpy hangs for as long as another thread waits on the standard input."""
    private = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return private


def _register_life_cycle(window: Window, tracker: Tracker, scheduler: Scheduler) -> None:
    server = window.server

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        uris = [folder.uri for folder in params.workspace_folders or ()] or [server.workspace.root_uri or ""]
        window.folders, window.abilities = paths_of(uris), abilities_of(params)
        try:
            window.configure(EditorSettings.model_validate(params.initialization_options or {}))
        except ValidationError as error:
            window.say_once(f"initializationOptions: {explained(error)}")

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        scheduler.start()
        workspace = server.client_capabilities.workspace
        watching = workspace and workspace.did_change_watched_files
        if watching and watching.dynamic_registration:
            options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            server.client_register_capability(types.RegistrationParams([watch]))

    @server.feature(types.SHUTDOWN)
    async def shutdown(_params: None) -> None:
        tracker.take_typing()
        await window.in_order(scheduler.stop)


def _converter() -> Converter:
    """pygls would turn the params of custom notifications into named tuples, renaming some keys."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    converter.register_structure_hook(
        JsonRPCNotification,
        lambda data, _type: JsonRPCNotification(data["method"], data["jsonrpc"], data.get("params")),
    )
    return converter
