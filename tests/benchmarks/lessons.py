"""Measures which labelled lessons are kept as notes, with each team left out of its own tuning.

    python -m benchmarks.lessons LABELS SESSIONS REPOSITORIES
        [--train] [--sample FOLDER] [--prompts FOLDER] [--answers FOLDER]

LABELS has one lesson a line. SESSIONS has a folder OWNER+NAME of transcripts for each team, each named by
its session, and REPOSITORIES a clone under the same name. A team without labels only adds to the tuning.
`lessons_judged.json` holds a model's verdicts on candidate passages, by their digest.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from unittest import mock

import numpy as np

from backstory.app import App
from backstory.errors import Refusal
from backstory.features.history.exchanges.from_transcript import exchanges_of
from backstory.features.lessons import extraction, learning, own_model
from backstory.features.lessons.candidates import candidates_of
from backstory.rules.identity import text_digest
from backstory.store import exchanges, notes

JUDGED = json.loads(Path(__file__).with_name("lessons_judged.json").read_text())
SEED = 16
PENALTY = 10


def runs(text):
    words = re.findall(r"[^\W_]+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))


class Team:
    def __init__(self, folder, repository, labels, scratch):
        self.name = folder.name
        self.memory = App(scratch / self.name).open(repository)
        self.sessions = {
            path.stem: exchanges_of(self.memory, path) for path in sorted(folder.glob("*.jsonl"))
        }
        self.lessons = [each for each in labels if each["repo"].replace("/", "+") == self.name]
        self.evidence = defaultdict(list)
        for number, lesson in enumerate(self.lessons):
            for passage in lesson["evidence"]:
                path = passage["transcript"].replace("full.jsonl", "metadata.json")
                shown = ["git", "-C", repository, "show", f"origin/entire/checkpoints/v1:{path}"]
                session = json.loads(subprocess.check_output(shown))["session_id"]
                self.evidence[session].append((number, runs(passage["quote"])))
        self.examples = list(self._examples())

    def held(self, session, text):
        own = runs(text)
        return {n for n, quote in self.evidence.get(session, ()) if len(quote & own) >= 0.6 * len(quote)}

    def _examples(self):
        """Gives signs, verdict and weight. A passage that nobody judged counts a little against itself."""
        for name, session in self.sessions.items():
            for exchange, following in zip(session, [*session[1:], None], strict=False):
                for candidate in candidates_of(exchange, following):
                    verdict = JUDGED.get(text_digest(candidate.text)[:12])
                    is_evidence = bool(self.held(name, candidate.text))
                    if verdict is None:
                        yield candidate.signs, is_evidence, 2 if is_evidence else 0.3
                    else:
                        yield candidate.signs, verdict, 2 + 2 * (verdict and is_evidence)

    def learn(self, weights):
        """Runs what the product runs, and gives each note with its exchange."""
        store = self.memory.store
        with store.transaction():
            for name, session in self.sessions.items():
                for exchange in session:
                    exchanges.put(store, exchange._replace(session=name))
        with mock.patch.object(extraction, "shipped_weights", return_value=weights):
            learning.catch_up(self.memory)
        return [
            (self, note, exchanges.get(store, note.extra["from"]))
            for note in notes.current(store, self.memory.scope)
        ]


def trained(teams):
    """Fits a logistic regression by Newton's method."""
    examples = [example for team in teams for example in team.examples]
    counts = Counter(sign for signs, _, _ in examples for sign in signs)
    names = ["", *sorted(sign for sign, count in counts.items() if count >= 12)]
    rows = np.array([[not name or name in signs for name in names] for signs, _, _ in examples], float)
    verdicts, shares = (np.array([example[part] for example in examples], float) for part in (1, 2))
    penalty, weights = np.diag([0.0] + [PENALTY] * (len(names) - 1)), np.zeros(len(names))
    for _ in range(8):
        chance = 1 / (1 + np.exp(-rows @ weights))
        slope = rows.T @ (shares * (chance - verdicts)) + penalty @ weights
        weights -= np.linalg.solve((rows.T * (shares * chance * (1 - chance))) @ rows + penalty, slope)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def report(title, found, asked):
    """`found` has the team, session and text of each note, and `asked` the sessions that count."""
    found = [each for each in found if each[:2] in asked]
    due = {(team, n) for team, session in asked for n, _ in team.evidence[session]}
    held = {(team, n) for team, session, text in found for n in team.held(session, text)}
    mean = sum(len(text) for *_, text in found) / max(len(found), 1)
    print(f"{title}: {len(held)} of {len(due)} lessons in {len(found)} notes of {mean:.0f} characters")
    for group in (lambda team, n: team.lessons[n]["kind"], lambda team, n: team.name):
        kept, all_of = (Counter(group(*each) for each in some) for some in (held, due))
        print("   ", ", ".join(f"{name} {kept[name]} of {count}" for name, count in sorted(all_of.items())))


