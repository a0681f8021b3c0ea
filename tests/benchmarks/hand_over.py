"""Cuts real sessions at a random point, replays them, and writes the next brief beside the transcript.

Run from tests/: python -m benchmarks.hand_over OUT SEED COUNT FOLDER_OF_TRANSCRIPTS [--against PYTHON]

PYTHON is the interpreter of another release, which replays the same turns. The replay has no repository, so
what git would add to a brief is missing from both.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.clock import Clock

from backstory.app import App
from backstory.features import gathering, tracking
from backstory.features.book import chapters
from backstory.features.book.brief import brief

MOST_TURNS = 400
TOLD = ("user", "assistant", "command", "edit", "todos", "todo")


def cut(path, chance):
    """Gives the turns before a random one, or nothing if the session is too short to hand over."""
    from backstory.workspace.transcripts import Transcript

    transcript = Transcript(path)
    turns = [turn for turn in transcript if turn.kind in TOLD and turn.at]
    first = next((number for number, turn in enumerate(turns) if turn.kind == "user"), len(turns))
    if len(turns) - first < 15:
        return []
    end, root = (
        chance.randrange(first + 8, len(turns) + 1),
        transcript.parser.reported.folder.rstrip("/") + "/",
    )
    start = max((n for n in range(max(end - MOST_TURNS, 0) + 1) if turns[n].kind == "user"), default=0)
    return [turn._replace(path=turn.path.removeprefix(root))._asdict() for turn in turns[start:end]]


def replay(turns):
    """Records what the hooks would, ends the session, and starts another five minutes later."""
    from backstory.formats.transcripts.turns import Todo, Turn

    with tempfile.TemporaryDirectory() as scratch:
        clock, root = Clock(turns[0]["at"]), Path(scratch, "project")
        root.mkdir()
        app = App(Path(scratch, "home"), clock=clock)
        memory = app.open(root, session="claude:cut", for_agent=True)
        for turn in turns:
            clock.now, kind, text = max(clock.now, turn["at"]), turn["kind"], turn["text"]
            if kind in ("user", "assistant"):
                tracking.record(memory, "message", {"role": kind, "text": text})
            elif kind == "command":
                code = None if turn.get("unfinished") else turn["exit_code"] or int(turn["failed"])
                tracking.record(
                    memory, "command", {"command": text, "exit_code": code, "output": turn["output"]}
                )
            elif kind == "edit" and not (turn["failed"] or os.path.isabs(turn["path"])):
                tracking.record(memory, "edit", {"lines": [], "by": "agent", "diff": text}, path=turn["path"])
            elif kind != "edit":
                gathering.keep_todos(
                    memory, [Turn(kind, text, todos=tuple(Todo(*each) for each in turn["todos"]))]
                )
        tracking.record(memory, "closed", {"why": "the session ended"})
        app.tick(memory)
        clock.advance(minutes=5)
        chapter, text = chapters.latest(memory), brief(app.open(root, session="claude:next", for_agent=True))
        app.store.close()
    return {"title": chapter.title if chapter else "", "brief": text}


def replay_with(python, cuts):
    command, environment = [python, "-m", "benchmarks.hand_over", "--replay"], os.environ | {"PYTHONPATH": ""}
    return json.loads(subprocess.check_output(command, input=json.dumps(cuts), text=True, env=environment))


def rendering(turns):
    """The last turns are told at greater length, since they say how the work stands."""
    lines = []
    for number, turn in enumerate(turns):
        is_late, kind, text = len(turns) - number < 25, turn["kind"], turn["text"].strip()
        if kind in ("user", "assistant"):
            lines.append(f"{kind.upper()}: {text[: 1500 if is_late or kind == 'user' else 400]}")
        elif kind == "command":
            ending = turn["output"].strip()[-(500 if is_late else 120) :]
            lines.append(f"$ {text[:200]} [{'failed' if turn['failed'] else 'ended'}]\n    {ending!r}")
        elif kind == "edit":
            lines.append(f"EDIT {turn['path']}" + " [failed]" * turn["failed"])
        else:
            lines.append(f"TODOS: {[tuple(each) for each in turn['todos']]}")
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser()
    for name, kind in (("out", Path), ("seed", int), ("count", int), ("sessions", Path), ("--against", str)):
        parser.add_argument(name, type=kind)
    given = parser.parse_args()
    chance, paths = random.Random(given.seed), sorted(given.sessions.rglob("*.jsonl"))
    cuts = {}
    for path in chance.sample(paths, len(paths)):
        if len(cuts) < given.count and (turns := cut(path, chance)):
            cuts[path] = turns
    with ThreadPoolExecutor() as pool:
        release = given.against and pool.submit(replay_with, given.against, list(cuts.values()))
        results = {"ours": list(map(replay, cuts.values()))}
        results |= {"release": release.result()} if release else {}
    for number, (path, turns) in enumerate(cuts.items()):
        folder = given.out / f"{number + 1:02}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "transcript.txt").write_text(
            f"From {path.name}\n{rendering(turns)}", encoding="utf-8", errors="replace"
        )
        for name, found in results.items():
            (folder / f"{name}-brief.md").write_text(found[number]["brief"], encoding="utf-8")
            (folder / f"{name}-title.txt").write_text(found[number]["title"] + "\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["BACKSTORY_RECALL__BY_MEANING"] = "false"
    if sys.argv[1:] == ["--replay"]:
        print(json.dumps(list(map(replay, json.load(sys.stdin)))))
    else:
        main()
