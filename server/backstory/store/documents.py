"""Caches the sections of each checkout's documents. Checkouts that have the same one share its passages."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from backstory.model import Scope
from backstory.store import search_index
from backstory.store.database import Store

IN_CHECKOUT = """EXISTS (
    SELECT 1 FROM history_sections s
    WHERE s.id = {0}.ref AND (s.checkout = :checkout OR s.project != :project))"""
"""Tells whether a document's passage is in this checkout's files, or else in another project's."""

_SECTION = "path, line, title, status, at, text, is_minor, id"


class Section(NamedTuple):
    path: str
    line: int
    title: str
    status: str | None
    """Only a decision record has one."""
    at: float
    text: str
    is_minor: bool = False
    id: str = ""


def get(store: Store, scope: Scope, id: str) -> Section | None:
    """Finds a section of any project, and prefers this checkout's view of it."""
    sql = f"SELECT {_SECTION} FROM history_sections WHERE id = ? ORDER BY checkout = ? DESC"
    row = store.row(sql, [id, scope.checkout])
    return Section(*row) if row else None


def starting_with(store: Store, scope: Scope, prefix: str) -> list[Section]:
    """Lists enough of the sections whose id starts so to tell whether that names one."""
    sql = "SELECT DISTINCT id FROM history_sections WHERE id BETWEEN ?1 AND ?1 || '~' LIMIT 2"
    return [section for (id,) in store.rows(sql, [prefix]) if (section := get(store, scope, id))]


def about(
    store: Store, checkout: int, text: str, paths: Sequence[str], *, records_only: bool
) -> list[Section]:
    """Lists the sections that hold the text as it is spelled, or that are in one of the files."""
    sql = f"""
        SELECT {_SECTION} FROM history_sections WHERE checkout = ?
        AND (status IS NOT NULL OR NOT (? OR is_minor))
        AND (instr(text, ?) OR path IN (SELECT value FROM json_each(?)))"""
    return [Section(*row) for row in store.rows(sql, [checkout, records_only, text, json.dumps(paths)])]


def titled(store: Store, checkout: int, stems: Sequence[str], most: int) -> list[str]:
    """Lists the ids of the sections whose path and title hold most of the stems, and little else."""
    sql = """
        SELECT s.id FROM history_sections s CROSS JOIN json_each(?) stem
        WHERE checkout = ? AND instr(lower(s.path || ' ' || title), stem.value) AND NOT is_minor
        GROUP BY s.id ORDER BY count(*) DESC, length(title) LIMIT ?"""
    return [id for (id,) in store.rows(sql, [json.dumps(stems), checkout, most])]


def stamps(store: Store, checkout: int) -> dict[str, str]:
    rows = store.rows("SELECT path, stamp FROM history_files WHERE checkout = ?", [checkout])
    return {row["path"]: row["stamp"] for row in rows}


def imported(store: Store, project: str) -> list[tuple[str, str]]:
    """Gives the origin and text of each note that the user has imported."""
    sql = "SELECT origin, text FROM notes WHERE project = ? AND origin IS NOT NULL AND checkout IS NULL"
    return [(origin, text) for origin, text in store.rows(sql, [project])]


def put(store: Store, scope: Scope, path: str, stamp: str | None, sections: Sequence[Section]) -> None:
    """Replaces a file's sections, and keeps the passages of those that stay. No stamp means no file."""
    wanted = {each.id: each for each in (_redacted(store, scope.project, each) for each in sections)}
    here = [scope.checkout, path]
    with store.transaction():
        before = {
            id
            for (id,) in store.rows("SELECT id FROM history_sections WHERE checkout = ? AND path = ?", here)
        }
        new = [section for section in wanted.values() if not _is_held(store, section.id)]
        store.execute("DELETE FROM history_sections WHERE checkout = ? AND path = ?", here)
        store.execute("DELETE FROM history_files WHERE checkout = ? AND path = ?", here)
        store.execute_many(
            f"INSERT INTO history_sections (checkout, project, {_SECTION}) VALUES ({', '.join('?' * 10)})",
            [(scope.checkout, scope.project, *section) for section in wanted.values()],
        )
        if stamp is not None:
            store.execute("INSERT INTO history_files VALUES (?, ?, ?)", [*here, stamp])
        for id in before:
            if not _is_held(store, id):
                search_index.drop(store, "doc", id)
        search_index.put_many(store, [_entry(scope.project, section) for section in new])


def _redacted(store: Store, project: str, section: Section) -> Section:
    title, text = store.redact(section.title), store.redact(section.text)
    status = section.status and store.redact(section.status)
    digest = hashlib.sha256(repr((project, section.path, title, section.is_minor, text)).encode()).hexdigest()
    return section._replace(title=title, status=status, text=text, id=f"doc-{digest[:12]}")


def _is_held(store: Store, id: str) -> bool:
    return store.row("SELECT 1 FROM history_sections WHERE id = ?", [id]) is not None


def _entry(project: str, section: Section) -> search_index.Entry:
    about = f"{section.path} {section.title}"
    return search_index.Entry("doc", section.id, project, [section.text], section.at, about, section.is_minor)