def write_sample(folder, kept):
    """Leaves out what was judged for the tuning, or read since."""
    unread = [each for each in kept if text_digest(each[1].text)[:12] not in JUDGED]
    drawn = random.Random(SEED).sample(sorted(unread, key=lambda each: each[1].text), min(100, len(unread)))
    print(f"Drew {len(drawn)} of the {len(unread)} unread notes")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "notes.jsonl").open("w") as file:
        for number, (team, note, exchange) in enumerate(drawn, 1):
            session = team.sessions[exchange.session]
            place = [each.id for each in session].index(exchange.id)
            quoted = max(
                exchange.steps, key=lambda step: len(runs(step.text) & runs(note.text)), default=None
            )
            row = {"number": number, "team": team.name, "session": exchange.session, "kind": note.kind}
            row |= {"text": note.text, "on": [note.anchor.path] if note.anchor else note.paths}
            row |= {
                "before": session[place - 1].prose[-500:] if place else "",
                "request": exchange.request[:600],
            }
            row |= {"said_in": quoted.text[:2500] if quoted else "", "reply_ends": exchange.prose[-600:]}
            row |= {"next_requests": [each.request[:250] for each in session[place + 1 : place + 4]]}
            print(json.dumps(row, ensure_ascii=False), file=file)


def questions(teams):
    """Gives four labelled sessions of each team, drawn by seed, in the parts that the product would send."""
    for team in teams:
        for name in random.Random(SEED).sample(sorted(team.evidence), 4):
            for number, part in enumerate(own_model.parts(team.sessions[name]), 1):
                yield team, name, part, f"{team.name}.{name}.{number}.txt"


def score_answers(folder, teams, first_way):
    found, asked = [], set()
    for team, name, part, file in questions(teams):
        try:
            found += [
                (team, name, each.text) for _, each in own_model.checked((folder / file).read_text(), part)
            ]
            asked.add((team, name))
        except (FileNotFoundError, Refusal) as problem:
            print(f"No answer in {file}: {problem}")
    report("The user's own model", found, asked)
    report("The first way on those sessions", first_way, asked)
    report("Both", found + first_way, asked)


def main():
    parser = argparse.ArgumentParser()
    for name in ("labels", "sessions", "repositories", "--sample", "--prompts", "--answers"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--train", action="store_true", help="write the weights that ship")
    given = parser.parse_args()
    labels = [json.loads(line) for line in given.labels.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        folders = sorted(given.sessions.iterdir())
        teams = [Team(each, given.repositories / each.name, labels, Path(scratch)) for each in folders]
        labelled = [team for team in teams if team.lessons]
        if given.train:
            weights = json.dumps(trained(teams), indent=0)
            Path(extraction.__file__).with_name("weights.json").write_text(weights + "\n")
        tunings = [(team, trained([other for other in teams if other is not team])) for team in teams]
        began = time.process_time()
        kept = [each for team, weights in tunings for each in team.learn(weights)]
        on_code, on_files = (sum(bool(getattr(each[1], on)) for each in kept) for on in ("anchor", "paths"))
        count = sum(len(session) for team in teams for session in team.sessions.values())
        print(f"{len(kept)} notes from {count} exchanges, in {time.process_time() - began:.0f} s of CPU")
        print(f"{on_code} on code, {on_files} on files")
        verdicts = Counter(JUDGED.get(text_digest(note.text)[:12]) for _, note, _ in kept)
        print(f"Judged for the tuning: {verdicts[True]} worth keeping, {verdicts[False]} not")
        found = [(team, exchange.session, note.text) for team, note, exchange in kept]
        report("The first way", found, {(team, name) for team in labelled for name in team.evidence})
        if given.sample:
            write_sample(given.sample, kept)
        for *_, part, file in questions(labelled) if given.prompts else ():
            given.prompts.mkdir(parents=True, exist_ok=True)
            (given.prompts / file).write_text(own_model.prompt(part))
        if given.answers:
            score_answers(given.answers, labelled, found)


if __name__ == "__main__":
    main()
