"""Stores of other releases."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import old_stores

from backstory.app import App
from backstory.errors import StoreError
from backstory.features import doctor, notes, tracking
from backstory.features.book import promote_queue
from backstory.features.book.brief import brief
from backstory.features.recall.search import recall
from backstory.features.saves import snapshots
from backstory.store import backups, chapters, exchanges, schema

LASTING = ("projects", "notes", "note_history", "forgotten", "chapters", "contexts", "work_spans", "saves")
# Both processes have loaded everything before either is let go.
OPEN = """
import sys, sqlite_utils
from backstory.app import App
print(flush=True)
sys.stdin.readline()
App().store.connection
"""
DIE_HALF_WAY = """
import os
from importlib import import_module
from backstory.app import App
from backstory.store import schema
store = App().store
def die(database):
    database.conn.execute("PRAGMA cache_size = 1")  # So that what is not committed reaches the file.
    database.conn.execute("UPDATE notes SET text = zeroblob(100000)")
    os._exit(9)
import_module(f"backstory.store.migrations.{schema.MIGRATIONS[-1]}").migrate = die
store.connection
"""


def query(file, sql):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(sql).fetchall()


def layout(file):
    return query(file, "SELECT name, sql FROM sqlite_master ORDER BY name"), query(
        file, "PRAGMA user_version"
    )


@pytest.fixture
def fresh_layout(tmp_path):
    with closing(App(tmp_path / "fresh").store) as store:
        store.value("SELECT 1")
    return layout(store.path)


@pytest.mark.parametrize("released", old_stores.RELEASED, ids=lambda file: file.name)
def test_the_store_of_a_release_opens_whole(released, app, repo, fresh_layout):
    path = old_stores.unpack(released, app.store.path)
    counts = {table: query(path, f"SELECT count(*) FROM {table}") for table in LASTING}
    state = query(path, "SELECT key, value FROM state")
    app.store.value("SELECT 1")
    assert len(state) > 20
    assert set(state) <= set(query(path, "SELECT key, value FROM state"))
    memory = app.open(old_stores.shop(repo).root)
    assert layout(path) == fresh_layout
    assert {table: query(path, f"SELECT count(*) FROM {table}") for table in LASTING} == counts
    assert [(0,)] not in counts.values()
    assert snapshots.patch_of(memory, None)[1].startswith(b"diff --git")
    assert chapters.newest_first(memory.store, memory.project.id)[0].happened
    app.tick(memory)
    assert [
        note.place.state for note in notes.current(memory, path="src/billing/invoice.py") if note.anchor
    ] == ["fresh"]
    for note in notes.current(memory):
        assert note.id in [hit.id for hit in recall(memory, note.text)]
    assert "缓存失效时先重试三次" in brief(memory)
    assert doctor.as_json(doctor.examine(app.store, lambda: memory))["ok"]


@pytest.mark.parametrize("released", old_stores.RELEASED[1:], ids=lambda file: file.name)
def test_conversations_lessons_and_rules_of_a_release_still_hold(released, app, repo):
    old_stores.unpack(released, app.store.path)
    memory = app.open(old_stores.shop(repo).root)
    current = {note.text: note for note in notes.current(memory)}
    lesson = current["never use floats for money, use whole cents"]
    assert lesson.text in exchanges.get(memory.store, lesson.extra["from"]).request
    assert current["Billing logs nothing"].extra["never"] == ["print("]
    assert "We decided on cron." not in current


def test_what_a_user_decided_in_the_first_release_still_holds(app, repo):
    path = old_stores.unpack(old_stores.RELEASED[0], app.store.path)
    ((note_id, project),) = query(path, "SELECT id, project FROM notes WHERE text = 'Queue is Postgres'")
    decided = {
        f"trusted:{project}": True,
        f"untracked:{project}": True,
        f"proposed:{project}": {note_id: "CLAUDE.md"},
    }
    with closing(sqlite3.connect(path)) as connection, connection:
        rows = [(key, json.dumps(value)) for key, value in decided.items()]
        connection.executemany("INSERT INTO state VALUES (?, ?)", rows)
    memory = app.open(old_stores.shop(repo).root, for_agent=True)
    app.tick(memory)
    assert memory.scope.team
    assert tracking.is_paused(memory)
    assert [(note.id, target) for note, target in promote_queue.candidates(memory)][:1] == [
        (note_id, "CLAUDE.md")
    ]


@pytest.mark.parametrize("number", range(1, len(schema.MIGRATIONS)))
def test_two_processes_meet_a_filled_store_of_an_earlier_schema(number, app, fresh_layout):
    path = old_stores.of_schema(number, app.store.path)
    before, texts = layout(path), query(path, "SELECT id, text FROM notes")
    processes = [subprocess.Popen([sys.executable, "-c", OPEN], stdin=-1, stdout=-1) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    for process in processes:
        with process:
            assert process.wait(60) == 0
    assert layout(path) == fresh_layout
    (backup,) = backups.listing(path)
    assert layout(backup) == before
    assert query(path, "SELECT id, text FROM notes") == query(backup, "SELECT id, text FROM notes") == texts


def test_a_migration_that_is_killed_half_way_changes_nothing(app, fresh_layout):
    path = old_stores.of_schema(1, app.store.path)
    before, texts = layout(path), query(path, "SELECT id, text FROM notes")
    assert subprocess.run([sys.executable, "-c", DIE_HALF_WAY]).returncode == 9
    assert layout(path) == before
    assert [tuple(row) for row in app.store.rows("SELECT id, text FROM notes")] == texts
    assert layout(path) == fresh_layout


def test_old_code_refuses_a_newer_store_and_says_why(app, memory, cli):
    query(app.store.path, f"PRAGMA user_version = {len(schema.MIGRATIONS) + 1}")
    before = app.store.path.read_bytes()
    with pytest.raises(StoreError, match="written by a newer Backstory"):
        notes.remember(memory, "From a server that was running during the upgrade")
    assert "upgrade Backstory" in cli.error("doctor", "--repair")
    assert app.store.path.read_bytes() == before
