"""`.memory.md` as lines, so that one item can change while every other byte stays."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features.team import entries
from backstory.features.team.entries import TeamEntry
from backstory.formats import markup
from backstory.formats.text import detect_encoding, with_line_feeds
from backstory.formats.times import iso

BOOTSTRAP = "Bootstrap Context"
SEMANTIC = "Semantic Memory"
EPISODIC = "Episodic Memory"
SNAPSHOTS = "Session Snapshots"
RECENT = "Recent Context"
_SECTIONS = (BOOTSTRAP, SEMANTIC, EPISODIC, SNAPSHOTS, RECENT)

_TEMPLATE = """\
---
memory:
  version: "1.0"
  enabled: true
  compaction: {count_based: 80, time_based: 15, event_based: true}
  types:
    semantic: {enabled: true, scope: project}
    episodic: {enabled: true, retention: 30d}
%s---

# Project Memory

## Bootstrap Context

<!-- What you write in this section opens every brief. -->

## Semantic Memory

## Episodic Memory

## Session Snapshots

## Recent Context
"""

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_HEADING = re.compile(r" ?(#{1,6})[ \t]+(.*)")
_BULLET = re.compile(rf" ?{markup.LIST_MARK}[ \t]+")


class Item(NamedTuple):
    entry: TeamEntry
    lines: range
    """Counted from 0."""


def template(created: float | None = None) -> bytes:
    """Without a date, two branches that each start the file write the same lines."""
    return (_TEMPLATE % (f'last_updated: "{iso(created)}"\n' if created else "")).encode()


class TeamFile:
    def __init__(self, content: bytes) -> None:
        self._mark, self._encoding = detect_encoding(content)
        self._errors = "surrogateescape" if self._encoding in ("utf-8", "cp1252") else "surrogatepass"
        try:
            text = content[len(self._mark) :].decode(self._encoding, self._errors)
        except UnicodeDecodeError as error:
            raise Refusal(f"is not valid {self._encoding}: save it as UTF-8") from error
        self._lines: list[str] = _LINE.findall(text)
        self._line_end = "\r\n" if "\r\n" in text else "\n"

    def content(self) -> bytes:
        try:
            return self._mark + "".join(self._lines).encode(self._encoding, self._errors)
        except UnicodeEncodeError as error:
            problem = f"The file is in {self._encoding}, which cannot hold {error.object[error.start]!r}"
            raise Refusal(f"{problem}: save it as UTF-8 first") from error

    def conflict_line(self) -> int | None:
        marked = (n for n, line in enumerate(self._lines, 1) if re.match(r"(?:<{7}|>{7})(?:\s|$)", line))
        return next(marked, None)

    def prose(self, section: str) -> str:
        rows = [row for span in self._spans(section) for row in span]
        text = with_line_feeds("".join(self._lines[row] for row in rows))
        return re.sub(r"<!--(?:(?!<!--).)*?-->", "", text, flags=re.DOTALL).strip()

    def items(self, section: str) -> list[Item]:
        live = set(self._live_rows())
        starts = (r for span in self._spans(section) for r in span if r in live)
        return [self._item(row) for row in starts if _BULLET.match(self._lines[row])]

    def put(
        self, section: str, entry: TeamEntry, replaced: Sequence[Item], order: Callable[[TeamEntry], object]
    ) -> None:
        """Writes the entry over those that it replaces, or else before the first that sorts after it."""
        lines = entries.render(entry).split("\n")
        if replaced:
            self.remove(replaced)
            self._insert(replaced[0].lines.start, lines)
        elif items := self.items(section):
            later = (item.lines.start for item in items if str(order(item.entry)) > str(order(entry)))
            self._insert(next(later, items[-1].lines.stop), lines)
        elif spans := self._spans(section):
            filled = [row + 1 for row in spans[0] if self._lines[row].strip()]
            self._insert(max(filled, default=spans[0].start), ["", *lines])
        else:
            gap = [""] if self._lines else []
            self._insert(len(self._lines), [*gap, f"## {section}", "", *lines])

    def remove(self, items: Sequence[Item]) -> None:
        for item in reversed(items):
            del self._lines[item.lines.start : item.lines.stop]

    def _insert(self, row: int, lines: list[str]) -> None:
        if row and not self._lines[row - 1].endswith(("\n", "\r")):
            self._lines[row - 1] += self._line_end
        self._lines[row:row] = [line + self._line_end for line in lines]

    def _item(self, start: int) -> Item:
        """An item goes on over indented lines, and over blank ones between them."""
        stop = start + 1
        for row in range(stop, len(self._lines)):
            if self._lines[row].strip():
                if not self._lines[row].startswith(("  ", "\t")):
                    break
                stop = row + 1
        rest = (re.sub(r"^(?:  |\t)", "", line) for line in self._lines[start + 1 : stop])
        first = _BULLET.split(self._lines[start], maxsplit=1)[1]
        return Item(entries.parse(with_line_feeds(first + "".join(rest))), range(start, stop))

    def _spans(self, section: str) -> list[range]:
        """Returns the rows under each heading of that name, subheadings included."""
        found = ((row, _HEADING.match(self._lines[row])) for row in self._live_rows())
        headings = [(row, len(match[1]), _section_named(match[2])) for row, match in found if match]
        spans = []
        for position, (row, level, name) in enumerate(headings):
            if name == section:
                ends = (at for at, deep, other in headings[position + 1 :] if deep <= level or other)
                spans.append(range(row + 1, next(ends, len(self._lines))))
        return spans

    def _live_rows(self) -> list[int]:
        """Returns the rows outside code blocks and comments. One that is never closed hides nothing."""
        # A block's first row is no heading, and may be where an item starts.
        hidden = {row for rows, closed in markup.hidden_blocks(self._lines) if closed for row in rows[1:]}
        return [row for row in range(len(self._lines)) if row not in hidden]


def _section_named(heading: str) -> str | None:
    words = markup.heading_key(re.sub(r"\d", " ", heading))  # People number their headings.
    return next((name for name in _SECTIONS if words == name.casefold()), None)
