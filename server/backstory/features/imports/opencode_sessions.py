"""Reads this project's sessions out of OpenCode's database, in the form that `opencode export` gives."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from backstory.errors import Refusal
from backstory.formats.loose_json import embedded
from backstory.model import Json

FILE = "opencode.db"


def of_project(file: Path, roots: Sequence[str]) -> list[str]:
    """A session with a parent is a subagent's."""
    with _opened(file) as database:
        rows = database.execute("SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY id")
        return [id for id, folder in rows if any(Path(str(folder)).is_relative_to(root) for root in roots)]


@contextmanager
def exported(file: Path, session: str) -> Iterator[Path]:
    with _opened(file) as database:
        messages: dict[str, Json] = {
            id: {"info": embedded(data) | {"id": id, "sessionID": session}, "parts": []}
            for id, data in database.execute(
                "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", [session]
            )
        }
        for id, message in messages.items():
            parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id])
            message["parts"] = [embedded(data) for (data,) in parts]
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder, f"{''.join(c for c in session if c.isalnum() or c == '_')[:100]}.json")
        export.write_text(json.dumps({"info": {"id": session}, "messages": list(messages.values())}))
        yield export


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    """A reader would create the files of WAL mode, so without them the database is opened as unchanging."""
    mode = "mode=ro" if os.path.exists(f"{file}-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?{mode}", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise Refusal(f"OpenCode's database cannot be read ({error}): use `opencode export`") from error
