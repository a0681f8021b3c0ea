"""session-context.md: writing it within its caps, and reading back what somebody typed into it."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from backstory.config import WorkingMemory
from backstory.formats import markup
from backstory.formats.text import split_lines
from backstory.model import Note

TASK = "Current Task"
DECISIONS = "Decisions"
DISCOVERIES = "Discoveries"
FILES = "Key Files"
STATE = "State"
PROMOTE = "Promote"
SECTIONS = (TASK, DECISIONS, DISCOVERIES, FILES, STATE, PROMOTE)
UPDATED = "Last updated: "
TARGET = r"(?i:\[target:)\s*([^\]]*)\]\s*"
STALE = "_Possibly stale: nothing has been done since {}._"

# The title, the date and the comment; and for each section a heading and a gap.
_FRAME_LINES = 2 + 2 * len(SECTIONS)
_MARK = rf"\s*{markup.LIST_MARK}(?:\s+|$)"
_NOT_CONTENT = r"(?i)\s*(?:#\s|_possibly stale|[-=*_]{3,}\s*$|\(?(?:none|n/a|empty)\)?\.?\s*$)"


class Line(NamedTuple):
    section: str
    text: str
    note: Note | None = None
    must_stay: bool = False


def render(lines: Sequence[Line], updated: str, stale_since: str | None, limits: WorkingMemory) -> str:
    rows = ["# Session Context", UPDATED + updated]
    for section in SECTIONS:
        rows += ["", f"## {section}"]
        rows += [STALE.format(stale_since)] if stale_since and section in (TASK, STATE) else []
        rows += (f"- {line.text}" for line in lines if line.section == section)
    if len(rows) >= limits.warn_lines:
        rows.insert(
            0, f"<!-- Checkpoint recommended: session-context.md exceeds {limits.warn_lines} lines -->"
        )
    return "\n".join(rows) + "\n"


def within_caps(lines: Sequence[Line], limits: WorkingMemory, is_stale: bool) -> list[Line]:
    """Each section's lines come best first, and the sections take turns at the room."""
    frame = _FRAME_LINES + 2 * is_stale
    if frame + len(lines) <= limits.compact_lines:
        return list(lines)
    room = min(limits.target_lines - 1, limits.compact_lines) - frame - sum(line.must_stay for line in lines)
    optional = ([line for line in lines if line.section == name and not line.must_stay] for name in SECTIONS)
    in_turn = [line for rank in zip_longest(*optional) for line in rank if line][: max(0, room)]
    return [line for line in lines if line.must_stay or line in in_turn]


def parse(text: str) -> Iterator[Line]:
    """Each line is an entry, whatever its list mark. Indented lines and code belong to the one above."""
    section, entry, margin = "", "", 0
    rows = split_lines(re.sub(r"(?ms)^<!--.*?-->[ \t]*$", "", text))
    blocks = [block for block, _ in markup.code_blocks(rows, loose=True)]
    # A block that opens right after a list mark starts an entry of its own.
    code = {n for block in blocks for n in (block[1:] if re.match(_MARK, rows[block[0]]) else block)}
    for number, row in enumerate(rows):
        if number in code:
            entry += "\n" + row
            continue
        indent = len(row) - len(row.lstrip())
        if entry and row.strip() and indent > margin:
            entry += ("\n" if re.match(_MARK, row) else " ") + row.strip()
            continue
        if entry.strip():
            yield Line(section, entry.strip())
        entry = ""
        if heading := re.match(r"(#{2,6})\s*(.+?)[\s:#]*$", row):
            known = next((name for name in SECTIONS if name.lower() == markup.heading_key(heading[2])), None)
            section = known or (section if len(heading[1]) > 2 else "")
        elif not re.match(_NOT_CONTENT, content := re.sub(f"^{_MARK}", "", row)):
            entry, margin = content, indent
    if entry.strip():
        yield Line(section, entry.strip())
