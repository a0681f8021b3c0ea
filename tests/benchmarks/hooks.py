"""How long an agent waits for each hook, beside Python's own start.

python -m benchmarks.hooks [--notes N] [--runs N]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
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
TARGETS = {"shell command": 2.5, "prompt": 6, "session start": 15}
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
    subprocess.run(command, input=json.dumps(sent).encode(), env=environment, capture_output=True, check=True)
    return 1000 * (time.perf_counter() - start), 1000 * (sum(psutil.Process().cpu_times()[2:4]) - used)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home, repo = Path(folder, "home"), Repository.create(Path(folder, "shop"))
        cases = events(repo.root, fill(home, repo, options.notes))
        times = {name: [] for name in ("Python's start", *cases)}
        for _ in range(1 + options.runs):
            times["Python's start"].append(milliseconds(BASELINE, {}, home))
            for name, event in cases.items():
                times[name].append(milliseconds([*own_command(), "hook", "claude"], event(), home))
        assert not (home / "backstory.log").exists(), (home / "backstory.log").read_text()
    times = {name: runs[1:] for name, runs in times.items()}  # The first round warms the caches.
    waits = {name: median(wait for wait, _ in runs) for name, runs in times.items()}
    work = {name: sum(cpu for _, cpu in runs) for name, runs in times.items()}
    print("| hook | median ms | times Python's start | by processor time | target |\n|---|---|---|---|---|")
    for name in times:
        ratios = (f"{each[name] / next(iter(each.values())):.1f}" for each in (waits, work))
        print(f"| {name} | {waits[name]:.0f} | {' | '.join(ratios)} | {TARGETS.get(name, '')} |")


if __name__ == "__main__":
    main()
