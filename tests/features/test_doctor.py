"""Backups, `doctor` and its repair."""

import json
import os

import pytest
from support import damage

from backstory.app import App
from backstory.errors import StoreError
from backstory.features import backup_schedule, doctor, notes
from backstory.features.recall.search import recall
from backstory.store import backups, recovery, sync

OLD = [f"Old note {number} on invoices {'x' * 200}" for number in range(40)]
NEW = [f"New note {number} on refunds {'y' * 200}" for number in range(60)]


@pytest.fixture
def filled(memory, work):
    """Some notes in a backup, and more after it."""
    for texts in (OLD, NEW):
        with memory.store.transaction():
            for text in texts:
                notes.remember(memory, text, kind="snippet")
        work.tick()
        backup_schedule.if_due(memory)
    memory.store.close()
    return memory


def texts_in(memory):
    return {note.text for note in notes.current(memory)}


def examined(app, repo):
    return {check.name: check for check in doctor.examine(app.store, lambda: app.open(repo.root))}


def repaired(app, repo):
    assert examined(app, repo)["store"].state == "broken"
    told = " ".join(doctor.repair(app.store, lambda: app.open(repo.root), app.clock()))
    assert doctor.as_json(list(examined(app, repo).values()))["ok"]
    return told


def test_backups_rotate_by_their_order_whatever_the_clock_says(memory, clock):
    for hours in (0, 1, 24, 24 * 365, -24 * 365, 24):
        clock.advance(hours=hours)
        backup_schedule.if_due(memory)
    assert [file.name[:6] for file in backups.listing(memory.store.path)] == ["000005", "000004", "000003"]
    assert backup_schedule.check(memory).state == "ok"


def test_a_damaged_store_pushes_no_good_backup_out(filled, clock):
    before = backups.listing(filled.store.path)
    damage.spoil_root_of(filled.store.path, "saves")
    for _ in range(4):
        clock.advance(days=1)
        backup_schedule.if_due(filled)
    assert list(backups.folder(filled.store.path).iterdir()) == before
    assert "is damaged" in backup_schedule.check(filled).detail


def test_a_damaged_index_loses_nothing(app, repo, filled):
    events = filled.store.value("SELECT count(*) FROM events")
    filled.store.close()
    damage.spoil_root_of(filled.store.path, "idx_notes_digest")
    assert "nothing is missing" in repaired(app, repo)
    assert texts_in(filled) == {*OLD, *NEW}
    assert filled.store.value("SELECT count(*) FROM events") == events
    assert recall(filled, "refunds")


def test_a_bad_page_loses_only_its_own_new_notes_and_says_how_many(app, repo, filled):
    sync.put_seen(filled.store, {sync.Key("note", "", "a"): sync.Seen(sync.Version(1, "a"), "a")})
    digest = filled.store.value("SELECT text || digest FROM notes WHERE text = ?", [NEW[30]])
    filled.store.close()
    damage.spoil_page_with(filled.store.path, digest)
    as_damaged = filled.store.path.read_bytes()
    told = repaired(app, repo)
    lost = {*OLD, *NEW} - texts_in(filled)
    assert NEW[30] in lost
    assert len(lost) <= damage.PAGE // len(NEW[30])
    assert f"Missing, from after that backup: {len(lost)} notes" in told
    assert [file.read_bytes() for file in recovery.damaged_copies(filled.store.path)] == [as_damaged]
    assert not sync.seen(filled.store)


@pytest.mark.parametrize(
    "mishap",
    [
        lambda path: damage.overwrite(path, 0, b"not a database" * 100),
        lambda path: damage.spoil_root_of(path, "notes"),
        lambda path: damage.overwrite(path, 100, b"\xa5" * 3000),
        lambda path: os.truncate(path, 20 * damage.PAGE + 7),
        lambda path: os.truncate(path, 0),
        lambda path: path.unlink(),
    ],
    ids=["header", "table", "schema", "cut short", "emptied", "removed"],
)
def test_the_last_good_backup_comes_back(app, repo, filled, mishap):
    mishap(filled.store.path)
    assert "Restored the backup 000001-rotating" in repaired(app, repo)
    assert texts_in(filled) >= set(OLD)
    assert recall(filled, "invoices")


def test_a_lost_note_that_working_memory_shows_is_read_back(app, repo, filled, work):
    notes.remember(filled, "Refunds go through the ledger", kind="decision")
    work.tick()
    app.store.close()
    filled.store.path.unlink()
    repaired(app, repo)
    assert "Refunds go through the ledger" in texts_in(filled)


def test_what_was_noted_in_an_emptied_store_joins_the_backup(app, repo, filled, clock):
    filled.store.path.unlink()
    memory = app.open(repo.root)
    notes.remember(memory, "Noted after the mishap")
    clock.advance(days=1)
    backup_schedule.if_due(memory)
    repaired(app, repo)
    assert texts_in(app.open(repo.root)) >= {*OLD, "Noted after the mishap"}


def test_a_damaged_backup_is_passed_over(app, repo, filled, clock):
    clock.advance(days=1)
    backup_schedule.if_due(filled)
    filled.store.close()
    damage.spoil_root_of(backups.listing(filled.store.path)[0], "notes")
    assert "is damaged" in examined(app, repo)["backups"].detail
    app.store.close()
    damage.overwrite(filled.store.path, 0, bytes(100))
    assert "000001" in repaired(app, repo)
    assert texts_in(filled) == set(OLD)


def test_a_running_server_writes_on_into_the_repaired_store(app, repo, home, filled):
    damage.spoil_root_of(filled.store.path, "idx_notes_digest")
    server = App(home).open(repo.root)
    with pytest.raises(StoreError, match="doctor --repair"):
        notes.remember(server, "Written before the repair")
    repaired(app, repo)
    notes.remember(server, "Written after the repair")
    server.store.close()
    assert texts_in(filled) == {*OLD, *NEW, "Written after the repair"}


def test_the_command_fails_only_while_something_is_broken(cli, home):
    assert cli.json("doctor")["ok"]
    (home / "backstory.db").write_bytes(b"garbage" * 1000)
    failed = cli.run("doctor", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["ok"]) == (1, False)
    assert "doctor --repair" in failed.stderr
    assert "There was no good backup" in cli("doctor", "--repair")


def test_a_read_only_store_is_broken_and_left_as_it_is(app, repo, filled):
    damage.make_read_only(filled.store.path)
    assert "is read-only" in examined(app, repo)["store"].detail
    with pytest.raises(StoreError, match="is read-only"):
        doctor.repair(app.store, lambda: app.open(repo.root), app.clock())
    assert texts_in(filled) == {*OLD, *NEW}
