"""What the editor reports: documents, files, and Backstory's own notifications."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pydantic import BaseModel, ValidationError

from backstory.config import DOCUMENT_BYTES
from backstory.formats.validation import explained
from backstory.lsp import broken_rules, messages
from backstory.lsp.dispatch import Executor
from backstory.lsp.documents import Document
from backstory.lsp.positions import path_of, paths_of
from backstory.lsp.scheduler import WHILE_TYPING, Scheduler
from backstory.lsp.tracker import Tracker
from backstory.lsp.window import Window

if TYPE_CHECKING:
    from backstory.event_data import FileOperation

_EVERY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**"), "file")]
)


class Listener:
    def __init__(self, window: Window, tracker: Tracker, scheduler: Scheduler, executor: Executor) -> None:
        self._window, self._tracker, self._scheduler, self._executor = window, tracker, scheduler, executor

    def register(self) -> None:
        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._did_open)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._did_change)
        self._on(types.TEXT_DOCUMENT_WILL_SAVE, self._will_save)
        self._on(types.TEXT_DOCUMENT_DID_SAVE, self._did_save)
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._did_close)
        self._on(types.WORKSPACE_DID_CREATE_FILES, self._did_create, _EVERY_FILE)
        self._on(types.WORKSPACE_DID_DELETE_FILES, self._did_delete, _EVERY_FILE)
        self._on(types.WORKSPACE_DID_RENAME_FILES, self._did_rename, _EVERY_FILE)
        self._on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._did_change_on_disk)
        self._on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._did_change_folders)
        self._on_own("backstory/focus", messages.Focus, self._focus)
        self._on_own("backstory/diagnostics", messages.Diagnostics, self._diagnostics)
        self._on_own("backstory/command", messages.ShellCommand, self._command)
        self._on_own("backstory/debug", messages.Debug, self._debug)
        self._on_own("backstory/settings", messages.EditorSettings, self._window.configure)

    def _on(self, method: str, handle: Callable[[Any], None], options: object = None) -> None:
        # pygls sets attributes on a handler, which a bound method does not allow.
        self._window.server.feature(method, options)(lambda params: handle(params))

    def _on_own(self, method: str, shape: type[BaseModel], handle: Callable[[Any], None]) -> None:
        def checked(params: object) -> None:
            try:
                handle(shape.model_validate(params))
            except ValidationError as error:
                self._window.say_once(f"{method}: {explained(error)}")
            self._scheduler.soon()

        self._on(method, checked)

    def _did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        item, file = params.text_document, path_of(params.text_document.uri)
        if file is None or len(item.text) > DOCUMENT_BYTES:
            return
        encoding = self._window.server.workspace.position_encoding or types.PositionEncodingKind.Utf16
        document = self._window.documents[file] = Document(item.uri, file, item.text, encoding)
        if file not in self._executor.drafts:
            self._tracker.opened(document)
            self._scheduler.soon()

    def _did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._window.app.note_keystroke()
        if document := self._window.document(params.text_document.uri):
            for change in params.content_changes:
                document.apply(change)
            if document.file not in self._executor.drafts:
                self._tracker.changed(document)
                self._scheduler.soon(WHILE_TYPING)

    def _will_save(self, params: types.WillSaveTextDocumentParams) -> None:
        if document := self._window.document(params.text_document.uri):
            self._tracker.will_save(document, params.reason)

    def _did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        document = self._window.document(params.text_document.uri)
        if document and document.file in self._executor.drafts:
            self._executor.drafts.saved(document.file, document.lines)
        elif document:
            self._tracker.saved(document)
            self._scheduler.after_files_changed()

    def _did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if document := self._window.document(params.text_document.uri):
            self._tracker.closed(document)
            del self._window.documents[document.file]
            self._scheduler.soon()

    def _did_create(self, params: types.CreateFilesParams) -> None:
        self._file_operation("create", (file.uri for file in params.files))

    def _did_delete(self, params: types.DeleteFilesParams) -> None:
        self._file_operation("delete", (file.uri for file in params.files))

    def _did_rename(self, params: types.RenameFilesParams) -> None:
        moved = params.files
        self._file_operation("rename", (file.new_uri for file in moved), (file.old_uri for file in moved))

    def _file_operation(
        self, operation: "FileOperation", uris: Iterable[str], old_uris: Iterable[str] = ()
    ) -> None:
        self._tracker.file_operation(operation, paths_of(uris), paths_of(old_uris))
        self._scheduler.after_files_changed()

    def _did_change_on_disk(self, params: types.DidChangeWatchedFilesParams) -> None:
        self._tracker.watched(
            [(each.uri, each.type == types.FileChangeType.Created) for each in params.changes]
        )
        self._scheduler.after_files_changed(WHILE_TYPING)

    def _did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = paths_of(folder.uri for folder in params.event.removed)
        kept = [folder for folder in self._window.folders if folder not in removed]
        self._window.folders = kept + paths_of(folder.uri for folder in params.event.added)
        self._scheduler.soon()

    def _focus(self, message: messages.Focus) -> None:
        self._window.reports_focus = True
        if file := path_of(message.uri):
            self._tracker.focused(file, message.position)

    def _diagnostics(self, message: messages.Diagnostics) -> None:
        if file := path_of(message.uri):
            others = [each for each in message.diagnostics if each.source != broken_rules.SOURCE]
            self._window.diagnostics[file] = others
            self._tracker.diagnostics(file, others)

    def _command(self, message: messages.ShellCommand) -> None:
        folder = (path_of(message.cwd) or Path(message.cwd).resolve()) if message.cwd else None
        self._tracker.command(folder, message.command, message.exit_code, message.output or "")
        if message.exit_code is None:
            self._scheduler.soon(0)  # A risky command may be about to run.

    def _debug(self, message: messages.Debug) -> None:
        self._tracker.debug(path_of(message.uri or ""), message.phase, message.name)
