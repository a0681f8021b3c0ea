"""Lays blocks out in the eight sections, shedding by levels when they do not all fit."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import Enum, IntEnum
from typing import NamedTuple

from backstory.formats.text import plural

Measure = Callable[[str], int]


class Section(Enum):
    INTENT = "Primary Request and Intent"
    CONCEPTS = "Key Technical Concepts"
    FILES = "Files and Code Sections"
    ERRORS = "Errors and Fixes"
    SOLVING = "Problem Solving"
    MESSAGES = "All User Messages"
    TASKS = "Pending Tasks"
    CURRENT = "Current Work & Next Steps"


class Level(IntEnum):
    """The higher the level, the sooner it is shed."""

    LATEST_REQUEST = 0
    CORE = 1
    RECENT = 2
    WORK = 3
    EARLIER = 4
    NARRATIVE = 5
    TOOL_RESULTS = 6
    ROUTINE = 7


class Block(NamedTuple):
    section: Section
    noun: str
    """This is what to call it once it has been shed."""
    forms: tuple[tuple[Level, str], ...]
    """These are ever fuller wordings, each with the level at which it is kept."""


def whole(blocks: list[Block]) -> str:
    return _render(blocks, {index: block.forms[-1][1] for index, block in enumerate(blocks)})


def within(blocks: list[Block], budget: int, measure: Measure) -> str | None:
    """Returns the most that fits, or None if not even the headings and the latest request do."""
    if measure(text := whole(blocks)) <= budget:
        return text
    # How much room the account of what was shed needs is only known afterwards.
    room = budget - measure(_render([], {}))
    while room > 0:
        chosen = _choose(blocks, room, measure)
        text = _render(blocks, chosen)
        if any(p.forms[0][0] == Level.LATEST_REQUEST and i not in chosen for i, p in enumerate(blocks)):
            break
        if (excess := measure(text) - budget) <= 0:
            return text
        room = min(room, sum(measure(form + "\n\n") for form in chosen.values())) - excess
    return None


def truncated(text: str, budget: int, measure: Measure) -> str:
    mark = "\n[truncated]" if budget >= 2 * measure("\n[truncated]") else ""
    end = min(len(text), budget * 4)
    while end and (excess := measure(text[:end] + mark) - budget) > 0:
        end -= max(1, excess // 4)
    return text[:end] + mark


def _choose(blocks: list[Block], room: int, measure: Measure) -> dict[int, str]:
    """Fills the room level by level: short forms before full ones, and the newest first."""
    last = {block.section: index for index, block in enumerate(blocks)}
    offers = sorted(
        (level, step, last[block.section] - index, index, form)
        for index, block in enumerate(blocks)
        for step, (level, form) in enumerate(block.forms)
    )
    chosen: dict[int, str] = {}
    costs: Counter[int] = Counter()
    is_short_of_room = False
    for level, _, _, index, form in offers:
        if level == Level.ROUTINE and is_short_of_room:
            break
        cost = measure(form + "\n\n")
        if cost - costs[index] <= room:
            room -= cost - costs[index]
            chosen[index], costs[index] = form, cost
        elif level != Level.ROUTINE:
            is_short_of_room = True
    return chosen


def _render(blocks: list[Block], chosen: dict[int, str]) -> str:
    parts = []
    for section in Section:
        own = [index for index, block in enumerate(blocks) if block.section is section]
        kept = [chosen[index] for index in own if index in chosen]
        parts += [f"## {section.value}", _joined(kept) or ("Shed." if own else "None.")]
    dropped = _counted(p for i, p in enumerate(blocks) if i not in chosen)
    cut = _counted(p for i, p in enumerate(blocks) if i in chosen and chosen[i] != p.forms[-1][1])
    account = [f"{verb} to fit: {what}." for verb, what in (("Shed", dropped), ("Shortened", cut)) if what]
    return "\n\n".join([*parts, f"_{' '.join(account)}_"] if account else parts) + "\n"


def _joined(forms: list[str]) -> str:
    """List items of one line sit together; all else is a block of its own."""
    ends = ("\n" if form.startswith("- ") and "\n" not in form else "\n\n" for form in forms)
    return "".join(form + end for form, end in zip(forms, ends, strict=True)).rstrip("\n")


def _counted(blocks: Iterable[Block]) -> str:
    return ", ".join(plural(count, noun) for noun, count in Counter(p.noun for p in blocks).items())
