"""What hover, code lenses and code actions show of a note on code, and of a known fix for a diagnostic."""

import json
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from lsprotocol import types

from backstory.features import projects
from backstory.features.fixes.lookup import fix_gist, fix_markdown, known_for_diagnostic
from backstory.features.memory import Memory
from backstory.formats import markdown, note_markdown
from backstory.formats.labels import kind_name, reach_of
from backstory.formats.markdown import escape
from backstory.formats.text import cut_end, one_line
from backstory.formats.times import ago
from backstory.model import Json, Note

_LENS_WIDTH = 80
_DIFF_WIDTH = 160
# A selection can span hundreds of diagnostics, and the editor asks at every move of the cursor.
_MOST_DIAGNOSTICS = 10


class Room(NamedTuple):
    """This is how much of a hover one note may take."""

    lines: int
    characters: int
    diff_lines: int


WHOLE, ALONE, SHARED = Room(60, 4000, 24), Room(6, 320, 6), Room(1, 140, 2)


def card(note: Note, now: float, diff: str, offers: dict[str, str], uri: str | None, room: Room) -> str:
    """`offers` are labels and their commands. They become links if there is a `uri` to run them on.

    The links stand in the first line, which no long note can push out of view.
    """
    text = _opening(note.text, room)
    is_cut = text != note.text
    links = offers | ({"Read all": "read"} if is_cut else {})
    heading = [
        f"{note.mark}**{markdown.escape(kind_name(note))}**",
        *map(markdown.escape, reach_of(note)),
        markdown.escape(_author(note)),
        ago(note.created, now),
        *(_link(label, name, {"id": note.shown_id, "uri": uri}) for label, name in links.items() if uri),
    ]
    shown = note_markdown.inert(text)
    parts = [
        " · ".join(filter(None, heading)),
        shown + ("" if not is_cut or text.endswith("…") else _more(shown)),
    ]
    if note.is_stale:
        parts.append("⚠ **The code has changed** since this note was confirmed" + (":" if diff else "."))
    if diff:
        parts.append(markdown.fenced(_shortened(diff, room), "diff"))
    if offers and note.is_stale and not uri:
        parts.append(f"Code actions: {', '.join(offers)}")
    return "\n\n".join(parts)


def lens_title(note: Note) -> str:
    facts = ["" if note.kind == "fact" else kind_name(note), "code changed" if note.is_stale else ""]
    # VS Code would draw `$(name)` as an icon.
    text = gist(note, _LENS_WIDTH).replace("$(", "$\u200b(")
    return f"{'⚠' if note.is_stale else '✎'} {note.mark}" + " · ".join(filter(None, [*facts, text]))


def gist(note: Note, width: int) -> str:
    return one_line(note_markdown.plain(note.text[: 10 * width]), width)


def _author(note: Note) -> str:
    if note.is_automatic:
        return "gathered"
    return {"user": "", "agent": "from an agent", "team": "from the team"}.get(note.source, "imported")


def _opening(text: str, room: Room) -> str:
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip() and not line.startswith("```")]
    kept = lines[: filled[room.lines - 1] + 1] if len(filled) > room.lines else lines
    return cut_end("\n".join(kept), room.characters)


def _more(shown: str) -> str:
    return "\n\n…" if shown.endswith("```") else " …"


def _shortened(diff: str, room: Room) -> str:
    lines = [cut_end(line, _DIFF_WIDTH) for line in diff.split("\n")]
    if room != WHOLE:
        lines = [line for line in lines if line.startswith(("+", "-"))]
    left_out = len(lines) - room.diff_lines
    return "\n".join([*lines[: room.diff_lines], f" … {left_out} more lines"] if left_out > 1 else lines)


def _link(label: str, name: str, fields: Json) -> str:
    return f"[{label}](command:backstory.{name}?{quote(json.dumps([fields]), safe='')})"


def hover(memory: Memory, diagnostics: Iterable[types.Diagnostic]) -> str | None:
    """Gives Markdown for the best fix of each diagnostic."""
    best = {found[0].id: found[0] for _, found in _known(memory, diagnostics)}
    cards = [
        f"**Known fix** · {_source(memory, note)}\n\n{fix_markdown(note.text)}" for note in best.values()
    ]
    return "\n\n---\n\n".join(cards) or None


def code_actions(memory: Memory, uri: str, diagnostics: Iterable[types.Diagnostic]) -> list[types.CodeAction]:
    """They show the fix and change nothing, since it was made for other code."""
    offers = {
        note.id: (note, diagnostic) for diagnostic, found in _known(memory, diagnostics) for note in found
    }
    return [
        types.CodeAction(
            f"Known fix: {one_line(fix_gist(note.text), 70)}",
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[diagnostic],
            command=types.Command(
                "Show the known fix", "backstory.fix", arguments=[{"id": note.shown_id, "uri": uri}]
            ),
        )
        for note, diagnostic in offers.values()
    ]


def _known(
    memory: Memory, diagnostics: Iterable[types.Diagnostic]
) -> list[tuple[types.Diagnostic, list[Note]]]:
    distinct = {diagnostic.message: diagnostic for diagnostic in diagnostics}
    return [
        (diagnostic, found)
        for message, diagnostic in list(distinct.items())[:_MOST_DIAGNOSTICS]
        if (found := known_for_diagnostic(memory, message))
    ]


def _source(memory: Memory, note: Note) -> str:
    when = ago(note.created, memory.now())
    is_elsewhere = note.project != memory.project.id
    name = note.project and is_elsewhere and projects.name_of(memory.store, note.project)
    return f"{when}, in {escape(name)}" if name else when
