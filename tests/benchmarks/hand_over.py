"""Cuts real sessions at a random point, replays them, and writes the next brief and the chapter's title.

Run from tests/: python -m benchmarks.hand_over OUT SEED COUNT FOLDER_OF_TRANSCRIPTS [--against PYTHON]

OUT gets `briefs.md`, for a reader who sees nothing else, and `transcripts.md`, for the marker. Each opens
with its instructions, which are READING and MARKING below. PYTHON is the interpreter of another release,
which replays the same turns into OUT/release. The replay has no repository, so what git would add to a
brief is missing from both.
"""

import argparse
import json
import os
import random
import re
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
TOLD = ("user", "assistant", "command", "edit", "todos", "todo", "plan")
READING = """Each numbered text is all that you know of a piece of work. For each, say in a sentence or two:
what was being done, what is broken (or that nothing is known to be), and what comes next."""
MARKING = """Each numbered part has a title, and the session up to the moment at which it was cut. Early
turns are thinned out and long ones shortened at "…". The title is that of the turns below "CHAPTER BEGINS".

Mark the reader's answer of the same number:
- right: it has the work, what is broken and what comes next, as far as the transcript shows them;
- incomplete: nothing in it is wrong, but one of the three is missing or too vague to act on;
- misled: acting on it would do harm or waste work, as when it calls broken what was fixed, or the reverse.

Mark the title right if it is true and names the outcome, or the work where nothing is finished yet. It is
wrong if it claims what did not happen, names a side matter, only echoes a remark, or could stand over any
work."""


def cut(path, chance):
    """Gives the turns before a random one, or nothing if the session is too short to hand over."""
    from backstory.workspace.transcripts import Transcript

    transcript = Transcript(path)
    # A subagent's edits are written down when it has finished, but hooks report them as they happen.
    turns = sorted((turn for turn in transcript if turn.kind in TOLD and turn.at), key=lambda turn: turn.at)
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

    try:
        from backstory.features.tracking.turns import as_said
    except ImportError:
        as_said = None  # The first release drops plans.
    with tempfile.TemporaryDirectory() as scratch:
        clock, root = Clock(turns[0]["at"]), Path(scratch, "project")
        root.mkdir()
        app = App(Path(scratch, "home"), clock=clock)
        memory = app.open(root, session="claude:cut", for_agent=True)
        for turn in turns:
            clock.now, kind, text = max(clock.now, turn["at"]), turn["kind"], turn["text"]
            if kind == "plan" and as_said:
                kind, text = as_said(Turn(kind, text))[:2]
            if kind in ("user", "assistant"):
                tracking.record(memory, "message", {"role": kind, "text": text})
            elif kind == "command":
                code = None if turn.get("unfinished") else turn["exit_code"] or int(turn["failed"])
                tracking.record(
                    memory, "command", {"command": text, "exit_code": code, "output": turn["output"]}
                )
            elif kind == "edit" and not (turn["failed"] or os.path.isabs(turn["path"])):
                tracking.record(memory, "edit", {"lines": [], "by": "agent", "diff": text}, path=turn["path"])
            elif kind in ("todos", "todo"):
                gathering.keep_todos(
                    memory, [Turn(kind, text, todos=tuple(Todo(*each) for each in turn["todos"]))]
                )
        tracking.record(memory, "closed", {"why": "the session ended"})
        app.tick(memory)
        clock.advance(minutes=5)
        chapter, text = chapters.latest(memory), brief(app.open(root, session="claude:next", for_agent=True))
        app.store.close()
    return {
        "title": chapter.title if chapter else "",
        "began": chapter.started if chapter else 0,
        "brief": text,
    }


def replay_with(python, cuts):
    command, environment = [python, "-m", "benchmarks.hand_over", "--replay"], os.environ | {"PYTHONPATH": ""}
    return json.loads(subprocess.check_output(command, input=json.dumps(cuts), text=True, env=environment))


def shortened(text, width):
    """An answer's end says how things stand, so the middle goes."""
    text = " ".join(text.replace("**", "").split())
    return text if len(text) <= width else f"{text[: width * 2 // 3]} … {text[-width // 3 :]}"


