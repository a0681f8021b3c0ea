"""Whether the brief arrives, and at what cost, with gone notes and during maintenance of a large store.

python -m benchmarks.start_up REPOSITORY [--megabytes N] [--runs N]

The repository is only read. It should have 3,000 files or more.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from support.agent import payload

from backstory.app import App
from backstory.features.agents.connect.config_files import own_command
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.source import Source
from backstory.model import Note
from backstory.store import exchanges, notes
from backstory.store.exchanges import Exchange, Step
from backstory.workspace.project_files import project_files

CRITICAL = "Never deploy on Fridays"
SESSIONS = count()
chance = random.Random(0)
WORDS = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(3, 9))) for _ in range(5000)]


def words(length):
    return " ".join(chance.choices(WORDS, k=length))


def fill(memory, megabytes):
    """Adds 5,000 notes, 1,000 exchanges, and another checkout's events up to the size. Returns a note."""
    store, project, now = memory.store, memory.project.id, time.time()
    with store.transaction():
        notes.add(store, Note(CRITICAL, project=project, critical=True, created=now, updated=now))
        for number in range(5000):
            at = now - 600 * (number + 1)
            note = notes.add(store, Note(words(15), project=project, created=at, updated=at))
        for number in range(1000):
            steps = (Step("prose", now, words(200)),)
            fields = {"project": project, "session": f"s{number // 20}", "host": "claude", "at": now - number}
            exchanges.put(store, Exchange(f"{number:012x}", request=words(20), steps=steps, **fields))
        data = json.dumps({"command": "make", "exit_code": 0, "output": words(180)})
        store.execute_many(
            "INSERT INTO events (project, checkout, session, at, kind, data) "
            "VALUES ('other', 0, '', ?, 'command', ?)",
            [(now, data)] * 3 * (megabytes * 1_000_000 // 4096 - store.value("PRAGMA page_count")),
        )
    return note


def add_gone_notes(memory):
    folder = next(path for path in project_files(memory.checkout) if path.startswith("src/")).rpartition("/")[
        0
    ]
    suffixes = [Path(path).suffix for path in project_files(memory.checkout)]
    suffix, now = max(set(suffixes), key=suffixes.count), time.time()
    for number in range(50):
        source = Source([f"const {words(1)} = {words(1)}({words(1)}, {words(1)});" for _ in range(20)])
        anchor = anchor_at(f"{folder}/deleted{number % 10}{suffix}", 5, 8, lambda _, its=source: its, [])
        note = Note(words(10), project=memory.project.id, anchor=anchor, created=now, updated=now)
        notes.add(memory.store, note)
    return len(suffixes)


def start(root, environment):
    """Returns the wait, the processor time and the answer of one start hook."""
    sent = json.dumps(payload(root, "SessionStart", f"session-{next(SESSIONS)}", source="startup"))
    began = time.perf_counter()
    with subprocess.Popen([*own_command(), "hook", "claude"], env=environment, stdin=-1, stdout=-1) as hook:
        hook.stdin.write(sent.encode())
        hook.stdin.close()
        answer, usage = hook.stdout.read().decode(), os.wait4(hook.pid, 0)[2]
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, answer


def during(command, root, environment):
    """Starts a session twice a second for as long as the command runs."""
    runs = []
    with subprocess.Popen([*own_command(), *command], cwd=root, env=environment, stdout=-3) as work:
        while work.poll() is None:
            time.sleep(0.5)
            runs.append(start(root, environment))
    assert work.returncode == 0
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--megabytes", type=int, default=250)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    root = options.repository.resolve()
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"BACKSTORY_HOME": home, "PYTHONDONTWRITEBYTECODE": ""}
        environment |= {"BACKSTORY_RECALL__BY_MEANING": "false"}
        app = App(Path(home))
        memory = app.open(root)
        note = fill(memory, options.megabytes)
        app.tick(memory)
        usual = [start(root, environment) for _ in range(1 + options.runs)][1:]
        print("| case | starts | whole brief | last one written | median ms | wait | processor time |")
        print("|---|---|---|---|---|---|---|")

        def report(name, runs):
            arrived = [answer for *_, answer in runs if CRITICAL in answer]
            standby = sum("last brief written" in answer for answer in arrived)
            wait, work = (median(run[n] for run in runs) / median(run[n] for run in usual) for n in (0, 1))
            figures = f"{1000 * median(run[0] for run in runs):.0f} | {wait:.2f} | {work:.2f}"
            print(f"| {name} | {len(runs)} | {len(arrived) - standby} | {standby} | {figures} |", flush=True)

        report(f"usual, {app.store.path.stat().st_size / 1e6:.0f} MB", usual)
        files = add_gone_notes(memory)
        report(f"50 gone notes, {files:,} files", [start(root, environment) for _ in range(options.runs)])
        for command in (["forget", note.id], ["index", "--rebuild"], ["doctor", "--repair"]):
            report(" ".join(command).replace(note.id, "ID"), during(command, root, environment))


if __name__ == "__main__":
    main()
