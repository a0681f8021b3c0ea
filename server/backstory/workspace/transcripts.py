"""Streams an agent's transcript from where the last reading stopped."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from backstory.config import TRANSCRIPT_ROW_BYTES
from backstory.errors import Refusal
from backstory.formats.text import detect_encoding
from backstory.formats.transcripts.rows import RowParser
from backstory.formats.transcripts.turns import Turn
from backstory.model import Json

# Rows this far before the offset are read again, silently, for the calls that later results answer.
_LOOK_BACK_BYTES = 256_000
_CHUNK = 1_000_000
_EXPORT_OPENING = rb'[^{]{0,200}\{\s*"(?:info|messages)"\s*:'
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


def read(path: Path, offset: int = 0) -> Reading:
    """Returns what was added since `offset`. A transcript that does not exist yet has nothing."""
    if not path.exists():
        return Reading([], offset)
    transcript = Transcript(path, offset)
    turns = list(transcript)
    reported = transcript.parser.reported
    return Reading(turns, transcript.offset, reported.context_tokens, reported.window)


class Transcript:
    """Yields turns while holding one row at a time. A half-written last row is left for the next reading."""

    def __init__(self, path: Path, offset: int = 0) -> None:
        self.path = path
        self.offset = offset
        self.parser = RowParser()
        self.unreadable: list[int] = []
        """These are lines that were damaged or too large, counted from where the reading began."""

    def __iter__(self) -> Iterator[Turn]:
        try:
            with self.path.open("rb") as file:
                source = _as_utf8(file)
                opening = source.read(1000)
                # Until its first key is written, an export would be taken for damaged lines.
                if re.fullmatch(_UNDECIDED_OPENING, opening):
                    return
                is_export = re.match(_EXPORT_OPENING, opening)
                source.seek(0)
                yield from self._export(source) if is_export else self._lines(source)
        except OSError as error:
            raise Refusal(f"Cannot read {self.path}: {error.strerror or error}") from error

    def _lines(self, file: BinaryIO) -> Iterator[Turn]:
        start = self.offset if self.offset <= file.seek(0, io.SEEK_END) else 0  # A shorter file is a new one.
        self.offset = start
        file.seek(max(0, start - _LOOK_BACK_BYTES))
        number = 0
        while line := file.readline(TRANSCRIPT_ROW_BYTES):
            is_new = file.tell() - len(line) >= start
            rows, is_whole = _rows(line)
            while len(line) == TRANSCRIPT_ROW_BYTES and not line.endswith(b"\n"):
                line = file.readline(TRANSCRIPT_ROW_BYTES)
            if not is_whole and not line.endswith(b"\n"):
                return
            turns = [turn for row in rows for turn in self.parser.turns(row)]
            self.offset = max(start, file.tell())
            if is_new:
                number += 1
                self.unreadable += [] if is_whole else [number]
                yield from turns

    def _export(self, file: BinaryIO) -> Iterator[Turn]:
        with io.TextIOWrapper(file, encoding="utf-8", errors="replace") as text:
            for count, row in enumerate(_exported_messages(text), 1):
                turns = self.parser.turns(row)
                if count > self.offset:
                    self.offset = count
                    yield from turns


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
