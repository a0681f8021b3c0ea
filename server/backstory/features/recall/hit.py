"""Holds what a search found, finds the same by its id, and gives either as JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from backstory.features import notes as note_features
from backstory.features.anchors.locate import Buffers
from backstory.features.book.render import render
from backstory.features.history.exchanges.views import exchange_json
from backstory.features.history.views import commit_json, section_json
from backstory.features.lessons.corrections import Correction, correction_of
from backstory.features.memory import Memory
from backstory.features.recall.snippets import Snippet, snippet
from backstory.formats.commits import Commit
from backstory.formats.json_views import note_json
from backstory.formats.times import iso
from backstory.model import Json, Note, Project
from backstory.rules.identity import with_id
from backstory.rules.terms import Passage
from backstory.store import chapters, commits, documents, events, exchanges, notes, projects, search_query
from backstory.store.documents import Section
from backstory.store.exchanges import Exchange

Record = Commit | Section | Exchange


class Hit(NamedTuple):
    type: str
    id: str
    text: str
    """This is all of a note. Of anything else a search gives the part that matched."""
    score: float
    snippet: Snippet
    at: float
    project: Project | None
    """It is set when the hit is another project's."""
    note: Note | None = None
    title: str | None = None
    """This is a chapter's or a document's title, a commit's subject, or who wrote the part of an exchange."""
    record: Record | None = None
    unsure: bool = False
    """Nothing matched clearly, and this is one of the nearest."""
    other_side: str = ""
    """Where both the request and the answer of an exchange matched, this is the part that `text` is not."""
    removed: str = ""
    """This commit took that name, which the question asks about, out of the code."""
    correction: Correction | None = None
    """This is the user's latest word against it."""

    @property
    def is_repositorys(self) -> bool:
        """Such a text is other people's, and an agent gets it only as data."""
        return self.record.published if isinstance(self.record, Exchange) else self.record is not None


def hit_json(hit: Hit) -> Json:
    fields: Json
    if hit.note:
        fields = {**note_json(hit.note)}
    elif isinstance(hit.record, Commit):
        fields = {**commit_json(hit.record), "title": hit.title}
        fields |= {"removed": hit.removed} if hit.removed else {}
    elif isinstance(hit.record, Section):
        fields = {**section_json(hit.record)}
    elif hit.type == "message":
        request = hit.text if hit.title == "user" else ""
        fields = {"request": request, **(exchange_json(hit.record) if hit.record else {}), "role": hit.title}
    else:
        fields = {"title": hit.title}
    return {
        "type": hit.type,
        "id": hit.note.shown_id if hit.note else hit.id,
        "created": iso(hit.at),
        **fields,
        "text": hit.text,
        "score": round(hit.score, 3),
        "snippet": hit.snippet.text,
        **({"project": hit.project.name, "project_id": hit.project.id} if hit.project else {}),
        **({"unsure": True} if hit.unsure else {}),
        **({"correction": {"text": later.text, "at": iso(later.at)}} if (later := hit.correction) else {}),
    }


def corrected(memory: Memory, hit: Hit) -> Hit:
    """A note that the user spoke against has been withdrawn, or else is marked as disputed."""
    if hit.project or not (isinstance(hit.record, Commit | Exchange) or (hit.note and hit.note.is_disputed)):
        return hit
    paths = hit.record.files if isinstance(hit.record, Commit | Exchange) else ()
    return hit._replace(correction=correction_of(memory, hit.id, hit.text, hit.at, paths))


def of_passage(
    memory: Memory, passage: Passage, score: float, shown: Snippet, note: Note | None, text: str
) -> Hit:
    store, ref = memory.store, passage.ref
    project = _other_project(memory, passage.project)
    hit = Hit(passage.type, ref, note.text if note else text, score, shown, passage.at, project, note)
    if passage.type == "commit" and (commit := commits.get(store, memory.scope, ref)):
        return hit._replace(title=commit.subject, record=commit)
    if passage.type == "doc" and (section := documents.get(store, memory.scope, ref)):
        return hit._replace(title=section.title, record=section)
    if passage.type == "chapter" and (chapter := chapters.get(store, ref)):
        return hit._replace(title=chapter.title)
    if passage.type == "message" and (exchange := exchanges.get(store, ref)):
        return hit._replace(title="assistant" if passage.part else "user", record=exchange)
    if passage.type == "message" and (message := _message(memory, ref)):
        return hit._replace(title=message.title)
    return hit


def whole(memory: Memory, id: str, buffers: Buffers | None = None) -> Hit:
    """Finds a note, chapter, exchange, commit or document by its id, or by the start of one."""
    hit = _message(memory, id.strip()) or with_id("item", id, lambda start: list(_starting(memory, start)))
    hit = corrected(memory, hit)
    return hit._replace(note=note_features.placed(memory, hit.note, buffers)) if hit.note else hit


def _starting(memory: Memory, start: str) -> Iterator[Hit]:
    store, scope = memory.store, memory.scope
    for note in notes.starting_with(store, start):
        if not note.is_foreign or (scope.team and note.checkout in (None, scope.checkout)):
            hit = _whole(memory, "note", note.id, note.text, note.created, note.project)
            yield hit._replace(note=note)
    for chapter in chapters.starting_with(store, start):
        text = render(chapter)
        hit = _whole(memory, "chapter", chapter.id, text, chapter.ended, chapter.project)
        yield hit._replace(title=chapter.title)
    for exchange in exchanges.starting_with(store, start):
        hit = _whole(memory, "message", exchange.id, exchange.text, exchange.at, exchange.project)
        yield hit._replace(title="user", record=exchange)
    for commit in {each.hash: each for each in reversed(commits.starting_with(store, scope, start))}.values():
        hit = _whole(memory, "commit", commit.hash, commit.message, commit.at)
        yield hit._replace(title=commit.subject, record=commit)
    for section in documents.starting_with(store, scope, start):
        hit = _whole(memory, "doc", section.id, section.text, section.at)
        yield hit._replace(title=section.title, record=section)


def _message(memory: Memory, id: str) -> Hit | None:
    """Finds a message that was stored on its own, before there were exchanges. Its id is its event's."""
    is_number = id.isascii() and id.isdigit() and len(id) < 12
    if not (is_number and search_query.is_indexed(memory.store, "message", id)):
        return None
    event = events.get(memory.store, int(id))
    if event is None or event.kind != "message":
        return None
    return _whole(memory, "message", id, event.data["text"], event.at)._replace(title=event.data["role"])


def _whole(memory: Memory, type: str, id: str, text: str, at: float, project: str | None = None) -> Hit:
    return Hit(type, id, text, 1.0, snippet(text[:1000], ()), at, _other_project(memory, project))


def _other_project(memory: Memory, project: str | None) -> Project | None:
    return projects.get(memory.store, project) if project and project != memory.project.id else None
