"""Measures a review's noise on real histories, and its speed.

    python -m benchmarks.review replay REPOSITORY...    changed, gone and reverted
    python -m benchmarks.review companions REPOSITORY...
    python -m benchmarks.review speed REPOSITORY

The repositories are only read.
"""

import os
import random
import re
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from backstory.config import Settings
from backstory.features.anchors.matcher.capture import anchor_at
from backstory.features.anchors.matcher.sketch import portable
from backstory.features.anchors.matcher.source import Source
from backstory.features.review import precedents
from backstory.features.review.known import Known
from backstory.features.review.noted_code import NotedCode
from backstory.features.team import entries
from backstory.model import Anchor, Note
from backstory.workspace import commits as repository
from backstory.workspace.changes import Change, Span

COMMITS, NOTES = 300, 40
CODE = (".py", ".go", ".ts")
SEED = int(os.environ.get("SEED", "1"))


def git(root, *arguments):
    return subprocess.run(["git", "-C", root, *arguments], capture_output=True, check=True).stdout.decode()


def shared_anchor(path, first, last, lines):
    """As `.memory.md` holds it: hashes and no code."""
    anchor = anchor_at(path, first, last, lambda _: Source(lines))
    return Anchor(*anchor[:3], surroundings=portable(anchor))


def exact(lines):
    return "\n" + "".join(line.strip() + "\n" for line in lines if line.strip())


def unformatted(text):
    return re.sub(r"[\s'\"`,;()\\]", "", text)


class Noted:
    """Knows what happened to its code by plain text search, without the matcher or the diff."""

    def __init__(self, name, path, first, last, lines):
        self.note = Note(name, id=name, anchor=shared_anchor(path, first, last, lines))
        self.path, self.text = path, exact(lines[first - 1 : last])

    def truth(self, change):
        file = next((file for file in change.files if file.old_path == self.path), None)
        if file is None:
            return "alone"
        for form, verdict in ((str, "alone"), (unformatted, "reformatted")):

            def count(side, path, form=form):
                return form(exact(change.lines(side, path))).count(form(self.text))

            before, after = count("before", file.old_path), count("after", file.path)
            if before and after:
                self.path = file.path
                return verdict if after >= before else "one of several copies"
            for other in change.files if before else ():
                if count("after", other.path) > count("before", other.old_path):
                    self.path = other.path
                    return verdict
        return "edited"


def somewhere(name, change, side, paths, chance):
    present = change.paths_before if side == "before" else change.paths_after
    paths = [path for path in paths if path in present]
    while True:
        lines = change.lines(side, path := chance.choice(paths))
        first = chance.randrange(1, len(lines) + 2)
        last = first + chance.choice((0, 2, 5, 10, 25))
        text = exact(lines[first - 1 : last])
        if last < len(lines) and len(text) > 30 and exact(lines).count(text) == 1:
            return Noted(name, path, first, last, lines)


def replay(root):
    line = git(root, "rev-list", "--first-parent", f"-{COMMITS + 1}", "HEAD").split()[::-1]
    # Files are drawn by how often they change, so that many notes are put to the test.
    busy = git(root, "log", "--format=", "--name-only", f"{line[0]}..HEAD").split("\n")
    paths, chance, tally, noted = [p for p in busy if p.endswith(CODE)], random.Random(SEED), Counter(), []
    for base, tip in pairwise(line):
        with closing(Change(root, Span(base, tip))) as change:
            tally["files"] += len(change.files)
            noted = noted or [somewhere(f"n{n}", change, "before", paths, chance) for n in range(NOTES)]
            known = [Known(each.note, 1, each.note) for each in noted]
            found = {f.note.id: f for f in NotedCode(change, Settings({}, {}, [])).findings(known)}
            tally["reverted"] += any(True for _ in precedents.reverted(change))
            for at, each in enumerate(noted):
                truth, finding = each.truth(change), found.get(each.note.id)
                tally[f"{truth}, {'reported' if finding else 'silent'}"] += 1
                if (truth, bool(finding)) in (("alone", True), ("reformatted", True), ("edited", False)):
                    print("wrong:", tip[:8], truth, each.note.anchor[:3], each.path, finding and finding.type)
                if finding and finding.type == "changed":
                    place = finding.note.place
                    noted[at] = Noted(each.note.id, *place[:3], change.lines("after", place.path))
                elif finding or truth not in ("alone", "reformatted"):
                    noted[at] = somewhere(each.note.id, change, "after", paths, chance)
    print(root.name, f"{len(line) - 1} commits", dict(sorted(tally.items())), flush=True)


