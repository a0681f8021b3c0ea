"""The project keeps to the rules in its own `.memory.md`, in every line and not only in new ones."""

from pathlib import Path

import pytest

from backstory.features.team import read
from backstory.rules import reach

ROOT = Path(__file__).parents[2]
NOTES = [
    read.note_of(key, item.entry) for key, item in read.entries_in((ROOT / ".memory.md").read_bytes()).items()
]
FILES = [
    file.relative_to(ROOT).as_posix()
    for glob in ("server/**/*.py", "tests/compat/*.txt")
    for file in ROOT.glob(glob)
]


@pytest.mark.parametrize("note", [note for note in NOTES if note.paths], ids=lambda note: note.id)
def test_each_path_has_files_and_none_breaks_the_rule(note):
    for pattern in note.paths:
        covered = [path for path in FILES if reach.covers([pattern], path)]
        assert covered, pattern
        lines = ((path, line) for path in covered for line in (ROOT / path).read_text("utf-8").split("\n"))
        assert [(path, line) for path, line in lines if reach.forbidden_in(note, line)] == [], note.text
