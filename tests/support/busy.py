"""A process that does one kind of work until it is killed: python -m support.busy WORK ROOT ROUND.

It prints each text whose write has returned.
"""

import json
import shutil
import sys
from itertools import count
from pathlib import Path

from backstory.app import App
from backstory.features import backup_schedule, forgetting, notes, promotion, tracking
from backstory.features.book import chapters, files

BATCH = 30


def writing(app, memory, text):
    notes.remember(memory, text)
    tracking.record(memory, "edit", {"lines": [1], "by": "editor"}, path="src/app.py")
    app.tick(memory)


def importing(app, memory, text):
    from backstory.features.imports.run import import_path

    source = app.home.parent / f"{text}.jsonl"
    lines = [json.dumps({"text": each}) for each in (text, *(f"{text}, part {n}" for n in range(BATCH)))]
    source.write_text("\n".join(lines))
    import_path(memory, source)


def syncing(app, memory, text):
    from backstory.features.sync.run import sync

    notes.remember(memory, text)
    sync(memory, str(app.home.parent / "remote.git"))


def migrating(app, memory, text):
    home = app.home.parent / "migrated" / text
    home.mkdir(parents=True)
    shutil.copy(app.home.parent / "old.db", home / "arriving")
    (home / "arriving").replace(home / "backstory.db")
    notes.remember(App(home).open(memory.checkout.root), text)


def rewriting(app, memory, text):
    promotion.promote(memory, notes.remember(memory, text).id, "CLAUDE.md")
    chapters.close(memory, text)
    files.rebuild(memory)


def backing_up_and_forgetting(app, memory, text):
    notes.remember(memory, text)
    passing = notes.remember(memory, f"Passing thought {hash(text)}")
    backup_schedule.take(memory)
    forgetting.forget(memory, passing.id)


WORK = {
    work.__name__: work
    for work in (writing, importing, syncing, migrating, rewriting, backing_up_and_forgetting)
}

if __name__ == "__main__":
    name, root, round_number = sys.argv[1:]
    app = App()
    memory = app.open(Path(root))
    for number in count():
        text = f"Round {round_number} note {number} ends"
        WORK[name](app, memory, text)
        print(text, flush=True)
