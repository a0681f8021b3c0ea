"""Every parser takes a `Source`, and gives entries and skips."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from backstory.formats.records import THIS_PROJECT, History, Links
from backstory.model import NOTHING, Chapter, Context, Note, Skip
from backstory.store.exchanges import Exchange


class Owner(NamedTuple):
    """A source that covers several projects describes an entry's project like this."""

    name: str
    root: str = ""
    remote: str = ""


class Pointer(NamedTuple):
    """Code that a source points at without quoting it: by lines or by a pattern, at a git `ref` if given."""

    path: str
    start_line: int = 0
    end_line: int = 0
    pattern: str = ""
    ref: str = ""


class SourceEntry(NamedTuple):
    value: Note | Chapter | Context | Exchange
    file: str
    where: str
    group: str = ""
    """This part of the file, such as a heading, holds it. A rewording is looked for there first."""
    owner: Owner | None = None
    pointer: Pointer | None = None
    history: History = ()
    links: Links = ()
    format: str = ""


Parsed = Iterator[SourceEntry | Skip]


class Source(NamedTuple):
    path: str
    """It has `/` between its parts."""
    text: str
    others: Mapping[str, str] = NOTHING
    """It holds the text of every file in this import, by path."""
    modified: float = 0.0
    fresh_since: float = 0.0
    """Working state from before this time is stale."""
    is_promoted: Callable[[str], bool] | None = None
    """This tells whether Backstory itself wrote a list item."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name.casefold()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.path).stem

    def beside(self, name: str) -> str:
        return (PurePosixPath(self.path).parent / name).as_posix()

    def where(self, place: int | str) -> str:
        """`place` is a line, or a key where the format has no lines to speak of."""
        return f"{self.path}:{place}"

    def skip(self, place: int | str, why: str) -> Skip:
        return Skip(self.where(place), why)

    def entry(
        self, value: Note | Chapter | Context | Exchange, place: int | str, group: str = ""
    ) -> SourceEntry:
        return SourceEntry(value, self.path, self.where(place), group)

    def note(self, text: str, place: int | str, group: str = "", **fields: Any) -> SourceEntry:
        defaults: dict[str, Any] = {"project": THIS_PROJECT, "source": ""}
        return self.entry(Note(text.strip(), **defaults | fields), place, group)


def as_text(value: object) -> str:
    """Reads a string or a number as text, and anything else as none."""
    return str(value).strip() if isinstance(value, str | int | float) and not isinstance(value, bool) else ""


def as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None or value == "" else [value]


def first_text(record: Mapping[str, Any], *names: str) -> str:
    return next((text for name in names if (text := as_text(record.get(name)))), "")


def texts(value: object) -> tuple[str, ...]:
    return tuple(text for item in as_list(value) if (text := as_text(item)))
