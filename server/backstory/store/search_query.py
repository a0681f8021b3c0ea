"""Reads the search index, as far as one reader may."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

from backstory.model import Scope
from backstory.rules.terms import Passage
from backstory.store import commits, documents
from backstory.store.database import Store
from backstory.store.notes import IN_CHECKOUT
from backstory.store.search_index import AROUND, HISTORY_TERMS, HISTORY_TYPES, OWN_TERMS, project_term

# More passages than this within seconds were loaded, not written.
_BULK_PASSAGES = 100
_BULK_SECONDS = 5

_PASSAGE = """p.id, p.type, p.ref, p.project, p.at, p.text, n.context, n.source, n.path, p.part, p.minor,
    CASE p.type WHEN 'message' THEN (SELECT session FROM exchanges WHERE id = p.ref) END,
    CASE p.type WHEN 'doc' THEN (
        SELECT path || char(10) || title FROM history_sections WHERE id = p.ref) END"""
_WITH_NOTE = "LEFT JOIN notes n ON p.type = 'note' AND n.id = p.ref"
_THIS_CHECKOUT = IN_CHECKOUT.format("n")
_IN_THIS_HISTORY = f"""CASE p.type WHEN 'commit' THEN {commits.IN_CHECKOUT.format("p")}
    WHEN 'doc' THEN {documents.IN_CHECKOUT.format("p")} ELSE 1 END"""
_NOT_THE_REPOSITORYS = """p.type NOT IN ('commit', 'doc') AND NOT (
    p.type = 'message' AND EXISTS (SELECT 1 FROM exchanges WHERE id = p.ref AND published))"""
_FILTERS = {
    "kind": ":kind IN (p.type, n.kind)",
    "context": """(n.context = :context OR p.type = 'chapter' AND :context IN (
        SELECT value FROM chapters c, json_each(c.contexts) WHERE c.id = p.ref))""",
    "file": "(p.ref IN (SELECT value FROM json_each(:notes_in_file)) OR instr(p.text, :file))",
    "since": "p.at >= :since",
    "until": "p.at < :until",
}


class Reach(NamedTuple):
    """Describes the passages that a search looks at."""

    scope: Scope
    all_projects: bool = False
    kind: str | None = None
    """This is a kind of note, or a type of passage."""
    context: str | None = None
    file: str | None = None
    notes_in_file: tuple[str, ...] = ()
    """These are the ids of the notes on the file, and of the commits and exchanges that changed it."""
    since: float | None = None
    until: float | None = None
    unasked: bool = False
    """What is found goes to an agent that did not ask, so the repository's text needs the user's trust."""
    own_only: bool = False
    """It leaves history out, and keeps notes and chapters."""

    @property
    def has_history(self) -> bool:
        return not self.own_only and (self.kind is None or self.kind in HISTORY_TYPES)

    @property
    def projects_sql(self) -> str:
        return "1" if self.all_projects else "(p.project = :project OR p.project IS NULL)"

    @property
    def sql(self) -> str:
        filters = [sql for name, sql in _FILTERS.items() if getattr(self, name) is not None]
        filters += [f"p.type NOT IN {HISTORY_TYPES}"] if self.own_only else []
        filters += [_NOT_THE_REPOSITORYS] if self.unasked and not self.scope.team else []
        return " AND ".join([self.projects_sql, _THIS_CHECKOUT, *filters, _IN_THIS_HISTORY])

    def values(self, **more: object) -> dict[str, object]:
        return (
            self._asdict() | self.scope._asdict() | {"notes_in_file": json.dumps(self.notes_in_file)} | more
        )


def count(store: Store, reach: Reach) -> int:
    """Counts the passages of the projects in reach that `holders` looks through, whatever the filters."""
    return sum(_of_projects(store, reach, "count(*)", own=not reach.has_history))


def has_history(store: Store, reach: Reach) -> bool:
    if not reach.has_history:
        return False
    project = "1" if reach.all_projects else "project = :project"
    sql = f"SELECT 1 FROM passages WHERE {project} AND type IN {HISTORY_TYPES}"
    return store.row(f"{sql} LIMIT 1", reach.scope._asdict()) is not None


def own_ids(store: Store, reach: Reach) -> list[int]:
    """Lists the passages of notes and chapters in the projects in reach, whatever the filters."""
    lists = _of_projects(store, reach, "json_group_array(id)", own=True)
    return [id for ids in lists for id in json.loads(ids)]


def _of_projects(store: Store, reach: Reach, aggregate: str, *, own: bool) -> list[Any]:
    sql = f"SELECT {aggregate} FROM passages WHERE " + ("type IN ('note', 'chapter')" if own else "1")
    if reach.all_projects:
        return [store.value(sql)]
    return [store.value(f"{sql} AND project IS ?", [project]) for project in (reach.scope.project, None)]


def holders(store: Store, reach: Reach, term: str, *, prefix: bool = False, most: int = -1) -> list[int]:
    """Lists the passages of the projects in reach that hold a term: notes and chapters, then history."""
    sql = f"""
        SELECT json_group_array(id) FROM (
            SELECT p.id FROM {OWN_TERMS}(:match) t CROSS JOIN passages p ON p.id = t.rowid
            WHERE {reach.projects_sql} ORDER BY t.rowid DESC LIMIT :most)"""
    match = f'"{term}"*' if prefix else f'"{term}"'
    found: list[int] = json.loads(store.value(sql, {"match": match, "most": most} | reach.scope._asdict()))
    return found + _in_history(store, reach, match, most - len(found))


def surrounded_by(store: Store, reach: Reach, term: str, *, most: int = -1) -> list[int]:
    """Lists the passages that lack a term which their request, title or paths hold."""
    return _in_history(store, reach, f'"{AROUND}{term}"', most)


def _in_history(store: Store, reach: Reach, match: str, most: int) -> list[int]:
    if not reach.has_history:
        return []
    if not reach.all_projects:
        match += f' AND "{project_term(reach.scope.project)}"'
    sql = f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM {HISTORY_TERMS}(?) LIMIT ?)"
    found: list[int] = json.loads(store.value(sql, [match, most]))
    return found


def first_in_reach(store: Store, reach: Reach, wanted: Sequence[int], most: int) -> list[Passage]:
    """Keeps the order of `wanted`, and reads no further than it has to."""
    sql = f"""
        SELECT {_PASSAGE} FROM json_each(:ids) wanted CROSS JOIN passages p ON p.id = wanted.value
        {_WITH_NOTE} WHERE {reach.sql} LIMIT :most"""
    rows: list[sqlite3.Row] = []
    # The first few are nearly always enough, and spare passing thousands of ids.
    for ids in (wanted[: 2 * most], wanted[2 * most :]):
        if ids and len(rows) < most:
            rows += store.rows(sql, reach.values(ids=json.dumps(ids), most=most - len(rows)))
    return [Passage(*row) for row in rows]


def openings(store: Store, refs: Sequence[str]) -> list[int]:
    """Lists the first passage of each of these, in any project."""
    sql = """SELECT min(p.id) FROM json_each(?) wanted CROSS JOIN passages p ON p.ref = wanted.value
             GROUP BY wanted.key, p.project"""
    return [id for (id,) in store.rows(sql, [json.dumps(refs)])]


def is_indexed(store: Store, type: str, ref: str) -> bool:
    return store.row("SELECT 1 FROM passages WHERE ref = ? AND type = ?", [ref, type]) is not None


def ids_in_reach(store: Store, reach: Reach) -> list[int]:
    sql = f"SELECT p.id FROM passages p {_WITH_NOTE} WHERE {reach.sql}"
    return [row["id"] for row in store.rows(sql, reach.values())]


def newest(store: Store, reach: Reach, most: int) -> list[Passage]:
    sql = f"""
        SELECT {_PASSAGE} FROM passages p {_WITH_NOTE}
        WHERE {reach.sql} ORDER BY p.at DESC, p.id DESC LIMIT :most"""
    return [Passage(*row) for row in store.rows(sql, reach.values(most=most))]


def written_by_hand(store: Store, passages: Sequence[int]) -> list[int]:
    """Keeps those that did not come in a bulk load, whose order means nothing."""
    sql = """
        SELECT p.id FROM json_each(:ids) wanted CROSS JOIN passages p ON p.id = wanted.value
        WHERE NOT EXISTS (
            SELECT 1 FROM passages WHERE project IS p.project AND at BETWEEN p.at - :near AND p.at + :near
            LIMIT 1 OFFSET :bulk)"""
    values = {"ids": json.dumps(passages), "near": _BULK_SECONDS, "bulk": _BULK_PASSAGES}
    return [row["id"] for row in store.rows(sql, values)]
