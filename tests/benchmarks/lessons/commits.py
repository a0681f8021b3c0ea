"""Measures the lessons that commit messages give, with each repository left out of its own weights.

    python -m benchmarks.lessons.commits CLONES [--train] [--against FILE] [--unlabelled FILE] [--sample FILE]

CLONES has a clone named OWNER+NAME of each repository. All the labels are a model's.

`commits.tsv`          the digest of a real quotation, how it was drawn, and its label
`commit_messages.tsv`  written messages: their label, subject and body

A label is a score from 0 to 3, where 2 is worth keeping, and then a kind: a decision (d), a cause (g), a rule
(r) or a dead end (x). A quotation was drawn by `chance`, as `likely` to be a lesson, or as a `note` that a
reader kept. The last only measure.
"""

import argparse
import json
import random
import re
import runpy
import subprocess
import zlib
from collections import Counter
from itertools import chain, zip_longest
from pathlib import Path
from unittest import mock

from benchmarks.lessons.fitting import Example, fitted
from benchmarks.lessons.training import WORTH, digest, rows

from backstory.features.lessons import classifier
from backstory.features.lessons.commit_messages import lessons_in
from backstory.features.lessons.commit_passages import changes_in, quotations_of
from backstory.features.lessons.commit_signs import signs_of
from backstory.formats.commits import Commit

SEED = 16
# Each question has its penalty, and the fewest examples that a sign needs.
FITS = {"commit": (8, 6), "commit_cause": (6, 10)}
WRITTEN_WEIGHT = 3
NOTES_JUDGED = 20
"""This many of each repository's notes are measured."""
LABELS = {key: (drawn, label) for key, drawn, label in rows("commits.tsv")}


class Repository:
    def __init__(self, clone):
        self.name = clone.name
        # The branches hold the commits that a squash shortened. Those of published sessions hold no work.
        log = [
            "git",
            "-C",
            clone,
            "log",
            "-z",
            "--no-merges",
            "--format=%an%n%B",
            "--exclude=*entire/*",
            "--all",
        ]
        listed = subprocess.check_output(log).decode(errors="replace").split("\0")
        commits = (Commit("", 0, 0, *each.partition("\n")[::2], {}) for each in listed)
        self.open, self.reserved = [], []
        for message in dict.fromkeys(commit.message for commit in commits if not commit.is_routine):
            (self.reserved if is_reserved(message) else self.open).append(message)
        self.labelled = {
            each.text: (each, *LABELS[digest(each.text)])
            for message in reversed(self.open)
            for each in quotations_in(message)
            if digest(each.text) in LABELS
        }


def is_reserved(message):
    """Two subjects in five are never labelled. A rebased or squashed copy falls on the same side."""
    return zlib.crc32(re.sub(r"\(#\d+\)|\W", "", message.partition("\n")[0].lower()).encode()) % 5 < 2


def quotations_in(message):
    return [each for change in changes_in(message) for each in quotations_of(change)]


def examples_of(repositories):
    labelled = [
        (quotation, label, repository.name, 1)
        for repository in repositories
        for quotation, drawn, label in repository.labelled.values()
        if drawn != "note"
    ]
    # The written ones count as three sources, since a word needs more than one.
    for number, (label, *message) in enumerate(rows("commit_messages.tsv")):
        last = quotations_in("\n\n".join(message))[-1:]
        labelled += [(each, label, f"written {number % 3}", WRITTEN_WEIGHT) for each in last]
    examples = {question: [] for question in FITS}
    for quotation, label, *rest in labelled:
        signs = signs_of(quotation)
        examples["commit"].append(Example(signs, WORTH[label[0]], *rest))
        examples["commit_cause"] += [Example(signs, label[1] == "g", *rest)] if label[1:] else []
    return examples


def weights_from(examples, without=None):
    return {
        question: fitted([each for each in examples[question] if each.source != without], *fit)
        for question, fit in FITS.items()
    }


