"""Streams an agent's transcript from where the last reading stopped."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from backstory.config import TRANSCRIPT_ROW_BYTES
from backstory.errors import Refusal
from backstory.formats.text import detect_encoding
from backstory.formats.transcripts.rows import RowParser
from backstory.formats.transcripts.speakers import behind
from backstory.formats.transcripts.tree import Tree
from backstory.formats.transcripts.turns import Turn
from backstory.model import Json
from backstory.workspace import rollouts

# Rows this far before the offset are read again, silently, for the calls that later results answer.
_LOOK_BACK_BYTES = 256_000
# An agent waits while a rewind is traced back, so that goes no further than this.
_REWIND_BYTES = 20_000_000
_HELD_BYTES = 2_000_000
_CHUNK = 1_000_000
_EXPORT_OPENING = rb'[^{]{0,200}\{(?:\s*"(?:info|messages)"|\s*\n\s*"sessionId")\s*:'
_UNDECIDED_OPENING = rb'[^{]{0,200}\{\s*(?:"\w*"?\s*)?'
_DECODER = json.JSONDecoder(strict=False)


class Reading(NamedTuple):
    turns: list[Turn]
    offset: int
    """This is where the next reading starts: bytes, or messages of an OpenCode export, which is rewritten
    whole.
    """
    context_tokens: int | None = None
    window: int | None = None
    withdrawn: Sequence[Turn] = ()
    """An earlier reading gave these, and the user has since taken them back."""


def read(path: Path, offset: int = 0, scripts_count: bool = False) -> Reading:
    """Returns what was added since `offset`. A transcript that does not exist yet has nothing."""
    if not path.exists():
        return Reading([], offset)
    transcript = Transcript(path, offset, scripts_count)
    turns = list(transcript)
    reported = transcript.parser.reported
    return Reading(turns, transcript.offset, reported.context_tokens, reported.window, transcript.withdrawn)


def last_kept(path: Path, most_bytes: int, scripts_count: bool = False) -> list[Turn]:
    """Gives the end of what a new file of a Codex thread takes over from the earlier ones."""
    parts = rollouts.earlier_parts(path)[-2:]
    return [t for file, end in parts for t in Transcript(file, max(0, end - most_bytes), scripts_count, end)]


def was_cut(path: str, offset: int) -> bool:
    """A reading stops at the end of a row. If none ends there now, rows before it were taken out."""
    if not (offset and os.path.isfile(path)):
        return False
    try:
        with open(path, "rb") as file:
            file.seek(offset - 1)
            ending = file.read(2)
    except OSError:
        return False
    return ending != b"}" and b"\n" not in ending


class Transcript:
    """Yields turns while holding one row at a time. A half-written last row is left for the next reading."""

    def __init__(
        self, path: Path, offset: int = 0, scripts_count: bool = False, end: int | None = None
    ) -> None:
        self.path = path
        self._end = end
        self.offset = offset
        self.parser = RowParser(scripts_count)
        self._scripts_count = scripts_count
        self.withdrawn: list[Turn] = []
        self.unreadable: list[int] = []
        """These are lines that were damaged or too large, counted from where the reading began."""

    def __iter__(self) -> Iterator[Turn]:
        for path, end in [] if self.offset or self._end is not None else rollouts.earlier_parts(self.path):
            part = Transcript(path, 0, self._scripts_count, end)
            part.parser = self.parser
            yield from part
        try:
            with self.path.open("rb") as file:
                source = _as_utf8(file)
                opening = source.read(1000)
                # Until its first key is written, an export would be taken for damaged lines.
                if re.fullmatch(_UNDECIDED_OPENING, opening):
                    return
                is_export = re.match(_EXPORT_OPENING, opening)
                if is_export and re.search(rb'"parentID"\s*:\s*"ses', opening.partition(b'"messages"')[0]):
                    self.parser.reported.voice = behind("", is_helper=True)
                source.seek(0)
                yield from self._export(source) if is_export else self._lines(source)
        except OSError as error:
            raise Refusal(f"Cannot read {self.path}: {error.strerror or error}") from error

    def _lines(self, file: BinaryIO) -> Iterator[Turn]:
        size = file.seek(0, io.SEEK_END)
        size = size if self._end is None else min(size, self._end)
        start = self.offset if self.offset <= size else 0  # A shorter file is a new one.
        self.offset = start
        first = max(0, start - _LOOK_BACK_BYTES)
        # The rows are needed twice: for the tree and for their turns. Those of a long file are not held.
        held = list(_lines_from(file, first, size)) if size - first <= _HELD_BYTES else None
        tree = _tree(held or _lines_from(file, first, size))
        if tree.reaches_back and first:
            tree = _tree(_lines_from(file, max(0, start - _REWIND_BYTES), size))
        for line in _lines_from(file, 0, min(first, 1)):
            for row in line.rows:
                self.parser.note_opening(row)
        self._find_withdrawn(file, tree, start)
        number = 0
        for line in held or _lines_from(file, first, size):
            turns = [turn for row in line.rows for turn in self.parser.turns(row)]
            self.offset = max(start, line.end)
            if line.start >= start:
                number += 1
                self.unreadable += [] if line.is_whole else [number]
                yield from () if line.start in tree.abandoned else turns

    def _find_withdrawn(self, file: BinaryIO, tree: Tree, start: int) -> None:
        places = {place for place, cause in tree.abandoned.items() if place < start <= cause}
        parser = RowParser(self._scripts_count)
        for line in _lines_from(file, min(places, default=0), max(places, default=-1) + 1):
            turns = [turn for row in line.rows for turn in parser.turns(row)]
            self.withdrawn += turns if line.start in places else []

    def _export(self, file: BinaryIO) -> Iterator[Turn]:
        with io.TextIOWrapper(file, encoding="utf-8", errors="replace") as text:
            for count, row in enumerate(_exported_messages(text), 1):
                turns = self.parser.turns(row)
                if count > self.offset:
                    self.offset = count
                    yield from turns


class _Line(NamedTuple):
    start: int
    end: int
    rows: list[Json]
    is_whole: bool


def _lines_from(file: BinaryIO, start: int, end: int) -> Iterator[_Line]:
    file.seek(start)
    while start < end and (line := file.readline(TRANSCRIPT_ROW_BYTES)):
        rows, is_whole = _rows(line)
        while len(line) == TRANSCRIPT_ROW_BYTES and not line.endswith(b"\n"):
            line = file.readline(TRANSCRIPT_ROW_BYTES)
        if not is_whole and not line.endswith(b"\n"):
            return
        yield _Line(start, start := file.tell(), rows, is_whole)


def _tree(lines: Iterable[_Line]) -> Tree:
    tree = Tree()
    for line in lines:
        for row in line.rows:
            tree.add(line.start, row)
    return tree


def _as_utf8(file: BinaryIO) -> BinaryIO:
    """PowerShell saves a redirected export as UTF-16."""
    source = file if file.seekable() else io.BytesIO(file.read())
    mark, encoding = detect_encoding(source.read(200))
    source.seek(0)
    if encoding.startswith(("utf-16", "utf-32")):
        return io.BytesIO(source.read()[len(mark) :].decode(encoding, "replace").encode())
    return source


def _rows(line: bytes) -> tuple[list[Json], bool]:
    """Returns the objects on a line, and whether they were all of it."""
    if len(line) == TRANSCRIPT_ROW_BYTES:
        return [], False
    rest = line.decode(errors="replace").lstrip("\ufeff\0 \t\r\n")
    rows: list[Json] = []
    while rest:
        try:
            row, end = _DECODER.raw_decode(rest)
        except (ValueError, RecursionError):
            return rows, False
        rows += [row] if isinstance(row, dict) else []
        rest = rest[end:].lstrip()
    return rows, True


def _exported_messages(file: io.TextIOBase) -> Iterator[Json]:
    buffer = file.read(_CHUNK)
    while not (opening := re.search(r'"messages"\s*:\s*\[', buffer)):
        if not (more := file.read(_CHUNK)):
            return
        buffer = buffer[-100:] + more
    position, gap = opening.end(), re.compile(r"[\s,]*")
    while True:
        position = separator.end() if (separator := gap.match(buffer, position)) else position
        try:
            row, position = _DECODER.raw_decode(buffer, position)
        except (ValueError, RecursionError):
            if buffer.startswith("]", position) or not (
                more := file.read(max(_CHUNK, len(buffer) - position))
            ):
                return
            buffer, position = buffer[position:] + more, 0
        else:
            yield row if isinstance(row, dict) else {}
