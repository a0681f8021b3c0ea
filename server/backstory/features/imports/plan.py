"""Holds what an import is going to write, and makes its report."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from backstory.features.imports.readers.entries import Owner, SourceEntry
from backstory.formats.text import one_line, plural
from backstory.model import Chapter, Context, Json, Note, Project, Skip
from backstory.store.exchanges import Exchange

_PREVIEWED = 20


class Step(NamedTuple):
    value: Note | Chapter | Context | Exchange
    entry: SourceEntry
    before: Note | Chapter | Exchange | None = None
    """The step replaces this."""


@dataclass
class Plan:
    now: float
    taken_ids: set[str]
    skips: list[Skip]
    formats: list[str]
    projects: dict[Owner | None, Project]
    steps: list[Step] = field(default_factory=list)
    unchanged: int = 0
    ids: dict[str, str] = field(default_factory=dict)
    """Each id in the source leads to its id in the store."""

    def report(self) -> Json:
        added = Counter(type(step.value) for step in self.steps if step.before is None)
        counts = {"notes": added[Note], "chapters": added[Chapter], "contexts": added[Context]}
        counts["exchanges"] = added[Exchange]
        updated = len(self.steps) - added.total()
        said = [plural(count, name[:-1]) for name, count in counts.items() if count]
        said += [f"{updated} updated"] if updated else []
        texts = (step.value.text for step in self.steps if isinstance(step.value, Note))
        others = {self.projects[step.entry.owner] for step in self.steps} - {self.projects[None]}
        return {
            "imported": added[Note] + added[Chapter],
            "skipped": [skip._asdict() for skip in self.skips],
            **counts,
            "updated": updated,
            "unchanged": self.unchanged,
            "formats": self.formats,
            "other_projects": sorted(project.id for project in others),
            "summary": ", ".join(said) or "nothing new",
            "preview": [one_line(text, 200) for _, text in zip(range(_PREVIEWED), texts, strict=False)],
        }
