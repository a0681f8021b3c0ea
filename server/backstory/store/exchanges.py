"""Stores exchanges, the marks that lead from code to them, and what keeps forgotten ones from coming back."""

import json
import sqlite3
import struct
from binascii import a2b_base64, b2a_base64, crc32
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from backstory.model import Json
from backstory.store import search_index, turns
from backstory.store.database import Store

StepKind = Literal["prose", "answer", "edit", "interrupted", "rejected"]
"""An answer is the user's, to a question that the agent put as a form, which it quotes first."""
Speaker = Literal["user", "agent", "script"]


class Step(NamedTuple):
    """A step is one thing that followed a request. Of an edit only hashes are kept, never its code."""

    kind: StepKind
    at: float = 0.0
    text: str = ""
    path: str = ""
    added: tuple[int, ...] = ()
    removed: tuple[int, ...] = ()
    """Like `added`, this has one hash for each line."""
    runs: tuple[int, ...] = ()
    """This has one hash for each run of words that it wrote, across line ends."""
    undoes: float = 0.0
    """The edit took back the session's edit of this time."""


class Exchange(NamedTuple):
    """An exchange is one request, and all that followed until the next."""

    id: str
    project: str
    session: str
    host: str
    at: float
    request: str
    speaker: Speaker = "user"
    steps: tuple[Step, ...] = ()
    branch: str | None = None
    published: bool = False
    """It came with the repository, so it is someone else's text and never the user's word."""
    position: int = 0
    """This is its place among the session's stored exchanges, from 1. It is worked out on reading."""
    digest: str = ""
    """This stands for the request, also once words have been erased from it."""
    sealed: bool = False
    """Words were erased from it, so no copy may replace it."""

    @property
    def prose(self) -> str:
        """This is all that was said after the request."""
        marks = {"prose": "", "answer": "Asked and answered:\n"}
        return "\n\n".join(marks[step.kind] + step.text for step in self.steps if step.kind in marks)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(step.path for step in self.steps if step.kind == "edit"))

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.request, self.prose)))

    @property
    def is_users_word(self) -> bool:
        return self.speaker == "user" and not self.published


class Known(NamedTuple):
    """This tells a stored or forgotten exchange from others. A forgotten one has no id."""

    id: str
    session: str
    digest: str
    """It is empty where the whole session was forgotten, up to `at`."""
    at: float


_COLUMNS = [name for name in Exchange._fields if name != "position"]
_SELECT = """SELECT *, (SELECT count(*) FROM exchanges earlier WHERE earlier.project = e.project
    AND earlier.session = e.session AND earlier.at <= e.at) AS position FROM exchanges e"""
_HASHES = ("added", "removed", "runs")


def put(store: Store, exchange: Exchange) -> Exchange:
    """Redacts it, and stores it in place of the one with its id."""
    exchange = redacted(store, exchange)
    steps = json.dumps(list(map(step_json, exchange.steps)), ensure_ascii=False, separators=(",", ":"))
    with store.transaction():
        _drop(store, exchange.id)
        store.execute(
            f"INSERT INTO exchanges ({', '.join(_COLUMNS)}) VALUES (:{', :'.join(_COLUMNS)})",
            exchange._asdict() | {"steps": steps},
        )
        _index(store, exchange)
    return exchange


def redacted(store: Store, exchange: Exchange) -> Exchange:
    redact = store.redact
    return exchange._replace(
        session=redact(exchange.session),
        host=redact(exchange.host),
        request=redact(exchange.request),
        branch=exchange.branch and redact(exchange.branch),
        steps=tuple(step._replace(text=redact(step.text), path=redact(step.path)) for step in exchange.steps),
    )


def _index(store: Store, exchange: Exchange) -> None:
    parts, about = [exchange.request, exchange.prose], " ".join(exchange.files[:20])
    entry = search_index.Entry("message", exchange.id, exchange.project, parts, exchange.at, about)
    search_index.put_many(store, [entry])
    store.execute_many("INSERT OR IGNORE INTO exchange_marks VALUES (?, ?)", _marks(exchange))


