"""What the hooks deliver when Claude Code sessions are played again in order, written out for a judge.

python -m benchmarks.delivery_replay CLONE SESSIONS FOLDER OUT [--steps N]

FOLDER keeps the store, as in `benchmarks.delivery`. A session gets only what came before it. A file is as the
transcript shows it, or else as last committed then. OUT is a Markdown file that a judge can read alone:
the question, and then each delivery with the request and what the agent really went on to do.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.delivery import opened, real_store
from benchmarks.planting import git
from support.agent import Agent

from backstory.formats.markdown import fenced
from backstory.formats.text import cut_middle
from backstory.formats.times import from_iso, iso
from backstory.formats.transcripts.speakers import typed

QUESTION = """\
# Deliveries to judge

A memory tool would have given a coding agent each text below, unasked. The agent never saw it: what it
went on to do is what it really did. Label each delivery with one word, and give a reason of one line.

- `useful`: a developer doing this work would want to know it just then. It bears on the request or on the
  code being changed, and gives a cause, a constraint, a rule or an earlier attempt.
- `misleading`: following it would have made the work worse, or it was no longer true.
- `needless`: anything else.
"""
PARTS = {
    "earlier_request": "The request before",
    "request": "The request",
    "action": "What the agent was doing",
    "delivered": "Delivered",
    "afterwards": "What the agent went on to do",
}


class Step(NamedTuple):
    at: float
    kind: str
    """This is `prompt`, `said` or the name of a tool."""
    text: str = ""
    arguments: dict | None = None
    file: str | None = None
    """This is the text of the file before the tool ran."""
    written: int = 0
    """The transcript had so many bytes by then."""


def steps_of(transcript):
    steps, calls, written = [], {}, 0
    for raw in transcript.open("rb"):
        line, written = raw.decode(errors="replace"), written + len(raw)
        row = json.loads(line) if line.startswith("{") and line.rstrip().endswith("}") else {}
        is_aside = row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary")
        if row.get("type") not in ("user", "assistant") or is_aside:
            continue
        at, content = from_iso(row["timestamp"]), row["message"]["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "text" and row["type"] == "assistant":
                steps.append(Step(at, "said", block["text"]))
            elif block["type"] == "text" and typed(block["text"]) and "toolUseResult" not in row:
                steps.append(Step(at, "prompt", typed(block["text"])))
            elif block["type"] == "tool_use" and block["name"] in ("Read", "Edit"):
                calls[block["id"]] = len(steps)
                path = block["input"].get("file_path", "")
                steps.append(Step(at, block["name"], path, block["input"], written=written))
            elif block.get("tool_use_id") in calls and isinstance(result := row.get("toolUseResult"), dict):
                read, call = result.get("file", {}), calls[block["tool_use_id"]]
                whole = read.get("content") if read.get("numLines") == read.get("totalLines") else None
                steps[call] = steps[call]._replace(file=result.get("originalFile") or whole)
    return steps


def afterwards(steps, longest_edit=300):
    lines = []
    for step in steps:
        if step.kind == "prompt":
            break
        edit = (
            [cut_middle(step.arguments.get(key, ""), longest_edit) for key in ("old_string", "new_string")]
            if step.kind == "Edit"
            else []
        )
        lines.append(
            f"{step.kind}: {cut_middle(step.text, 900)}"
            + "".join(f"\n  {mark} {text!r}" for mark, text in zip("-+", edit, strict=False))
        )
    return cut_middle("\n".join(lines), 3500)


def replayed(app, clone, transcript, steps, most, counts):
    so_far, whole, requests, texts = app.home / "transcript.jsonl", transcript.read_bytes(), [], {}
    so_far.write_bytes(b"")
    agent = Agent(app, clone, session=f"again-{transcript.stem}", transcript_path=str(so_far))
    app.clock.now = steps[0].at - 10
    agent.start()
    commit = git(clone, "rev-list", "-1", "--first-parent", f"--before={steps[0].at:.0f}", "HEAD").strip()
    known = set(git(clone, "ls-tree", "-r", "--name-only", commit).split("\n")) if commit else set()
    for number, step in [each for each in enumerate(steps) if each[1].kind != "said"][:most]:
        app.clock.now = step.at - 5  # A forked session holds this very step, which must not count as past.
        parts = step.text.replace("\\", "/").split("/")
        path = next((path for start in range(len(parts)) if (path := "/".join(parts[start:])) in known), None)
        if step.kind == "prompt":
            requests.append(step.text)
            told = agent.prompt(step.text)
        elif path:
            (clone / path).parent.mkdir(parents=True, exist_ok=True)
            texts[path] = step.file or texts.get(path) or git(clone, "show", f"{commit}:{path}")
            (clone / path).write_text(texts[path], "utf-8", "replace")
            with so_far.open("ab") as file:
                file.write(whole[file.tell() : step.written])
            arguments = step.arguments | {"file_path": str(clone / path)}
            event = "PostToolUse" if step.kind == "Read" else "PreToolUse"
            told = agent.event(event, tool_name=step.kind, tool_input=arguments, tool_use_id=str(number))
        else:
            continue
        counts[step.kind] += 1
        heading = ""
        for part in re.split(
            r"\n(?=- \[|[^\s<-])", told.removeprefix("<backstory>\n").removesuffix("\n</backstory>")
        ):
            if not part.startswith("- ["):
                heading = part
            elif re.match("What may bear|From the past|Why these lines", heading):
                counts[f"delivered at {step.kind}"] += 1
                yield {
                    "session": transcript.stem,
                    "at": iso(step.at),
                    "moment": step.kind,
                    "earlier_request": cut_middle("".join(requests[-2:-1]), 800),
                    "request": cut_middle("".join(requests[-1:]), 2000),
                    "action": afterwards([step], 1500),
                    "delivered": f"{heading}\n{part.strip()}",
                    "afterwards": afterwards(steps[number + 1 :]),
                }


def written(number, delivery):
    parts = (f"{title}:\n{fenced(delivery[key])}" for key, title in PARTS.items() if delivery[key])
    return "\n\n".join([f"## {number}. {delivery['moment']}, {delivery['at']}", *parts])


def deliveries(real, clone, sessions, most, counts):
    # The store has these sessions already, so hooks may look at the transcript but must not store it again.
    with tempfile.TemporaryDirectory() as scratch, patch("backstory.features.agents.hook.transcript.follow"):
        shutil.copytree(real, scratch, dirs_exist_ok=True, ignore=shutil.ignore_patterns("backups"))
        app, _ = opened(Path(scratch), clone, 0)
        for steps, file in sorted(sessions, key=lambda session: session[0][0].at):
            yield from replayed(app, clone, file, steps, most, counts)
        app.store.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("clone", "sessions", "folder", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "--steps", type=int, help="Play only so many prompts, reads and edits of each session."
    )
    given, counts = parser.parse_args(), Counter()
    real, clone = real_store(given.clone, given.sessions, given.folder), given.folder.resolve() / "clone"
    sessions = [(steps, file) for file in given.sessions.glob("*.jsonl") if (steps := steps_of(file))]
    found = enumerate(deliveries(real, clone, sessions, given.steps, counts), 1)
    cases = [written(f"{given.clone.name} {number}", delivery) for number, delivery in found]
    given.out.write_text("\n\n".join([QUESTION, *cases]) + "\n", "utf-8", "replace")
    print(f"{len(sessions)} sessions: {dict(counts)}")


if __name__ == "__main__":
    main()
