"""Reading a repository's commits, hovering meanwhile, and `why` in a running server, beside their baselines.

Run from tests/: python -m benchmarks.why_speed REPOSITORY
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import time

from benchmarks import hover
from benchmarks.why_quality import cloned
from support.lsp import editor_in

from backstory.app import App
from backstory.features.history import commits

QUESTIONS, LINES, RUNS_OF_GIT = 40, 10, 3
SOURCE = (".py", ".ts", ".go", ".rs", ".java", ".js", ".c", ".rb")


def seconds_of_git(repo, *arguments):
    began = time.perf_counter()
    subprocess.run(["git", *arguments], cwd=repo.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began


def spent():
    """Gives the time that has passed, this process's processor time, and that of the gits that have ended."""
    times = os.times()
    return time.perf_counter(), time.process_time(), times.children_user + times.children_system


def reading(repo, home):
    """Git reads beside Backstory, so with a core to spare the wait is about its own processor time."""
    memory, start = App(home).open(repo.root), spent()
    # Without renames git is quicker, and needs no file that a mirror may lack.
    for _ in range(RUNS_OF_GIT):
        seconds_of_git(repo, "log", "--name-only", "--no-renames")
    between = spent()
    *_, (count, _) = commits.read(memory)
    wait, own, its_git = (after - before for before, after in zip(between, spent(), strict=True))
    git_wait, _, git = ((after - before) / RUNS_OF_GIT for before, after in zip(start, between, strict=True))
    print(f"{count} commits: {wait:.2f} s, git log --name-only {git_wait:.2f} s, ratio {wait / git_wait:.1f}")
    print(
        f"processor time against its {git:.2f} s: own {own / git:.1f}, with git's {(own + its_git) / git:.1f}"
    )


async def hovering(repo, home, editor):
    """Types and hovers from the first batch of commits to the last."""
    file, noted = repo.root / "large.py", hover.fill(home, repo.root)
    memory, ours, empty = App(home).open(repo.root), [], []
    async with editor_in(repo.root, command=(sys.executable, "-c", hover.EMPTY_SERVER)) as baseline:
        for each in (editor, baseline):
            each.open(file)
            await each.hover(file, 1)
        while not memory.store.value("SELECT count(*) FROM history_progress"):
            await asyncio.sleep(0.01)
        while not (ours and commits.is_current(memory)):
            ours += await hover.keystrokes(editor, file, noted[:10], expects_note=True)
            empty += await hover.keystrokes(baseline, file, noted[:10], expects_note=False)
    for name, pick in (("median", statistics.median), ("p95", lambda s: statistics.quantiles(s, n=20)[-1])):
        mine, theirs = pick(ours) * 1000, pick(empty) * 1000
        print(f"hover {name} of {len(ours)}: {mine:.2f} ms, empty {theirs:.2f} ms, ratio {mine / theirs:.2f}")


async def asking(repo, editor):
    """Files are drawn by how often they changed, and no question is asked twice."""
    chance, pairs = random.Random(1), []
    changed = repo.git("log", "--format=", "--name-only", "--no-renames").split("\n")
    paths = [path for path in changed if path.endswith(SOURCE) and (repo.root / path).is_file()]
    for path in chance.sample(paths, QUESTIONS):
        count = (repo.root / path).read_bytes().count(b"\n") or 1
        first = chance.randint(1, max(1, count - LINES))
        last = min(count, first + LINES - 1)
        git = seconds_of_git(repo, "log", f"-L{first},{last}:{path}")
        began = time.perf_counter()
        await editor.command("why", at=f"{path}:{first}-{last}")
        pairs.append((time.perf_counter() - began, git))
    ours, git = (statistics.median(each) * 1000 for each in zip(*pairs, strict=True))
    faster = sum(mine < theirs for mine, theirs in pairs)
    print(f"why: {ours:.0f} ms, git log -L {git:.0f} ms, ratio {ours / git:.2f}, faster in {faster}")


async def measure(source):
    with cloned(source) as (repo, home):
        reading(repo, home.with_name("first"))
        repo.write("large.py", hover.source())
        async with editor_in(repo.root, BACKSTORY_HOME=str(home)) as editor:
            await hovering(repo, home, editor)
            await asking(repo, editor)


if __name__ == "__main__":
    asyncio.run(measure(sys.argv[1]))
