"""Measures which labelled lessons are kept as notes, with each team left out of its own tuning.

    python -m benchmarks.lessons LABELS SESSIONS REPOSITORIES
        [--train] [--tune] [--additions FOLDER] [--sample FOLDER] [--prompts FOLDER] [--answers FOLDER]

LABELS has one lesson a line. SESSIONS has a folder OWNER+NAME of transcripts for each team, each named by
its session, and REPOSITORIES a clone under the same name. A team without labels only adds to the tuning.
`training.py` tells where the labels for the classifiers are.

The model's additions that ship have seen every team, so measuring needs others. `--tune --additions FOLDER`
makes them without the labelled teams, and `--additions FOLDER` uses them. Without it, only words are used.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from benchmarks.lessons import training
from benchmarks.lessons.teams import Team, runs

from backstory.errors import Refusal
from backstory.features.lessons import classifier, models, own_model, reader
from backstory.features.lessons.encoder import Encoder
from backstory.workspace.model_files import fetch_model

SEED = 16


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
    """It is for a judge who has not seen the labels."""
    drawn = random.Random(SEED).sample(sorted(kept, key=lambda each: each[1].text), min(100, len(kept)))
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
    """Gives the labelled sessions in the parts that the product would send."""
    for team in teams:
        for name in sorted(team.evidence):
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


def model_files():
    return fetch_model(models.TUNED_FOR, show_progress=True)


def tune(examples, folder, labelled):
    from benchmarks.lessons import tuning

    without = {team.name for team in labelled if folder}
    tuning.write(folder or classifier.FOLDER, Encoder(*model_files()), examples.cases, without)


def main():
    parser = argparse.ArgumentParser()
    for name in ("labels", "sessions", "repositories", "--additions", "--sample", "--prompts", "--answers"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--train", action="store_true", help="write the weights that ship")
    parser.add_argument("--tune", action="store_true", help="write the model's additions; needs PyTorch")
    given = parser.parse_args()
    labels = [json.loads(line) for line in given.labels.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        folders = sorted(given.sessions.iterdir())
        teams = [Team(each, given.repositories / each.name, labels, Path(scratch)) for each in folders]
        labelled = [team for team in teams if team.lessons]
        examples = training.Examples(teams)
        if given.train:
            training.ship(examples)
        if given.tune:
            tune(examples, given.additions, labelled)
        if given.train or given.tune:
            return
        model = None
        if given.additions:
            reader.FOLDER, model = given.additions, reader.Reader(model_files())
        kept, spent = [], 0
        for team in labelled:
            with mock.patch.object(classifier, "weights_of", examples.weights(without=team.name).get):
                began = time.process_time()
                kept += team.learn(with_model=bool(model))
                spent += time.process_time() - began
        on_code, on_files = (sum(bool(getattr(each[1], on)) for each in kept) for on in ("anchor", "paths"))
        count = sum(len(session) for team in labelled for session in team.sessions.values())
        print(f"{len(kept)} notes from {count} exchanges, in {spent:.0f} s of CPU")
        print(f"{on_code} on code, {on_files} on files")
        verdicts = Counter(training.is_worth_keeping(note.text) for _, note, _ in kept)
        print(f"Labelled for the tuning: {verdicts[True]} worth keeping, {verdicts[False]} not")
        found = [(team, exchange.session, note.text) for team, note, exchange in kept]
        report("The first way", found, {(team, name) for team in labelled for name in team.evidence})
        training.report_unseen(model)
        if given.sample:
            write_sample(given.sample, kept)
        for *_, part, file in questions(labelled) if given.prompts else ():
            given.prompts.mkdir(parents=True, exist_ok=True)
            (given.prompts / file).write_text(own_model.prompt(part))
        if given.answers:
            score_answers(given.answers, labelled, found)


if __name__ == "__main__":
    main()