def notes_of(read, messages):
    """Maps each note's text to its kind and message."""
    return {text: (kind, message) for message in messages for kind, text in read(message) if kind != "task"}


def measure(read, repository):
    """Gives the counts, and the measured notes that have no label yet."""
    notes = notes_of(read, repository.open)
    judged = {
        text: LABELS.get(digest(text), ("", ""))[1] for text in sorted(notes, key=digest)[:NOTES_JUDGED]
    }
    # Two readers quote differently, so a lesson counts as found if its change gives any note.
    due = [
        each.change for each, how, label in repository.labelled.values() if how == "chance" and label >= "2"
    ]
    counts = Counter(
        notes=len(notes),
        characters=sum(map(len, notes)),
        judged=sum(map(bool, judged.values())),
        worth=sum(label >= "2" for label in judged.values()),
        due=len(due),
        found=sum(bool(notes_of(read, [f"{change.subject}\n\n{change.body}"])) for change in due),
    )
    return counts, [text for text, label in judged.items() if not label]


def report(title, counts):
    mean = counts["characters"] / max(counts["notes"], 1)
    print(
        f"{title}: {counts['notes']} notes of {mean:.0f} characters,",
        f"{counts['worth']} of {counts['judged']} worth keeping,",
        f"{counts['found']} of {counts['due']} lessons found",
    )


def reserved_notes(repository):
    """Gives them in a random order, without a message that shares a subject or a passage with a label."""
    seen = {part for each, *_ in repository.labelled.values() for part in (each.subject, each.passage)} - {""}
    notes = [
        {"kind": kind, "text": text, "message": message}
        for text, (kind, message) in sorted(notes_of(lessons_in, repository.reserved).items())
        if not any(seen & {each.subject, each.passage} for each in quotations_in(message))
    ]
    return random.Random(SEED).sample(notes, len(notes))


def write_sample(file, notes_by_repository):
    """It takes from each repository in turn, and is for a judge who has not seen the labels."""
    drawn = list(filter(None, chain.from_iterable(zip_longest(*notes_by_repository))))[:100]
    random.Random(SEED).shuffle(drawn)
    lines = (json.dumps({"number": n, **note}, ensure_ascii=False) + "\n" for n, note in enumerate(drawn, 1))
    file.write_text("".join(lines), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("clones", type=Path)
    parser.add_argument("--train", action="store_true", help="write the weights that ship")
    parser.add_argument("--against", help="also measure the `lessons_in` of this Python file")
    parser.add_argument("--unlabelled", type=Path, help="write the measured notes that need a label")
    parser.add_argument(
        "--sample", type=Path, help="write 100 notes from the commits that are never labelled"
    )
    given = parser.parse_args()
    repositories = [Repository(clone) for clone in sorted(given.clones.iterdir())]
    examples = examples_of(repositories)
    if given.train:
        for question, weights in weights_from(examples).items():
            text = json.dumps(weights, separators=(",", ":"), ensure_ascii=False)
            (classifier.FOLDER / f"{question}.json").write_text(text + "\n", encoding="utf-8")
        return
    readers = {"Classifier": lessons_in}
    readers |= {"Other": runpy.run_path(given.against)["lessons_in"]} if given.against else {}
    totals, unlabelled, reserved = {name: Counter() for name in readers}, set(), []
    for repository in repositories:
        with mock.patch.object(classifier, "weights_of", weights_from(examples, repository.name).get):
            for name, read in readers.items():
                counts, texts = measure(read, repository)
                report(f"{name}, {repository.name}", counts)
                totals[name] += counts
                unlabelled.update(texts)
            reserved += [reserved_notes(repository)] if given.sample else []
    for name, counts in totals.items():
        report(name, counts)
    if given.unlabelled:
        given.unlabelled.write_text("".join(f"{text}\n" for text in sorted(unlabelled, key=digest)), "utf-8")
    if given.sample:
        write_sample(given.sample, reserved)


if __name__ == "__main__":
    main()
