"""Whether a planted decision reaches an agent through the hooks, and whether another's does in its absence.

python -m benchmarks.delivery CLONES SESSIONS FOLDER [--sets NAME...] [--build] [--by-words]

CLONES holds a clone of each repository, named OWNER+NAME, and SESSIONS a folder of transcripts under the same
name. FOLDER keeps the stores for the next run, and `--build` only makes them. Each team is played with
weights fitted on the others, and the weights from all of them are printed for `delivery/weighing.py`.
The set `unseen` is never fitted on.
"""

import argparse
import os
import shutil
from collections import Counter
from functools import partial
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
from benchmarks import planting
from benchmarks.planting import git
from benchmarks.recall_history import by_repository
from support.agent import Agent
from support.clock import Clock

from backstory.app import App
from backstory.features.agents.delivery import for_file, lexicon, preparing, weighing
from backstory.features.agents.delivery.code import Code
from backstory.features.history import reading
from backstory.features.imports.run import import_path
from backstory.features.lessons import learning
from backstory.features.recall.by_meaning import fetched
from backstory.formats.text import one_line
from backstory.store import decisions, events

SETS = ("remarks", "tickets", "unseen")
# Tasks on one file are neighbours, so each half lacks one decision and has the other.
ABSENT = {"all": slice(0), "even": slice(1, None, 2), "odd": slice(0, None, 2)}
MOMENTS = ("prompt", "reading", "edit")
COUNTS_FOR = {"wanted": 1, "neighbour": 2, "unrelated": 0.4}
NEIGHBOURS_LET_THROUGH = 0.11


def all_tasks():
    teams = {}
    for name in SETS:
        for team, tasks in by_repository(Path(__file__).with_name("planted") / f"{name}.jsonl").items():
            teams.setdefault(team, []).extend(task | {"set": name} for task in tasks)
    return teams


def opened(home, clone, now):
    app = App(home, clock=Clock(now), environment={"BACKSTORY_RETENTION__EXCHANGE_DAYS": "36500"})
    app.tick = lambda _memory: None  # Chapters and saves play no part, and would take most of the time.
    return app, app.open(clone)


def cloned(source, to):
    """It has no files yet."""
    head = git(source, "rev-parse", "HEAD").strip()
    if not to.exists():
        git(source, "clone", "-q", "--shared", "--no-checkout", ".", to.resolve())
        git(to, "update-ref", "--no-deref", "HEAD", head)
    return head, int(git(source, "log", "-1", "--format=%ct")) + 86400


def learn(memory, sessions):
    import_path(memory, sessions)
    reading.read_all(memory, lambda *_: None)
    fetched(memory, show_progress=False)
    learning.finish(memory)
    preparing.catch_up(memory)
    memory.write(decisions.TRUSTED, True)
    memory.store.close()


def real_store(source, sessions, folder):
    _, now = cloned(source, folder / "clone")
    if not (folder / "real").exists():
        # Lessons are put on the code that they are about. Documents play no part, and take long to read.
        git(folder / "clone", "checkout", "-q", "HEAD", "--", ".", ":!*.md", ":!*.mdx")
        learn(opened(folder / "real", folder / "clone", now)[1], sessions)
    return folder / "real"


def planted_store(source, real, tasks, which):
    home, clone, chats = (real.with_name(f"{which}-{part}") for part in ("home", "clone", "chats"))
    head, now = cloned(source, clone)
    if not home.exists():
        absent = {task["id"] for task in tasks[ABSENT[which]]}
        planting.plant(clone, head, planting.without(planting.changes(clone, head, tasks), absent), chats)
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


def examples(stores, tasks, by_meaning):
    """Gives the signs of what lies behind each task's file, with what that is to the task."""
    words = lexicon.load(stores["all"][1]) if by_meaning else None
    for number, task in enumerate(tasks):
        asked, other = (weighing.Request(each["report"], words) for each in (task, tasks[number - 7]))
        for which in ("all", lacking(number)) if task["set"] != "unseen" else ():
            memory = stores[which][1]
            code = Code(task["file"], (memory.checkout.root / task["file"]).read_text("utf-8").split("\n"))
            for each in for_file.explaining(for_file.candidates(memory, code, [], memory.now())):
                signs = partial(for_file.signs_of, each, code, view=range(len(code.lines)))
                if holds(each.text, task):
                    yield from (("wanted", signs(asked)), ("unrelated", signs(other)))
                elif which != "all":
                    is_planted = any(holds(each.text, planted) for planted in tasks)
                    yield "neighbour" if is_planted else "unrelated", signs(asked)


