"""How many automatically gathered notes are true and worth keeping, in a random sample of 100.

python -m benchmarks.gathering TRANSCRIPT_FOLDER REPOSITORY...

Labels are kept by the digest of a note's text. Notes that have none are printed, to be labelled.
"""

import argparse
import hashlib
import json
import random
import subprocess
from collections import Counter
from functools import reduce
from itertools import chain
from pathlib import Path

from backstory.formats.transcripts.turns import todos_after
from backstory.rules.gathering.extraction import from_commit, from_message, is_chore
from backstory.workspace.transcripts import read

LABELS = Path(__file__).with_name("gathering_labels.json")
LATEST_COMMITS = 1000


def from_transcripts(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        turns = read(path).turns
        for turn in turns:
            yield from (("conversation", *found) for found in from_message(turn.kind, turn.text))
        for todo in reduce(todos_after, turns, []):
            if todo.is_open and not is_chore(todo.text):
                yield "todo list", "task", todo.text


def from_commits(repository):
    command = ["git", "-C", repository, "log", "-z", "--format=%B", f"-{LATEST_COMMITS}"]
    for message in subprocess.check_output(command, encoding="utf-8", errors="replace").split("\0"):
        yield from (("commit", *found) for found in from_commit(message))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("repositories", type=Path, nargs="*")
    arguments = parser.parse_args()
    gathered = chain(from_transcripts(arguments.folder), *map(from_commits, arguments.repositories))
    pool = {text: (source, kind) for source, kind, text in gathered if kind != "outcome"}
    sample = random.Random(1).sample(sorted(pool), min(100, len(pool)))
    labels = json.loads(LABELS.read_text(encoding="utf-8"))
    verdicts = {verdict: Counter() for verdict in (*labels, "unlabelled")}
    for text in sample:
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        verdict = next((verdict for verdict, digests in labels.items() if digest in digests), "unlabelled")
        verdicts[verdict][pool[text][0]] += 1
        if verdict == "unlabelled":
            print(digest, *pool[text], text, sep=" | ")
    print(f"{len(sample)} drawn from {len(pool)} notes")
    for verdict, sources in verdicts.items():
        print(f"{verdict}: {sources.total()} {dict(sources)}")


if __name__ == "__main__":
    main()
