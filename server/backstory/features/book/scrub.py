"""Keeps words that are forgotten, or no longer true, out of chapters and readable files.

Takes a note's words out of a chapter, once the note is forgotten or no longer true.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from backstory.features.book import chapters as book_chapters
from backstory.features.book import files as book_files
from backstory.features.book import working_memory
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import Chapter
from backstory.store import chapters, recent, search_index
from backstory.workspace import files

# Fewer characters than this turn up in lines that have nothing to do with the note.
_SHORTEST_TRACEABLE = 12
_TELLING = 30


def without(chapter: Chapter, old: str, new: str | None = None) -> Chapter:
    """Lines that quote `old` go. With `new`, a key decision says what took its place."""

    def kept(lines: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(line for line in lines if not is_outdated(line, old, new))

    decisions = kept(chapter.decisions)
    if new and decisions != chapter.decisions and not any(quotes(line, new) for line in decisions):
        decisions += (f"Since changed to: {one_line(new, 400)}",)
    plain_title = f"Work on {next(iter(chapter.contexts or chapter.files), 'the project')}"
    return chapter._replace(
        title=plain_title if is_outdated(chapter.title, old, new) else chapter.title,
        happened=kept(chapter.happened),
        decisions=decisions,
        outcomes=kept(chapter.outcomes),
        continuity=kept(chapter.continuity),
    )


def is_outdated(line: str, old: str, new: str | None) -> bool:
    if not quotes(line, old) or (new and _plain(new) == _plain(old)):
        return False
    return not (new and _plain(new) not in _plain(old) and quotes(line, new))


def quotes(line: str, text: str) -> bool:
    """Wholly, or by one of the text's sentences, or as far as the line was cut."""
    line, (whole, *sentences) = _plain(line), _traces(text)
    if len(whole) < _SHORTEST_TRACEABLE:
        return bool(whole) and (line == whole or line.endswith((f": {whole}", f"- {whole}", f"] {whole}")))
    cut_ends = (piece[-_TELLING:] for piece in line.split("…")[:-1] if len(piece) >= _TELLING)
    return whole in line or any(each in line for each in sentences) or any(end in whole for end in cut_ends)


def clues(text: str) -> set[str]:
    """A chapter that quotes the text holds one of these, once its ASCII letters are in lower case."""
    openings = (re.findall(r"[a-z0-9]+|[\u3040-\u9fff]+", trace[:_TELLING]) for trace in _traces(text))
    return {max(words, key=len, default="") for words in openings}


@lru_cache(maxsize=16)
def _traces(text: str) -> list[str]:
    whole = _plain(text)
    return [whole, *(each for each in re.split(r"[.!?。]\s", whole)[:20] if len(each) >= _TELLING)]


def _plain(text: str) -> str:
    return one_line(text).casefold().replace("’", "'").replace("**", "").rstrip(".。")


def scrub(memory: Memory, texts: Sequence[str]) -> None:
    """In every project and checkout. Call it once the note that said them is gone from the store."""
    with memory.store.transaction():
        scrub_chapters(memory, texts)
        book_files.write_chapters(memory)
        for each in (memory, *book_chapters.others(memory, everywhere=True)):
            _scrub_checkout(each, texts)


def scrub_chapters(memory: Memory, texts: Sequence[str]) -> None:
    """In the store alone."""
    if _revise(memory, [(text, None) for text in texts], None):
        search_index.scrub(memory.store)


def drop_replaced(memory: Memory) -> None:
    """Takes what was lately superseded or corrected out of chapters, and such messages out of recall."""
    store, project = memory.store, memory.project.id
    since = min(memory.project_state("revised", 0.0), memory.now())
    if replaced := recent.replaced_wordings(store, project, since):
        with store.transaction():
            _revise(memory, replaced, project)
            for ref, text in recent.message_passages(store, project):
                if any(is_outdated(text, old, new) for old, new in replaced):
                    search_index.drop(store, "message", ref)
            memory.put_project_state("revised", memory.now())


def _revise(memory: Memory, wordings: Sequence[tuple[str, str | None]], project: str | None) -> bool:
    is_changed = False
    for old, new in wordings:
        for chapter in chapters.holding(memory.store, clues(old)):
            if project in (None, chapter.project) and (revised := without(chapter, old, new)) != chapter:
                chapters.put(memory.store, revised)
                is_changed = True
    return is_changed


def _scrub_checkout(memory: Memory, texts: Sequence[str]) -> None:
    """Line by line, since the file may hold edits that its checkout has yet to read back."""
    written = working_memory.written(memory)
    currents = memory.folder.rglob(book_files.CURRENT_CHAPTER) if written else []
    for file in (*currents, *([Path(written["path"])] if written else [])):
        lines = files.read_text(file).split("\n")
        kept = [line for line in lines if not any(quotes(line, text) for text in texts)]
        if kept != lines:
            was_as_written = files.stamp(file) == written.get("stamp")
            files.write_atomically(file, "\n".join(kept))
            if was_as_written:
                memory.put_checkout_state(
                    "working_memory", written | {"stamp": files.stamp(file), "content": ""}
                )
