"""An item of `.memory.md`: `- **[tag]** text _time_ <!-- id:… at:… -->`. Only the text is required."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

from backstory.formats import markdown
from backstory.formats.times import iso, parse_time
from backstory.model import CRITICAL_MARK, NOTE_KINDS, Anchor, Note
from backstory.rules.identity import context_name

CHAPTER_TAG = "session"

_TAG = re.compile(r"\*\*\[([^\]\n]*)\]\*\*:?")
_TIME = re.compile(r"\s[_*]([^_*\n]{6,40})[_*]\Z")
_FIELDS = re.compile(r"<!--((?: +(?:id|kind|at|code):[^\s<>]+)+) +--> *$", re.MULTILINE)
_LINES = re.compile(r"(.+):([1-9]\d{0,8})(?:-(\d{1,9}))?")
_CODE = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", re.DOTALL)
# What would render as HTML or load an image, with the backslashes before it.
_ACTIVE_MARKUP = re.compile(r"(?<!\\)(\\*)(<[A-Za-z/!?]|!\[)")


class Entry(NamedTuple):
    text: str
    id: str = ""
    kind: str = "fact"
    context: str | None = None
    critical: bool = False
    created: float = 0.0
    anchor: Anchor | None = None
    """Its `surroundings` are a portable token, or empty where a person typed only the lines."""


def entry_of(note: Note, entry_id: str, anchor: Anchor | None) -> Entry:
    return Entry(note.text, entry_id, note.kind, note.context, note.critical, note.created, anchor)


def render(entry: Entry) -> str:
    tag = entry.context or entry.kind
    fields = [f"id:{entry.id}"]
    if entry.context and (entry.kind != "fact" or entry.context in NOTE_KINDS):
        fields.append(f"kind:{entry.kind}")
    if anchor := entry.anchor:
        fields.append(f"at:{quote(anchor.path)}:{anchor.start_line}-{anchor.end_line}")
        fields += [f"code:{anchor.surroundings}"] if anchor.surroundings else []
    opening = f"**[{tag}]** {CRITICAL_MARK}" if entry.critical else f"**[{tag}]**"
    closing = f"_{iso(entry.created)}_ <!-- {' '.join(fields)} -->"
    text = _outside_code(entry.text, lambda slashes: slashes * 2 + "\\")
    if "\n" not in text:
        return f"- {opening} {text} {closing}"
    # A union merge writes the lines that two new items begin or end with only once, so both ends are unique.
    return re.sub(r"(?m)^  $", "", markdown.bullet(f"{opening} <!-- {fields[0]} -->\n{text}\n{closing}"))


def parse(item: str) -> Entry:
    """`item` is without its bullet and indentation."""
    fields = dict(field.split(":", 1) for found in _FIELDS.findall(item) for field in found.split())
    text, tag, created = _FIELDS.sub("", item).strip(), "", None
    if match := _TAG.match(text):
        text, tag = text[match.end() :], context_name(match[1])
    if (match := _TIME.search(text)) and (created := parse_time(match[1])):
        text = text[: match.start()]
    text = text.strip()
    is_kind = tag in NOTE_KINDS and "kind" not in fields
    kind = tag if is_kind else fields.get("kind", "").lower()
    return Entry(
        _outside_code(text.removeprefix(CRITICAL_MARK).strip(), lambda slashes: slashes[: len(slashes) // 2]),
        fields["id"] if re.fullmatch(r"[\w-]{1,64}", fields.get("id", "")) else "",
        kind if kind in NOTE_KINDS else "fact",
        None if is_kind or tag in ("", CHAPTER_TAG) else tag,
        text.startswith(CRITICAL_MARK),
        created or 0.0,
        _anchor(fields),
    )


def _anchor(fields: dict[str, str]) -> Anchor | None:
    found = _LINES.fullmatch(fields.get("at", ""))
    if found is None:
        return None
    start = int(found[2])
    return Anchor(unquote(found[1]), start, max(start, int(found[3] or 0)), "", fields.get("code", ""))


def _outside_code(text: str, backslashes: Callable[[str], str]) -> str:
    """Changes the backslashes before active markup, except in code, where Markdown has no escapes."""
    code = [range(*found.span()) for found in _CODE.finditer(text)]

    def changed(found: re.Match[str]) -> str:
        is_code = any(found.start() in span for span in code)
        return found[0] if is_code else backslashes(found[1]) + found[2]

    return _ACTIVE_MARKUP.sub(changed, text)
