"""Merges a remote's records into the store, and says what the remote lacks.

Nothing is marked as sent: what to send follows from what the remote holds. So a push that failed, a new
remote and a restored backup all need no repair.
"""

from collections.abc import Iterable, Iterator

from backstory.features.memory import Memory
from backstory.features.sync import incoming, outgoing, wire
from backstory.features.sync.copies import Copies
from backstory.features.sync.note_merge import NoteMerge
from backstory.features.sync.outgoing import Item
from backstory.features.sync.projects import Matches
from backstory.features.sync.streams import Held, Streams
from backstory.features.sync.wire import Record
from backstory.store import notes, state, sync, turns
from backstory.store.notes import Wording
from backstory.store.sync import Key, Seen, Version

# A change comes after the version that it was made on, however far apart the machines' clocks are.
_INSTANT = 0.001
# These are replaced whole. A note is merged field by field.
_WHOLE = incoming.VERSIONED - {"note"}
_AT_ONCE = 50
_UNPAIRED = state.Key[tuple[list[str], list[str]]]("sync_unpaired", ([], []), "store")
"""These tombstones and notes are arriving, and have yet to be compared with those that were here."""


class Merge:
    """Use it inside `sync.alone`.

    It writes in turns, and others write between them. So it reads each thing again in the transaction that
    changes it, and notes its version there too. What a killed sync left undone, the next one does.
    """

    def __init__(self, memory: Memory, streams: Streams, matches: Matches) -> None:
        self._memory, self._store, self._streams = memory, memory.store, streams
        self._held = streams.by_key(matches)
        seen = sync.seen(memory.store)
        self._seen = {key: each for key, each in seen.items() if key.type in _WHOLE}
        self._notes = NoteMerge(memory, streams, self._held, seen)
        self._copies = Copies(memory, self._held, self._notes, matches.own_stream)

    def receive(self) -> list[Key]:
        """Returns what changed here."""
        self._version_changes()
        forgotten = {tombstone.id for tombstone in notes.tombstones(self._store)}
        burials = [key for key in self._held if key.type == "forgotten" and key.name not in forgotten]
        forgotten.update(key.name for key in burials)
        known = {note.id for note in sync.own_notes(self._store)}
        fresh = {key.name for key in self._held if key.type == "note"} - known - forgotten
        buried_before, fresh_before = self._memory.read(_UNPAIRED)
        arrived = {*buried_before, *(key.name for key in burials)}
        self._memory.write(_UNPAIRED, (sorted(arrived), sorted({*fresh, *fresh_before})))
        self._take_wordings()
        taken = [*self._notes.receive(forgotten), *self._take_versions()]
        self._take_wordings()
        self._notes.keep_overruled_wordings()
        buried = turns.those(self._store, burials, lambda key: self._bury(self._held[key][0]))
        self._copies.forget(arrived, known.difference(fresh_before))
        self._memory.write(_UNPAIRED, ([], []))
        self._copies.merge()
        return [*taken, *buried]

    def unsent(self) -> Iterator[Record]:
        items = self._version_changes()
        yield from self._notes.unsent()
        for key, (version, digest) in self._seen.items():
            is_due = key in items or (not digest and key in self._held and key.type in incoming.REMOVABLE)
            if is_due and all(held.version < version for held in self._held.get(key, ())):
                yield _record(key, version, items.get(key))
        for key, item in dict(outgoing.lasting(self._store)).items():
            if key not in self._held:
                if key.type == "forgotten":
                    item.value["spares"] = self._copies.spared(key.name)
                yield _record(key, Version(item.changed, ""), item)

    def _version_changes(self) -> dict[Key, Item]:
        """Gives a new version to all that was made, changed or removed here since the last look."""
        self._notes.stamp_changes()
        items = outgoing.replaced_whole(self._store)
        news = self._changes(items.keys() | self._seen.keys(), items)
        turns.each(self._store, news, lambda key: self._see({key: news[key]}))
        return items

    def _changes(self, keys: Iterable[Key], items: dict[Key, Item]) -> dict[Key, Seen]:
        news = {}
        for key in keys:
            item, before = items.get(key), self._seen.get(key, Seen(Version(0, ""), ""))
            if (digest := _digest(item)) == before.digest:
                continue
            if item or key.type in incoming.REMOVABLE:
                at = max(item.changed if item else 0, before.version.at + _INSTANT)
                news[key] = Seen(Version(at, digest), digest)
            else:
                news[key] = before._replace(digest="")
        return news

    def _see(self, news: dict[Key, Seen]) -> None:
        self._seen |= news
        sync.put_seen(self._store, news)

    def _is_news(self, key: Key, held: Held) -> bool:
        return held.project is not None and (key not in self._seen or held.version > self._seen[key].version)

    def _take_versions(self) -> list[Key]:
        due = [
            key
            for key, held in self._held.items()
            if key.type in _WHOLE and held and self._is_news(key, held[0])
        ]
        # A context comes before what belongs to it.
        due.sort(key=lambda key: (key.project, key.type != "context"))
        taken: list[Key] = []
        batches = (due[start : start + _AT_ONCE] for start in range(0, len(due), _AT_ONCE))
        turns.each(self._store, batches, lambda keys: taken.extend(self._take(keys)))
        return taken

    def _take(self, keys: list[Key]) -> list[Key]:
        self._see(self._changes(keys, outgoing.some(self._store, keys)))
        taken: dict[Key, Held] = {}
        for key in keys:
            versions = self._held[key]
            for held in list(versions):
                if held.project is None or not self._is_news(key, held):
                    break
                with self._streams.skipping(held.where):
                    if held.value is None:
                        incoming.remove(self._memory, key)
                    else:
                        incoming.put(self._memory, key, held.project, held.value)
                    taken[key] = held
                    break
                versions.remove(held)  # What cannot be read must not outrank what can.
        items = outgoing.some(self._store, taken)
        for key, held in taken.items():
            # What outlived its removal counts as changed since, and so goes back to the others.
            self._see({key: Seen(held.version, _digest(items.get(key)) if held.value else "")})
        return list(taken)

    def _take_wordings(self) -> None:
        known = dict(outgoing.lasting(self._store))
        due = [
            versions[0] for key, versions in self._held.items() if key.type == "wording" and key not in known
        ]
        turns.each(self._store, due, self._take_wording)

    def _take_wording(self, held: Held) -> None:
        with self._streams.skipping(held.where):
            read = wire.checked(wire.WordingValue, held.value)
            if notes.get(self._store, read.note):
                incoming.keep_wording(self._memory, read.note, Wording(read.at, read.text, read.why))

    def _bury(self, held: Held) -> bool:
        if held.project is not None:
            with self._streams.skipping(held.where):
                incoming.forget(self._memory, held.project, held.value)
                return True
        return False


def _digest(item: Item | None) -> str:
    return wire.digest([item.project, item.value]) if item else ""


def _record(key: Key, version: Version, item: Item | None) -> Record:
    project, value = (item.project, item.value) if item else (key.project, None)
    return Record(
        type=key.type, project=project, name=key.name, at=version.at, version=version.id, value=value
    )
