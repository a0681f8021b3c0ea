"""Caches a hash of each line that a narrow commit wrote, so that a hook can tell whether it still stands."""

import json
from binascii import crc32
from collections.abc import Mapping, Sequence

from backstory.formats.commits import Commit
from backstory.store.database import Store

Lines = Mapping[str, Sequence[int]]


def unread(store: Store, checkout: int, most: int) -> dict[int, Commit]:
    sql = """
        SELECT c.id, hash, at, committed, author, message, changes FROM history_reach r
        CROSS JOIN history_commits c ON c.id = r.commit_id WHERE r.checkout = ?
        AND NOT EXISTS (SELECT 1 FROM history_lines WHERE commit_id = r.commit_id) LIMIT ?"""
    return {
        id: Commit(commit, at, committed, author, message, json.loads(changes))
        for id, commit, at, committed, author, message, changes in store.rows(sql, [checkout, most])
    }


def put(store: Store, lines: Mapping[int, Lines]) -> None:
    store.execute_many(
        "INSERT OR REPLACE INTO history_lines SELECT id, ? FROM history_commits WHERE id = ?",
        [(json.dumps(by_path, separators=(",", ":")), id) for id, by_path in lines.items()],
    )


def in_file(
    store: Store, checkout: int, path: str, before: float, most: int
) -> list[tuple[str, float, str, int, Lines]]:
    """Lists the hash, time, message, number of files and lines of those not reverted, the newest first."""
    sql = """
        SELECT hash, at, message, (SELECT count(*) FROM json_each(changes)), lines FROM history_paths p
        CROSS JOIN history_lines l ON l.commit_id = p.commit_id
        CROSS JOIN history_reach r ON r.commit_id = p.commit_id AND r.checkout = ?
        CROSS JOIN history_commits c ON c.id = p.commit_id
        WHERE p.path = ? AND lines != '{}' AND reverted_by IS NULL AND committed < ?
        ORDER BY at DESC LIMIT ?"""
    rows = store.rows(sql, [checkout, crc32(path.encode(errors="replace")), before, most])
    return [(commit, at, message, files, json.loads(lines)) for commit, at, message, files, lines in rows]
