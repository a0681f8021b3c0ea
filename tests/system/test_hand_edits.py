"""Another process types 150 lines into a file while Backstory keeps rewriting it."""

import subprocess
import sys

import pytest

from backstory.features import notes, promotion

TYPIST = """
import sys, time
for number in range(150):
    with open(sys.argv[1], "a") as file:
        file.write(f"- Job {number} runs hourly\\n")
    time.sleep(0.02)
"""


@pytest.mark.parametrize("name", ["session-context.md", ".memory.md"])
def test_no_typed_line_is_lost(app, memory, repo, clock, name):
    def rewrite(number):
        clock.advance(minutes=1)
        note = notes.remember(memory, f"Shipment {number} left the warehouse")
        if name == ".memory.md":
            promotion.promote(memory, note.id, name)
        app.tick(memory)

    rewrite(rounds := 0)
    file = repo.root / name if name == ".memory.md" else next(memory.folder.rglob(name))
    with subprocess.Popen([sys.executable, "-c", TYPIST, file]) as typist:
        while typist.poll() is None:
            rewrite(rounds := rounds + 1)
    rewrite(rounds + 1)

    typed = {f"Job {number} runs hourly" for number in range(150)}
    noted = {f"Shipment {number} left the warehouse" for number in range(rounds + 2)}
    if name == ".memory.md":
        content = file.read_text()
        assert [text for text in typed | noted if content.count(text) != 1] == []
    else:
        assert {note.text for note in notes.current(memory)} == typed | noted
