"""A year of memory in a large repository, beside a tenth of both.

There are as many files as notes, and ten times the events.
Run from tests/: python -m benchmarks.scale [--notes N]
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import psutil
from support.agent import payload
from support.doors import Lsp
from support.repository import Repository

from backstory.app import App
from backstory.features import anchors, backup_schedule, forgetting, notes
from backstory.features.agents.connect.config_files import own_command
from backstory.features.anchors.locate import Locator
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.model import DAY, NOTE_KINDS, Chapter, Note
from backstory.store import chapters
from backstory.store import notes as stored_notes

HOOK_RUNS, HOVERS, IDLE_SECONDS = 15, 1000, 60
KEYSTROKES_AN_HOUR, KEYSTROKES_A_SAVE = 36_000, 300
OPEN_FILE, NOTED_LINES = "src/open.py", range(1, 1000, 100)
CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("aeioubcdfglmnprst", k=CHANCE.randint(3, 9))) for _ in range(5000)]


def sentence():
    """Made-up words, spread like a language's."""
    return " ".join(WORDS[int(len(WORDS) ** CHANCE.random()) - 1] for _ in range(CHANCE.randint(8, 25)))


def function(number):
    return f"def step_{number}(order):\n    total = order.sum('{sentence()}')\n    return total\n\n"


class World:
    """One note in fifty is on code, and one's code is gone. The branch `other` changes one file in twenty."""

    def __init__(self, folder, size):
        self.home, self.size, self.repo = folder / "home", size, Repository.create(folder / "shop")
        self.paths = [f"src/area{number % 500}/part{number}.py" for number in range(size)]
        self.file = self.repo.write(OPEN_FILE, "".join(map(function, range(250))))
        self.repo.git("config", "gc.auto", "0")
        self.repo.commit("Add code", {path: function(number) for number, path in enumerate(self.paths)})
        self.repo.git("switch", "-q", "-c", "other")
        self.repo.commit("Change code", {path: function("new") for path in self.paths[::20]})
        self.repo.git("switch", "-q", "main")
        self.app = App(self.home)
        self.memory = self.app.open(self.repo.root)
        with self.app.store.transaction():
            self._fill(time.time() - 365 * DAY, 364 * DAY)
        lost = self.repo.write("src/lost.py", "class Lost:\n    kinds = {'a': 1, 'b': 2}\n")
        anchor = anchors.capture(self.memory, "src/lost.py", 1, 2)
        notes.remember(self.memory, sentence(), anchor=anchor, critical=True)
        lost.unlink()
        notes.current(self.memory)
        self.app.tick(self.memory)
        backup_schedule.if_due(self.memory)

    def _fill(self, start, span):
        memory, store, project = self.memory, self.app.store, self.memory.project.id
        files = Locator(memory)
        places = [*((OPEN_FILE, line) for line in NOTED_LINES), *((path, 1) for path in self.paths[::50])]
        for number in range(self.size):
            at = start + span * number / self.size
            note = Note(sentence(), CHANCE.choice(NOTE_KINDS), project=project, created=at, updated=at)
            if number < len(places):
                path, line = places[number]
                note = note._replace(anchor=anchor_at(path, line, line + 2, files.source))
            stored_notes.add(store, note)
            if number % 100 == 0:
                chapters.put(store, Chapter(sentence(), at, at + 3600, (sentence(),) * 5, project=project))
        edits = (
            (start + span * n / self.size / 10, CHANCE.choice(self.paths)) for n in range(10 * self.size)
        )
        store.execute_many(
            "INSERT INTO events VALUES (NULL, ?, ?, 'editor:old', ?, 'edit', ?, ?, 'main')",
            ([project, memory.checkout.id, at, path, '{"lines":[2],"by":"editor"}'] for at, path in edits),
        )
        memory.put_checkout_state("cursor", store.value("SELECT max(id) FROM events"))

    @contextmanager
    def editor(self):
        os.environ["BACKSTORY_HOME"] = str(self.home)
        editor = Lsp(self.repo.root)
        editor.open(self.file)
        editor.command("status")
        yield editor
        editor.close()
        assert not editor.complaints, editor.complaints

    def hook(self, event, **fields):
        sent = json.dumps(payload(self.repo.root, event, **fields)).encode()
        environment = os.environ | {"BACKSTORY_HOME": str(self.home)}
        began = time.perf_counter()
        subprocess.run([*own_command(), "hook", "claude"], input=sent, env=environment, stdout=-1, check=True)
        return time.perf_counter() - began

    def keystroke(self, editor):
        """Seconds to type a character, or take it back, and hover over a note."""
        began = time.perf_counter()
        editor.type(self.file, 52, *(("", 1) if editor.version % 2 else ("x", 0)))
        assert editor.hover(self.file, CHANCE.choice(NOTED_LINES))
        return time.perf_counter() - began


