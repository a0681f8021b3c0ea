"""Replays a repository's last commits as editing sessions, and prints the contexts and saves that come out.

Run from tests/: python -m benchmarks.replay REPOSITORY [COMMITS]
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support.clock import Clock
from support.repository import Repository
from support.work import Work

from backstory.app import App
from backstory.features import notes
from backstory.features.contexts import actions
from backstory.features.saves import snapshots

FILES_BY_HAND, HUNKS_BY_HAND, COMMITS_A_DAY = 12, 6, 5


def hunks(repo, commit, path):
    diff = repo.git("diff", "-U0", "--no-renames", f"{commit}^", commit, "--", path)
    found = re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", diff)
    return [range(int(start), int(start) + max(1, int(size or 1))) for start, size in found[:HUNKS_BY_HAND]]


def edit_and_commit(work, repo, commit):
    changes = repo.git("diff", "--name-status", "--no-renames", f"{commit}^", commit).splitlines()
    subprocess.run(["git", "read-tree", "-u", "--reset", commit], cwd=repo.root, check=True)
    for change, path in (line.split("\t") for line in changes[:FILES_BY_HAND]):
        if change in "AD":
            work.files("create" if change == "A" else "delete", path)
        if change != "D":
            work.focus(path, after=20)
            for lines in hunks(repo, commit, path):
                work.edit(path, lines, after=min(240, 20 + 5 * len(lines)))
            work.save(path)
    work.run("make test")
    work.clock.advance(seconds=30)
    repo.git("commit", "-q", "--allow-empty", "-m", repo.git("log", "-1", "--format=%B", commit))
    work.tick()


def replay(source, count, folder):
    clock = Clock(1_780_000_000)
    repo = Repository(folder / "project", clock)
    Repository(folder).git("clone", "-q", "--no-checkout", source, repo.root)
    commits = repo.git("rev-list", "--first-parent", "--reverse", f"-{count}", "HEAD").split()
    repo.git("reset", "-q", "--hard", f"{commits[0]}^")
    app = App(folder / "home", clock=clock)
    work = Work(app, app.open(repo.root, session="editor:replay"), clock)
    for number, commit in enumerate(commits, 1):
        before = snapshots.latest(work.memory)
        edit_and_commit(work, repo, commit)
        subject = repo.git("log", "-1", "--format=%s")
        new = [save for save in snapshots.listing(work.memory, 50) if not before or save.id > before.id]
        saves = " ".join("+".join(save.triggers) for save in reversed(new))
        print(f"{subject[:50]:50} {', '.join(work.contexts)[:60]:60} {saves}")
        work.wait(**({"minutes": 10} if number % COMMITS_A_DAY else {"hours": 22}))
    contexts = actions.listing(work.memory, archived=True)
    hours = sum(context["seconds"] for context in contexts) / 3600
    print(f"\n{len(commits)} commits, {hours:.1f} hours of work, {len(contexts)} contexts:")
    print(", ".join(f"{context['name']} {context['seconds'] // 60} min" for context in contexts))
    print(f"\n{snapshots.latest(work.memory).id} saves; of those kept: {dict(Counter(work.triggers))}")
    for note in notes.current(work.memory):
        print(f"{note.kind}: {note.text}")
    print("\n" + (work.memory.folder / "book-outline.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    os.environ["BACKSTORY_RECALL__BY_MEANING"] = "false"
    with tempfile.TemporaryDirectory() as scratch:
        replay(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 200, Path(scratch))
