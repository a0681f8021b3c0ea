"""Notes and known fixes as the editor shows them: hover, code lens and code actions."""

from collections.abc import Sequence
from contextlib import suppress

from lsprotocol import types

from backstory.errors import StoreError
from backstory.features import anchors, promotion
from backstory.features.memory import Memory
from backstory.formats import note_markdown
from backstory.lsp import cards as lsp_cards
from backstory.lsp.cards import ALONE, SHARED, WHOLE, Room, card, gist, lens_title
from backstory.lsp.documents import Document
from backstory.lsp.open_notes import OpenNotes
from backstory.lsp.positions import lines_of
from backstory.lsp.window import Window
from backstory.model import Json, Note, Place

_MOST_NOTES_SHOWN = 5


def register(window: Window) -> None:
    annotations = Annotations(window)

    @window.server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        window.app.note_keystroke()
        document = window.document(params.text_document.uri)
        return await annotations.hover(document, params) if document else None

    @window.server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lens(params: types.CodeLensParams) -> list[types.CodeLens]:
        document = window.document(params.text_document.uri)
        return await annotations.lenses(document, params.text_document.uri) if document else []

    @window.server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    async def code_action(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        document = window.document(params.text_document.uri)
        actions = await annotations.actions(document, params) if document else []
        wanted = [action for action in actions if _is_among(action.kind or "", params.context.only)]
        if window.abilities.takes_action_literals:
            return list(wanted)
        return [
            types.Command(a.title, a.command.command, arguments=a.command.arguments)
            for a in wanted
            if a.command
        ]


def _is_among(kind: str, only: Sequence[str] | None) -> bool:
    return not only or any(each in ("", kind) or kind.startswith(f"{each}.") for each in only)


class Annotations:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._open_notes = OpenNotes(window)

    async def hover(self, document: Document, params: types.HoverParams) -> types.Hover | None:
        uri, line = params.text_document.uri, params.position.line + 1
        notes = await self._notes_on(document, line, line)
        if document.located is None:
            return None
        memory = document.located.memory
        cards = [
            self._card(memory, note, uri, document.lines, self._room(note, line, len(notes)))
            for note in notes[:_MOST_NOTES_SHOWN]
        ]
        if len(notes) > _MOST_NOTES_SHOWN:
            cards.append(f"… and {len(notes) - _MOST_NOTES_SHOWN} more on this line")
        if errors := self._diagnostics_on(document, line, line):
            with suppress(StoreError):
                cards += filter(None, [await self._window.aside(lsp_cards.hover, memory, errors)])
        if not cards:
            return None
        # Editors shade the range, so it is this line and not all of the note's code.
        place = notes[0].place if notes else None
        where = document.range_of(place._replace(start_line=line, end_line=line)) if place else None
        text = "\n\n---\n\n".join(cards)
        if self._window.abilities.reads_markdown:
            return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), where)
        plain = note_markdown.without_marks(text)
        return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, plain), where)

    def _room(self, note: Note, line: int, count: int) -> Room:
        """Without the extension's link to the rest, a note is whole on its first line."""
        if not self._window.reports_focus and line == (note.place.start_line if note.place else 1):
            return WHOLE
        return ALONE if count == 1 else SHARED

    async def lenses(self, document: Document, uri: str) -> list[types.CodeLens]:
        notes = await self._open_notes.of(document)
        if not (document.located and document.located.memory.settings.notes.code_lens):
            return []
        top = Place(document.located.path, 1, 1, "fresh")
        # A guess about the whole file waits in Gathered and on hover, and takes no room above the code.
        on_path = [note for note in self._open_notes.on_path(document) if not note.is_automatic]
        return [
            types.CodeLens(
                document.range_of(note.place or top),
                _command(lens_title(note), "show", {"id": note.shown_id, "uri": uri}),
            )
            for note in (*on_path[:_MOST_NOTES_SHOWN], *notes)
        ]

    async def actions(self, document: Document, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, selection, context = params.text_document.uri, params.range, params.context
        notes = await self._notes_on(document, *lines_of(selection))
        # Editors ask at every move of the cursor, and light a bulb for whatever they are given.
        is_asked = context.trigger_kind != types.CodeActionTriggerKind.Automatic
        actions = []
        if is_asked or selection.start != selection.end:
            actions.append(_action("Remember this", "remember", {"uri": uri, "range": selection}))
        if document.located is None:
            return actions
        memory = document.located.memory
        offered = [note for note in notes if is_asked or note.is_stale]
        actions += _actions_on(memory, offered[:_MOST_NOTES_SHOWN], uri)
        if errors := [*context.diagnostics, *self._diagnostics_on(document, *lines_of(selection))]:
            with suppress(StoreError):
                actions += await self._window.aside(lsp_cards.code_actions, memory, uri, errors)
        if is_asked:
            actions.append(
                _action("Why is this here?", "why", {"uri": uri, "range": selection, "show": True})
            )
        return actions

    async def _notes_on(self, document: Document, first: int, last: int) -> list[Note]:
        """The narrowest comes first, since that is the one being pointed at.

        Notes on the whole file show on its first line.
        """
        placed = [(note.place, note) for note in await self._open_notes.of(document) if note.place]
        near = [
            (place, note) for place, note in placed if place.start_line <= last and first <= place.end_line
        ]
        near.sort(key=lambda pair: pair[0].end_line - pair[0].start_line)
        return [*(note for _, note in near), *(self._open_notes.on_path(document) if first == 1 else ())]

    def _diagnostics_on(self, document: Document, first: int, last: int) -> list[types.Diagnostic]:
        reported = self._window.diagnostics.get(document.file, ())
        return [
            each for each in reported if each.range.start.line < last and first <= each.range.end.line + 1
        ]

    def _card(self, memory: Memory, note: Note, uri: str, lines: list[str], room: Room) -> str:
        diff = anchors.diff_in(memory, note, lines)
        # Command links work only with the extension, which is known by its reporting the focus.
        return card(
            note, memory.now(), diff, _offers(note), uri if self._window.reports_focus else None, room
        )


def _offers(note: Note) -> dict[str, str]:
    """Gives labels and their commands. A team note is reworded in its file, not here."""
    offers = {"Confirm": "confirm"} if note.is_stale else {}
    if note.checkout is not None:
        return offers
    if note.is_task:
        offers["Done"] = "done"
    return offers | {"Edit": "edit", "Forget": "forget"}


def _actions_on(memory: Memory, notes: list[Note], uri: str) -> list[types.CodeAction]:
    """A note by itself offers everything. Of several, each offers what it needs most."""
    actions = []
    for note in notes:
        for label, name in list(_offers(note).items())[: None if len(notes) == 1 else 1]:
            settles = {"confirm": True} if name == "edit" and note.is_stale else {}
            actions.append(
                _action(f"{label}: {gist(note, 40)}", name, {"id": note.shown_id, "uri": uri} | settles)
            )
    for note in notes[:1]:
        fields = {"id": note.shown_id, "uri": uri, "to": promotion.default_target(memory)}
        actions.append(_action(f"Promote to {fields['to']}: {gist(note, 40)}", "promote", fields))
    return actions


def _action(title: str, name: str, fields: Json) -> types.CodeAction:
    return types.CodeAction(title, command=_command(title, name, fields))


def _command(title: str, name: str, fields: Json) -> types.Command:
    return types.Command(title, f"backstory.{name}", arguments=[fields])
