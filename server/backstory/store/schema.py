"""Lists the migrations in their order. A store's schema version is the number of them that were applied."""

import sqlite3
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from backstory.errors import StoreError

MIGRATIONS = [
    "m001_core",
    "m002_search",
    "m003_anchors",
    "m004_book",
    "m005_agents",
    "m006_imports",
    "m007_sync",
    "m008_history_search",
    "m009_vector_order",
    "m010_exchanges",
    "m011_branches",
    "m012_repository",
    "m013_reach",
    "m014_lessons",
    "m015_commit_lines",
]


def version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def refuse_newer(connection: sqlite3.Connection, path: Path) -> int:
    found = version(connection)
    if found > len(MIGRATIONS):
        raise StoreError(
            f"The store {path} was written by a newer Backstory (schema {found}, "
            f"this one knows {len(MIGRATIONS)}): upgrade Backstory and restart it"
        )
    return found


def migrator(connection: sqlite3.Connection) -> Callable[[], None]:
    """Loads all that migrating needs now, so that the returned function holds the lock only to migrate."""
    from sqlite_utils import Database

    migrations = [import_module(f"backstory.store.migrations.{name}") for name in MIGRATIONS]
    database = Database(connection, execute_plugins=False, recursive_triggers=False)

    def migrate() -> None:
        for migration in migrations[version(connection) :]:
            migration.migrate(database)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    return migrate
