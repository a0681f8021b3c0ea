"""Two machines can each make the same note, under two ids. What is done to one copy holds for both."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from backstory.errors import Refusal
from backstory.features import forgetting, global_notes
from backstory.features.memory import Memory
from backstory.features.sync import incoming, wire
from backstory.features.sync.note_merge import NoteMerge
from backstory.features.sync.streams import Held
from backstory.model import Note
from backstory.rules.identity import text_digest
from backstory.store import notes, sync, turns
from backstory.store.notes import Tombstone, Wording
from backstory.store.sync import Key


class Copies:
    def __init__(
        self, memory: Memory, held: dict[Key, list[Held]], merge: NoteMerge, own_stream: str
    ) -> None:
        self._memory, self._store, self._held = memory, memory.store, held
        self._merge, self._own_stream = merge, own_stream

    def forget(self, arrived: set[str], known: set[str]) -> None:
        """Takes the tombstones that have just arrived, and the notes that were here before this sync."""
        tombstones, by_words = notes.tombstones(self._store), _by_words(sync.own_notes(self._store))
        doomed = []
        for tombstone in tombstones:
            for note in _copies_of(tombstone, by_words):
                is_new_pair = tombstone.id in arrived or note.id not in known
                if is_new_pair and not self._is_spared(tombstone, note):
                    doomed.append((note.id, tombstone.at))
        links = self._merge.merged_into
        forgotten = {_followed(tombstone.id, links): tombstone.at for tombstone in tombstones}
        for name in {*links, *links.values()}:
            if (kept := _followed(name, links)) in forgotten:
                doomed.append((name, forgotten[kept]))
        turns.each(self._store, doomed, lambda each: self._erase(*each))

    def spared(self, forgotten: str) -> list[str]:
        """Lists the notes with a forgotten one's words that this store has, and so means to keep."""
        tombstones, by_words = self._after_merging
        return sorted(note.id for note in _copies_of(tombstones[forgotten], by_words))

    def merge(self) -> None:
        """Every machine keeps the same one of the copies."""
        links = self._merge.merged_into
        turns.each(self._store, sorted(links), lambda name: self._join(_followed(name, links), name))
        for find in (self._imported_twice, self._said_twice):
            turns.each(self._store, find(), self._join_all)
        self._mend_successors()

    @cached_property
    def _after_merging(self) -> tuple[dict[str, Tombstone], dict[str, list[Note]]]:
        return {each.id: each for each in notes.tombstones(self._store)}, _by_words(
            sync.own_notes(self._store)
        )

    def _is_spared(self, tombstone: Tombstone, note: Note) -> bool:
        writers = {held.stream for held in self._held.get(Key("note", "", note.id), ())}
        for held in self._held.get(Key("forgotten", "", tombstone.id), ()):
            with suppress(Refusal):
                spares = wire.checked(wire.TombstoneValue, held.value).spares
                # The first release does not say what it kept.
                if note.id in spares if spares is not None else held.stream in writers or not _is_found(note):
                    return True
        return False

    def _erase(self, name: str, at: float) -> None:
        if (note := notes.get(self._store, name)) and not note.is_team:
            forgetting.erase(self._memory, note, at)

    def _imported_twice(self) -> list[list[Note]]:
        imported = defaultdict(list)
        for note in sorted(sync.own_notes(self._store), key=lambda note: note.id):
            if words := _imported_words(note.origin):
                imported[note.project, words, note.anchor and note.anchor[:4]].append(note)
        # One machine that has imported the same words twice has its reasons.
        return [group for group in imported.values() if len(set(map(self._maker, group))) == len(group) > 1]

    def _said_twice(self) -> list[list[Note]]:
        """A copy is removed, so its code must be the very same, which is stricter than `rules.same_note`."""
        said = defaultdict(list)
        for note in sorted(sync.own_notes(self._store), key=lambda note: note.id):
            if note.status == "current":
                said[note.project, text_digest(note.text), note.anchor and note.anchor[:4]].append(note)
        return [group for group in said.values() if len(group) > 1]

    def _join_all(self, group: list[Note]) -> None:
        """If one was reworded since they were compared, the next sync compares them again."""
        if all((now := notes.get(self._store, note.id)) and now.text == note.text for note in group):
            for other in group[1:]:
                self._join(group[0].id, other.id)

    def _maker(self, note: Note) -> str:
        versions = self._held.get(Key("note", "", note.id))
        return versions[-1].stream if versions else self._own_stream

    def _join(self, kept_id: str, copy_id: str) -> None:
        memory, store = self._memory, self._store
        kept, copy = notes.get(store, kept_id), notes.get(store, copy_id)
        if not (kept and copy) or kept.id == copy.id or kept.is_team or copy.is_team:
            return
        joined = kept._replace(updated=max(kept.updated, copy.updated)).with_extra(
            {**copy.extra, **kept.extra}
        )
        if copy.text != kept.text:
            is_past = copy.text in (wording.text for wording in notes.wordings(store, kept.id))
            is_later = incoming.worded_at(memory, copy.id) > incoming.worded_at(memory, kept.id)
            winner, loser = (copy, kept) if is_later and not is_past else (kept, copy)
            incoming.keep_wording(memory, kept.id, Wording(joined.updated, loser.text, incoming.OVERRULED))
            joined = joined._replace(text=winner.text)
        if kept.superseded_by == copy.id or (kept.status == "current" and copy.superseded_by != kept.id):
            joined = joined._replace(status=copy.status, superseded_by=copy.superseded_by)
        if copy.project is None:
            joined = joined._replace(project=None, anchor=None)
        global_notes.merge_copies(memory, joined if joined == kept else notes.update(store, joined), [copy])
        self._merge.mark_as_copy(copy.id, kept.id)

    def _mend_successors(self) -> None:
        """A successor may have been a copy. Of notes that machines replaced by each other, one stays."""
        links, here = self._merge.merged_into, {note.id: note for note in sync.own_notes(self._store)}
        successors = {}
        for name, note in here.items():
            if successor := note.superseded_by:
                successors[name] = successor if successor in here else _followed(successor, links)
        mended = []
        for name, successor in sorted(successors.items()):
            if successors.get(_followed(name, successors)) == name:
                del successors[name]
                mended.append(here[name]._replace(status="current", superseded_by=None))
            elif successor != here[name].superseded_by:
                mended.append(here[name]._replace(superseded_by=successor))

        def mend(note: Note) -> None:
            if notes.get(self._store, note.id) == here[note.id]:
                notes.update(self._store, note)

        turns.each(self._store, mended, mend)


