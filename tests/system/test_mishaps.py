"""A full disk, a read-only store, a missing git, a clock that jumps and a laptop that sleeps."""

import os
import subprocess
import sys

import pytest
from support import damage
from support.doors import Hook, Lsp, Mcp
from support.terminal import BACKSTORY, Terminal

from backstory.errors import StoreError
from backstory.features import backup_schedule, notes
from backstory.features.book.brief import brief
from backstory.features.contexts import actions
from backstory.store import backups, chapters, contexts
from backstory.workspace import files, log, spool

KEPT = "Invoices round half-even"
with_limits = pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on the size of files")


def on_a_full_disk(folder, *arguments, room):
    """No file can be written past `room` bytes."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    return subprocess.run(
        [*BACKSTORY, *arguments], cwd=folder, preexec_fn=limit, capture_output=True, text=True
    )


@with_limits
def test_a_full_disk_refuses_a_note_and_keeps_the_others(memory, repo):
    notes.remember(memory, KEPT)
    done = on_a_full_disk(repo.root, "remember", "long " * 15_000, room=memory.store.path.stat().st_size)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "disk is full" in done.stderr
    assert [note.text for note in notes.current(memory)] == [KEPT]
    assert backups.damage(memory.store.path) is None


@with_limits
def test_a_full_disk_leaves_the_users_file_as_it_was(memory, repo):
    rules = "- A rule\n" * 200_000
    repo.commit("Add rules", {"CLAUDE.md": rules})
    done = on_a_full_disk(
        repo.root, "promote", notes.remember(memory, KEPT).id, "--to", "CLAUDE.md", room=10**6
    )
    assert done.returncode == 1
    assert "Cannot write" in done.stderr
    assert repo.git("status", "--porcelain") == ""


def test_writing_goes_on_once_there_is_room_again(memory):
    memory.store.value("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="the disk is full"):
        notes.remember(memory, "long " * 15_000)
    memory.store.value("PRAGMA max_page_count = 100000")
    notes.remember(memory, KEPT)
    assert [note.text for note in notes.current(memory)] == [KEPT]


def test_a_backup_that_fails_is_reported_and_tried_again(memory, home, clock):
    (home / "backups").write_text("in the way")
    backup_schedule.if_due(memory)
    assert "cannot be written" in backup_schedule.check(memory).detail
    (home / "backups").unlink()
    clock.advance(hours=1)
    backup_schedule.if_due(memory)
    assert backup_schedule.check(memory).state == "ok"


def test_a_read_only_store_is_read_and_never_says_saved(app, memory, repo, cli):
    notes.remember(memory, KEPT)
    app.store.close()
    damage.make_read_only(app.store.path)
    assert KEPT in cli("recall", "invoices")
    assert "read-only" in cli.error("remember", "New")
    hook = Hook(repo.root)
    assert KEPT in hook.send("SessionStart")
    assert "Saved" not in hook.send("UserPromptSubmit", prompt="Remember that deploys wait for Monday")
    assert len(spool.waiting(app.home, repo.root)) == 2
    assert "read-only" in log.last_lines(app.home, 1)[0]
    for door in (Lsp(repo.root), Mcp(repo.root)):
        assert not door.remember("New")
        assert "read-only" in door.complaints[-1]
        door.close()


def test_without_git_notes_still_sit_on_code(repo, tmp_path):
    repo.commit("Add a total", {"total.py": "def total(a, rate):\n    return a * rate\n"})
    cli = Terminal(repo.root, PATH=tmp_path / "nowhere")
    cli("remember", KEPT, "--at", "total.py:2")
    repo.write("total.py", "import math\n\ndef total(a, rate):\n    return a * rate\n")
    assert cli.json("notes")[0]["anchor"]["start_line"] == 4
    assert "git was not found" in cli("doctor")
    assert "git is not installed" in cli.error("sync", "--remote", tmp_path / "remote.git")


def an_hour_of_work(work, path):
    for minute in range(30):
        work.edit(path, lines=[minute + 1], after=120)


def hours_worked(memory):
    return contexts.get(memory.store, memory.project.id, "billing").seconds / 3600


@pytest.mark.parametrize(
    "days", [0.5, 20, -0.1, -400, 4000], ids=["sleep", "holiday", "back", "far back", "far on"]
)
def test_a_gap_or_a_jump_is_no_working_time_and_work_goes_on(days, work, memory, clock):
    actions.start(memory, "billing")
    notes.remember(memory, KEPT)
    an_hour_of_work(work, "src/billing/before.py")
    clock.advance(days=days)
    actions.resume(memory, "billing")
    an_hour_of_work(work, "src/billing/after.py")
    assert work.triggers[-3:] == ["interval"] * 3
    work.wait(hours=1)

    assert hours_worked(memory) == pytest.approx(2, abs=0.1)
    told = chapters.newest_first(memory.store, memory.project.id)
    assert sorted(file for chapter in told for file in chapter.files) == [
        "src/billing/after.py",
        "src/billing/before.py",
    ]
    assert [round((chapter.ended - chapter.started) / 3600) for chapter in told] == [1, 1]
    assert KEPT in brief(memory)


def test_a_clock_that_was_wrong_for_a_while_stops_no_save_or_chapter(work, memory, clock):
    actions.start(memory, "billing")
    clock.advance(days=4000)
    an_hour_of_work(work, "src/billing/before.py")
    clock.advance(days=-4000)
    saves = len(work.triggers)
    an_hour_of_work(work, "src/billing/after.py")
    work.wait(hours=1)
    assert {"interval", "idle"} <= set(work.triggers[saves:])
    assert len(chapters.newest_first(memory.store, memory.project.id)) == 2


def test_the_log_never_outgrows_its_bound(memory, home):
    for number in range(1000):
        memory.log("plugin", f"Failure {number} {'word ' * 300}")
    assert sum(file.stat().st_size for file in log.paths(home)) < 410_000
    assert "Failure 999" in log.last_lines(home, 1)[0]


def test_the_next_write_clears_what_a_killed_one_left_in_the_repository(repo):
    os.utime(repo.write(".backstory-0123.tmp", "Half a fi"), (1e9, 1e9))
    files.write_atomically(repo.root / "CLAUDE.md", "Whole", private=False)
    assert repo.git("status", "--porcelain") == "?? CLAUDE.md"
