"""Learns from what waits in one project, and ends. A hook starts it, since nobody may wait for that work."""

import os
import sys
from pathlib import Path

from backstory.app import App
from backstory.features.lessons import learning


def run(folder: Path, is_final: bool) -> None:
    app = App()
    try:
        if sys.platform != "win32":
            os.nice(5)
        learning.catch_up(app.open(folder), is_final=is_final)
    except Exception as problem:
        app.log("learner", problem)


if __name__ == "__main__":
    run(Path(sys.argv[1]), "--final" in sys.argv[2:])
