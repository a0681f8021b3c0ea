"""Checks search for `doctor`, and repairs it."""

from backstory.features.memory import Memory
from backstory.features.recall import by_meaning
from backstory.formats.text import plural
from backstory.model import Check, Note
from backstory.store import chapters, commits, exchanges, search_index, sweeps


def checks(memory: Memory) -> list[Check]:
    return [_words(memory), _meaning(memory)]


def rebuild(memory: Memory) -> None:
    """Indexes every project's words anew. The rest follows with `index` or a running server."""
    store = memory.store

    def index_note(note: Note) -> None:
        search_index.put(store, "note", note.id, note.project, note.text, note.created)

    with store.transaction():
        search_index.clear(store)
        commits.clear(store)
    sweeps.each_note(store, index_note)
    sweeps.each_chapter(store, lambda chapter: chapters.index(store, chapter))
    exchanges.index_all(store)


def _words(memory: Memory) -> Check:
    if search_index.is_sound(memory.store):
        return Check("search by words", "ok", "Every note is indexed")
    return Check("search by words", "broken", "The index lacks some entries: run `backstory index --rebuild`")


def _meaning(memory: Memory) -> Check:
    name, settings = "search by meaning", memory.settings.recall
    if not settings.by_meaning:
        return Check(name, "ok", "Turned off by recall.by_meaning")
    if lacking := by_meaning.missing_libraries():
        return Check(name, "notice", lacking)
    if by_meaning.loaded(memory) is None:
        cause = memory.read(by_meaning.LAST_FETCH_PROBLEM) or by_meaning.model_named(settings.model).problem
        return Check(
            name, "notice", f"{cause.rstrip('.')}. Search goes by words until `backstory index` works"
        )
    if waiting := by_meaning.waiting(memory):
        return Check(name, "ok", f"{settings.model}, with {plural(waiting, 'passage')} still to read")
    return Check(name, "ok", settings.model)
