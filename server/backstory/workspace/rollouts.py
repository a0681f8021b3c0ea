"""Joins the files of a Codex thread. When the user goes back to an earlier turn, Codex begins a new file.

Its name ends in `_` and an id of its own, and its first row says how much of which earlier file still holds.
"""

import os
import re
from functools import lru_cache
from pathlib import Path

from backstory.formats.loose_json import embedded, mapping, number, string

_NAME = r"rollout-\d{4}-\d\d-\d\dT[\d-]{8}-([0-9a-f-]{36})(?:_([0-9a-f-]{36}))?\.jsonl"
_LONGEST_OPENING = 1_000_000


def is_revision(path: Path) -> bool:
    return bool((named := re.fullmatch(_NAME, path.name)) and named[2])


def is_superseded(path: Path) -> bool:
    """The newest file of a thread stands for all of it, so an import skips the others."""
    named = re.fullmatch(_NAME, path.name)
    later = (re.fullmatch(_NAME, other.name) for other in _beside(path) if "_" in other.name) if named else ()
    # The ids begin with their time.
    return any(
        named and each and each[1] == named[1] and (each[2] or "") > (named[2] or "") for each in later
    )


def earlier_parts(path: Path) -> list[tuple[Path, int]]:
    """Gives the files that it goes on from, oldest first, each with the number of its bytes that hold."""
    parts: list[tuple[Path, int]] = []
    while is_revision(path):
        base = mapping(mapping(embedded(_first_row(path)).get("payload")).get("history_base"))
        ending = f"{string(base.get('thread_id')) or '?'}.jsonl"
        found = next((other for other in _beside(path) if other.name.endswith(ending)), None)
        if found is None or any(found == known for known, _ in parts):
            break
        path = found
        parts.insert(0, (path, number(base.get("end_byte_offset")) or 0))
    return parts


def has_lost_its_base(path: Path) -> bool:
    """Then nothing says what was taken back. A file that names no base goes back to before the first turn."""
    row = _first_row(path)
    return not row.endswith("\n") or ("end_byte_offset" in row and not earlier_parts(path))


def _first_row(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.readline(_LONGEST_OPENING).decode(errors="replace")
    except OSError:
        return ""


def _beside(path: Path) -> list[Path]:
    """Codex files them by year, month and day, so only the last day's folder can gain one."""
    if not re.fullmatch(r".*/\d{4}/\d\d/\d\d", path.absolute().parent.as_posix()):
        return _listed(path.parent, "", _changed(path.parent))
    root = today = path.absolute().parents[3]
    for _ in range(3):
        today = max(today.glob("[0-9]*/"), default=today)
    return _listed(root, "*/*/*/", _changed(today))


def _changed(folder: Path) -> tuple[Path, int]:
    try:
        return folder, len(os.listdir(folder))
    except OSError:
        return folder, 0


@lru_cache(maxsize=2)
def _listed(root: Path, folders: str, _as_of: tuple[Path, int]) -> list[Path]:
    """An import asks this for each of thousands of files."""
    return list(root.glob(f"{folders}rollout-*.jsonl"))
