"""How small chapters are, and how the brief and an idle tick scale with the store.

python -m benchmarks.book [FOLDER_OF_TRANSCRIPTS]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from backstory.app import App
from backstory.features.book import tick as book_tick
from backstory.features.book.brief import brief
from backstory.features.book.render import render
from backstory.features.book.story.from_transcript import chapters_of
from backstory.features.contexts import actions
from backstory.formats.text import count_tokens
from backstory.model import NOTE_KINDS, Note
from backstory.store import notes


def chapter_sizes(memory, folder):
    paths = sorted(folder.rglob("*.jsonl"))
    sizes = [(c.tokens, count_tokens(render(c))) for path in paths for c in chapters_of(memory, path)]
    before, after = map(sum, zip(*sizes, strict=True))
    larger = [told for told, chapter in sizes if told < 10 * chapter]
    print(f"{len(paths)} conversations, {len(sizes)} chapters: {before:,} tokens became {after:,}")
    print(f"{len(larger)} are not ten times smaller, the largest from {max(larger, default=0):,} tokens")


def scaling(app, memory):
    actions.start(memory, "billing")
    stored = 0
    for size in (100, 10_000, 100_000):
        with memory.store.transaction():
            for number in range(stored, size):
                at, kind = memory.now() - size + number, NOTE_KINDS[number % len(NOTE_KINDS)]
                note = Note(f"Rule {number} holds", kind, project=memory.project.id, created=at, updated=at)
                notes.add(memory.store, note._replace(context=f"area-{number % 40}"))
        stored = size
        app.tick(memory)
        costs = (
            f"{step.__name__} {_milliseconds(step, memory):.1f} ms" for step in (brief, book_tick.upkeep)
        )
        print(f"{size:>7,} notes: {', '.join(costs)}")


def _milliseconds(step, memory):
    times = []
    for _ in range(9):
        start = time.process_time()
        step(memory)
        times.append(time.process_time() - start)
    return 1000 * median(times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        app = App(Path(scratch, "home"))
        memory = app.open(Path(scratch))
        if sys.argv[1:]:
            chapter_sizes(memory, Path(sys.argv[1]))
        scaling(app, memory)
        app.store.close()
