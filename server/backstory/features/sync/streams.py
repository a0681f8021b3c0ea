"""Reads all that a remote holds, as the versions of each thing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features.sync import wire
from backstory.features.sync.projects import Matches
from backstory.features.sync.wire import ProjectValue, Record
from backstory.formats.text import decode
from backstory.model import Json, Skip
from backstory.store.sync import Key, Version

_WITH_AN_ID = ("note", "chapter", "wording", "forgotten")


class Held(NamedTuple):
    version: Version
    project: str | None
    """This is its id here: empty for what is global, and None for a project that is not known here."""
    value: Json | None
    where: str
    stream: str = ""
    stamps: dict[str, wire.Stamp] | None = None
    into: str | None = None


class Streams:
    def __init__(self, files: Iterable[tuple[str, str, bytes]]) -> None:
        self.skipped: list[Skip] = []
        self.projects: list[tuple[str, ProjectValue]] = []
        self._records: list[tuple[str, Record, str]] = []
        for stream, name, content in files:
            for number, line in enumerate(decode(content).split("\n"), 1):
                if line.strip():
                    self._read(stream, line, f"streams/{stream}/{name}:{number}")

    def by_key(self, matches: Matches) -> dict[Key, list[Held]]:
        """Lists the newest version of each first."""
        found = defaultdict(list)
        for stream, record, where in self._records:
            project = record.project and matches.of(stream, record.project)
            if project or record.type in _WITH_AN_ID:
                key = Key(record.type, "" if record.type in _WITH_AN_ID else project or "", record.name)
                version = Version(record.at, record.version)
                found[key].append(
                    Held(version, project, record.value, where, stream, record.stamps, record.into)
                )
        return {key: sorted(held, key=lambda one: one.version, reverse=True) for key, held in found.items()}

    @contextmanager
    def skipping(self, where: str) -> Iterator[None]:
        """One bad record is reported, and spoils no other."""
        try:
            yield
        except Refusal as error:
            self.skipped.append(Skip(where, str(error)))

    def _read(self, stream: str, line: str, where: str) -> None:
        with self.skipping(where):
            record = wire.read(line)
            if record.type == "project":
                self.projects.append((stream, wire.checked(ProjectValue, record.value)))
            else:
                self._records.append((stream, record, where))
