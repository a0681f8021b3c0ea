"""A server's memory, a search and a prompt hook, with a store of made-up passages and made-up vectors.

python -m benchmarks.recall_size [--passages N] [--runs N] [--keep FOLDER]

One passage in fifty is a note, and the rest are history. The servers load the real model.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from itertools import accumulate
from pathlib import Path
from statistics import median

import psutil
from benchmarks.hooks import BASELINE, milliseconds
from benchmarks.recall_speed import Server
from support.agent import payload
from support.repository import Repository

from backstory.app import App
from backstory.features.agents.connect.config_files import own_command
from backstory.features.recall import by_meaning
from backstory.model import Note
from backstory.store import notes, search_index, search_vectors

CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("aeioubcdfglmnprst", k=CHANCE.randint(3, 9))) for _ in range(30_000)]
# The fifty commonest words of real text are stop words, which nobody searches for.
SPREAD = list(accumulate(1 / (rank + 50) for rank in range(len(WORDS))))


def words(count):
    return " ".join(CHANCE.choices(WORDS, cum_weights=SPREAD, k=count))


def fill(home, root, size):
    app = App(home)
    memory, store, now = app.open(root), app.store, time.time()
    by_meaning.index(memory, lambda *_: None)
    embedder, project = by_meaning.loaded(memory), memory.project.id
    with store.transaction():
        for number in range(size // 50):
            notes.add(store, Note(words(15), "fact", project=project, created=now - 600 * number, updated=0))
        entries = (
            search_index.Entry(
                "message", f"m{number}", project, [words(12), words(60)], now - number, words(4)
            )
            for number in range((size - size // 50) // 2)
        )
        search_index.put_many(store, entries)
        ids = range(1, search_index.last_passage(store) + 1)
        search_vectors.add(
            store, embedder.fingerprint, ((id, CHANCE.randbytes(embedder.dimensions)) for id in ids)
        )
    app.tick(memory)


class Agent(Server):
    def __init__(self, home, root):
        super().__init__([*own_command(), "mcp"], root, BACKSTORY_HOME=str(home))

    def search(self, query):
        self.request("tools/call", name="recall", arguments={"query": query})


class Editor(Server):
    def __init__(self, home, root):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        environment = os.environ | {"BACKSTORY_HOME": str(home)}
        self.process, self.requests = subprocess.Popen([*own_command(), "lsp"], env=environment, **pipes), 0
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities={})
        self.send(method="initialized", params={})

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        headers = dict(line.split(b": ") for line in iter(self.process.stdout.readline, b"\r\n"))
        return json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))

    def search(self, query):
        self.request("workspace/executeCommand", command="backstory.recall", arguments=[{"query": query}])


def served(server, runs):
    process, most = psutil.Process(server.process.pid), 0
    server.search(words(6))
    used = sum(process.cpu_times()[:2])
    for _ in range(runs):
        server.search(words(6))
        most = max(most, process.memory_info().rss)
    used = sum(process.cpu_times()[:2]) - used
    server.process.kill()
    server.process.wait()
    return f"{most / 1e6:.0f} | {1000 * used / runs:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home, root = (Path(given.keep or scratch, name).resolve() for name in ("home", "shop"))
        if not home.exists():
            fill(home, Repository.create(root).root, given.passages)
        print("| server | MB | processor ms a search |\n|---|---|---|")
        for name, kind in (("MCP", Agent), ("language server", Editor)):
            print(f"| {name} | {served(kind(home, root), given.runs)} |", flush=True)
        hook = [*own_command(), "hook", "claude"]
        times = {"Python's start": [], "prompt": [], "“What do you know about …?”": []}
        for _ in range(1 + given.runs):
            prompts = ("", words(20), f"What do you know about {words(4)}?")
            for runs, command, prompt in zip(times.values(), (BASELINE, hook, hook), prompts, strict=True):
                runs.append(milliseconds(command, payload(root, "UserPromptSubmit", prompt=prompt), home))
        assert not (home / "backstory.log").exists(), (home / "backstory.log").read_text()
    waits, work = (
        [f(run[at] for run in runs[1:]) for runs in times.values()] for at, f in enumerate((median, sum))
    )
    print("\n| hook | times Python's start | by processor time |\n|---|---|---|")
    for name, wait, used in zip(times, waits, work, strict=True):
        print(f"| {name} | {wait / waits[0]:.1f} | {used / work[0]:.1f} |")


if __name__ == "__main__":
    main()
