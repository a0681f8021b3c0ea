"""Reads Copilot's todo list, which it keeps by writing SQL against a table. Nothing of it is run."""

import re
from collections.abc import Iterator

from backstory.formats.transcripts.turns import EVERY_TODO, Todo, Turn

_TEXT = r"'(?:[^']|'')*+'"
_LONGEST = 50_000


def changes(query: str) -> Iterator[Turn]:
    for statement in re.findall(rf"(?:{_TEXT}|[^;'])++", query[:_LONGEST]):
        if found := re.match(r"(?is)\s*insert (?:or \w+ )?into todos\s*\(([^)]*)\)\s*values(.*)", statement):
            columns = re.findall(r"\w+", found[1].lower())
            for values in re.findall(rf"\(((?:{_TEXT}|[^()'])*+)\)", found[2]):
                row = dict(zip(columns, _values(values), strict=False))
                if title := row.get("title"):
                    todo = Todo(title, _status(row.get("status", "pending")), row.get("id", title))
                    yield Turn("todo", "created", todos=(todo,))
        elif found := re.match(r"(?is)\s*(?:delete from todos\b|update todos\s+set\s(?=(.*)))", statement):
            status = re.match(rf"(?is)(?:(?!\bwhere\b).)*?\bstatus\s*=\s*({_TEXT})", found[1] or "")
            if status or not found[1]:
                now = _status(status[1][1:-1]) if status else "cancelled"
                yield Turn("todo", "changed", todos=tuple(Todo("", now, each) for each in _ids(statement)))


def _ids(statement: str) -> list[str]:
    """A condition on anything but the id is not followed."""
    named = re.search(rf"(?i)\bwhere\s+id\s*(?:=\s*({_TEXT})|in\s*\(([^)]*)\))", statement)
    if named:
        return _values(named[1] or named[2])
    return [] if re.search(r"(?i)\bwhere\b", statement) else [EVERY_TODO]


def _values(listed: str) -> list[str]:
    found = re.findall(rf"{_TEXT}|[^\s,']+", listed)
    return [each[1:-1].replace("''", "'") if each[0] == "'" else each for each in found]


def _status(word: str) -> str:
    return "completed" if word == "done" else word
