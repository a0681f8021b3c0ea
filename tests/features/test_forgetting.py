"""`forget` leaves no byte anywhere under Backstory's home."""

import random
import shutil
import sqlite3
from contextlib import closing

from support import damage
from support.agent import Agent
from support.damage import files_with
from support.length import IS_LONG

from backstory.features import backup_schedule, doctor, forgetting, notes, timeline
from backstory.features.recall.search import recall
from backstory.store import backups, recovery, search_index
from backstory.store import notes as stored_notes
from backstory.workspace import spool

TEXT = 'The "Zanzibar" merger closes in the third quarter'
EARLIER = "The Quixotic merger closes in the second quarter"


def test_every_place_that_quoted_it_lets_go(app, repo, home, memory, work, clock):
    kept = notes.remember(memory, "Invoices round half-even")
    note = notes.remember(memory, EARLIER, kind="decision")
    work.edit("src/deal.py")
    work.wait(hours=1)
    backup_schedule.take(memory)
    notes.edit(memory, note.id, TEXT)
    agent = Agent(app, repo.root)
    agent.prompt(f"Keep in mind, {TEXT.lower()}, and fix the export")
    work.run(f"backstory remember '{TEXT}'")
    work.run("backstory notes", output=f"{note.id}  {TEXT}\n")
    agent.stop(f"Understood. {TEXT}.")
    work.wait(hours=1)
    backup_schedule.take(memory)
    older_schema = backups.take(memory.store, "schema-1")
    with closing(sqlite3.connect(older_schema)) as connection:
        connection.execute("PRAGMA user_version = 1")
    damage.spoil_root_of(backups.take(memory.store, "before-migration"), "events")
    memory.store.close()
    recovery.keep_damaged(memory.store.path, "today")
    shutil.copy(memory.store.path, backups.folder(memory.store.path) / "killed.draft")
    spool.add(home, repo.root / "elsewhere", clock(), memory.store.redacted_json({"text": TEXT}))
    memory.log("plugin", f"Cannot handle {TEXT}")
    memory.log("plugin", "Something else")
    for leftover in (
        f"{memory.folder}/{timeline.FILE}",
        f"{memory.folder}/.backstory-1.tmp",
        f"{home}/sync/1/a",
    ):
        repo.write(leftover, TEXT)

    forgetting.forget(memory, note.id)

    assert files_with(home, "Zanzibar") == files_with(home, "Quixotic") == []
    assert files_with(home, "Something else") == ["backstory.log"]
    assert len(backups.listing(memory.store.path)) == 2
    memory.store.close()
    memory.store.path.unlink()
    doctor.repair(app.store, lambda: app.open(repo.root), clock())
    assert kept.id in [each.id for each in notes.current(memory)]
    assert stored_notes.was_forgotten(memory.store, memory.project.id, note)


def test_a_damaged_store_that_never_held_it_is_kept(memory):
    memory.store.close()
    kept = recovery.keep_damaged(memory.store.path, "today")
    forgetting.forget(memory, notes.remember(memory, TEXT).id)
    assert kept.exists()


def test_no_copy_stays_where_a_page_was_split(memory):
    chance, words = random.Random(1), [f"zq{number:05}qz" for number in range(300)]
    with memory.store.transaction():
        ids = {word: notes.remember(memory, word + " word" * chance.randint(3, 100)).id for word in words}
        for word in chance.sample(words, 150):
            notes.edit(memory, ids[word], word + " more" * chance.randint(3, 200))
    forgotten = chance.sample(words, 200)
    with memory.store.transaction():
        for word in forgotten:
            forgetting.forget(memory, ids[word])
    content = memory.store.connection.serialize()
    assert [word for word in forgotten if word.encode() in content] == []


def test_the_space_comes_back(memory):
    """All but a tombstone's few bytes for each."""
    empty, count = memory.store.path.stat().st_size, 10_000 if IS_LONG else 100
    with memory.store.transaction():
        ids = [notes.remember(memory, f"Note {number} is " + "long " * 300).id for number in range(count)]
    assert memory.store.path.stat().st_size > empty + 3000 * count
    for start in range(0, count, 50):
        with memory.store.transaction():
            for note_id in ids[start : start + 50]:
                forgetting.forget(memory, note_id)
    assert memory.store.path.stat().st_size < empty + 500 * count


def test_the_index_outlasts_thousands_of_erasures(memory):
    kept = notes.remember(memory, "Amounts are whole cents")
    with memory.store.transaction():
        # An index of several pages, since a tiny one gains no levels.
        search_index.put(
            memory.store, "note", "long", None, " ".join(f"w{number}" for number in range(3000)), 0
        )
        for number in range(1200):
            search_index.put(memory.store, "note", "passing", memory.project.id, f"Note {number}", 0)
            search_index.erase(memory.store, "note", "passing")
    assert [hit.id for hit in recall(memory, "cents")] == [kept.id]
