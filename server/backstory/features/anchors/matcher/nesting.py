"""Works out how deep code lies in its blocks, in the languages where indentation decides that."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backstory.features.anchors.matcher.tokens import bare, short_hash

_LIKE_PYTHON = ("py", "pyi", "pyw", "pyx", "bzl", "star", "gd", "mojo")
_OTHERS = ("yml", "yaml", "nim", "coffee", "sass", "pug", "haml", "slim", "fs", "fsx", "hs", "elm")
_PIECE = (
    r"""\"\"\"[\s\S]*?\"\"\"|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*|\\\n|[][(){}\n]"""
)
_DEFINITION = r"\s*(?:async +)?(?:def|class|func|fn) "


class Statement(NamedTuple):
    row: int
    level: int
    """It counts the blocks around the statement, up to its function or class."""
    opens: bool


def counts_in(path: str) -> bool:
    return path.lower().rpartition(".")[2] in (*_LIKE_PYTHON, *_OTHERS)


def statements_in(rows: Sequence[str]) -> list[Statement]:
    found: list[Statement] = []
    blocks: list[tuple[int, int]] = []  # Each has its indentation and the level of what it holds.
    for row, opens in _first_rows(rows):
        text = rows[row].expandtabs(8)
        # YAML may put the dash of a list under its key or further in.
        indent = len(text) - len(text.lstrip(" -" if text.lstrip().startswith("- ") else " "))
        while blocks and blocks[-1][0] >= indent:
            blocks.pop()
        level = blocks[-1][1] if blocks else 0
        found.append(Statement(row, level, opens))
        blocks.append((indent, 0 if re.match(_DEFINITION, text) else level + 1))
    return found


def _first_rows(rows: Sequence[str]) -> Iterator[tuple[int, bool]]:
    """Gives each row that carries on no bracket or string, and whether its statement ends with a colon."""
    text, first, depth, start, comment = "\n".join(rows) + "\n", 0, 0, 0, 0
    for piece in re.finditer(_PIECE, text):
        mark = piece[0][0]
        depth = max(0, depth + (mark in "([{") - (mark in ")]}"))
        if mark == "\n" and not depth:
            if code := text[start : piece.start() - comment].strip():
                yield first, code.endswith(":")
            first, start = first + text.count("\n", start, piece.end()), piece.end()
        comment = len(piece[0]) if mark == "#" else 0


def shape(path: str, rows: Sequence[str], statements: Sequence[Statement], span: range) -> int:
    """Hashes where in the code the level changes, into 16 bits that are never 0.

    The width of an indent, wrapped lines and a body moved from `if x: y` to a row of its own change nothing.
    """
    is_python = path.lower().rpartition(".")[2] in _LIKE_PYTHON
    changes: list[tuple[int, int]] = []
    offset, counted, is_implied = 0, span.start, False
    for row, level, opens in statements:
        if row in span:
            offset, counted = offset + len(bare("".join(rows[counted:row]))), row
            if not (is_implied or (changes and changes[-1][1] == level)):
                changes.append((offset, level))
            is_implied = opens and is_python
    return short_hash(str(changes).encode()) % 0xFFFF + 1
