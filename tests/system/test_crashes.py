"""Kills at random moments lose nothing that was acknowledged, and leave no half-written file."""

import random
import re
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import busy, old_stores
from support.length import IS_LONG

from backstory.app import App
from backstory.features import doctor, notes
from backstory.features.book import files
from backstory.features.imports.run import import_path
from backstory.features.sync.run import sync
from backstory.store import backups, search_index

KILLS = 34 if IS_LONG else 2
RULES = "# Rules\n\n" + "".join(f"- Rule {number} stays\n" for number in range(2000))


def killed(work, root, round_number):
    """What it acknowledged. The kill falls anywhere within about one more piece of work."""
    command = [sys.executable, "-m", "support.busy", work, str(root), str(round_number)]
    with subprocess.Popen(command, cwd=Path(__file__).parent.parent, stdout=-1, encoding="utf-8") as process:
        first, began = process.stdout.readline(), time.monotonic()
        second = process.stdout.readline()
        assert second, "It failed by itself"
        time.sleep(random.Random(f"{work} {round_number}").random() * (time.monotonic() - began))
        assert process.poll() is None
        process.kill()
        return (first + second + process.stdout.read()).splitlines()


def texts_in(home):
    with closing(App(home).store) as store:
        assert backups.damage(store.path) is None
        assert search_index.is_sound(store)
        assert not any(map(backups.damage, backups.listing(store.path)))
        return [text for (text,) in store.rows("SELECT text FROM notes")]


def assert_files_are_whole(memory, repo, acknowledged):
    rules = (repo.root / "CLAUDE.md").read_text()
    assert rules.startswith(RULES)
    assert re.search(r"ends\.?\n$", rules)
    assert all(rules.count(text) == 1 for text in acknowledged)
    left = {file: file.read_bytes() for file in memory.folder.glob("chapters/*.md")}
    files.rebuild(memory)
    assert left
    assert left == {file: file.read_bytes() for file in left}


@pytest.mark.parametrize("work", busy.WORK)
def test_kills_at_random_moments(work, app, repo, home, tmp_path):
    repo.commit("Add rules", {"CLAUDE.md": RULES})
    repo.git("init", "-q", "--bare", tmp_path / "remote.git")
    old_stores.of_schema(2, tmp_path / "old.db")
    acknowledged = []
    for round_number in range(KILLS):
        acknowledged += killed(work, repo.root, round_number)
        homes = [store.parent for store in tmp_path.glob("migrated/*/backstory.db")] or [home]
        if work != "migrating" or round_number == KILLS - 1:
            stored = [text for each in homes for text in texts_in(each)]
            assert [text for text in acknowledged if stored.count(text) != 1] == []
        if work == "rewriting":
            assert_files_are_whole(app.open(repo.root), repo, acknowledged)
    assert doctor.as_json(doctor.examine(app.store, lambda: app.open(repo.root)))["ok"]

    if work == "syncing":
        other = App(tmp_path / "other-machine").open(repo.root)
        assert sync(other, str(tmp_path / "remote.git")).skipped == []
        assert {note.text for note in notes.current(other)} >= set(acknowledged)
        other.store.close()
    if work == "importing":
        whole = [source for source in tmp_path.glob("*.jsonl") if source.stat().st_size]
        for source in whole:
            import_path(app.open(repo.root), source)
        stored = texts_in(home)
        assert len(stored) == len(set(stored)) == len(whole) * (busy.BATCH + 1)
