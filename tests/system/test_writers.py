"""Many processes at once, through every door."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

from support.doors import Command, Hook, Lsp, Mcp
from support.length import IS_LONG

from backstory.store import backups

KILLED = 0


def write(door_class, number, folder):
    """The door, still open, and the notes that it acknowledged."""
    door, acknowledged = door_class(folder), []
    for count in range(50 if IS_LONG or door_class in (Lsp, Mcp) else 4):
        text = f"Writer {number} keeps parcel {count} in bay {number * 100 + count}"
        if number == KILLED and count == 20:
            Timer(0.01, door.process.kill).start()
        if door.remember(text):
            acknowledged.append(text)
    return door, acknowledged


def test_eight_writers_on_no_store_lose_nothing_although_one_is_killed(app, repo, home):
    classes = [Lsp, Mcp, Hook, Command] * 2
    with ThreadPoolExecutor(len(classes)) as pool:
        doors, written = zip(*pool.map(write, classes, range(8), [repo.root] * 8), strict=True)
    editor = doors[4]
    for _ in range(3):  # Each command first stores some of what the hooks had to put aside.
        shown = Counter(note["text"] for note in editor.command("notes"))
    for door in doors:
        door.close()

    assert [complaint for door in doors for complaint in door.complaints] == []
    assert 20 <= len(written[KILLED]) < 50
    assert {len(texts) for texts in written[1:]} <= {4, 50}
    assert [text for texts in written for text in texts if shown[text] != 1] == []
    assert backups.damage(app.store.path) is None
    assert app.store.value("SELECT count(*) FROM projects") == 1
