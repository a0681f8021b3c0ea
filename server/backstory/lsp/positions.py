"""Conversions between LSP's URIs and positions and Backstory's paths and lines."""

import os
from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types

from backstory.formats.uris import spelled_path


def path_of(uri: str) -> Path | None:
    """Every spelling of a file's URI gives the same path. `untitled:`, `git:` and the like give None."""
    spelled = spelled_path(uri)
    return Path(os.path.realpath(spelled)) if spelled and "\0" not in spelled else None


def paths_of(uris: Iterable[str]) -> list[Path]:
    return [path for path in map(path_of, uris) if path]


def index_in(line: str, column: int, encoding: str) -> int:
    """Converts a column from the client's code units to characters. Inside a character it rounds down."""
    if line.isascii() or encoding == types.PositionEncodingKind.Utf32:
        return min(column, len(line))
    for index, character in enumerate(line):
        column -= width(character, encoding)
        if column < 0:
            return index
    return len(line)


def width(text: str, encoding: str) -> int:
    """Measures the text in the client's code units."""
    if encoding == types.PositionEncodingKind.Utf8:
        return len(text.encode(errors="surrogatepass"))
    if encoding == types.PositionEncodingKind.Utf32:
        return len(text)
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def lines_of(selection: types.Range) -> tuple[int, int]:
    """Gives the first and last line. A selection that ends at the start of a line leaves that line out."""
    start, end = sorted((selection.start, selection.end))
    ends_between_lines = end.character == 0 and end.line > start.line
    return start.line + 1, end.line + (0 if ends_between_lines else 1)
