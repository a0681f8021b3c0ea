import shutil

import pytest
from support.work import Work

from backstory.features import forgetting, notes
from backstory.features.book import chapters, files
from backstory.features.book.brief import brief
from backstory.features.recall.search import recall
from backstory.formats.times import local
from backstory.store import chapters as stored


def everything_readable(memory):
    found = memory.folder.rglob("*.md")
    return {file.relative_to(memory.folder).as_posix(): file.read_text("utf-8") for file in found}


def test_the_files_follow_the_work_and_can_be_rebuilt(work, repo, memory):
    work.say("Make the exporter retry failed uploads")
    work.run("pytest")
    assert "retry failed uploads" in everything_readable(memory)["current-chapter.md"]
    work.wait(hours=1)
    started = local(chapters.latest(memory).started)
    written = everything_readable(memory)
    text = written[f"chapters/{started:%Y-%m-%d-%H-%M}.md"]
    assert [line for line in text.split("\n") if line.startswith("#")] == [
        f"# Chapter: Make the exporter retry failed uploads — {started:%Y-%m-%d %H:%M}",
        *("## Context", "## What Happened", "## Outcomes", "## Continuity Notes"),
    ]
    assert "retry failed uploads" in written[f"daily/{started:%Y-%m-%d}.md"]
    assert "retry failed uploads" in written["book-outline.md"]
    assert written["current-chapter.md"].startswith("# No open chapter")
    assert any("`tests`" in text for name, text in written.items() if name.startswith("snapshots/"))
    assert repo.git("status", "--porcelain") == ""

    shutil.rmtree(memory.folder)
    files.rebuild(memory)
    rebuilt = everything_readable(memory)
    assert rebuilt.keys() == written.keys()
    assert {name for name in written if rebuilt[name] != written[name]} <= {"session-context.md"}


def test_two_chapters_of_one_minute_get_two_files_and_a_removed_one_loses_its_own(work, memory):
    first, _ = (chapters.close(memory, summary) for summary in ("Fixed the export", "Fixed the import"))
    work.tick()
    assert len(list((memory.folder / "chapters").iterdir())) == 2
    stored.remove(memory.store, first.id)
    work.tick()
    assert "Fixed the export" not in str(everything_readable(memory))
    assert "Fixed the import" in str(everything_readable(memory))


@pytest.mark.parametrize("closed_first", [True, False])
def test_a_superseded_decision_is_served_nowhere(work, memory, closed_first):
    work.say("Queue is Redis, so wire the worker up to it")
    old = notes.remember(memory, "Queue is Redis", kind="decision")
    work.wait(minutes=31 if closed_first else 1)
    notes.remember(memory, "Queue is Postgres", supersedes=old.id)
    work.tick()
    served = [brief(memory), *everything_readable(memory).values()]
    work.wait(minutes=31)
    served += [brief(memory), *everything_readable(memory).values()]
    served += (hit.text for hit in recall(memory, "queue"))
    assert [text for text in served if "Redis" in text] == []
    assert "Queue is Postgres" in chapters.latest(memory).decisions[0]


@pytest.mark.parametrize(
    "text",
    ["Zanzibar Ltd pays late", "Zanzibar", "Zanzibar Ltd pays late, " * 40, "Платёж задерживается: Zanzibar"],
)
def test_a_forgotten_note_leaves_no_byte(work, app, repo, memory, clock, home, tmp_path, text):
    repo.git("worktree", "add", "-q", "-b", "spike", tmp_path / "spike")
    work.edit("a.py")
    note = notes.remember(memory, text, kind="decision")
    work.wait(minutes=31)
    Work(app, app.open(tmp_path / "spike"), clock)
    holders = {name.split("/")[0] for name, text in everything_readable(memory).items() if "Zanzibar" in text}
    assert holders == {"chapters", "daily", "session-context.md", "checkouts"}

    forgetting.forget(memory, note.id)
    assert [f for f in home.rglob("*") if f.is_file() and b"zanzibar" in f.read_bytes().lower()] == []
    work.tick()
    assert notes.current(memory) == []
    assert chapters.latest(memory).happened == ("Changed `a.py`.",)
