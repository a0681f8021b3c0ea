"""session-context.md when a rewrite is killed, or meets a hand edit."""

import os
import subprocess
import sys

import pytest

from backstory.features import notes
from backstory.features.book import working_memory
from backstory.workspace import shared_files

KILLED_IN_A_REWRITE = """
import os, sys
from pathlib import Path
from backstory.app import App
from backstory.features import notes
from backstory.features.book import working_memory
from backstory.workspace import shared_files

def dying(*arguments, swap=shared_files.swap):
    if sys.argv[3] == "after":
        swap(*arguments)
    os._exit(9)

memory = App(Path(sys.argv[1])).open(Path.cwd())
notes.remember(memory, sys.argv[2])
print("saved", flush=True)
shared_files.swap = dying
working_memory.refresh(memory)
"""


def texts(memory):
    return {note.text for note in notes.current(memory)}


def test_every_acknowledged_note_is_current_after_kills(app, memory, repo):
    jobs = [f"Job {number} runs hourly" for number in range(84)]
    with memory.store.transaction():
        for job in jobs[:80]:
            notes.remember(memory, job)
    working_memory.refresh(memory)
    for job, moment in zip(jobs[80:], ("after", "after", "before", "after"), strict=True):
        command = [sys.executable, "-c", KILLED_IN_A_REWRITE, app.home, job, moment]
        done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (9, "saved\n"), done.stderr
    with working_memory.path(memory).open("a") as file:
        file.write("## Discoveries\n- Job 900 runs hourly\n")
    working_memory.refresh(memory)
    assert texts(memory) == {*jobs, "Job 900 runs hourly"}


@pytest.mark.parametrize("way", ["before", "renaming", "after", "late"])
def test_a_line_typed_during_a_rewrite_becomes_a_note(memory, monkeypatch, way):
    working_memory.refresh(memory)
    path, swap, line = working_memory.path(memory), shared_files.swap, "## State\n- Staging is down\n"

    def racing(*arguments):
        if way == "before":
            path.write_text(path.read_text() + line)
        if way == "renaming":
            path.with_name("saved").write_text(path.read_text() + line)
            os.replace(path.with_name("saved"), path)
        swapped = swap(*arguments)
        if way == "after":
            path.write_text(path.read_text() + line)
        return swapped

    notes.remember(memory, "CI has two cores")
    with path.open("a") as slow, monkeypatch.context() as patched:
        patched.setattr(shared_files, "swap", racing)
        working_memory.refresh(memory)
        slow.write(line if way == "late" else "")
    if working_memory.needs_attention(memory):
        working_memory.refresh(memory)
    assert texts(memory) == {"CI has two cores", "Staging is down"}
    assert not any(file.read_text().strip() for file in shared_files.set_aside(path))


def test_a_line_typed_elsewhere_does_not_replace_a_deleted_one_that_it_resembles(memory, clock):
    jobs = [f"Job {number} runs hourly" for number in range(3)]
    for job in jobs:
        clock.advance(seconds=1)
        notes.remember(memory, job)
    working_memory.refresh(memory)
    path = working_memory.path(memory)
    path.write_text(
        path.read_text().replace(f"- {jobs[2]}\n", "").replace(jobs[0], f"{jobs[0]}\n- Job 9 runs hourly")
    )
    working_memory.refresh(memory)
    assert texts(memory) == {*jobs, "Job 9 runs hourly"}
