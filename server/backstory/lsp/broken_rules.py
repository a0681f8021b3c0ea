"""Publishes a diagnostic wherever an open document breaks a rule."""

from contextlib import suppress

from lsprotocol import types

from backstory.errors import BackstoryError
from backstory.features.review.in_editor import Breach, breaches
from backstory.formats.text import one_line
from backstory.lsp.documents import Document
from backstory.lsp.positions import width
from backstory.lsp.window import Window

SOURCE = "Backstory"


class BrokenRules:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._checked: dict[Document, tuple[int, int]] = {}
        self._published: dict[str, list[types.Diagnostic]] = {}

    async def refresh(self) -> None:
        """Looks only at documents that have changed, unless the notes have."""
        window, documents = self._window, list(self._window.documents.values())
        self._checked = {each: self._checked[each] for each in documents if each in self._checked}
        for uri in self._published.keys() - {document.uri for document in documents}:
            self._publish(uri, [])
        with suppress(BackstoryError):  # The scheduler reports a broken store.
            revision = await window.aside(window.app.revision) if documents else 0
            for document in documents:
                if self._checked.get(document) != (basis := (document.version, revision)):
                    found = await window.aside(self._find, document, list(document.lines))
                    if document.version == basis[0]:
                        self._checked[document] = basis
                        self._publish(document.uri, found)

    def _find(self, document: Document, lines: list[str]) -> list[types.Diagnostic]:
        located = self._window.locate(document.file)
        found = breaches(*located, lines) if located else []
        return [_diagnostic(each, lines[each.line - 1], document.encoding) for each in found]

    def _publish(self, uri: str, found: list[types.Diagnostic]) -> None:
        if found != self._published.pop(uri, []):
            self._window.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found))
        if found:
            self._published[uri] = found


def _diagnostic(breach: Breach, line: str, encoding: str) -> types.Diagnostic:
    start, end = (
        types.Position(breach.line - 1, width(line[:column], encoding))
        for column in (breach.column, breach.column + len(breach.text))
    )
    return types.Diagnostic(
        types.Range(start, end),
        f'{breach.rule.mark}Never "{breach.text}": {one_line(breach.rule.text, 500)}',
        types.DiagnosticSeverity.Warning if breach.is_new else types.DiagnosticSeverity.Hint,
        code=breach.rule.shown_id,
        source=SOURCE,
    )
