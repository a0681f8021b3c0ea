"""Asks which exchange wrote a line, for lines whose author is known from blame and the raw transcripts.

Each argument is REPOSITORY=FOLDER, where the folder holds that team's Claude Code transcripts.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

from backstory.app import App
from backstory.features.history import commits
from backstory.features.history.exchanges import keeping
from backstory.features.history.exchanges.authorship import that_wrote
from backstory.features.history.exchanges.from_transcript import exchanges_of
from backstory.features.history.why import why
from backstory.store import exchanges

SHORTEST_LINE = 15
LINES_A_FILE = 8
WEEKS = 14 * 86400


def git(root, *arguments):
    return subprocess.run(["git", "-C", root, *arguments], capture_output=True).stdout.decode(
        errors="replace"
    )


def squeezed(text):
    return {"".join(line.split()) for line in text.split("\n")}


def raw_edits(folder):
    """Reads the transcripts without any of Backstory's code: file name and line lead to who wrote them."""
    written, first = defaultdict(lambda: defaultdict(set)), float("inf")
    for file in sorted(folder.glob("*.jsonl")):
        calls = {}
        for line in file.read_text(errors="replace").split("\n"):
            try:
                outer = json.loads(line)
                at = datetime.fromisoformat(outer["timestamp"]).timestamp()
                first = min(first, at)
                row = outer["data"]["message"] if outer["type"] == "progress" else outer
                blocks = [block for block in row["message"]["content"] if isinstance(block, dict)]
            except (ValueError, KeyError, TypeError):
                continue
            for block in blocks:
                if block.get("name") in ("Edit", "Write"):
                    calls[block["id"]] = block["input"]
                elif (given := calls.pop(block.get("tool_use_id"), None)) and not block.get("is_error"):
                    result = row.get("toolUseResult")
                    before = result.get("originalFile") if isinstance(result, dict) else ""
                    old = given.get("old_string", before) or ""
                    for text in squeezed(given.get("new_string", given.get("content", ""))) - squeezed(old):
                        key = (Path(given["file_path"]).name, text)
                        written[key][(block["tool_use_id"], given["file_path"], at)].add(file.stem)
    return written, first


def blamed(root, path):
    """Gives each line's text, the file that it was first written in, and when that was committed."""
    entries = re.findall(
        r"(?m)^committer-time (\d+)\n(?:[^\t].*\n)*?filename (.*)\n\t(.*)",
        git(root, "blame", "-w", "-M", "-C", "--line-porcelain", "HEAD", "--", path),
    )
    return [(text, origin, int(at)) for at, origin, text in entries]


def cases(root, folder, files, chance):
    written, first = raw_edits(folder)
    names = {name for name, _ in written}
    paths = [path for path in git(root, "ls-files").split("\n") if Path(path).name in names]
    edited = {path for edits in written.values() for _, path, _ in edits}
    paths = [path for path in paths if any(each.endswith(f"/{path}") for each in edited)]
    for path in chance.sample(paths, min(files, len(paths))):
        lines, kinds = blamed(root, path), defaultdict(list)
        for number, (text, origin, committed) in enumerate(lines, 1):
            key = (Path(origin).name, "".join(text.split()))
            edits = [each for each in written.get(key, {}).items() if each[0][1].endswith(f"/{origin}")]
            if len(key[1]) < SHORTEST_LINE or not re.search(r"\w", text):
                continue
            if committed < first:
                kinds["older"].append((number, None))
            elif len(edits) == 1 and 0 <= committed - edits[0][0][2] < WEEKS:
                kinds["written"].append((number, (edits[0][0][2], edits[0][1])))
        for kind, found in kinds.items():
            for number, truth in chance.sample(found, min(LINES_A_FILE, len(found))):
                yield kind, path, [text for text, _, _ in lines], number, truth


def reformatted(lines, number):
    """Swaps quotes, indents anew and breaks long lines after commas and brackets, as a formatter would."""
    pieces = [
        re.split(r"(?<=[,(])\s*", line) if len(line) > 60 else [line]
        for line in ("\t" + line.strip().replace('"', "'") for line in lines)
    ]
    first = sum(map(len, pieces[: number - 1])) + 1
    return [piece for line in pieces for piece in line], first, first + len(pieces[number - 1]) - 1


def is_right(memory, exchange, truth):
    at, sessions = truth
    asked = exchanges.open_at(memory.store, memory.project.id, exchange.session, at)
    return exchange.session in sessions and asked is not None and asked.id == exchange.id


def answers(memory, path, number, arguments):
    """Without arguments for `that_wrote` it asks `why`, where commits compete for the first two places."""
    if arguments:
        return [each.exchange for each in that_wrote(memory, *arguments, blame=False)]
    sources = why(memory, path, (number, number))["sources"][:2]
    return [exchanges.get(memory.store, each["id"]) for each in sources if each["type"] == "message"]


def measure(root, folder, options):
    counts, seconds = defaultdict(Counter), []
    with tempfile.TemporaryDirectory() as home:
        memory = App(Path(home)).open(root)
        memory.store.connection.execute("PRAGMA synchronous = OFF")
        list(commits.read(memory))
        for file in sorted(folder.glob("*.jsonl")):
            for change in keeping.changes(memory, exchanges_of(memory, file, file.stem)):
                exchanges.put(memory.store, change.exchange)
        for kind, path, lines, number, truth in cases(
            root, folder, options.files, random.Random(options.seed)
        ):
            ways = {
                "why": None,
                "fingerprints alone": (path, lines, number, number),
                "reformatted": (path, *reformatted(lines, number)),
                "renamed": ("moved/elsewhere.txt", lines, number, number),
            }
            for way, arguments in ways.items():
                began = time.process_time()
                found = answers(memory, path, number, arguments)
                seconds += [time.process_time() - began] if arguments else []
                right = bool(truth) and any(is_right(memory, each, truth) for each in found[:2])
                counts[way].update({kind: 1, "right": right, f"wrong {kind}": bool(found) and not right})
                if way in options.misses and not right and (truth or found):
                    print(f"  {kind} {len(found)} {path}:{number} {lines[number - 1].strip()[:90]}")
    return counts, sorted(seconds)[len(seconds) // 2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teams", nargs="+", metavar="REPOSITORY=FOLDER")
    parser.add_argument("--files", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--misses",
        action="append",
        default=[],
        metavar="WAY",
        help="List the lines that were missed in this way.",
    )
    options = parser.parse_args()
    os.environ["BACKSTORY_RETENTION__EXCHANGE_DAYS"] = "36500"
    for team in options.teams:
        root, folder = map(Path, team.split("="))
        counts, seconds = measure(root, folder, options)
        print(f"{root.name}: {seconds * 1000:.0f} ms of processor time a question")
        for way, count in counts.items():
            print(
                f"  {way}: {count['right']} of {count['written']} among the first two, "
                f"{count['wrong written']} wrong; "
                f"{count['wrong older']} of {count['older']} older lines claimed",
                flush=True,
            )


if __name__ == "__main__":
    main()
