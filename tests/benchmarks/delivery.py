"""Whether a planted decision reaches an agent through the hooks, and whether another's does in its absence.

python -m benchmarks.delivery CLONES SESSIONS FOLDER [--only OWNER+NAME] [--build] [--by-words]

CLONES holds a clone of each repository, named OWNER+NAME, and SESSIONS a folder of transcripts under the same
name. FOLDER keeps the stores for the next run, and `--build` only makes them. Each team is played with
weights fitted on the others, and the weights from all of them are printed for `delivery/weighing.py`.
"""

import argparse
import os
import shutil
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
from benchmarks import planting
from benchmarks.planting import git
from benchmarks.recall_history import by_repository
from support.agent import Agent
from support.clock import Clock

from backstory.app import App
from backstory.features.agents.delivery import for_file, lexicon, preparing, weighing
from backstory.features.agents.delivery.reasons import Code
from backstory.features.history import reading
from backstory.features.imports.run import import_path
from backstory.features.lessons import learning
from backstory.formats.text import one_line
from backstory.store import decisions, events

TASKS = Path(__file__).with_name("planted_tasks.jsonl")
# Tasks on one file are neighbours, so each half lacks one decision and has the other.
PLANTINGS = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}
WANTED = 0.96


def opened(home, clone, now):
    app = App(home, clock=Clock(now), environment={"BACKSTORY_RETENTION__EXCHANGE_DAYS": "36500"})
    app.tick = lambda _memory: None  # Chapters and saves play no part, and would take most of the time.
    return app, app.open(clone)


def cloned(source, to):
    """It has no files, since only those that the agent opens are needed."""
    head = git(source, "rev-parse", "HEAD").strip()
    if not to.exists():
        git(source, "clone", "-q", "--shared", "--no-checkout", ".", to.resolve())
        git(to, "update-ref", "--no-deref", "HEAD", head)
    return head, int(git(source, "log", "-1", "--format=%ct")) + 86400


def learn(memory, sessions):
    import_path(memory, sessions)
    reading.read_all(memory, lambda *_: None)
    preparing.catch_up(memory)
    learning.catch_up(memory, is_final=True)
    memory.write(decisions.TRUSTED, True)
    memory.store.close()


def real_store(source, sessions, folder):
    _, now = cloned(source, folder / "clone")
    if not (folder / "real").exists():
        learn(opened(folder / "real", folder / "clone", now)[1], sessions)
    return folder / "real"


def planted_store(source, real, tasks, which):
    home, clone, chats = (real.with_name(f"{which}-{part}") for part in ("home", "clone", "chats"))
    head, now = cloned(source, clone)
    if not home.exists():
        wanted = {None, *(task["id"] for task in tasks[PLANTINGS[which]])}
        planned = [change for change in planting.changes(clone, head, tasks) if change[0] in wanted]
        planting.plant(clone, head, planned, chats)
        shutil.copytree(real, home, ignore=shutil.ignore_patterns("backups"))
        learn(opened(home, clone, now)[1], chats)
    app, memory = opened(home, clone, now)
    # Time goes on from where an earlier run left it.
    app.clock.now = max(
        [now, *(event.at for event in events.latest(app.store, memory.project.id, "message", 1))]
    )
    return app, memory


def holds(text, task):
    return task["key"].lower() in one_line(text).lower()


def examples(memory, tasks, by_meaning):
    """Gives for each task the signs of what lies behind its file, each with whether it is the decision."""
    words = lexicon.load(memory) if by_meaning else None
    for number, task in enumerate(tasks):
        code = Code(task["file"], (memory.checkout.root / task["file"]).read_text("utf-8").split("\n"))
        found = for_file.candidates(memory, code, [], memory.now())
        # The same file is also opened for a report on other code, and then nothing is wanted.
        yield [
            (for_file.signs_of(each, code, request, len(found)), asked is task and holds(each.text, task))
            for asked in (task, tasks[number - len(tasks) // 2])
            for request in [weighing.Request(asked["report"], words)]
            for each in found
        ]


def fitted(tasks):
    """Uses logistic regression, and sets the bar where nearly all decisions pass."""
    signs, wanted = (np.array(column, float) for column in zip(*chain(*tasks), strict=True))
    spread = signs.std(axis=0).clip(min=1e-6)
    inputs, weights = (
        np.c_[(signs - signs.mean(axis=0)) / spread, np.ones(len(signs))],
        np.zeros(len(spread) + 1),
    )
    for _ in range(2000):
        weights -= 0.5 * (
            inputs.T @ (1 / (1 + np.exp(-inputs @ weights)) - wanted) / len(signs) + 0.01 * weights
        )
    weights = (weights[:-1] / spread).round(2)
    bar = np.quantile(signs[wanted == 1] @ weights, 1 - WANTED)
    return weighing.Weights(weighing.Signs(*weights.tolist()), round(float(bar), 2))


def played(app, memory, task):
    agent = Agent(app, memory.checkout.root, session=os.urandom(4).hex())
    return agent, agent.prompt(task["report"]) + agent.read(task["file"])


def measure(stores, tasks):
    counts = Counter(tasks=len(tasks))
    for number, task in enumerate(tasks):
        agent, told = played(*stores["all"], task)
        counts["arrives"] += holds(told, task)
        counts["things told"] += told.count("\n- [")
        edit = {"file_path": str(agent.folder / task["file"]), "old_string": task["new"], "new_string": "x"}
        told += agent.event("PreToolUse", tool_name="Edit", tool_input=edit)
        counts["arrives before its line is edited"] += holds(told, task)
        other_work = task | {"report": tasks[number - len(tasks) // 3]["report"]}
        counts["arrives for a report on other code"] += holds(played(*stores["all"], other_work)[1], task)
        _, told = played(*stores["even" if number % 2 else "odd"], task)
        others = [other for other in tasks if holds(told, other)]
        counts["absent: another's arrives"] += bool(others)
        counts["absent: one from another file"] += any(other["file"] != task["file"] for other in others)
        counts["absent: anything arrives"] += bool(told)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("clones", "sessions", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only")
    parser.add_argument("--build", action="store_true")
    parser.add_argument("--by-words", action="store_true")
    given = parser.parse_args()
    teams, stores = by_repository(TASKS), {}
    for name in [given.only] if given.only and given.build else teams:
        real = real_store(given.clones / name, given.sessions / name, given.folder / name)
        stores[name] = {
            which: planted_store(given.clones / name, real, teams[name], which) for which in PLANTINGS
        }
    if given.build:
        return
    if given.by_words:
        lexicon.load = lambda _memory: None
    seen = {name: list(examples(stores[name]["all"][1], teams[name], not given.by_words)) for name in teams}
    print(f"From all teams: {fitted(chain(*seen.values()))}\n")
    rows = {}
    for name in [given.only] if given.only else teams:
        others = [task for other in teams if other != name for task in seen[other]]
        weighing.WEIGHTS = weighing.WEIGHTS_BY_WORDS = fitted(others)
        rows[name] = measure(stores[name], teams[name])
    columns = list(rows[name])
    rows["all"] = sum(rows.values(), Counter())
    print(f"| team | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for name, counts in rows.items():
        print(f"| {name} | {' | '.join(str(counts[column]) for column in columns)} |")


if __name__ == "__main__":
    main()
