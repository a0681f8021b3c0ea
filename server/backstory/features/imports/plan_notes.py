"""Decides for each imported note whether it is new, known, reworded or forgotten. It writes nothing."""

import os
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from rapidfuzz import fuzz, process

from backstory.config import NOTE_BYTES
from backstory.features.imports.plan import Plan, Step
from backstory.features.imports.readers.entries import SourceEntry
from backstory.features.memory import Memory
from backstory.formats.records import is_complete
from backstory.formats.text import with_line_feeds
from backstory.model import Note, Skip
from backstory.rules import same_note
from backstory.rules.identity import context_name, text_digest
from backstory.rules.rewordings import LEAST_SCORE
from backstory.store import imports, notes

_ALIKE_ELSEWHERE = 85
_COMPARED_CHARACTERS = 600
_MOST_COMPARISONS = 4_000_000


class GroupedText(NamedTuple):
    group: str
    """It lies under this heading, entity or id, which is empty where the file is one long list."""
    text: str


def rewordings(new: list[GroupedText], gone: list[GroupedText], some_stayed: bool) -> dict[int, int]:
    """Returns the index in `gone` for each index in `new` that replaces one.

    In doubt an entry is a new one.
    """
    groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, passages in enumerate((new, gone)):
        for index, passage in enumerate(passages):
            groups[passage.group][side].append(index)
    # A plain list of which nothing stayed is another batch under the same name.
    if not some_stayed and len(groups[""][1]) > 1:
        del groups[""]
    pairs: dict[int, int] = {}
    for group, (arrived, left) in groups.items():
        # A forgotten entry has no text left to compare.
        if len(arrived) == len(left) == 1 and (group or not gone[left[0]].text):
            pairs[arrived[0]] = left[0]
        else:
            pairs |= _most_alike(new, gone, arrived, left, LEAST_SCORE)
    taken = set(pairs.values())
    arrived = [index for index, passage in enumerate(new) if passage.group and index not in pairs]
    left = [index for index, passage in enumerate(gone) if passage.group and index not in taken]
    return pairs | _most_alike(new, gone, arrived, left, _ALIKE_ELSEWHERE)


def _most_alike(
    new: list[GroupedText], gone: list[GroupedText], arrived: list[int], left: list[int], least: int
) -> dict[int, int]:
    if not 0 < len(arrived) * len(left) <= _MOST_COMPARISONS:
        return {}
    texts = {index: gone[index].text[:_COMPARED_CHARACTERS] for index in left}
    scored = [
        (-score, index, other)
        for index in arrived
        for _, score, other in process.extract(
            new[index].text[:_COMPARED_CHARACTERS], texts, scorer=fuzz.ratio, score_cutoff=least, limit=3
        )
    ]
    pairs: dict[int, int] = {}
    for _, index, other in sorted(scored):
        if index not in pairs and texts.pop(other, None) is not None:
            pairs[index] = other
    return pairs


_USABLE_ID = re.compile(r"[a-z0-9][a-z0-9_.:-]{3,63}")
_ORIGIN = re.compile(r"(.*)#([0-9a-f]{8}|):([0-9a-f]{8}):([0-9a-f]{24})", re.DOTALL)


class Origin(NamedTuple):
    """Records what the source said at the import. It outlives a forgotten note, so it holds digests."""

    file: str
    group: str
    fields: str
    text: str

    def __str__(self) -> str:
        return f"{self.file}#{self.group}:{self.fields}:{self.text}"


class Arrival(NamedTuple):
    note: Note
    entry: SourceEntry
    origin: Origin


class Earlier(NamedTuple):
    note: Note | None
    """None once it is forgotten."""
    origin: Origin


