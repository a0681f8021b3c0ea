"""What the editor has said that it can do."""

from typing import NamedTuple

from lsprotocol import types


class Abilities(NamedTuple):
    reads_markdown: bool = True
    takes_action_literals: bool = True
    shows_documents: bool = False


def abilities_of(params: types.InitializeParams) -> Abilities:
    """A client that says nothing at all about documents is a script, and gets the fullest answers."""
    documents, window = params.capabilities.text_document, params.capabilities.window
    formats = documents and documents.hover and documents.hover.content_format
    actions = documents and documents.code_action
    return Abilities(
        reads_markdown=not formats or formats[0] == types.MarkupKind.Markdown,
        takes_action_literals=documents is None or bool(actions and actions.code_action_literal_support),
        # Helix opens documents on request without saying that it does.
        shows_documents=window.show_document.support
        if window and window.show_document
        else bool(params.client_info and params.client_info.name == "helix"),
    )