def lacking(number):
    return "even" if number % 2 else "odd"


def fitted(seen):
    """Uses logistic regression, and sets the bar where few decisions on the same file pass."""
    kinds, signs = (np.array(column) for column in zip(*seen, strict=True))
    counts = np.array([COUNTS_FOR[kind] for kind in kinds])
    spread = signs.std(axis=0).clip(min=1e-6)
    inputs = np.c_[(signs - signs.mean(axis=0)) / spread, np.ones(len(signs))]
    weights = np.zeros(len(spread) + 1)
    for _ in range(500):
        errors = counts * (1 / (1 + np.exp(-inputs @ weights)) - (kinds == "wanted"))
        weights -= 0.8 * (inputs.T @ errors / counts.sum() + 0.01 * weights)
    weights = (weights[:-1] / spread).round(2)
    bar = np.quantile(signs[kinds == "neighbour"] @ weights, 1 - NEIGHBOURS_LET_THROUGH)
    return weighing.Weights(weighing.Signs(*weights.tolist()), round(float(bar), 2))


def played(app, memory, task, line=None, addition=""):
    """Gives all that the agent has been told by each moment. Its edit rewrites the line, or adds to it."""
    agent = Agent(app, memory.checkout.root, session=os.urandom(4).hex())
    told = [agent.prompt(task["report"]), agent.read(task["file"])]
    if line:
        new = f"{line}\n{addition}" if addition else "mended()"
        edit = {"file_path": str(agent.folder / task["file"]), "old_string": line, "new_string": new}
        told.append(agent.event("PreToolUse", tool_name="Edit", tool_input=edit))
    return list(accumulate(told))


def measure(stores, tasks, number):
    task, counts = tasks[number], Counter(tasks=1)
    line = task.get("fix") or task["new"]
    for moment, told in zip(MOMENTS, played(*stores["all"], task, line), strict=True):
        counts[f"arrives by the {moment}"] = holds(told, task)
    counts["arrives if a line is added beside it"] = holds(
        played(*stores["all"], task, line, "mended()")[-1], task
    )
    other_work = task | {"report": tasks[number - len(tasks) // 3]["report"]}
    counts["arrives for a report on other code"] = holds(played(*stores["all"], other_work)[-1], task)
    absent = played(*stores[lacking(number)], task, task["old"] or line)
    for moment, told in list(zip(MOMENTS, absent, strict=True))[1:]:
        counts[f"absent: another's by the {moment}"] = any(holds(told, other) for other in tasks)
    is_shared = sum(other["file"] == task["file"] for other in tasks) > 1
    counts["has its file to itself"] = not is_shared
    counts["of those, absent: another's"] = not is_shared and any(holds(absent[-1], other) for other in tasks)
    counts["absent: anything by the edit"] = bool(absent[-1])
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("clones", "sessions", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sets", nargs="*", choices=SETS, default=SETS)
    parser.add_argument("--build", action="store_true")
    parser.add_argument("--by-words", action="store_true")
    given = parser.parse_args()
    teams, stores = all_tasks(), {}
    for name, tasks in teams.items():
        real = real_store(given.clones / name, given.sessions / name, given.folder / name)
        stores[name] = {which: planted_store(given.clones / name, real, tasks, which) for which in ABSENT}
    if given.build:
        return
    if given.by_words:
        lexicon.load = lambda _memory: None
    seen = {name: list(examples(stores[name], teams[name], not given.by_words)) for name in teams}
    print(f"From all teams: {fitted(chain(*seen.values()))}\n")
    columns = {name: Counter() for name in (*given.sets, "all")}
    for name, tasks in teams.items():
        others = [example for other in teams if other != name for example in seen[other]]
        weighing.WEIGHTS = weighing.WEIGHTS_BY_WORDS = fitted(others)
        for number, task in enumerate(tasks):
            if task["set"] in given.sets:
                counts = {row: int(count) for row, count in measure(stores[name], tasks, number).items()}
                columns[task["set"]].update(counts)
                columns["all"].update(counts)
    print(f"| | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for row in columns["all"]:
        print(f"| {row} | {' | '.join(str(counts[row]) for counts in columns.values())} |")


if __name__ == "__main__":
    main()
