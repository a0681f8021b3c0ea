"""How long an agent waits for each hook, beside Python's own start.

python -m benchmarks.hooks [--notes N] [--runs N] [--against EXECUTABLE]

`--against` runs another installation's `backstory` in turn with this one, each on a store of its own.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median

import psutil
from support.agent import payload
from support.repository import Repository

from backstory.app import App
from backstory.features import anchors, notes
from backstory.features.agents.connect.config_files import own_command
from backstory.model import NOTE_KINDS, Note
from backstory.store import notes as stored_notes

BASELINE = [sys.executable, "-c", "import json, sqlite3"]
TARGETS = {"shell command": 2.5, "a session's first shell command": 2.5, "prompt": 6, "session start": 15}
FILES = 100


def fill(home, repo, size):
    """Made-up words with a natural spread; one note in fifty is on code."""
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(3, 9))) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def sentence():
        return " ".join(chance.choices(words, weights, k=chance.randint(8, 25)))

    sources = {
        f"src/part{n}.py": "".join(
            f"def {chance.choice(words)}():\n    return '{sentence()}'\n" for _ in range(50)
        )
        for n in range(FILES)
    }
    repo.commit("Add code", sources)
    app = App(home)
    memory = app.open(repo.root)
    with app.store.transaction():
        for number in range(size):
            place = number % 50 == 0 and (
                chance.choice(list(sources)),
                line := chance.randrange(1, 99, 2),
                line + 1,
            )
            at = time.time() - 600 * (size - number)
            note = Note(
                sentence(), chance.choice(NOTE_KINDS), project=memory.project.id, created=at, updated=at
            )
            stored_notes.add(
                app.store, note._replace(anchor=anchors.capture(memory, *place) if place else None)
            )
    notes.current(memory)
    app.tick(memory)
    return sentence


def events(root, sentence):
    def tool(event, name, arguments, **fields):
        return payload(root, event, tool_name=name, tool_input=arguments, **fields)

    files, test = count(), {"command": "npm test"}
    return {
        "session start": lambda: payload(root, "SessionStart", source="startup"),
        "prompt": lambda: payload(root, "UserPromptSubmit", prompt=sentence()),
        "before a shell command": lambda: tool("PreToolUse", "Bash", test),
        "shell command": lambda: tool(
            "PostToolUse", "Bash", test, tool_response={"stdout": "12 passing\n" * 20}
        ),
        "a session's first shell command": lambda: tool(
            "PostToolUse", "Bash", test, tool_response={"stdout": "12 passing\n"}, session=os.urandom(4).hex()
        ),
        "failed shell command": lambda: tool(
            "PostToolUseFailure", "Bash", test, error="Exit code 1\nTypeError: x"
        ),
        "file read": lambda: tool("PostToolUse", "Read", {"file_path": f"src/part{next(files) % FILES}.py"}),
        "end of a turn": lambda: payload(root, "Stop", last_assistant_message=sentence()),
    }


def milliseconds(command, sent, home):
    """Of waiting and of processor time, which a busy machine disturbs less."""
    used, start = sum(psutil.Process().cpu_times()[2:4]), time.perf_counter()
    # An installed package has its bytecode, even where the environment forbids writing any.
    environment = os.environ | {"BACKSTORY_HOME": str(home), "PYTHONDONTWRITEBYTECODE": ""}
    environment["BACKSTORY_HOOK_SECONDS"] = "60"  # On a busy machine a hook that gave up would look cheap.
    subprocess.run(command, input=json.dumps(sent).encode(), env=environment, capture_output=True, check=True)
    return 1000 * (time.perf_counter() - start), 1000 * (sum(psutil.Process().cpu_times()[2:4]) - used)


def copy_store(home, to):
    to.mkdir()
    for file in home.glob("*.db"):
        with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(to / file.name)) as copy:
            source.backup(copy)
    assert any(to.iterdir()), f"{home} holds no store"


def measure(programs, cases, runs):
    """Returns each program's timings by hook. All get the same events, and they take turns to go first."""
    times = [{name: [] for name in ("Python's start", *cases)} for _ in programs]
    for run in range(1 + runs):
        times[0]["Python's start"].append(milliseconds(BASELINE, {}, programs[0][1]))
        for name, event in cases.items():
            sent = event()
            for (command, home), own in list(zip(programs, times, strict=True))[:: -1 if run % 2 else 1]:
                own[name].append(milliseconds([*command, "hook", "claude"], sent, home))
    for _, home in programs:
        assert not (home / "backstory.log").exists(), (home / "backstory.log").read_text()
    # The first round warms the caches.
    return [{name: found[1:] for name, found in own.items()} for own in times]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--against", type=Path, metavar="EXECUTABLE")
    options = parser.parse_args()
    # The learner that the last turn started may still be writing.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home, repo = Path(folder, "home"), Repository.create(Path(folder, "shop"))
        cases = events(repo.root, fill(home, repo, options.notes))
        programs = [(own_command(), home)]
        if options.against:
            copy_store(home, Path(folder, "other"))
            programs.append(([options.against], Path(folder, "other")))
        times, *others = measure(programs, cases, options.runs)
    waits = {name: median(wait for wait, _ in runs) for name, runs in times.items()}
    work = {name: sum(cpu for _, cpu in runs) for name, runs in times.items()}
    print("| hook | median ms | times Python's start | by processor time | target |\n|---|---|---|---|---|")
    for name in times:
        ratios = (f"{each[name] / next(iter(each.values())):.1f}" for each in (waits, work))
        print(f"| {name} | {waits[name]:.0f} | {' | '.join(ratios)} | {TARGETS.get(name, '')} |")
    for other in others:
        print("\n| hook | times the other's wait | times the other's processor time |\n|---|---|---|")
        for name in cases:
            their_waits, their_work = zip(*other[name], strict=True)
            print(
                f"| {name} | {waits[name] / median(their_waits):.2f} | {work[name] / sum(their_work):.2f} |"
            )


if __name__ == "__main__":
    main()
