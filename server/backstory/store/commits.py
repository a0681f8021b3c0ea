"""Caches each project's commits, and which of them each checkout's head leads to."""

import json
import re
import sqlite3
from binascii import crc32
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache

from backstory.formats.commits import Commit
from backstory.formats.text import cut_end
from backstory.model import Scope
from backstory.store import search_index
from backstory.store.database import Store
from backstory.store.typing_first import between_keystrokes

IN_CHECKOUT = """EXISTS (
    SELECT 1 FROM history_commits c JOIN history_reach r ON r.commit_id = c.id
    WHERE c.hash = {0}.ref AND c.project = {0}.project
    AND (r.checkout = :checkout OR c.project != :project))"""
"""Tells whether a commit's passage belongs to this checkout's history, or else to another project."""

_LONGEST_MESSAGE = 50_000
_LONGEST_INDEXED = 6000
_FILES_INDEXED = 20
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_REACHED = "history_commits c JOIN history_reach r ON r.commit_id = c.id"
_COMMIT = "c.hash, c.at, c.committed, c.author, c.message, c.changes, r.reverted_by"


def get(store: Store, scope: Scope, commit: str) -> Commit | None:
    """Finds a commit of any project, and prefers this checkout's view of it."""
    return next(iter(starting_with(store, scope, commit)), None)


def starting_with(store: Store, scope: Scope, prefix: str) -> list[Commit]:
    """Lists a few commits whose hash starts so."""
    if not re.fullmatch("[0-9a-f]{4,64}", prefix):
        return []
    sql = f"""
        SELECT {_COMMIT} FROM {_REACHED} WHERE c.hash BETWEEN ?1 AND ?1 || 'g'
        ORDER BY r.checkout = ?2 DESC LIMIT 20"""
    found: dict[str, Commit] = {}
    for row in store.rows(sql, [prefix, scope.checkout]):
        found.setdefault(row["hash"], _commit(row))
    return list(found.values())


def touching(store: Store, checkout: int, path: str) -> list[Commit]:
    sql = f"""
        SELECT {_COMMIT} FROM history_paths p CROSS JOIN {_REACHED}
        WHERE p.path = ? AND c.id = p.commit_id AND r.checkout = ?"""
    found = map(_commit, store.rows(sql, [_checksum(path), checkout]))
    return [commit for commit in found if path in commit.changes]


def newest(store: Store, checkout: int, most: int) -> list[Commit]:
    sql = f"SELECT {_COMMIT} FROM {_REACHED} WHERE r.checkout = ? ORDER BY c.committed DESC LIMIT ?"
    return list(map(_commit, store.rows(sql, [checkout, most])))


def reached(store: Store, checkout: int) -> set[str]:
    return {
        commit for (commit,) in store.rows(f"SELECT c.hash FROM {_REACHED} WHERE checkout = ?", [checkout])
    }


def count(store: Store, checkout: int) -> int:
    return int(store.value("SELECT count(*) FROM history_reach WHERE checkout = ?", [checkout]))


def earliest(store: Store, checkout: int) -> float:
    return float(store.value(f"SELECT min(c.at) FROM {_REACHED} WHERE checkout = ?", [checkout]) or 0)


def messages(store: Store, checkout: int) -> dict[str, str]:
    """Gives each commit's subject, or its whole message where that speaks of a revert."""
    sql = f"""
        SELECT c.hash, iif(message LIKE '%revert%', message,
                           substr(message, 1, instr(message || char(10), char(10)) - 1))
        FROM {_REACHED} WHERE checkout = ?"""
    return {row[0]: row[1] for row in store.rows(sql, [checkout])}


def redacted(store: Store, commit: Commit) -> Commit:
    return _redacted(commit, store.redact)


def _redacted(commit: Commit, redact: Callable[[str], str]) -> Commit:
    return Commit(
        *commit[:3],
        redact(commit.author),
        cut_end(redact(commit.message), _LONGEST_MESSAGE),
        dict(zip(map(redact, commit.changes), commit.changes.values(), strict=True)),
        commit.reverted_by,
    )


def add(store: Store, scope: Scope, commits: Iterable[Commit]) -> None:
    """All that takes long is done before the write lock is taken."""
    redact, checksum = cache(store.redact), cache(_checksum)
    safe = {commit.hash: _redacted(commit, redact) for commit in between_keystrokes(commits)}
    cuts = {
        hash: search_index.cut(_entry(scope.project, commit))
        for hash, commit in between_keystrokes(safe.items())
    }
    changes = {hash: _COMPACT.encode(commit.changes) for hash, commit in safe.items()}
    with store.transaction():
        # Another process may have been first.
        missing = reach(store, scope, list(safe))
        first = (store.value("SELECT max(id) FROM history_commits") or 0) + 1
        new = list(enumerate(missing, first))
        store.execute_many(
            "INSERT INTO history_commits VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(id, scope.project, *safe[hash][:5], changes[hash]) for id, hash in new],
        )
        store.execute_many(
            "INSERT OR IGNORE INTO history_paths SELECT value, ? FROM json_each(?)",
            [(id, str(list(map(checksum, safe[hash].changes)))) for id, hash in new],
        )
        store.execute_many(
            "INSERT OR IGNORE INTO history_reach VALUES (?, ?, NULL)", [(id, scope.checkout) for id, _ in new]
        )
        search_index.put_cut(store, [cuts[hash] for hash in missing])