class NotePlanner:
    def __init__(self, memory: Memory, project: str, plan: Plan) -> None:
        self._memory, self._project, self._plan = memory, project, plan
        stored = imports.all_notes(memory.store, project)
        tombstones = [mark for mark in notes.tombstones(memory.store) if mark.project in (project, None)]
        earlier = [Earlier(note, origin) for note in stored if (origin := _origin(note.origin))]
        earlier += [Earlier(None, origin) for mark in tombstones if (origin := _origin(mark.origin))]
        self._by_id = {note.id: note for note in stored}
        self._by_file: dict[str, list[Earlier]] = defaultdict(list)
        self._by_text: dict[str, list[Note]] = defaultdict(list)
        self._forgotten = {key for mark in tombstones for key in (mark.id, mark.digest)}
        for note in stored:
            self._by_text[text_digest(note.text)].append(note)
        for old in earlier:
            self._by_file[old.origin.file].append(old)
            if old.note:
                self._by_text[old.origin.text].append(old.note)
            else:
                self._forgotten.add(old.origin.text)

    def plan(self, entries: list[tuple[Note, SourceEntry]]) -> None:
        arrivals = self._arrivals(entries)
        said = Counter(arrival.origin.text for arrival in arrivals)
        fresh: dict[str, list[int]] = defaultdict(list)
        steps: dict[int, Step] = {}
        for index, arrival in enumerate(arrivals):
            if self._is_forgotten(arrival):
                self._plan.skips.append(Skip(arrival.entry.where, "it was forgotten"))
            elif not (old := self._same(arrival, is_alone=said[arrival.origin.text] == 1)):
                fresh[arrival.origin.file].append(index)
            elif update := self._update(arrival, old, is_alone=said[arrival.origin.text] == 1):
                steps[index] = update
            else:
                self._plan.unchanged += 1
                self._plan.ids[arrival.note.id] = old.id
        for file, indexes in fresh.items():
            steps |= self._new_or_reworded(file, {index: arrivals[index] for index in indexes}, said)
        self._plan.steps += (steps[index] for index in sorted(steps))

    def _arrivals(self, entries: list[tuple[Note, SourceEntry]]) -> list[Arrival]:
        """Cleans the entries as the store will keep them, and drops repeats."""
        redact = self._memory.store.redact
        files = {file: redact(file) for file in {entry.file for _, entry in entries}}
        unique: dict[object, Arrival] = {}
        for note, entry in entries:
            text = redact(with_line_feeds(note.text)).strip()
            if not text or len(text.encode()) > NOTE_BYTES:
                why = f"a note holds at most {NOTE_BYTES:,} bytes" if text else "it has no text to keep"
                self._plan.skips.append(Skip(entry.where, why))
                continue
            context = context_name(redact(note.context or "")) or None
            note = note._replace(
                text=text, context=context, project=None if note.project is None else self._project
            )
            fields = text_digest(repr((note.kind, context, note.critical, note.status, entry.pointer)))
            group = entry.group and text_digest(entry.group)[:8]
            origin = Origin(files[entry.file], group, fields[:8], text_digest(text))
            key = note.id if is_complete(note) else (origin.text, _spot(note, entry))
            self._plan.unchanged += key in unique
            unique.setdefault(key, Arrival(note, entry, origin))
        return list(unique.values())

    def _is_forgotten(self, arrival: Arrival) -> bool:
        """A note that was remembered again since is not forgotten."""
        was_this_note = is_complete(arrival.note) and arrival.note.id in self._forgotten
        return (
            was_this_note or arrival.origin.text in self._forgotten
        ) and arrival.origin.text not in self._by_text

    def _same(self, arrival: Arrival, is_alone: bool) -> Note | None:
        note, entry, origin = arrival
        if is_complete(note) and note.id in self._by_id:
            return self._by_id[note.id]
        # The same words are one note, unless they were put on two different pieces of code.
        # Lines shift, so they tell two notes apart only where the source says the words twice.
        spot = _spot(note, entry)
        twins = self._by_text.get(origin.text, [])
        from_this_file = [old for old in twins if (old.origin or "").startswith(f"{origin.file}#")]
        from_this_file.sort(key=lambda old: old.origin != str(origin))
        return next(
            iter(from_this_file + [old for old in twins if not _is_elsewhere(old, spot, is_alone)]), None
        )

    def _update(self, arrival: Arrival, old: Note, is_alone: bool) -> Step | None:
        """Plans the change to a known note of which the source now says something else."""
        note, entry, origin = arrival
        if old.is_team:
            return None
        if is_complete(note) and note.id == old.id:
            is_newer = note.updated > old.updated + 0.001 or (
                note.updated > old.updated - 0.001 and note.text != old.text
            )
            return Step(note._replace(created=old.created), entry, old) if is_newer else None
        before = _origin(old.origin)
        if (
            is_alone
            and before
            and (before.file, before.text) == (origin.file, origin.text)
            and before.fields != origin.fields
        ):
            return self._rewrite(arrival._replace(note=note._replace(text=old.text)), old)
        return None

    def _new_or_reworded(
        self, file: str, arrivals: dict[int, Arrival], said: Counter[str]
    ) -> dict[int, Step]:
        earlier = self._by_file[file]
        absent = [old for old in earlier if old.origin.text not in said]
        gone = [old for old in absent if not old.note or old.note.status != "superseded"]
        pairs = rewordings(
            [GroupedText(arrival.origin.group, arrival.note.text) for arrival in arrivals.values()],
            [GroupedText(old.origin.group, old.note.text if old.note else "") for old in gone],
            some_stayed=len(absent) < len(earlier),
        )
        steps = {}
        for position, (index, arrival) in enumerate(arrivals.items()):
            if position not in pairs:
                steps[index] = self._add(arrival)
            elif old := gone[pairs[position]].note:
                steps[index] = self._rewrite(arrival, old)
            else:
                self._plan.skips.append(Skip(arrival.entry.where, "it rewords a note that was forgotten"))
        return steps

    def _add(self, arrival: Arrival) -> Step:
        note, entry, origin = arrival
        plan, redact = self._plan, self._memory.store.redact
        keeps_id = (
            _USABLE_ID.fullmatch(note.id) and note.id not in plan.taken_ids and redact(note.id) == note.id
        )
        new_id = plan.ids[note.id] = note.id if keeps_id else os.urandom(6).hex()
        plan.taken_ids.add(new_id)
        if is_complete(note):
            origin_kept = note.origin and self._memory.store.redact_origin(note.origin)
            return Step(note._replace(id=new_id, origin=origin_kept), entry)
        foreign = {"id": not keeps_id and note.id, "origin": note.origin}
        added = note._replace(
            id=new_id,
            created=note.created or plan.now,
            updated=plan.now,
            source=note.source or f"import:{entry.format}",
            origin=str(origin),
        ).with_extra({name: value for name, value in foreign.items() if value})
        return Step(added, entry)

    def _rewrite(self, arrival: Arrival, old: Note) -> Step:
        """What the user decided about the note since, such as finishing it, still holds."""
        note, entry, origin = arrival
        self._plan.ids[note.id] = old.id
        rewritten = old._replace(
            text=note.text,
            kind=note.kind,
            context=note.context or old.context,
            critical=note.critical or old.critical,
            status=note.status if old.status == "current" else old.status,
            anchor=note.anchor or old.anchor,
            extra={**old.extra, **note.extra},
            updated=self._plan.now,
            origin=str(origin),
        )
        return Step(rewritten, entry, old)


def _origin(text: str | None) -> Origin | None:
    match = _ORIGIN.fullmatch(text) if text else None
    return Origin(*match.groups()) if match else None


def _spot(note: Note, entry: SourceEntry) -> tuple[str, int, str] | None:
    if entry.pointer:
        return entry.pointer.path, entry.pointer.start_line, entry.pointer.pattern
    return (note.anchor.path, note.anchor.start_line, "") if note.anchor else None


def _is_elsewhere(note: Note, spot: tuple[str, int, str] | None, is_alone: bool) -> bool:
    if not (spot and note.anchor):
        return False
    path, line, pattern = spot
    start = note.anchor.start_line
    line = start if pattern or is_alone else line
    return same_note.are_on_different_code((path, line, line), (note.anchor.path, start, start))
