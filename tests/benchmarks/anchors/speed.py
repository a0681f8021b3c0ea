"""Finding 50 anchors in a 5,000-line file again, beside the time that the server takes to start.

python -m benchmarks.anchors.speed
"""

import asyncio
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median

from support.lsp import editor_in
from support.programs import function, functions, joined, start_of

from backstory.app import App
from backstory.features import anchors, notes
from backstory.features.anchors.live import LiveNotes

RUNS = 5
NOTED = range(5, 505, 10)


def edited(parts, seed):
    """New functions, ten moved ones, and an edit inside every noted one."""
    chance, parts = random.Random(seed), [list(part) for part in parts]
    for index in NOTED:
        parts[index][1] += f" + fee_{seed}"
    for number in range(10):
        parts.insert(chance.randrange(len(parts)), parts.pop(chance.randrange(len(parts))))
        parts.insert(chance.randrange(len(parts)), function(chance, 1000 + number))
    return joined(parts)


def seconds(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


async def start_of_server(root):
    started = time.perf_counter()
    async with editor_in(root):
        return time.perf_counter() - started


def keystroke(live, lines, line):
    lines[line - 1] += "x"
    live.edit(line, line, 1)
    return live.places(lines)


def main(folder):
    os.environ |= {"BACKSTORY_HOME": str(folder / "home"), "BACKSTORY_RECALL__BY_MEANING": "false"}
    file = folder / "project" / "big.py"
    file.parent.mkdir()
    parts = functions(0, 510)
    file.write_text("\n".join(joined(parts)))
    memory = App().open(file.parent)
    for turn, index in enumerate(NOTED):
        start = start_of(parts, index)
        lines = (start, start + len(parts[index]) - 3) if turn % 2 else (start + 1, start + 1)
        notes.remember(memory, f"Note {index}", anchor=anchors.capture(memory, "big.py", *lines))

    finding, starting = [], []
    for run in range(RUNS):
        lines = edited(parts, run)
        file.write_text("\n".join(lines))
        took, found = seconds(lambda: notes.current(memory))
        finding.append(took)
        starting.append(asyncio.run(start_of_server(file.parent)))
    states = [note.place.state for note in found]
    print(f"{len(lines)} lines; {states.count('changed')} of {len(states)} edited anchors found")
    print(f"after an outside change: {median(finding) * 1000:.0f} ms")
    print(f"server start: {median(starting) * 1000:.0f} ms; ratio {median(finding) / median(starting):.2f}")
    print(f"with nothing changed: {seconds(lambda: notes.current(memory))[0] * 1000:.1f} ms")
    live = LiveNotes(found, lines)
    typed = [seconds(lambda note=note: keystroke(live, lines, note.place.start_line))[0] for note in found]
    print(f"a keystroke in noted code, then all places: {median(typed) * 1000:.2f} ms")
    memory.store.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
