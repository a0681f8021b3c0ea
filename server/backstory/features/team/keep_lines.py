"""Lays out `.memory.md` so that git's own merge of lines is a right merge of entries.

Where two branches change lines that touch, `merge=union` keeps both sides, and with them whatever one side
had deleted or reworded. So an entry lies between two equal lines that outlast it, and a new one goes where
it touches no other. The number in those lines says how late the entry came: a commit can be cherry-picked
alone only if its entry does not touch one that its branch added just before, so old gaps are used first.
"""

import re
from collections.abc import Sequence

from backstory.rules.identity import text_digest

_KEEP = re.compile(r"<!-- keep (\d{1,9})\.\w+ -->\s*")


def is_keep(line: str) -> bool:
    return bool(_KEEP.fullmatch(line))


def around(entry: Sequence[str], file: Sequence[str]) -> list[str]:
    number = max(map(_number, file), default=0) + 1
    line = f"<!-- keep {number}.{text_digest(' '.join(entry))[:4]} -->"
    return [line, *entry, line]


def gaps(file: Sequence[str], section: range) -> list[int]:
    """Lists the rows before which an entry touches only lines that nobody has a reason to change."""

    def is_lasting(row: int) -> bool:
        return row not in section or is_keep(file[row])

    def is_gap(row: int) -> bool:
        if row not in section:
            return is_lasting(row - 1) or not file[row - 1].strip()
        # Git takes a deleted blank line to be the one below the deleted entry.
        is_lasting_below = is_keep(file[row]) or not file[row].strip()
        return is_lasting(row - 1) and is_lasting_below and file[row - 1] != file[row] and row not in inside

    pairs: dict[str, list[int]] = {}
    for row in section:
        if is_keep(file[row]):
            pairs.setdefault(file[row].strip(), []).append(row)
    inside = {row for rows in pairs.values() for row in range(rows[0] + 1, rows[:2][-1] + 1)}
    return list(filter(is_gap, range(section.start, section.stop + 1)))


def chosen(file: Sequence[str], rows: Sequence[int], entry_id: str) -> int:
    """Picks one of the oldest gaps. Branches mostly pick different ones, which a hosting site can merge."""

    def age(row: int) -> tuple[int, bool]:
        # The blank line above may leave with an entry that has no lines around it.
        return max(map(_number, file[row - 1 : row + 1])), not file[row - 1].strip()

    oldest = sorted(rows, key=age)[: max(1, len(rows) // 4)]
    return oldest[int(text_digest(entry_id), 16) % len(oldest)]


def _number(line: str) -> int:
    return int(found[1]) if (found := _KEEP.fullmatch(line)) else 0
