"""An item of `.memory.md` reads `- **[tag]** text _time_ <!-- id:… at:… -->`. Only the text is required."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from backstory.formats import markdown, markup
from backstory.formats.text import well_formed
from backstory.formats.times import iso, parse_time
from backstory.model import CRITICAL_MARK, NOTE_KINDS, Anchor, Note
from backstory.rules.identity import context_name

CHAPTER_TAG = "session"

_TAG = re.compile(r"\*\*\[([^\]\n]*)\]\*\*:?")
_TIME = re.compile(r"\s[_*]([^_*\n]{6,40})[_*]\Z")
_FIELDS = re.compile(r"<!--((?: +(?:id|kind|at|code):[^\s<>]+)+) +--> *$", re.MULTILINE)
_TYPED_AFTER = re.compile(r"(\s_[^_\n]{6,40}_ <!-- id:[^<>\n]+ -->)((?:(?!<!--).)+)\Z")
_DETAILS = re.compile(r"\s*<!--\s+((?:for|paths|never):.*?)\s*-->\s*")
_DETAIL = re.compile(r'(for|kind|paths|never):\s*("(?:[^"\\]|\\.)*"|[^\s"]+)')
_PLACE = re.compile(f"(.+){markup.LINE_RANGE}")
# What would render as HTML or load an image, with the backslashes before it.
_ACTIVE_MARKUP = re.compile(r"(?<!\\)(\\*)(<[A-Za-z/!?]|!\[)")


class TeamEntry(NamedTuple):
    text: str
    id: str = ""
    kind: str = "fact"
    context: str | None = None
    critical: bool = False
    created: float = 0.0
    anchor: Anchor | None = None
    """Its `surroundings` are a portable token, or empty where a person typed only the lines."""
    paths: tuple[str, ...] = ()
    never: tuple[str, ...] = ()


class Details(NamedTuple):
    """These have a line of their own, which a release that does not know them leaves alone."""

    id: str
    """Without one, they belong to the entry right above."""
    kind: str
    paths: tuple[str, ...]
    never: tuple[str, ...]


def entry_of(note: Note, entry_id: str, anchor: Anchor | None) -> TeamEntry:
    entry = TeamEntry(note.text, entry_id, note.kind, note.context, note.critical, note.created, anchor)
    return entry._replace(paths=note.paths, never=note.never)


def render_details(entry: TeamEntry) -> list[str]:
    fields = [f"kind:{entry.kind}"] if entry.kind == "dead_end" and entry.context else []
    for name, values in (("paths", entry.paths), ("never", entry.never)):
        quoted = (json.dumps(value, ensure_ascii=False) for value in values)
        fields += (
            f"{name}:{text}".replace("-->", r"--\u003e").replace("--!", r"--\u0021") for text in quoted
        )
    return [f"<!-- for:{entry.id} {' '.join(fields)} -->"] if fields else []


def parse_details(line: str) -> Details | None:
    if not (comment := _DETAILS.fullmatch(line)):
        return None
    found: dict[str, list[str]] = {"for": [], "kind": [], "paths": [], "never": []}
    for name, value in _DETAIL.findall(comment[1]):
        text = value.strip('"')  # A person may type a backslash and mean just that.
        with suppress(ValueError):
            text = json.loads(value) if value.startswith('"') else text
        found[name] += [well_formed(text)] if text else []
    return Details(
        "".join(found["for"]), "".join(found["kind"]), tuple(found["paths"]), tuple(found["never"])
    )


def with_details(entry: TeamEntry, details: Details) -> TeamEntry:
    return entry._replace(
        kind=details.kind if entry.kind == "fact" and details.kind in NOTE_KINDS else entry.kind,
        paths=tuple(dict.fromkeys(entry.paths + details.paths)),
        never=tuple(dict.fromkeys(entry.never + details.never)),
    )


def render(entry: TeamEntry) -> str:
    tag = entry.context or entry.kind
    fields = [f"id:{entry.id}"]
    if entry.context and (entry.kind != "fact" or entry.context.replace("-", "_") in NOTE_KINDS):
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


def parse(item: str) -> TeamEntry:
    """`item` is without its bullet and indentation."""
    item = _with_closing_last(item)
    fields = dict(field.split(":", 1) for found in _FIELDS.findall(item) for field in found.split())
    tag, text, created = split_item(_FIELDS.sub("", item).strip())
    tag = context_name(tag)
    is_kind = tag.replace("-", "_") in NOTE_KINDS and "kind" not in fields
    kind = tag.replace("-", "_") if is_kind else fields.get("kind", "").lower()
    return TeamEntry(
        _outside_code(text.removeprefix(CRITICAL_MARK).strip(), lambda slashes: slashes[: len(slashes) // 2]),
        fields["id"] if re.fullmatch(r"[\w-]{1,64}", fields.get("id", "")) else "",
        kind if kind in NOTE_KINDS else "fact",
        None if is_kind or tag in ("", CHAPTER_TAG) else tag,
        text.startswith(CRITICAL_MARK),
        created,
        _anchor(fields),
    )


def _with_closing_last(item: str) -> str:
    """A person who adds words presses End, which is past the time and the hidden fields."""
    found = _TYPED_AFTER.search(item)
    if found is None or any(found.start(2) - 1 in span for span in markup.code_spans(item)):
        return item
    return f"{item[: found.start()]} {found[2].strip()}{found[1]}"


def split_item(text: str) -> tuple[str, str, float]:
    """Returns the tag, the text and the time of `**[tag]** text _time_`, which other tools write too."""
    tag, created = "", None
    if match := _TAG.match(text):
        text, tag = text[match.end() :], match[1]
    if (match := _TIME.search(text)) and (created := parse_time(match[1])):
        text = text[: match.start()]
    return tag, text.strip(), created or 0.0


def _anchor(fields: dict[str, str]) -> Anchor | None:
    found = _PLACE.fullmatch(fields.get("at", ""))
    if found is None or not int(found[2]):
        return None
    start = int(found[2])
    return Anchor(unquote(found[1]), start, max(start, int(found[3] or 0)), "", fields.get("code", ""))


def _outside_code(text: str, backslashes: Callable[[str], str]) -> str:
    """Changes the backslashes before active markup, except in code, where Markdown has no escapes."""
    code = markup.code_spans(text)

    def changed(found: re.Match[str]) -> str:
        is_code = any(found.start() in span for span in code)
        return found[0] if is_code else backslashes(found[1]) + found[2]

    return _ACTIVE_MARKUP.sub(changed, text)