def _followed(name: str, links: dict[str, str]) -> str:
    """Returns where the links end, or the last step before they come round."""
    seen = {name}
    while name in links and links[name] not in seen:
        seen.add(name := links[name])
    return name


def _is_found(note: Note) -> bool:
    """Says whether it was imported or gathered, which never brings a forgotten note back."""
    return note.is_automatic or bool(_imported_words(note.origin))


def _imported_words(origin: str | None) -> str | None:
    """An imported note's origin ends with the digest of what its file said, however it was edited since."""
    place, _, digest = (origin or "").rpartition(":")
    return digest if "#" in place and len(digest) == len(text_digest("")) else None


def _by_words(found: list[Note]) -> dict[str, list[Note]]:
    index = defaultdict(list)
    for note in found:
        for digest in {text_digest(note.text), _imported_words(note.origin) or ""} - {""}:
            index[digest].append(note)
    return index


def _copies_of(tombstone: Tombstone, by_words: dict[str, list[Note]]) -> list[Note]:
    """A person's note counts only if it is on no code, and was last touched before the forgetting."""
    digests = {tombstone.digest, _imported_words(tombstone.origin) or ""}
    alike = {note.id: note for digest in digests for note in by_words.get(digest, ())}
    return [
        note
        for note in alike.values()
        if note.project == tombstone.project
        and (
            note.is_automatic
            or _imported_words(note.origin) in digests
            or (not note.anchor and max(note.created, note.updated) < tombstone.at)
        )
    ]
