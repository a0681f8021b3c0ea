"""What hover, code lenses and code actions show of a note on code, and of a known fix for a diagnostic."""

import json
from collections.abc import Iterable
from urllib.parse import quote

from lsprotocol import types

from backstory.features import projects
from backstory.features.fixes.lookup import fix_gist, fix_markdown, known_for_diagnostic
from backstory.features.memory import Memory
from backstory.formats import markdown
from backstory.formats.labels import labels_of
from backstory.formats.markdown import escape
from backstory.formats.text import cut_end, cut_middle, one_line
from backstory.formats.times import ago
from backstory.model import Json, Note

_MOST_TEXT = 4000
_MOST_DIFF_LINES = 24
_DIFF_WIDTH = 160
_LENS_WIDTH = 80
# A selection can span hundreds of diagnostics, and the editor asks at every move of the cursor.
_MOST_DIAGNOSTICS = 10


def card(note: Note, now: float, diff: str, offers: dict[str, str], uri: str | None) -> str:
    """`offers` are labels and their commands. They become links if there is a `uri` to run them on."""
    labels = labels_of(note)
    facts = [
        labels.kind,
        labels.context,
        labels.author,
        ago(note.created, now),
        "" if note.is_stale else "fresh",
    ]
    heading = " · ".join([note.mark + "**Backstory**", *(markdown.escape(f) for f in facts if f)])
    parts = [heading, markdown.escape(cut_middle(note.text, _MOST_TEXT))]
    if note.is_stale:
        parts.append("⚠ **The code has changed** since this note was confirmed" + (":" if diff else "."))
    if diff:
        parts.append(markdown.fenced(_shortened(diff), "diff"))
    if offers and uri:
        fields = {"id": note.id, "uri": uri}
        parts.append(" · ".join(_link(label, name, fields) for label, name in offers.items()))
    elif offers and note.is_stale:
        parts.append(f"Code actions: {', '.join(offers)}")
    return "\n\n".join(parts)


def lens_title(note: Note) -> str:
    # VS Code would draw `$(name)` as an icon.
    text = one_line(note.text, _LENS_WIDTH).replace("$(", "$\u200b(")
    return note.mark + (f"⚠ code changed · {text}" if note.is_stale else text)


def _shortened(diff: str) -> str:
    lines = [cut_end(line, _DIFF_WIDTH) for line in diff.split("\n")]
    left_out = len(lines) - _MOST_DIFF_LINES
    return "\n".join([*lines[:_MOST_DIFF_LINES], f" … {left_out} more lines"] if left_out > 1 else lines)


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
                "Show the known fix", "backstory.fix", arguments=[{"id": note.id, "uri": uri}]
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