def index_all(store: Store) -> None:
    def index(span: tuple[int, int]) -> None:
        for exchange in _select(store, "e.rowid BETWEEN ? AND ?", *span):
            _index(store, exchange)

    turns.each(store, turns.spans(store, "exchanges", 5), index)


def drop(store: Store, exchange_id: str) -> None:
    """The caller scrubs the search index, once for all that it drops."""
    with store.transaction():
        _drop(store, exchange_id)
        store.execute("DELETE FROM import_changes WHERE ref = ? AND type = 'exchange'", [exchange_id])


def _drop(store: Store, exchange_id: str) -> None:
    if exchange := get(store, exchange_id):
        store.execute_many("DELETE FROM exchange_marks WHERE mark = ? AND exchange = ?", _marks(exchange))
        store.execute("DELETE FROM exchanges WHERE id = ?", [exchange_id])
        search_index.drop(store, "message", exchange_id)


def drop_earlier_chapter(store: Store, chapter_id: str) -> None:
    """The log of imports holds a replaced chapter's words, for undoing."""
    store.execute("DELETE FROM import_changes WHERE ref = ? AND before IS NOT NULL", [chapter_id])


def path_mark(path: str) -> int:
    return crc32(path.encode(errors="replace"))


def _marks(exchange: Exchange) -> list[tuple[int, str]]:
    marks = {*map(path_mark, exchange.files), *(line for step in exchange.steps for line in step.added)}
    return [(mark, exchange.id) for mark in sorted(marks)]


def get(store: Store, exchange_id: str) -> Exchange | None:
    return next(iter(_select(store, "id = ?", exchange_id)), None)


def starting_with(store: Store, prefix: str) -> list[Exchange]:
    return _select(store, "id >= ? AND id < ? LIMIT 2", prefix, f"{prefix}~")


def open_at(store: Store, project: str, session: str, at: float) -> Exchange | None:
    """Returns the session's last exchange that had begun by then."""
    where = "project = ? AND session = ? AND at <= ? ORDER BY at DESC LIMIT 1"
    return next(iter(_select(store, where, project, session, at)), None)


def before(store: Store, exchange: Exchange, most: int = 1) -> list[Exchange]:
    """Lists the exchanges before it in its session, the nearest first."""
    where = "project = ? AND session = ? AND at < ? ORDER BY at DESC LIMIT ?"
    return _select(store, where, exchange.project, exchange.session, exchange.at, most)


def after(store: Store, exchange: Exchange) -> list[Exchange]:
    """Lists the next one in its session, if there is one."""
    where = "project = ? AND session = ? AND at > ? ORDER BY at LIMIT 1"
    return _select(store, where, exchange.project, exchange.session, exchange.at)


def sessions_starting_with(store: Store, project: str, prefix: str) -> list[str]:
    sql = "SELECT DISTINCT session FROM exchanges WHERE project = ? AND session >= ? AND session < ? LIMIT 2"
    return [row[0] for row in store.rows(sql, [project, prefix, f"{prefix}~"])]


def in_session(store: Store, project: str, session: str) -> list[Exchange]:
    return _select(store, "project = ? AND session = ? ORDER BY at", project, session)


def in_project(store: Store, project: str) -> list[Exchange]:
    return _select(store, "project = ? ORDER BY at, id", project)


def marked(store: Store, project: str, marks: Collection[int], most: int) -> list[Exchange]:
    """Lists those that have the most of the marks, where a mark that few have counts for more."""
    where = """id IN (
        SELECT exchange FROM (
            SELECT exchange, 1.0 / count(*) OVER (PARTITION BY mark) AS weight
            FROM json_each(?) wanted CROSS JOIN exchange_marks ON mark = wanted.value
            CROSS JOIN exchanges own ON own.id = exchange WHERE own.project = ?)
        GROUP BY exchange ORDER BY sum(weight) DESC LIMIT ?)"""
    return _select(store, where, json.dumps(list(marks)), project, most)


