"""Recall@10 on labelled sets, through the product's own import and recall, with and without the model.

python -m benchmarks.recall_quality FOLDER [--beside CLONE]

FOLDER holds pairs of files. NAME.notes.jsonl is one project's notes, each with a `key`. Each line of
NAME.queries.jsonl has a `text` and the keys that are `relevant`. NAME-0, NAME-1… are reported as one set.
Each project is also asked questions from the other sets, which should find nothing.
With --beside, the notes belong to that repository, so that its commits and documents compete with them.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev

from backstory.app import App
from backstory.features.history import reading
from backstory.features.imports.run import import_path
from backstory.features.recall import by_meaning as recall_by_meaning
from backstory.features.recall.search import recall

UNRELATED_QUESTIONS = 100


def found_keys(memory, query, by_meaning):
    hits = recall(memory, query["text"], limit=10, by_meaning=by_meaning)
    return [hit.note and hit.note.extra.get("key") for hit in hits]


def scores(keys, relevant):
    """The share of the answers that were found, and the reciprocal rank of the first."""
    ranks = [rank for rank, key in enumerate(keys, 1) if key in relevant]
    return len(ranks) / len(set(relevant)), 1 / ranks[0] if ranks else 0


def indexed(app, notes, folder):
    folder.mkdir(exist_ok=True)
    memory = app.open(folder)
    reading.read_all(memory, lambda *_: None)
    import_path(memory, notes)
    recall_by_meaning.index(memory, lambda done, due: None)
    return memory


def set_of(name):
    return re.sub(r"-\d+$", "", name)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--beside", type=Path, metavar="CLONE")
    given = parser.parse_args()
    folder = given.folder
    queries = {
        file.name.removesuffix(".queries.jsonl"): list(map(json.loads, file.read_bytes().splitlines()))
        for file in sorted(folder.glob("*.queries.jsonl"))
    }
    answered, refused = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for name, asked in queries.items():
            app = App(Path(scratch, f"{name}.home"), environment={})
            memory = indexed(app, folder / f"{name}.notes.jsonl", given.beside or Path(scratch, name))
            others = [query for other in queries if set_of(other) != set_of(name) for query in queries[other]]
            for model in (True, False):
                row = set_of(name), "yes" if model else "no"
                answered[row] += (
                    scores(found_keys(memory, query, model), query["relevant"]) for query in asked
                )
                refused[row] += (
                    not found_keys(memory, query, model) for query in others[:UNRELATED_QUESTIONS]
                )
            app.store.close()

    print(
        "| set | model | queries | Recall@10 | MRR@10 | unrelated: nothing found |\n|---|---|---|---|---|---|"
    )
    for row, results in answered.items():
        shares, ranks = zip(*results, strict=True)
        share = f"{100 * mean(shares):.1f} ± {196 * stdev(shares) / len(shares) ** 0.5:.1f}"
        cells = (*row, str(len(shares)), share, f"{mean(ranks):.2f}", f"{mean(refused[row] or [0]):.0%}")
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
