"""Opens the one SQLite file, runs its transactions, and raises errors that name their cause."""

import json
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from backstory.errors import Refusal, StoreBusyError, StoreError
from backstory.formats.text import well_formed
from backstory.rules.secrets.redaction import redact
from backstory.store import schema

Parameters = Sequence[Any] | Mapping[str, Any]

# A text is often redacted twice, to look for its twin and to store it, and keys recur in every event.
_SHORT_TEXT = 1000
_redact_short = lru_cache(maxsize=16_384)(redact)

_ADVICE = {
    sqlite3.SQLITE_FULL: "cannot be written: the disk is full",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check that its folder exists and is writable",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing",
    sqlite3.SQLITE_CORRUPT: "is damaged: run `backstory doctor --repair`",
    sqlite3.SQLITE_NOTADB: "is damaged: run `backstory doctor --repair`",
}


class Store:
    """It is safe to share between threads: each gets its own connection, opened on first use."""

    def __init__(self, path: Path, wait: float = 30.0, *, is_backed_up: bool = True) -> None:
        self.path = path
        self.is_backed_up = is_backed_up
        """This applies before a migration. A copy of the store needs no copy of its own."""
        self.wait = wait
        self.secret_patterns: Sequence[str] = ()
        self.is_hurried = False
        """An agent waits for this process, so it leaves slow work to others."""
        self.waiting_room = path.with_name("waiting")
        self._local = threading.local()

    @property
    def connection(self) -> sqlite3.Connection:
        if getattr(self._local, "connection", None) is None:
            self._connect()
        connection: sqlite3.Connection = self._local.connection
        return connection

    @property
    def is_writing(self) -> bool:
        connection = getattr(self._local, "connection", None)
        return bool(connection and connection.in_transaction)

    def _connect(self) -> None:
        if not self.path.exists():
            self._create_private_file()
        try:
            with self.explained():
                # The default rollback journal stays: before SQLite 3.51.3, which few Pythons link,
                # concurrent WAL checkpoints can corrupt a database.
                connection = sqlite3.connect(self.path, timeout=self.wait, isolation_level=None)
                self._local.connection = connection
                connection.row_factory = sqlite3.Row
                connection.execute("PRAGMA secure_delete = ON")
                connection.execute("PRAGMA foreign_keys = ON")
                self._upgrade(connection)
        except BaseException:
            self.close()
            raise

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        found = schema.refuse_newer(connection, self.path)
        if found == len(schema.MIGRATIONS):
            return
        from backstory.store import backups

        if found == 0:
            # This gives the space of forgotten notes and old events back. It must precede the first table.
            connection.execute("PRAGMA auto_vacuum = FULL")
        migrate = schema.migrator(connection)
        with self.transaction():
            found = schema.version(connection)  # Another process may have migrated while this one waited.
            if self.is_backed_up and 0 < found < len(schema.MIGRATIONS):
                backups.take(self, f"schema-{found}")
            migrate()

    def _create_private_file(self) -> None:
        # Closing any descriptor of a database drops this process's locks on it, so the empty file
        # is made under another name and linked into place.
        draft = self.path.with_name(f"{self.path.name}.{os.urandom(4).hex()}.new")
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.touch(mode=0o600)
        except OSError as error:
            raise StoreError(f"The store {self.path} cannot be created: {error.strerror}") from error
        try:
            os.link(draft, self.path)
        except OSError:
            pass  # Another process was first, or the file system has no links and SQLite makes the file.
        finally:
            draft.unlink()

    def close(self) -> None:
        if getattr(self._local, "connection", None) is not None:
            self._local.connection.close()
            self._local.connection = None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock up front: a plain BEGIN that reads and then writes fails under contention."""
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        with self.explained():
            connection.execute("BEGIN IMMEDIATE")
            later = self._local.later = {}
            try:
                schema.refuse_newer(connection, self.path)
                yield
                connection.execute("COMMIT")
            finally:
                connection.rollback()
        for work in later.values():
            work()

    def after_commit(self, name: str, work: Callable[[], object]) -> None:
        """Keeps slow work out of the open transaction. It runs once, however often its name is given."""
        with self.transaction():
            self._local.later[name] = work

    @contextmanager
    def ahead_of_long_work(self) -> Iterator[None]:
        """Other processes pause their long work meanwhile: see `turns`."""
        self.is_hurried, mark = True, self.waiting_room / str(os.getpid())
        with suppress(OSError):
            self.waiting_room.mkdir(mode=0o700, exist_ok=True)
            mark.touch(mode=0o600)
        try:
            yield
        finally:
            with suppress(OSError):
                mark.unlink()

    @contextmanager
    def waiting_at_most(self, seconds: float) -> Iterator[None]:
        """Waits no longer than this for another process. It suits work that can be left for later."""
        before = self.value("PRAGMA busy_timeout")
        self.connection.execute(f"PRAGMA busy_timeout = {min(before, int(seconds * 1000))}")
        try:
            yield
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {before}")

    patience = waiting_at_most
    """Plugins may use this earlier name."""

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        with self.transaction(), self.explained():
            return self.connection.execute(sql, parameters)

    def execute_many(self, sql: str, parameters: Iterable[Parameters]) -> None:
        with self.transaction(), self.explained():
            self.connection.executemany(sql, parameters)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self.explained():
            return self.connection.execute(sql, parameters).fetchall()

    def row(self, sql: str, parameters: Parameters = ()) -> sqlite3.Row | None:
        rows = self.rows(sql, parameters)
        return rows[0] if rows else None

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    def redact(self, text: str) -> str:
        """Every text from outside passes through here on its way into a table."""
        redactor = _redact_short if len(text) < _SHORT_TEXT else redact
        return redactor(well_formed(text).replace("\0", ""), tuple(self.secret_patterns))

    def redact_origin(self, origin: str) -> str:
        """An origin ends with Backstory's own digests, which look like secrets and must stay as they are."""
        digests = re.search(r"#[0-9a-f]{0,8}:[0-9a-f]{8}:[0-9a-f]{24}$|#[0-9a-f]{8}$|$", origin)
        assert digests
        return self.redact(origin[: digests.start()]) + digests[0]

    def redacted_json(self, value: Any) -> str:
        return json.dumps(self._redact_within(value), ensure_ascii=False, separators=(",", ":"))

    def _redact_within(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.redact(value)
        if isinstance(value, Mapping):
            return {self.redact(str(key)): self._redact_within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._redact_within(item) for item in value]
        return value

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            name = well_formed(error.object)[:80]
            raise Refusal(f"{name!r} is not valid Unicode, so it cannot be stored") from error
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise StoreBusyError(f"The store {self.path} is held by another process") from error
            raise StoreError(f"The store {self.path} {_ADVICE.get(code, f'failed: {error}')}") from error
