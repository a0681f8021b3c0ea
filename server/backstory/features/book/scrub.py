"""Keeps words that are forgotten, or no longer true, out of chapters and readable files."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path

from backstory.features.book import chapters as book_chapters
from backstory.features.book import files as book_files
from backstory.features.book import quotations, wording, working_memory
from backstory.features.book.working_memory.location import WRITTEN
from backstory.features.memory import Memory
from backstory.features.tracking import failing
from backstory.model import Chapter
from backstory.rules import gist
from backstory.store import chapters, events, notes, search_index, sweeps, turns
from backstory.store.state import Key
from backstory.workspace import files

_MOST_REWOUND = 20
_REVISED = Key[float]("revised", 0.0, "project")
"""When replaced notes were last taken out of the chapters."""


def scrub(memory: Memory, texts: Sequence[str]) -> None:
    """Removes the texts from every project and checkout.

    Call it once the note that said them is gone from the store.
    """
    scrub_chapters(memory, texts)
    scrub_files(memory, lambda line: any(quotations.quotes(line, text) for text in texts))


def scrub_files(memory: Memory, is_quoting: Callable[[str], bool]) -> None:
    book_files.write_chapters(memory)
    checkouts = (memory, *book_chapters.others(memory, everywhere=True))
    turns.each(memory.store, checkouts, lambda each: _scrub_checkout(each, is_quoting))


def scrub_chapters(memory: Memory, texts: Sequence[str]) -> None:
    """Changes the store alone, and no file. The caller then scrubs the search index."""
    _revise(memory, [(text, None) for text in texts], None)


def drop_replaced(memory: Memory) -> None:
    """Takes what was lately superseded or corrected out of chapters, and such messages out of recall."""
    store, project = memory.store, memory.project.id
    since = min(memory.read(_REVISED), memory.now())
    if replaced := notes.replaced_wordings(store, project, since):
        _revise(memory, replaced, project)
        with store.transaction():
            for ref, text in events.message_passages(store, project):
                if any(quotations.is_outdated(text, old, new) for old, new in replaced):
                    search_index.drop(store, "message", ref)
            memory.write(_REVISED, memory.now())


def drop_rewound(memory: Memory, texts: Sequence[str], since: float) -> None:
    """A chapter can have closed before the user went back. How it was left then no longer holds either."""
    asked = tuple(
        f"“{said}”" for text in texts for said in (gist.request(text, 320), gist.correction(text)) if said
    )
    for chapter in chapters.ended_since(memory.store, memory.project.id, since, _MOST_REWOUND):
        if chapter.session == memory.session:
            revised = reduce(quotations.without, texts, chapter)
            happened = tuple(line for line in revised.happened if not any(each in line for each in asked))
            left = tuple(line for line in revised.continuity if not line.startswith(wording.OF_THE_TURN))
            chapters.put(memory.store, revised._replace(happened=happened, continuity=left))


def _revise(memory: Memory, wordings: Sequence[tuple[str, str | None]], project: str | None) -> None:
    def revise(chapter: Chapter) -> None:
        revised = chapter
        for old, new in wordings if project in (None, chapter.project) else ():
            revised = quotations.without(revised, old, new)
        if revised != chapter:
            chapters.put(memory.store, revised)

    sweeps.each_chapter(memory.store, revise, [clue for old, _ in wordings for clue in quotations.clues(old)])


def _scrub_checkout(memory: Memory, is_quoting: Callable[[str], bool]) -> None:
    """Works line by line, since the file may hold edits that its checkout has yet to read back."""
    failing.drop_failures(memory, is_quoting)
    written = working_memory.written(memory)
    currents = memory.folder.rglob(book_files.CURRENT_CHAPTER) if written else []
    for file in (*currents, *([Path(written["path"])] if written else [])):
        lines = files.read_text(file).split("\n")
        kept = [line for line in lines if not is_quoting(line)]
        if kept != lines:
            was_as_written = files.stamp(file) == written.get("stamp")
            files.write_atomically(file, "\n".join(kept))
            if was_as_written:
                memory.write(WRITTEN, written | {"stamp": files.stamp(file), "content": ""})