def reach(store: Store, scope: Scope, hashes: Sequence[str]) -> list[str]:
    """Gives the checkout those that the project has already, and returns the others."""
    sql = """
        SELECT c.hash, c.id FROM json_each(?) wanted
        CROSS JOIN history_commits c ON c.hash = wanted.value AND c.project = ?"""
    if not store.row(sql, [json.dumps(hashes), scope.project]):
        return list(hashes)
    with store.transaction():
        known = {row["hash"]: row["id"] for row in store.rows(sql, [json.dumps(hashes), scope.project])}
        pairs = [(id, scope.checkout) for id in known.values()]
        store.execute_many("INSERT OR IGNORE INTO history_reach VALUES (?, ?, NULL)", pairs)
    return [commit for commit in hashes if commit not in known]


def leave(store: Store, scope: Scope, hashes: Iterable[str]) -> None:
    store.execute_many(
        """DELETE FROM history_reach WHERE checkout = ?
           AND commit_id = (SELECT id FROM history_commits WHERE hash = ? AND project = ?)""",
        [(scope.checkout, commit, scope.project) for commit in hashes],
    )


def unreached(store: Store, project: str) -> list[str]:
    """Lists the commits that no checkout's head leads to now."""
    sql = """SELECT hash FROM history_commits c WHERE project = ?
             AND NOT EXISTS (SELECT 1 FROM history_reach WHERE commit_id = c.id)"""
    return [commit for (commit,) in store.rows(sql, [project])]


def remove(store: Store, project: str, hashes: Iterable[str]) -> None:
    """Another checkout that had one of them finds it missing, and reads it again."""
    with store.transaction():
        for commit in hashes:
            sql = "DELETE FROM history_commits WHERE hash = ? AND project = ?"
            found = "SELECT id, changes FROM history_commits WHERE hash = ? AND project = ?"
            for id, changes in store.rows(found, [commit, project]):
                paths = [(_checksum(path), id) for path in json.loads(changes)]
                store.execute_many("DELETE FROM history_paths WHERE path = ? AND commit_id = ?", paths)
                store.execute(
                    """UPDATE history_progress SET basis = ''
                       WHERE checkout IN (SELECT checkout FROM history_reach WHERE commit_id = ?)""",
                    [id],
                )
                store.execute("DELETE FROM history_reach WHERE commit_id = ?", [id])
                store.execute(sql, [commit, project])
                search_index.drop(store, "commit", commit, project)


def progress(store: Store, checkout: int) -> tuple[str, list[str]]:
    """Gives the basis for which every commit has been read, and the commits where the clone was cut off."""
    row = store.row("SELECT basis, cut FROM history_progress WHERE checkout = ?", [checkout])
    return (row["basis"], row["cut"].split()) if row else ("", [])


def set_progress(store: Store, checkout: int, basis: str, cut: Collection[str]) -> None:
    store.execute(
        "INSERT OR REPLACE INTO history_progress VALUES (?, ?, ?)", [checkout, basis, " ".join(cut)]
    )


def mark_reverted(store: Store, scope: Scope, reverts: Mapping[str, str]) -> None:
    with store.transaction():
        sql = "UPDATE history_reach SET reverted_by = NULL WHERE checkout = ? AND reverted_by IS NOT NULL"
        store.execute(sql, [scope.checkout])
        store.execute_many(
            """UPDATE history_reach SET reverted_by = ? WHERE checkout = ?
               AND commit_id = (SELECT id FROM history_commits WHERE hash = ? AND project = ?)""",
            [(revert, scope.checkout, commit, scope.project) for commit, revert in reverts.items()],
        )


def checkouts(store: Store) -> list[int]:
    """Lists those that have commits or documents here."""
    sql = "SELECT checkout FROM history_progress UNION SELECT checkout FROM history_files"
    return [checkout for (checkout,) in store.rows(sql)]


def drop_progress(store: Store, checkout: int) -> None:
    store.execute("DELETE FROM history_progress WHERE checkout = ?", [checkout])


def clear(store: Store) -> None:
    """Empties the cache of commits and documents. The caller empties the search index."""
    for table in ("commits", "paths", "reach", "sections", "files", "progress"):
        store.execute(f"DELETE FROM history_{table}")


def _entry(project: str, commit: Commit) -> search_index.Entry:
    is_routine = commit.is_routine
    text = commit.prose[: 300 if is_routine else _LONGEST_INDEXED]
    about = " ".join(commit.files[:_FILES_INDEXED])
    return search_index.Entry("commit", commit.hash, project, [text], commit.at, about, is_routine)


def _commit(row: sqlite3.Row) -> Commit:
    commit, at, committed, author, message, changes, reverted_by = row
    return Commit(commit, at, committed, author, message, json.loads(changes), reverted_by)


def _checksum(path: str) -> int:
    return crc32(path.encode(errors="replace"))
