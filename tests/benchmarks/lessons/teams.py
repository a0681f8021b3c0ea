"""Reads the teams' sessions and the lessons that are labelled in them."""

import json
import re
import subprocess
from collections import defaultdict

from backstory.app import App
from backstory.config import Settings
from backstory.features.history.exchanges.from_transcript import exchanges_of
from backstory.features.lessons import learning
from backstory.store import exchanges, notes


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

    def held(self, session, text):
        own = runs(text)
        return {n for n, quote in self.evidence.get(session, ()) if len(quote & own) >= 0.6 * len(quote)}

    def learn(self, *, with_model):
        """Runs what the product runs, and gives each note with its exchange."""
        store = self.memory.store
        with store.transaction():
            for name, session in self.sessions.items():
                for exchange in session:
                    exchanges.put(store, exchange._replace(session=name))
        learning.finish(self.memory._replace(settings=Settings({"recall.by_meaning": with_model})))
        return [
            (self, note, exchanges.get(store, note.extra["from"]))
            for note in notes.current(store, self.memory.scope)
        ]
