"""Finds the last few edits in the code as it is now."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from backstory.features.anchors.locate import Buffers, Locator
from backstory.features.book.situation import LastEdit
from backstory.features.memory import Memory
from backstory.formats.times import from_iso
from backstory.store import events
from backstory.workspace.git import branch_of_work

_MOST_EDITS, _MOST_EVENTS, _MOST_ROWS, _WIDEST = 5, 400, 9, 200
_NEAR = 3


class Row(NamedTuple):
    number: int
    text: str
    is_edited: bool


class Edit(NamedTuple):
    path: str
    line: int
    at: float
    rows: list[Row]


class _Spot(NamedTuple):
    path: str
    lines: set[int]
    at: float


def in_order(memory: Memory, latest: list[LastEdit], buffers: Buffers) -> list[Edit]:
    """The oldest comes first. `latest` names the files of the work at hand, with the last line of each."""
    locator = Locator(memory, buffers)
    texts = {each["path"]: lines for each in latest if (lines := locator.lines(each["path"]))}
    seen = [
        _Spot(each["path"], {each["line"]}, from_iso(each["at"]))
        for each in latest
        if 0 < each["line"] <= len(texts.get(each["path"], ()))
    ]
    spots: list[_Spot] = []
    for spot in sorted([*seen, *_written(memory, texts)], key=lambda each: -each.at):
        if same := next((each for each in spots if _is_near(each, spot)), None):
            same.lines.update(spot.lines)
        elif len(spots) < _MOST_EDITS:
            spots.append(spot)
    return [_edit(memory, spot, texts[spot.path]) for spot in reversed(spots)]


def _written(memory: Memory, texts: dict[str, Sequence[str]]) -> Iterator[_Spot]:
    """Later edits move lines, so what an edit wrote is looked for. What is there no more is left out."""
    store, branch = memory.store, branch_of_work(memory.checkout.git_dir)
    recent = events.up_to(
        store, memory.checkout.id, events.last_id(store), _MOST_EVENTS, ["edit", "file_saved"]
    )
    typed: dict[str, float] = {}
    found: list[_Spot] = []
    for event in recent:
        if event.path not in texts or event.branch not in ("", branch):
            continue
        if event.kind == "edit":
            typed[event.path] = event.at
        for is_added, rows in groupby(
            str(event.data.get("diff", "")).split("\n"), lambda row: row[:1] == "+"
        ):
            if is_added and (lines := _only_place(texts[event.path], [row[1:] for row in rows])):
                found.append(_Spot(event.path, lines, int(typed.get(event.path, event.at))))
    return reversed(found)


def _only_place(lines: Sequence[str], added: list[str]) -> set[int]:
    written = [at for at, row in enumerate(added) if row.strip()]
    block = added[written[0] : written[-1] + 1] if written else []
    starts = [
        at
        for at, row in enumerate(lines)
        if [row] == block[:1] and list(lines[at : at + len(block)]) == block
    ]
    return set(range(starts[0] + 1, starts[0] + len(block) + 1)) if len(starts) == 1 else set()


def _is_near(one: _Spot, other: _Spot) -> bool:
    gap = max(min(one.lines) - max(other.lines), min(other.lines) - max(one.lines))
    return one.path == other.path and gap <= _NEAR


def _edit(memory: Memory, spot: _Spot, lines: Sequence[str]) -> Edit:
    # After Enter the cursor rests on an empty line, which is no edit to show.
    if filled := [number for number in spot.lines if lines[number - 1].strip()]:
        spot = spot._replace(lines={each for each in spot.lines if min(filled) <= each <= max(filled)})
    first = max(1, min(spot.lines) - 1)
    shown = range(first, min(len(lines), max(spot.lines) + 1, first + _MOST_ROWS - 1) + 1)
    rows = [
        Row(number, memory.store.redact(lines[number - 1][:_WIDEST]), number in spot.lines)
        for number in shown
        if number in spot.lines or lines[number - 1].strip() or min(spot.lines) < number < max(spot.lines)
    ]
    flush = dedent("\n".join(row.text for row in rows)).split("\n")
    rows = [row._replace(text=text) for row, text in zip(rows, flush, strict=False)]
    return Edit(spot.path, min(spot.lines), spot.at, rows)