def companions(root):
    hashes = git(
        root, "rev-list", "--no-merges", f"-{COMMITS + 2 * precedents.COMMITS_COUNTED}", "HEAD"
    ).split()
    past, chance, tally = repository.read(root, hashes), random.Random(SEED), Counter()
    for at, commit in enumerate(past[:COMMITS]):
        earlier = past[at + 1 :][: precedents.COMMITS_COUNTED]
        present = set(git(root, "ls-tree", "-r", "--name-only", commit.hash).split("\n"))

        def named(paths, earlier=earlier, present=present):
            return [each[0] for each in precedents.missing_from(earlier, paths, paths) if each[0] in present]

        tally["spoke on a whole commit"] += bool(named(commit.files))
        if len(commit.files) > 1:
            hidden = chance.choice(commit.files)
            said = named([path for path in commit.files if path != hidden])
            tally.update({"hidden": 1, "spoke": bool(said), "named": len(said), "right": hidden in said})
    print(root.name, f"{COMMITS} commits", dict(tally))


def speed(source):
    with tempfile.TemporaryDirectory() as scratch:
        root, chance = Path(scratch, "clone"), random.Random(SEED)
        git(scratch, "clone", "-q", "--shared", str(source), str(root))
        texts = {p: (root / p).read_text() for p in git(root, "ls-files").split("\n") if p.endswith(CODE)}
        files = {path: text.split("\n") for path, text in texts.items() if text.count("\n") > 40}
        edited, items = chance.sample(sorted(files), 50), []
        while len(items) < 500:
            path = chance.choice(edited if len(items) % 2 else sorted(files))
            first, entry = chance.randrange(1, len(files[path]) - 10), entries.TeamEntry(f"Note {len(items)}")
            entry = entry._replace(id=f"{len(items):012x}", created=1.7e9)
            if len(items) % 10 == 0:
                entry = entry._replace(paths=(path,), never=(f"forbidden{len(items)}(",))
            elif "".join(files[path][first - 1 : first + 8]).strip():
                entry = entry._replace(anchor=shared_anchor(path, first, first + 8, files[path]))
            items.append("\n".join([entries.render(entry), *entries.render_details(entry)]))
        (root / ".memory.md").write_text(
            "# Project Memory\n\n## Semantic Memory\n\n" + "\n".join(items) + "\n"
        )
        git(root, "add", ".memory.md")
        git(root, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Share")
        for path in edited:
            for row in chance.sample(range(len(files[path])), 3):
                files[path][row] += " + an_edit_to_this_line"
            (root / path).write_text("\n".join(files[path]))

        def cost(*arguments):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            environment = os.environ | {"BACKSTORY_HOME": f"{scratch}/home"}
            command = [sys.executable, "-m", "backstory", *arguments]
            done = subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout.decode()

        cost("status")
        status, (review, said) = (
            min(cost("status") for _ in range(3))[0],
            min(cost("review", "HEAD") for _ in range(3)),
        )
        print(re.search("Reviewed.*", said)[0])
        print(f"{source.name}: status {status:.2f} s, review {review:.2f} s, ratio {review / status:.1f}")


if __name__ == "__main__":
    for folder in sys.argv[2:]:
        {"replay": replay, "companions": companions, "speed": speed}[sys.argv[1]](Path(folder).resolve())
