"""Changes JSON with comments and trailing commas in place, so that every other byte stays."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from backstory.config import NESTING_DEPTH

_TRIVIA = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_DECODER = json.JSONDecoder()

Keys = Sequence[str | int]


class _Node(NamedTuple):
    value: Any
    start: int
    end: int
    members: tuple["_Member", ...] = ()


class _Member(NamedTuple):
    key: str | int
    start: int
    node: _Node
    comma: int | None


def loads(text: str) -> Any:
    """Raises `json.JSONDecodeError`, which names the line."""
    return _document(text).value


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def put(text: str, keys: Keys, value: Any) -> str:
    """Sets the value at `keys`, whose parent exists. A new key or index goes last."""
    parent = _find(text, keys[:-1])
    if member := _member(parent, keys[-1]):
        rendered = _render(value, text, _indentation(text, member.start))
        return text[: member.node.start] + rendered + text[member.node.end :]
    return _append(text, parent, keys[-1], value)


def remove(text: str, keys: Keys) -> str:
    """Takes out the value at `keys`: the exact reverse of adding it with `put`."""
    parent = _find(text, keys[:-1])
    member = _member(parent, keys[-1])
    if member is None:
        return text
    before, after = text[: member.start], text[member.node.end :]
    if member.comma is not None:
        after = text[member.node.end : member.comma] + text[member.comma + 1 :]
    # The line break before it may be what ends a comment.
    if after.startswith(("\n", "\r")) or "\n" not in before[len(before.rstrip()) :]:
        before = before.rstrip()
    if member.comma is None and len(parent.members) > 1:
        comma = parent.members[-2].comma or 0
        before = before[:comma] + before[comma + 1 :]
    if len(before) == parent.start + 1 and after.lstrip().startswith(("}", "]")):
        after = after.lstrip()
    return before + after


def _append(text: str, parent: _Node, key: str | int, value: Any) -> str:
    outer = _indentation(text, parent.start)
    last = parent.members[-1] if parent.members else None
    has_own_line = last is not None and "\n" in text[parent.start : last.start]
    inner = _indentation(text, last.start) if last and has_own_line else outer + _indent_step(text)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    before = text[: parent.end - 1].rstrip()
    after = text[len(before) :]
    closes_below = "\n" in text[len(before) : parent.end]
    if last and not closes_below:
        added = " " + label + json.dumps(value, ensure_ascii=False)
    else:
        added = _line_end(text) + inner + label + _render(value, text, inner)
    if last is None:
        return before + added + ("" if closes_below else _line_end(text) + outer) + after
    if last.comma is not None:
        return f"{before}{added},{after}"
    return f"{before[: last.node.end]},{before[last.node.end :]}{added}{after}"


def _render(value: Any, text: str, indentation: str) -> str:
    rendered = json.dumps(value, indent=_indent_step(text), ensure_ascii=False)
    return rendered.replace("\n", _line_end(text) + indentation)


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent_step(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _indentation(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _find(text: str, keys: Keys) -> _Node:
    node = _document(text)
    for key in keys:
        member = _member(node, key)
        if member is None:
            raise KeyError(key)
        node = member.node
    return node


def _member(node: _Node, key: str | int) -> _Member | None:
    """Of two equal keys the last counts, as it does for the programs that read the file."""
    return next((member for member in reversed(node.members) if member.key == key), None)


def _document(text: str) -> _Node:
    node = _parse(text, _skip(text, 0), 0)
    if (rest := _skip(text, node.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, rest)
    return node


def _parse(text: str, start: int, depth: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _DECODER.raw_decode(text, start)
        return _Node(value, start, end)
    if depth > NESTING_DEPTH:
        raise json.JSONDecodeError("Nested too deeply", text, start)
    members: list[_Member] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if members and members[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        key, value_start = _key(text, position) if closer == "}" else (len(members), position)
        node = _parse(text, value_start, depth + 1)
        following = _skip(text, node.end)
        comma = following if text.startswith(",", following) else None
        members.append(_Member(key, position, node, comma))
        position = following if comma is None else _skip(text, comma + 1)
    values = {member.key: member.node.value for member in members}
    return _Node(values if closer == "}" else list(values.values()), start, position + 1, tuple(members))


def _key(text: str, start: int) -> tuple[str | int, int]:
    if not text.startswith('"', start):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, start)
    key, end = _DECODER.raw_decode(text, start)
    colon = _skip(text, end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _skip(text, colon + 1)


def _skip(text: str, position: int) -> int:
    trivia = _TRIVIA.match(text, position)
    return trivia.end() if trivia else position