def compare(name, seconds, pick=median):
    tenth, whole = (1000 * pick(each) for each in seconds)
    print(f"{name:32} {tenth:9.2f} ms {whole:9.2f} ms {whole / tenth:6.2f}", flush=True)


def p95(seconds):
    return quantiles(seconds, n=20)[-1]


def in_turns(runs, *measures):
    return list(zip(*([measure() for measure in measures] for _ in range(runs)), strict=True))


def hooks(worlds):
    events = {
        "shell command": lambda _: ("PostToolUse", {"tool_name": "Bash", "tool_input": {"command": "make"}}),
        "file read": lambda file: (
            "PostToolUse",
            {"tool_name": "Read", "tool_input": {"file_path": str(file)}},
        ),
        "prompt": lambda _: ("UserPromptSubmit", {"prompt": sentence()}),
        "stop": lambda _: ("Stop", {"last_assistant_message": sentence()}),
        "session start": lambda _: ("SessionStart", {}),
    }
    for name, event in events.items():
        measures = [lambda w=world, e=event: w.hook(e(w.file)[0], **e(w.file)[1]) for world in worlds]
        compare(f"hook: {name}", in_turns(HOOK_RUNS, *measures))


def hovers(worlds):
    with worlds[0].editor() as first, worlds[1].editor() as second:
        seconds = in_turns(HOVERS, lambda: worlds[0].keystroke(first), lambda: worlds[1].keystroke(second))
    compare("hover", seconds)
    compare("hover, p95", seconds, p95)


def hovers_during_a_checkout(world):
    """For ten seconds, at the pace of fast typing."""
    with world.editor() as editor:
        world.repo.git("switch", "-q", "other")
        changes = [{"uri": (world.repo.root / path).as_uri(), "type": 2} for path in world.paths[::20]]
        editor.notify("workspace/didChangeWatchedFiles", changes=changes)
        seconds = [time.sleep(0.1) or world.keystroke(editor) for _ in range(100)]
        assert editor.command("status")["stale_notes"] >= world.size // 100
    world.repo.git("switch", "-q", "main")
    return seconds


def typing_and_idling(world):
    with world.editor() as editor:
        server, megabytes = psutil.Process(editor.process.pid), []
        for keystroke in range(1, KEYSTROKES_AN_HOUR + 1):
            world.keystroke(editor)
            if keystroke % KEYSTROKES_A_SAVE == 0:
                editor.notify("textDocument/didSave", textDocument={"uri": world.file.as_uri()})
            if keystroke % (KEYSTROKES_AN_HOUR // 6) == 0:
                editor.command("status")
                megabytes.append(round(server.memory_info().rss / 1e6))
        print(f"Server memory after each ten minutes' keystrokes: {megabytes} MB")
        time.sleep(10)
        before = sum(server.cpu_times()[:4])
        time.sleep(IDLE_SECONDS)
        print(f"Idle: {(sum(server.cpu_times()[:4]) - before) / IDLE_SECONDS:.2%} of a core")


def upkeep(world):
    print(f"Store: {world.app.store.path.stat().st_size / 1e6:.0f} MB")
    passing = notes.remember(world.memory, sentence())
    for name, work in {
        "Putting a note on code": lambda: anchors.capture(world.memory, world.paths[1], 1, 3),
        "Backup": lambda: backup_schedule.take(world.memory),
        "Forgetting, with two backups": lambda: forgetting.forget(world.memory, passing.id),
    }.items():
        began = time.perf_counter()
        work()
        print(f"{name}: {time.perf_counter() - began:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=100_000)
    size = parser.parse_args().notes
    # A year's events are kept, where the default would keep a month's.
    os.environ |= {"BACKSTORY_RECALL__BY_MEANING": "false", "BACKSTORY_RETENTION__EVENT_DAYS": "400"}
    # No hook is cut short, and each has its bytecode, as in an installed package.
    os.environ |= {"BACKSTORY_HOOK_SECONDS": "60", "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as scratch:
        worlds = [World(Path(scratch, str(each)), each) for each in (size // 10, size)]
        print(f"{'':32} {'a tenth':>12} {'whole':>12}  ratio")
        hooks(worlds)
        hovers(worlds)
        during = [hovers_during_a_checkout(world) for world in worlds]
        compare("hover during a checkout", during)
        compare("hover during a checkout, p95", during, p95)
        typing_and_idling(worlds[1])
        upkeep(worlds[1])


if __name__ == "__main__":
    main()
