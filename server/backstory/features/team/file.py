"""`.memory.md` as lines, so that one item can change while every other byte stays."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features.team import entries, keep_lines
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

<!-- Reword or delete entries freely, but leave the "keep" lines: they let branches merge. -->

## Bootstrap Context

<!-- What you write in this section opens every brief. -->

## Semantic Memory

## Episodic Memory

## Session Snapshots

## Recent Context
"""

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_SPACE = r"[^\S\r\n]"
_HEADING = re.compile(rf"{_SPACE}?(#{{1,6}}){_SPACE}+(.*)")
_BULLET = re.compile(rf"{_SPACE}{{0,3}}{markup.LIST_MARK}{_SPACE}+")
_INDENT = re.compile(rf"\t|{_SPACE}{{2}}")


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
        live, details = set(self._live_rows()), self._details()
        found: list[Item] = []
        for row in (row for span in self._spans(section) for row in span if row in live):
            if _BULLET.match(self._lines[row]) and not (found and row in found[-1].lines):
                entry, lines = self._item(row)
                for at in self._detail_rows(entry, lines, details):
                    entry = entries.with_details(entry, details[at])
                found.append(Item(entry, lines))
        return found

    def put(self, section: str, entry: TeamEntry, replaced: Sequence[Item], *, last: bool = False) -> None:
        """Writes the entry over those that it replaces, or else where it touches no other."""
        lines = [*entries.render(entry).split("\n"), *entries.render_details(entry)]
        if replaced:
            dropped = self._rows_of([*replaced, Item(entry, range(0))])
            self._drop(dropped)
            start = replaced[0].lines.start
            self._insert(start - sum(row < start for row in dropped), lines)
            return
        self._drop(self._rows_of([Item(entry, range(0))]))
        lines = keep_lines.around(lines, self._lines)
        if not (spans := self._spans(section)):
            self._insert(len(self._lines), [*([""] if self._lines else []), f"## {section}", *lines])
            return
        live = {*self._live_rows(), len(self._lines)}
        gaps = [row for row in keep_lines.gaps(self._lines, spans[0]) if row in live] or [spans[0].stop]
        row = gaps[-1] if last else keep_lines.chosen(self._lines, gaps, entry.id)
        self._insert(row, [*lines, ""] if row == spans[0].stop < len(self._lines) else lines)

    def remove(self, items: Sequence[Item]) -> None:
        """Takes the lines around them too, and so is only for entries that may come back in a merge."""
        edges = {row for _, lines in items for row in (lines.start - 1, lines.stop)}
        self._drop(self._rows_of(items) | set(filter(self._is_keep, edges)))

    def unguarded(self) -> list[Item]:
        """Lists the entries that touch another, or a place where another may be added."""
        details = self._details()
        return [
            item
            for item in sorted(self.items(SEMANTIC) + self.items(EPISODIC), key=lambda item: item.lines.start)
            if not (self._is_keep(item.lines.start - 1) and self._is_keep(_end(item, details)))
        ]

    def guard(self) -> None:
        """Puts keep lines around the entries that have none."""
        details = self._details()
        for item in reversed(self.unguarded()):
            line, *_ = keep_lines.around([f"{item.lines.start} {item.entry.text}"], [])
            self._insert(_end(item, details), [line])
            self._insert(item.lines.start, [line])

    def _is_keep(self, row: int) -> bool:
        return 0 <= row < len(self._lines) and keep_lines.is_keep(self._lines[row])

    def _details(self) -> dict[int, entries.Details]:
        found = ((row, entries.parse_details(self._lines[row])) for row in self._live_rows())
        return {row: details for row, details in found if details and not _INDENT.match(self._lines[row])}

    def _detail_rows(self, entry: TeamEntry, lines: range, details: dict[int, entries.Details]) -> list[int]:
        below = range(lines.stop, _end(Item(entry, lines), details) if lines else 0)
        return [row for row, each in details.items() if (each.id == entry.id if each.id else row in below)]

    def _rows_of(self, items: Sequence[Item]) -> set[int]:
        details = self._details()
        return {row for item in items for row in (*item.lines, *self._detail_rows(*item, details))}

    def _drop(self, rows: set[int]) -> None:
        self._lines = [line for row, line in enumerate(self._lines) if row not in rows]

    def _insert(self, row: int, lines: list[str]) -> None:
        if row and not self._lines[row - 1].endswith(("\n", "\r")):
            self._lines[row - 1] += self._line_end
        self._lines[row:row] = [line + self._line_end for line in lines]

    def _item(self, start: int) -> Item:
        """An item goes on over indented lines, and over blank ones between them."""
        stop = start + 1
        margin = len(self._lines[start]) - len(self._lines[start].lstrip())
        margin *= margin > 1
        for row in range(stop, len(self._lines)):
            if self._lines[row].strip():
                if self._lines[row][:margin].strip() or not _INDENT.match(self._lines[row], margin):
                    break
                stop = row + 1
        rest = (
            re.sub(f"^{_SPACE}{{0,{margin}}}(?:{_INDENT.pattern})", "", line)
            for line in self._lines[start + 1 : stop]
        )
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


def _end(item: Item, details: dict[int, entries.Details]) -> int:
    """Returns the row after the item and the details right below it."""
    row = item.lines.stop
    while row in details:
        row += 1
    return row


def _section_named(heading: str) -> str | None:
    words = markup.heading_key(re.sub(r"\d", " ", heading))  # People number their headings.
    return next((name for name in _SECTIONS if words == name.casefold()), None)
