"""Whether `recall` finds a lesson in a team's conversations, and the commit that answers a why-question.

python -m benchmarks.recall_history lessons LABELS CLONES SESSIONS [--keep FOLDER]
python -m benchmarks.recall_history why CLONES [--keep FOLDER]

CLONES holds a clone of each repository, named OWNER+NAME, and SESSIONS a folder of transcripts under the same
name. Each line of LABELS has a `repo`, a `question`, and `evidence` with a `quote` each. Everything is
imported and indexed as a user would, so commits, documents and conversations compete.
--keep saves the stores for the next run, and --only OWNER+NAME asks of one repository.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

from backstory.app import App
from backstory.commands import tools
from backstory.features.history import reading
from backstory.features.imports.run import import_path
from backstory.features.recall import by_meaning
from backstory.features.recall.search import Filters, recall

WHY_QUESTIONS = Path(__file__).with_name("why_questions.jsonl")
FIRST_BYTES = 4000


def by_repository(path):
    grouped = {}
    for line in path.read_text("utf-8").splitlines():
        question = json.loads(line)
        grouped.setdefault(question["repo"].replace("/", "+"), []).append(question)
    return grouped


def indexed(home, clone, sessions=None):
    is_new = not home.exists()
    app = App(home, environment={"BACKSTORY_RETENTION__EXCHANGE_DAYS": "36500"})
    memory = app.open(clone)
    if is_new and sessions:
        import_path(memory, sessions)
    reading.read_all(memory, lambda *_: None)
    by_meaning.index(memory, lambda *_: None)
    return app, memory


def runs_of_three(text):
    words = re.findall(r"[^\W_]+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))


def holds_lesson(answer, lesson):
    held = runs_of_three(answer.encode()[:FIRST_BYTES].decode(errors="ignore"))
    quotes = (runs_of_three(each["quote"]) for each in lesson["evidence"])
    return any(len(held & quote) >= 0.6 * len(quote) for quote in quotes)


def lesson_found(app, memory, lesson, kind):
    arguments = {"query": lesson["question"], "kind": kind and "message"}
    return holds_lesson(tools.answer(app, memory, "recall", arguments), lesson)


def commit_found(_app, memory, why, kind):
    hits = recall(memory, why["question"], limit=5, filters=Filters(kind and "commit"))
    return why["commit"] in [hit.id for hit in hits]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["lessons", "why"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--only", action="append")
    given = parser.parse_args()
    if given.what == "lessons":
        (labels, clones, sessions), is_found = given.paths, lesson_found
    else:
        (labels, clones, sessions), is_found = (WHY_QUESTIONS, *given.paths, None), commit_found
    print("| repository | questions | found among everything | found among its own type |\n|---|---|---|---|")
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, questions in by_repository(labels).items():
            if given.only and name not in given.only:
                continue
            home = (given.keep or Path(scratch)) / name
            app, memory = indexed(home, clones / name, sessions and sessions / name)
            found = (sum(is_found(app, memory, each, kind) for each in questions) for kind in (None, True))
            rows[name] = len(questions), *found
            app.store.close()
    rows["all"] = tuple(map(sum, zip(*rows.values(), strict=True)))
    for name, (asked, *found) in rows.items():
        print(f"| {name} | {asked} | {' | '.join(f'{each} ({each / asked:.0%})' for each in found)} |")


if __name__ == "__main__":
    main()
