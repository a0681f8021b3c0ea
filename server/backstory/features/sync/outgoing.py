"""Everything in the store that travels, as values by key."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from backstory.formats import records
from backstory.model import Chapter, Json, Note
from backstory.rules.identity import text_digest
from backstory.store import chapters, contexts, imports, notes, projects, sync
from backstory.store.database import Store
from backstory.store.sync import Key


class Item(NamedTuple):
    project: str
    changed: float
    value: Json


Items = Iterator[tuple[Key, Item]]


def changing(store: Store) -> dict[Key, Item]:
    """Lists what can be edited, and so has versions."""
    found = {Key("note", "", note.id): note_item(note) for note in sync.own_notes(store)}
    return found | replaced_whole(store)


def note_item(note: Note) -> Item:
    return Item(note.project or "", note.updated, records.note_record(note))


def replaced_whole(store: Store) -> dict[Key, Item]:
    found = dict(map(_of_chapter, chapters.everywhere(store)))
    for project in projects.everything(store):
        found.update(_of_contexts(store, project.id))
    return found


def some(store: Store, keys: Collection[Key]) -> dict[Key, Item]:
    """Gives that part of `replaced_whole`, without reading the other chapters and projects."""
    found = dict(map(_of_chapter, chapters.get_many(store, [k.name for k in keys if k.type == "chapter"])))
    for project in {key.project for key in keys} - {""}:
        found.update(_of_contexts(store, project))
    return {key: found[key] for key in keys if key in found}


def lasting(store: Store) -> Items:
    """Lists what is only ever added: earlier wordings, and the marks of forgotten notes."""
    for note, wordings in imports.all_wordings(store).items():
        for at, text, why in wordings:
            value: Json = {"note": note, "at": at, "text": text, "why": why}
            yield Key("wording", "", f"{note} {text_digest(text)}"), Item("", at, value)
    for tombstone in notes.tombstones(store):
        value = tombstone._asdict()
        yield Key("forgotten", "", tombstone.id), Item(value.pop("project") or "", tombstone.at, value)


def _of_chapter(chapter: Chapter) -> tuple[Key, Item]:
    return Key("chapter", "", chapter.id), Item(chapter.project, 0, records.chapter_record(chapter))


def _of_contexts(store: Store, project: str) -> Items:
    """Working time travels as its stretches, so that the time spent on each machine adds up."""
    timed = defaultdict[str, float](float)
    for span in contexts.spans(store, project):
        timed[span.context] += span.ended - span.started
        yield (
            Key("span", project, f"{span.context} {span.started}"),
            Item(project, span.ended, span._asdict()),
        )
    for context in contexts.everything(store, project):
        untimed = context._replace(seconds=max(0, round(context.seconds - timed[context.name])))
        # Leaving a context is no work on it, and must not outrank finishing it elsewhere.
        changed = max(0 if context.status == "paused" else context.updated, context.last_worked)
        yield Key("context", project, context.name), Item(project, changed, records.context_record(untimed))
        for file, at in contexts.key_files(store, project, context.name):
            value = {"context": context.name, "at": at, **file._asdict()}
            yield Key("key_file", project, f"{context.name} {file.path}"), Item(project, at, value)
    for source, kind, target, sightings in contexts.links(store, project):
        if not sightings:
            value = {"source": source, "kind": kind, "target": target}
            yield Key("link", project, f"{source} {kind} {target}"), Item(project, 0, value)
