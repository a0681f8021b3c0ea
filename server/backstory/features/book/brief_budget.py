"""Fits the brief into its budget. It cuts between entries, and counts what it leaves out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from backstory.formats.agent_text import size
from backstory.formats.injected import BRIEF_TITLE
from backstory.formats.text import count_tokens, plural

# Under a small budget a section's share would not hold one line.
_FEWEST_TOKENS = 45


class BriefEntry(NamedTuple):
    text: str
    note_id: str = ""
    shorter: str = ""
    """Stands in for an entry that must be there and does not fit."""


class BriefSection(NamedTuple):
    heading: str
    entries: Sequence[BriefEntry]
    share: float
    """It may take this share of the budget before the later sections have had their turn."""
    most: float = 1.0
    """It may take this share after that."""
    is_essential: bool = False
    """Essential sections have both their turns before the others have one."""


class Budget(NamedTuple):
    tokens: int
    bytes: int | None = None

    def share(self, text: str) -> float:
        """Returns the part of the budget that a line takes."""
        line = text + "\n"
        return max(count_tokens(line) / self.tokens, (size(line) - 2) / self.bytes if self.bytes else 0.0)


def fitted(sections: Sequence[BriefSection], budget: Budget, footer: Callable[[set[str]], str]) -> str:
    """`footer` says what is left out, given the ids of the notes that are shown."""
    page = _Page(budget, 1 - budget.share(BRIEF_TITLE) - budget.share(f"\n{footer(set())}''"))
    if page.room < 0:
        return next(
            (t for t in (f"{BRIEF_TITLE}\n(no room)\n", f"{BRIEF_TITLE}\n") if budget.share(t) <= 1), ""
        )
    for is_essential in (True, False):
        group = [section for section in sections if section.is_essential == is_essential]
        for section, share in [
            *((each, each.share) for each in group),
            *((each, each.most) for each in group),
        ]:
            for shortened in (False, True):
                page.fill(section, max(share, _FEWEST_TOKENS / budget.tokens), shortened=shortened)
    parts = [BRIEF_TITLE, *(page.text_of(section) for section in sections), footer(page.notes)]
    return "\n\n".join(filter(None, parts)) + "\n"


def left_out(notes: int, critical: int, tasks: int) -> str:
    among = [f"{critical} critical"] if critical > 0 else []
    among += [plural(tasks, "open task")] if tasks > 0 else []
    details = f" ({', '.join(among)})" if among else ""
    return f"_Left out: {plural(notes, 'note')}{details}. Use recall._" if notes > 0 else ""


class _Page:
    def __init__(self, budget: Budget, room: float) -> None:
        self.budget = budget
        self.room = room
        self.notes: set[str] = set()
        self._chosen: dict[str, dict[int, str]] = {}
        self._used: dict[str, float] = {}

    def fill(self, section: BriefSection, share: float, *, shortened: bool) -> None:
        chosen = self._chosen.setdefault(section.heading, {})
        for number, entry in enumerate(section.entries):
            text = entry.shorter if shortened else entry.text
            if not text or number in chosen or entry.note_id in self.notes:
                continue
            used = self._used.get(section.heading, 0.0)
            cost = self.budget.share(text if chosen else f"\n## {section.heading}\n{text}")
            if cost <= min(self.room, share - used):
                chosen[number] = text
                self.notes.update(filter(None, [entry.note_id]))
                self._used[section.heading] = used + cost
                self.room -= cost

    def text_of(self, section: BriefSection) -> str:
        chosen = self._chosen[section.heading]
        return "\n".join([f"## {section.heading}", *(chosen[n] for n in sorted(chosen))]) if chosen else ""
