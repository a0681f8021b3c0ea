"""Decides whose work a reader takes up, and which chapter hands it over."""

from collections.abc import Iterator
from typing import NamedTuple

from backstory.features.book import chapters, quotations, wording
from backstory.features.book.strands import Strand, Stretch
from backstory.features.book.stretches import Stretches
from backstory.features.memory import Memory
from backstory.model import Chapter
from backstory.rules import gist
from backstory.rules.sessions import is_conversation, is_window, kind_of, name_of
from backstory.store import chapters as stored_chapters
from backstory.store import events, notes

_CHAPTERS_READ = 12

_Rank = tuple[bool, bool, float, float]


class HandOver(NamedTuple):
    chapter: Chapter
    strand: Strand | None
    """It is None if the chapter comes from elsewhere, so that nothing here knows how its checks went on."""


def is_at_work(memory: Memory, running: Stretches, session: str) -> bool:
    return is_conversation(session) and running.is_live(session, memory.now())


def followed(memory: Memory, running: Stretches) -> Strand | None:
    """An agent follows its own strand alone. A person follows their window's, or else the branch's newest."""
    here = [strand for strand in running.worked() if strand["branch"] == running.branch]
    own = [strand for strand in here if strand["session"] == memory.session]
    if is_conversation(memory.session):
        return next(iter(own), None)
    if own and is_window(memory.session) and own[0]["open"] and own[0]["edits"]:
        return own[0]
    live = [each for each in here if is_at_work(memory, running, each["session"])]
    if memory.for_agent and live[1:]:
        return None  # Nothing says which of them is asking.
    return next(
        (each for each in here if each["requests"] or each["edits"] or not each["open"]),
        next(iter(here), None),
    )


def request_of(memory: Memory, strand: Strand, width: int = 240) -> str:
    """A request that was rewound or forgotten is gone from the events."""
    for event in filter(None, (events.get(memory.store, each) for each in reversed(strand["requests"]))):
        asked = gist.request(event.data["text"], width) if event.kind == "message" else ""
        replaced = notes.replaced_wordings(memory.store, memory.project.id, event.at)
        return "" if any(quotations.is_outdated(asked, old, new) for old, new in replaced) else asked
    return ""


def name(running: Stretches, session: str) -> str:
    began = running.sessions.get(session, {}).get("began", 0)
    return name_of(session, began) if began else f"the {kind_of(session)}"


def candidates(memory: Memory, running: Stretches, strand: Strand | None) -> Iterator[HandOver]:
    """The best comes first. Of an agent that may still be at work, only a newcomer gets the hand-over."""
    store, project = memory.store, memory.project.id
    here = {each["session"]: each for each in running.worked() if each["branch"] == running.branch}
    live = {name for name, each in here.items() if each is not strand and is_at_work(memory, running, name)}
    taken = set() if strand is None and is_conversation(memory.session) else live
    stored = stored_chapters.on_branch(store, project, running.branch, _CHAPTERS_READ)
    if running.branch:
        undated = stored_chapters.on_branch(store, project, "", _CHAPTERS_READ)
        stored += (each for each in undated if wording.branch_of(each) in ("", running.branch))
    else:
        stored = stored_chapters.newest_first(store, project, _CHAPTERS_READ)
    is_own = strand is not None and strand["session"] == memory.session and is_conversation(memory.session)

    def rank(session: str, ended: float, origin: str | None, branch: str) -> _Rank:
        is_document = origin not in (None, "sync") and not branch
        # What others left after a live session began, nobody has taken up yet.
        as_of = running.sessions[session].get("began", ended) if session in live else ended
        # The followed strand's request is the current task, so its story goes before an older strand's.
        if strand and strand["requests"] and session == strand["session"]:
            as_of = max(as_of, strand["ended"])
        elif session in here and not origin:
            as_of = min(as_of, here[session]["ended"])
        return is_own and session == memory.session, not is_document, as_of, ended

    ranked: list[tuple[_Rank, Chapter | Stretch]] = [
        (rank(each.session, each.ended, each.origin, each.branch), each)
        for each in stored
        if each.session not in taken
    ]
    waiting = [each for each in running.finished if each["branch"] == running.branch]
    opened = [
        each["open"]
        for each in here.values()
        if each["open"].get("is_work") and (each is strand or each["edits"])
    ]
    ranked[:0] = [
        (rank(each["session"], each["ended"], None, ""), each)
        for each in (*opened, *waiting)
        if each["session"] not in taken
    ]
    for _, found in sorted(ranked, key=lambda pair: pair[0], reverse=True):
        chapter = found if isinstance(found, Chapter) else chapters.told(memory, found)
        yield HandOver(chapter, None if chapter.origin else here.get(chapter.session))