def editing(store: Store, project: str, path: str, before: float, most: int) -> list[Exchange]:
    """Lists those that edited the file, the shortest first. A hook cannot read the very long ones."""
    where = """e.rowid IN (
        SELECT own.rowid FROM exchange_marks CROSS JOIN exchanges own ON own.id = exchange
        WHERE mark = ? AND project = ? AND at < ? AND length(steps) < 40000 ORDER BY length(steps) LIMIT ?)"""
    return _select(store, where, path_mark(path), project, before, most)


def only_talk(
    store: Store, project: str, terms: Sequence[str], before: float, longest: int, most: int
) -> list[Exchange]:
    """Lists the short ones that hold one of the search terms and edited nothing, the newest first."""
    where = f"""id IN (
        SELECT ref FROM (SELECT rowid FROM {search_index.HISTORY_TERMS}(?) ORDER BY rowid DESC LIMIT 500) t
        CROSS JOIN passages p ON p.id = t.rowid WHERE p.type = 'message')
        AND +at < ? AND length(request) + length(steps) < ? AND NOT instr(steps, '"kind":"edit"')
        ORDER BY +at DESC LIMIT ?"""
    any_term = " OR ".join(f'"{term}"' for term in terms)
    match = f'({any_term}) AND "{search_index.project_term(project)}"'
    return _select(store, where, match, before, longest, most) if terms else []


def holding(store: Store, traces: Sequence[str], span: tuple[int, int]) -> list[Exchange]:
    """Lists the exchanges in a run of rows whose words hold one of the texts, in any case."""
    holds = "instr(lower(request), lower(trace.value)) OR instr(lower(steps), lower(trace.value))"
    spelled = {each for trace in traces for each in (trace, json.dumps(trace, ensure_ascii=False)[1:-1])}
    where = f"e.rowid BETWEEN ? AND ? AND EXISTS (SELECT 1 FROM json_each(?) trace WHERE {holds})"
    return _select(store, where, *span, json.dumps(sorted(spelled)))


def older_than(store: Store, project: str, at: float) -> list[str]:
    return [
        row[0] for row in store.rows("SELECT id FROM exchanges WHERE project = ? AND at < ?", [project, at])
    ]


def known(store: Store, project: str, session: str, times: Iterable[float] = ()) -> list[Known]:
    """Lists the session's stored and forgotten exchanges, and other sessions' at these very times."""
    sql = " UNION ".join(
        f"SELECT {key}, session, digest, at FROM {table} WHERE project = :project AND {where}"
        for key, table in (("id", "exchanges"), ("''", "forgotten_exchanges"))
        for where in ("session = :session", "at IN (SELECT value FROM json_each(:times))")
    )
    values = {"project": project, "session": session, "times": json.dumps(list(times))}
    return [Known(*row) for row in store.rows(sql, values)]


def add_tombstone(store: Store, project: str, session: str, digest: str, at: float) -> None:
    store.execute(
        "INSERT OR IGNORE INTO forgotten_exchanges VALUES (?, ?, ?, ?)", [project, session, digest, at]
    )


def step_json(step: Step) -> Json:
    fields = {name: value for name, value in step._asdict().items() if value}
    return fields | {name: _packed(fields[name]) for name in _HASHES if name in fields}


def step_from_json(fields: Json) -> Step:
    hashes: Json = {name: _unpacked(fields[name]) for name in _HASHES if name in fields}
    return Step(**fields | hashes)


def _packed(hashes: Sequence[int]) -> str:
    return b2a_base64(struct.pack(f"<{len(hashes)}I", *hashes), newline=False).decode()


def _unpacked(text: str) -> tuple[int, ...]:
    data = a2b_base64(text)
    return struct.unpack_from(f"<{len(data) // 4}I", data)


def _select(store: Store, where: str, *values: object) -> list[Exchange]:
    return list(map(_to_exchange, store.rows(f"{_SELECT} WHERE {where}", values)))


def _to_exchange(row: sqlite3.Row) -> Exchange:
    return Exchange(**{name: row[name] for name in Exchange._fields})._replace(
        steps=tuple(map(step_from_json, json.loads(row["steps"]))),
        published=bool(row["published"]),
        sealed=bool(row["sealed"]),
    )