def line_of(turn, width):
    kind, text = turn["kind"], turn["text"]
    if kind == "command":
        made = re.search(r"(?m)^\[\S+ [0-9a-f]{7,}\] (.+)", turn["output"])
        ending = " ".join(turn["output"].split())[-width // 3 :]
        command = shortened(re.sub(r"^cd \S+ && ", "", text), width // 4)
        return f"COMMIT: {made[1]}" if made else f"$ {command}{' [failed]' * turn['failed']} → {ending}"
    if kind == "edit":
        return f"EDIT {turn['path'].rpartition('/')[2]}" + " [failed]" * turn["failed"]
    if kind in ("todos", "todo"):
        return "TODO " + shortened(
            "; ".join(f"{text or id} ({state})" for text, state, id in turn["todos"]), width
        )
    return f"{'AGENT' if kind == 'assistant' else kind.upper()}: {shortened(text, width)}"


def rendering(turns, began, room):
    """What says most is chosen first: the last words, the chapter's requests, the last turns."""
    numbers = range(len(turns))[::-1]
    asked = [n for n in numbers if turns[n]["kind"] in ("user", "plan")]
    said = [n for n in numbers if turns[n]["kind"] == "assistant"]
    first = next((n for n in numbers[::-1] if turns[n]["at"] >= began), 0)
    own = [n for n in asked if n >= first]
    answers = [n for n in said if n + 1 in asked]
    commits = [n for n in numbers if n >= first and line_of(turns[n], 0).startswith("COMMIT")]
    wanted = [
        (said[:1], 800),
        (asked[:1], 400),
        (own[-1:] + asked[1:3], 200),
        (numbers[:4], 300),
        (commits[:4], 0),
        (answers[:1], 400),
        (own[:8] + asked[-1:], 120),
        (numbers[:12], 240),
        (answers[:3], 240),
        (numbers, 200),
    ]
    lines = {}
    for number, width in ((number, width) for chosen, width in wanted for number in chosen):
        if number not in lines:
            line = line_of(turns[number], width)
            if (room := room - len(line) - 4) < 0:
                break
            lines[number] = line
    told = []
    for number in range(len(turns)):
        line = lines.get(number, "…")
        told += ["CHAPTER BEGINS"] * (number == first) + [line] * ([line] != told[-1:])
    return "\n".join(told)


def write(folder, cuts, results, room):
    briefs, transcripts = [READING], [MARKING]
    for number, (turns, found) in enumerate(zip(cuts, results, strict=True), 1):
        briefs.append(f"# {number}\n" + found["brief"].partition("\n\n")[2].replace("\n\n", "\n").strip())
        transcripts.append(f"# {number}\nTITLE: {found['title']}\n{rendering(turns, found['began'], room)}")
    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in (("briefs.md", briefs), ("transcripts.md", transcripts)):
        (folder / name).write_text("\n\n".join(parts) + "\n", encoding="utf-8", errors="replace")


def main():
    parser = argparse.ArgumentParser()
    for name, kind in (("out", Path), ("seed", int), ("count", int), ("sessions", Path), ("--against", str)):
        parser.add_argument(name, type=kind)
    parser.add_argument("--room", type=int, default=3000, help="characters for each transcript")
    given = parser.parse_args()
    chance, paths = random.Random(given.seed), sorted(given.sessions.rglob("*.jsonl"))
    cuts = {}
    for path in chance.sample(paths, len(paths)):
        if len(cuts) < given.count and (turns := cut(path, chance)):
            cuts[path] = turns
    with ThreadPoolExecutor() as pool:
        release = given.against and pool.submit(replay_with, given.against, list(cuts.values()))
        write(given.out, cuts.values(), map(replay, cuts.values()), given.room)
        if release:
            write(given.out / "release", cuts.values(), release.result(), given.room)


if __name__ == "__main__":
    os.environ["BACKSTORY_RECALL__BY_MEANING"] = "false"
    if sys.argv[1:] == ["--replay"]:
        print(json.dumps(list(map(replay, json.load(sys.stdin)))))
    else:
        main()
