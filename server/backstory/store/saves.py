"""Stores snapshots of the working state."""

import json
import sqlite3
from collections.abc import Iterable

from backstory.model import Save
from backstory.store.database import Store

_SELECT = "SELECT id, at, triggers, state, patch IS NOT NULL AS has_patch FROM saves WHERE project = ?"


def add(store: Store, project: str, checkout: int, save: Save, patch: bytes | None) -> Save:
    """A patch must apply as it is, so it cannot be redacted: its maker leaves out files with secrets."""
    values = [project, checkout, save.at, json.dumps(save.triggers), store.redacted_json(save.state), patch]
    save_id = store.execute("INSERT INTO saves VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid
    assert save_id is not None
    return save._replace(id=save_id, has_patch=patch is not None)


def newest_first(store: Store, project: str, limit: int = -1, checkout: int | None = None) -> list[Save]:
    sql = f"{_SELECT} AND checkout = coalesce(?, checkout) ORDER BY id DESC LIMIT ?"
    return [_to_save(row) for row in store.rows(sql, [project, checkout, limit])]


def get(store: Store, project: str, save_id: int) -> Save | None:
    row = store.row(f"{_SELECT} AND id = ?", [project, save_id])
    return _to_save(row) if row else None


def patch(store: Store, save_id: int) -> bytes | None:
    found: bytes | None = store.value("SELECT patch FROM saves WHERE id = ?", [save_id])
    return found


def remove(store: Store, save_ids: Iterable[int]) -> None:
    store.execute_many("DELETE FROM saves WHERE id = ?", [[save_id] for save_id in save_ids])


def _to_save(row: sqlite3.Row) -> Save:
    triggers = tuple(json.loads(row["triggers"]))
    return Save(row["id"], row["at"], triggers, json.loads(row["state"]), bool(row["has_patch"]))
