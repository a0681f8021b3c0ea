"""Searching and writing over MCP, in one run beside the npm package @modelcontextprotocol/server-memory.

python -m benchmarks.recall_speed NOTES QUERIES PEER [--sizes N...] [--keep FOLDER]

NOTES and QUERIES are JSON Lines with a `text`; each stored note joins halves of two lines of NOTES.
PEER is that package's dist/index.js. --keep saves the indexed stores for the next run.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import psutil
from support.terminal import BACKSTORY

CALLS, WARM_UP = 100, 10


class Server:
    """An MCP server on standard streams, with the bare minimum of a client."""

    def __init__(self, command, folder, **environment):
        self.started = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, **pipes)
        self.requests = 0
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self.requests += 1
        self.send(id=self.requests, method=method, params=params)
        while (reply := self.receive()).get("id") != self.requests or "method" in reply:
            pass
        assert "isError" not in reply["result"] or not reply["result"]["isError"], reply
        return reply["result"]

    def processor_seconds(self):
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def milliseconds(self, tool, **arguments):
        start = time.perf_counter()
        self.request("tools/call", name=tool, arguments=arguments)
        return 1000 * (time.perf_counter() - start)


class Backstory(Server):
    def __init__(self, folder):
        super().__init__([*BACKSTORY, "mcp"], folder / "project", BACKSTORY_HOME=str(folder / "run"))

    def search(self, query):
        return self.milliseconds("recall", query=query)

    def write(self, text):
        return self.milliseconds("remember", text=text)


class Peer(Server):
    def __init__(self, folder, script):
        super().__init__(["node", script], folder, MEMORY_FILE_PATH=str(folder / "run" / "graph.jsonl"))

    def search(self, query):
        return self.milliseconds("search_nodes", query=query)

    def write(self, text):
        return self.milliseconds("create_entities", entities=[entity(f"new {self.requests}", text)])


def entity(name, text):
    return {"name": name, "entityType": "note", "observations": [text]}


def texts_in(path):
    return [json.loads(line)["text"] for line in path.read_text("utf-8").splitlines()]


def made_up_notes(texts, count):
    chance, notes = random.Random(1), {}
    while len(notes) < count:
        first, second = (text.split() for text in chance.sample(texts, 2))
        notes[" ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :])] = None
    return list(notes)


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")


def prepare(folder, notes):
    """Leaves a fresh copy of both stores in `folder/run`."""
    home = folder / "home"
    if not (home / "graph.jsonl").exists():
        (folder / "project").mkdir(parents=True, exist_ok=True)
        write_lines(folder / "notes.jsonl", ({"text": text} for text in notes))
        environment = os.environ | {"BACKSTORY_HOME": str(home)}
        for command in (["import", folder / "notes.jsonl"], ["index"]):
            subprocess.run([*BACKSTORY, "-C", folder / "project", *command], env=environment, check=True)
        write_lines(
            home / "graph.jsonl",
            ({"type": "entity"} | entity(f"note {n}", text) for n, text in enumerate(notes)),
        )
    shutil.rmtree(folder / "run", ignore_errors=True)
    shutil.copytree(home, folder / "run")


def measure(starters, queries, new_notes):
    """The servers take turns, so that a busy machine slows both alike."""
    first_answers, searches, writes = {}, {}, {}
    for start in starters:
        server = start()
        server.search(queries[0])
        first_answers[server] = time.perf_counter() - server.started
    work = dict.fromkeys(first_answers, 0.0)
    for query, text in zip(queries, new_notes, strict=False):
        for server in first_answers:
            work[server] -= server.processor_seconds()
            searches.setdefault(server, []).append(server.search(query))
            work[server] += server.processor_seconds()
            writes.setdefault(server, []).append(server.write(text))
    for server, first_answer in first_answers.items():
        megabytes = psutil.Process(server.process.pid).memory_info().rss / 1e6
        server.process.communicate()
        times = (calls[server][WARM_UP:] for calls in (searches, writes))
        cells = " | ".join(f"{median(each):.1f} / {quantiles(each, n=20)[-1]:.1f}" for each in times)
        used = 1000 * work[server] / len(searches[server])
        yield f"{type(server).__name__} | {used:.1f} | {cells} | {first_answer:.2f} | {megabytes:.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("notes", "queries", "peer"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for size in given.sizes:
            folder = (given.keep or Path(scratch)).resolve() / str(size)
            notes = made_up_notes(texts_in(given.notes), size + WARM_UP + CALLS)
            prepare(folder, notes[:size])
            starters = (lambda at=folder: Backstory(at), lambda at=folder: Peer(at, given.peer))
            rows += (
                f"| {size:,} | {row} |" for row in measure(starters, texts_in(given.queries), notes[size:])
            )
    times = "processor ms a search | search ms, median / p95 | write ms, median / p95"
    print(f"| notes | server | {times} | first answer s | MB |")
    print("|---|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
