"""Closes stretches of work into chapters, and finds them again."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from backstory.errors import Refusal
from backstory.features import notes
from backstory.features.book import outline as outline_format
from backstory.features.book import stretches
from backstory.features.book.strands import Stretch
from backstory.features.memory import Memory
from backstory.model import Chapter, Checkout
from backstory.rules.identity import with_id
from backstory.store import chapters, projects
from backstory.store.state import Key

_LAST_CHAPTER = Key[str]("chapter", "", "checkout")


def others(memory: Memory, *, everywhere: bool = False) -> Iterator[Memory]:
    """Gives the other checkouts, for upkeep that they may never come back to do.

    The store knows neither their git directories nor their own settings.
    """
    for seen in projects.checkouts(memory.store):
        wanted = seen.id != memory.checkout.id and (everywhere or seen.project == memory.project.id)
        if wanted and (project := projects.get(memory.store, seen.project)):
            yield memory._replace(
                project=project, checkout=Checkout(seen.id or 0, Path(seen.root)), session=""
            )


def close(memory: Memory, summary: str | None = None) -> Chapter | None:
    """Call it after a tick. `summary` is the user's own words, which make a chapter even without events."""
    summary = notes.checked_text(memory, summary) if summary and summary.strip() else ""
    with memory.store.transaction():
        running = stretches.load(memory)
        strand = running.finish(memory.now(), summary)
        if strand is None:
            return None
        stretches.keep(memory, running)
    write_finished(memory)
    return chapters.get(
        memory.store, stretches.load(memory).strand(strand["session"], strand["branch"])["chapter"]
    )


def write_finished(memory: Memory) -> None:
    """A chapter is told outside the transaction. If two windows tell it, the first stores it."""
    if stretches.load(memory).is_idle(memory.now()):
        with memory.store.transaction():
            running = stretches.load(memory)
            running.finish_idle(memory.now())
            stretches.keep(memory, running)
    while finished := stretches.load(memory).finished:
        chapter = told(memory, finished[0])
        with memory.store.transaction():
            running = stretches.load(memory)
            if running.finished[:1] == finished[:1]:
                stored = chapters.put(memory.store, chapter)
                memory.write(_LAST_CHAPTER, stored.id)
                running.strand(finished[0]["session"], finished[0]["branch"])["chapter"] = stored.id
                del running.finished[0]
                stretches.keep(memory, running)


def current(memory: Memory) -> Chapter | None:
    """Gives the reader's own chapter, or else the branch's newest, as it would be if it closed now."""
    stretch = stretches.load(memory).open
    return told(memory, stretch) if stretch else None


def latest(memory: Memory) -> Chapter | None:
    """Gives the project's newest chapter, or this checkout's own if another checkout wrote that one."""
    newest = next(iter(chapters.newest_first(memory.store, memory.project.id, 1)), None)
    if newest and any(other.read(_LAST_CHAPTER) == newest.id for other in others(memory)):
        return chapters.get(memory.store, memory.read(_LAST_CHAPTER)) or newest
    return newest


def listing(memory: Memory, limit: int = -1) -> list[Chapter]:
    return chapters.heads(memory.store, memory.project.id, limit)


def find(memory: Memory, chapter_id: str | None) -> Chapter:
    """Takes an id or the start of one. Without it, gives the open chapter, or else the last."""
    if not chapter_id:
        if chapter := current(memory) or latest(memory):
            return chapter
        raise Refusal("This project has no chapter yet")
    return with_id("chapter", chapter_id, partial(chapters.starting_with, memory.store))


def outline(memory: Memory) -> str:
    return outline_format.render(
        memory.project.name, listing(memory), memory.settings.retention.outline_bytes
    )


def told(memory: Memory, stretch: Stretch) -> Chapter:
    from backstory.features.book.story import from_events

    strand = stretches.load(memory).strand(stretch["session"], stretch["branch"])
    return from_events.chapter_of(memory, stretch, chapters.get(memory.store, strand["chapter"]))
