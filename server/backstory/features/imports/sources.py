"""Reading files to import. Nothing here writes to them, or follows a link out of the given folder."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from backstory.config import IMPORT_FILE_BYTES
from backstory.errors import Refusal
from backstory.features.imports.readers import claude_mem
from backstory.formats.text import decode
from backstory.workspace.files import relative
from backstory.workspace.transcripts import Transcript

_SUFFIXES = (".md", ".markdown", ".mdc", ".json", ".jsonl", ".ndjson", ".tour", "claude-mem.db")
_LEFT_OUT = {
    ".git",
    ".venv",
    ".obsidian",
    ".trash",
    ".snapshots",
    "node_modules",
    "subagents",
    "tool-results",
}
_SQLITE = b"SQLite format 3\0"
_TRANSCRIPT_KEY = re.compile(r'(?<!\\)"(sessionId|sessionID|payload|parts|message)"\s*:')
_HEAD_BYTES = 200_000


def files_in(path: Path) -> Iterator[Path]:
    """Lists the file itself, or a folder's files of the types that can be imported."""
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name not in _LEFT_OUT)
        yield from (Path(folder, name) for name in sorted(names) if name.casefold().endswith(_SUFFIXES))


def beside(file: Path, names: Sequence[str]) -> list[Path]:
    """Lists those of the files and folders that exist in the file's own folder or below it."""
    inside = (relative(file.parent, name) for name in names)
    return [file.parent / name for name in inside if name and os.path.exists(file.parent / name)]


def is_transcript(file: Path) -> bool:
    head = decode(_read(file, _HEAD_BYTES))
    return bool(_TRANSCRIPT_KEY.search(head)) and any(turn for turn in Transcript(file))


def damaged_lines(transcript_file: Path) -> list[int]:
    transcript = Transcript(transcript_file)
    deque(transcript, maxlen=0)
    return transcript.unreadable


def read_text(file: Path) -> str:
    """A database comes as the JSON that claude-mem would export from it."""
    if _read(file, len(_SQLITE)) == _SQLITE:
        return _database_as_json(file)
    if file.stat().st_size > IMPORT_FILE_BYTES:
        raise Refusal(f"larger than {IMPORT_FILE_BYTES // 1_000_000} MB")
    return decode(_read(file, -1))


def _read(file: Path, size: int) -> bytes:
    try:
        if not file.is_file():
            raise Refusal("not a regular file")
        with file.open("rb") as opened:
            return opened.read(size)
    except OSError as error:
        raise Refusal(f"cannot be read: {error.strerror}") from error


def _database_as_json(file: Path) -> str:
    # Even a read-only connection writes beside a database in WAL mode, so a copy is read.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        try:
            for suffix in ("", "-wal"):
                if os.path.isfile(f"{file}{suffix}"):
                    shutil.copyfile(f"{file}{suffix}", f"{copy}{suffix}")
            with closing(sqlite3.connect(copy)) as database:
                return json.dumps(_tables(database), default=decode)
        except (sqlite3.Error, OSError) as error:
            raise Refusal(f"the database cannot be read: {error}") from error


def _tables(database: sqlite3.Connection) -> dict[str, list[dict[str, object]]]:
    database.row_factory = sqlite3.Row
    database.text_factory = lambda data: data.decode(errors="replace")
    present = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    tables = [name for name in claude_mem.TABLES if name in present]
    if not tables:
        raise Refusal("a database, but not claude-mem's")
    return {name: [dict(row) for row in database.execute(f"SELECT * FROM {name}")] for name in tables}
