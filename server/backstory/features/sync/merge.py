"""Merges a remote's records into the store, and says what the remote lacks.

Nothing is marked as sent: what to send follows from what the remote holds. So a push that failed, a new
remote and a restored backup all need no repair.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from backstory.errors import Refusal
from backstory.features import global_notes
from backstory.features.memory import Memory
from backstory.features.sync import incoming, outgoing, wire
from backstory.features.sync.outgoing import Item
from backstory.features.sync.projects import Matches
from backstory.features.sync.wire import ProjectValue, Record
from backstory.formats.text import decode
from backstory.model import Json, Skip
from backstory.rules.identity import text_digest
from backstory.store import notes, sync
from backstory.store.notes import Wording
from backstory.store.sync import Key, Seen, Version

_WITH_AN_ID = ("note", "chapter", "wording", "forgotten")


class Held(NamedTuple):
    version: Version
    project: str | None
    """This is its id here: empty for what is global, and None for a project that is not known here."""
    value: Json | None
    where: str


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
                found[key].append(Held(Version(record.at, record.version), project, record.value, where))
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


# A change comes after the version that it was made on, however far apart the machines' clocks are.
_INSTANT = 0.001


class Merge:
    """Use it inside one transaction."""

    def __init__(self, memory: Memory, streams: Streams, matches: Matches) -> None:
        self._memory, self._store, self._streams = memory, memory.store, streams
        self._held = streams.by_key(matches)
        self._seen = sync.seen(memory.store)

    def receive(self) -> list[Key]:
        """Returns what changed here."""
        self._version_changes()
        forgotten = {tombstone.id for tombstone in notes.tombstones(self._store)}
        burials = [key for key in self._held if key.type == "forgotten" and key.name not in forgotten]
        forgotten.update(key.name for key in burials)
        self._take_wordings()
        taken = self._take_versions(forgotten)
        self._take_wordings()
        self._keep_overruled_wordings()
        buried = [key for key in burials if self._bury(self._held[key][0])]
        if taken:
            self._merge_copies()
        return [*taken, *buried]

    def unsent(self) -> Iterator[Record]:
        items = self._version_changes()
        for key, (version, digest) in self._seen.items():
            is_due = key in items or (not digest and key in self._held and key.type in incoming.REMOVABLE)
            if is_due and all(held.version < version for held in self._held.get(key, ())):
                yield _record(key, version, items.get(key))
        for key, item in dict(outgoing.lasting(self._store)).items():
            if key not in self._held:
                yield _record(key, Version(item.changed, ""), item)

    def _version_changes(self) -> dict[Key, Item]:
        """Gives a new version to all that was made, changed or removed here since the last look."""
        items, news = outgoing.changing(self._store), {}
        for key in items.keys() | self._seen.keys():
            item, before = items.get(key), self._seen.get(key, Seen(Version(0, ""), ""))
            if (digest := _digest(item)) == before.digest:
                continue
            if item or key.type in incoming.REMOVABLE:
                at = max(item.changed if item else 0, before.version.at + _INSTANT)
                news[key] = Seen(Version(at, digest), digest)
            else:
                news[key] = before._replace(digest="")
        self._seen |= news
        sync.put_seen(self._store, news)
        return items

    def _take_versions(self, forgotten: set[str]) -> list[Key]:
        taken: dict[Key, Held] = {}
        for key, versions in self._held.items():
            if key.type not in incoming.VERSIONED or (key.type == "note" and key.name in forgotten):
                continue
            for held in list(versions):
                if held.project is None or (key in self._seen and held.version <= self._seen[key].version):
                    break
                with self._streams.skipping(held.where):
                    if held.value is None:
                        incoming.remove(self._memory, key)
                    else:
                        incoming.put(self._memory, key, held.project, held.value)
                    taken[key] = held
                    break
                versions.remove(held)  # What cannot be read must not outrank what can.
        items = outgoing.changing(self._store) if taken else {}
        for key, held in taken.items():
            # What outlived its removal counts as changed since, and so goes back to the others.
            self._seen[key] = Seen(held.version, _digest(items.get(key)) if held.value else "")
        sync.put_seen(self._store, {key: self._seen[key] for key in taken})
        return list(taken)

    def _take_wordings(self) -> None:
        known = dict(outgoing.lasting(self._store))
        for key, versions in self._held.items():
            if key.type == "wording" and key not in known:
                with self._streams.skipping(versions[0].where):
                    read = wire.checked(wire.WordingValue, versions[0].value)
                    if notes.get(self._store, read.note):
                        incoming.keep_wording(self._memory, read.note, Wording(read.at, read.text, read.why))

    def _keep_overruled_wordings(self) -> None:
        """Keeps the words of the versions that lost to the one that is here."""
        for key, versions in self._held.items():
            newest = self._seen[key].version if key.type == "note" and key in self._seen else None
            for held in (held for held in versions if newest and held.version < newest):
                text, note = (held.value or {}).get("text"), notes.get(self._store, key.name)
                if note and isinstance(text, str) and self._store.redact(text).strip() not in ("", note.text):
                    incoming.keep_wording(
                        self._memory, note.id, Wording(note.updated, text, incoming.OVERRULED)
                    )

    def _bury(self, held: Held) -> bool:
        if held.project is not None:
            with self._streams.skipping(held.where):
                incoming.forget(self._memory, held.project, held.value)
                return True
        return False

    def _merge_copies(self) -> None:
        """Two machines can each have noted the same thing. Every machine keeps the same one of them.

        A copy is removed, so its code must be the very same, which is stricter than `rules.same_note`.
        """
        copies = defaultdict(list)
        for note in sorted(sync.own_notes(self._store), key=lambda note: note.id):
            if note.status == "current":
                copies[note.project, text_digest(note.text), note.anchor and note.anchor[:4]].append(note)
        for first, *others in copies.values():
            global_notes.merge_copies(self._memory, first, others)


def _digest(item: Item | None) -> str:
    return wire.digest([item.project, item.value]) if item else ""


def _record(key: Key, version: Version, item: Item | None) -> Record:
    project, value = (item.project, item.value) if item else (key.project, None)
    return Record(
        type=key.type, project=project, name=key.name, at=version.at, version=version.id, value=value
    )
