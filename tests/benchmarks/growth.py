"""The size of Backstory's home over months of the same working day.

Run from tests/: python -m benchmarks.growth
"""

import os
import tempfile
import time
from pathlib import Path

from support.clock import Clock
from support.repository import Repository
from support.work import Work

from backstory.app import App
from backstory.features import backup_schedule, tracking

DAYS, TURNS_A_DAY = 90, 100


def a_day(work, day):
    """Each turn is three events. A tick follows every tenth."""
    for turn in range(TURNS_A_DAY):
        path = f"src/area{day % 7}/part{turn % 20}.py"
        with work.memory.store.transaction():
            for kind, data, about in (
                (
                    "message",
                    {"role": "user", "text": f"Change step {turn} of the export for day {day}"},
                    None,
                ),
                ("edit", {"lines": [turn + 1], "by": "agent"}, path),
                (
                    "command",
                    {"command": "pytest", "exit_code": 0, "output": f"test_{turn} PASSED\n" * 50},
                    None,
                ),
            ):
                work.clock.advance(seconds=60)
                tracking.record(work.memory, kind, data, path=about)
        if turn % 10 == 0:
            work.tick()
    work.wait(minutes=24 * 60 - 3 * TURNS_A_DAY)
    backup_schedule.if_due(work.memory)


def measure(folder):
    clock = Clock(time.time())
    app = App(folder / "home", clock=clock)
    work = Work(app, app.open(Repository.create(folder / "shop", clock).root, session="claude:one"), clock)
    for day in range(1, DAYS + 1):
        a_day(work, day)
        if day % 30 == 0:
            events, chapters = (
                app.store.value(f"SELECT count(*) FROM {name}") for name in ("events", "chapters")
            )
            home = sum(file.stat().st_size for file in app.home.rglob("*") if file.is_file())
            sizes = f"store {app.store.path.stat().st_size / 1e6:.1f} MB, home {home / 1e6:.1f} MB"
            print(f"Day {day}: {events} events, {chapters} chapters, {sizes}", flush=True)


if __name__ == "__main__":
    os.environ["BACKSTORY_RECALL__BY_MEANING"] = "false"
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
