"""The first release, taken from this repository's history and run as a program."""

import io
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.repository import HAS_GIT
from support.terminal import Terminal

COMMIT = "ce6301f"


def released_terminal(folder, home, scratch):
    if not HAS_GIT:
        pytest.skip("git is missing")
    archive = subprocess.run(
        ["git", "archive", COMMIT, "server"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"This clone lacks {COMMIT}: run `git fetch --unshallow`")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(scratch, filter="data")
    return Terminal(folder, BACKSTORY_HOME=home, PYTHONPATH=scratch / "server")
