"""Erases exchanges, or a forgotten note's words in them, from one store: the real one or a backup."""

import re
from collections.abc import Iterable, Sequence

from backstory.features.history.exchanges.keeping import SAME_MOMENT
from backstory.model import Chapter, Json
from backstory.store import chapters, exchanges, sweeps, turns
from backstory.store.database import Store
from backstory.store.exchanges import Exchange

_ERASED = "[forgotten]"
_QUOTED_WORDS = 4
_SEARCHED_AT_ONCE = 20
_CHAPTER_LISTS = ("happened", "decisions", "outcomes", "continuity")


def cut_out(store: Store, traces: Sequence[str]) -> None:
    """Takes out each line that holds one of the texts. The caller scrubs the search index."""

    def without(text: str) -> str:
        lines = text.split("\n")
        return "\n".join(
            _ERASED if any(t.lower() in line.lower() for t in traces) else line for line in lines
        )

    def cut(exchange: Exchange) -> None:
        steps = tuple(step._replace(text=without(step.text)) for step in exchange.steps)
        exchanges.drop(store, exchange.id)
        exchanges.put(store, exchange._replace(request=without(exchange.request), steps=steps, sealed=True))

    spans = turns.spans(store, "exchanges", _SEARCHED_AT_ONCE) if traces else ()
    turns.each(store, spans, lambda span: list(map(cut, exchanges.holding(store, traces, span))))


def erase(store: Store, doomed: Sequence[Exchange], session_until: float | None) -> None:
    """They are of one session, all of which goes if `session_until` is set. The caller scrubs the index.

    The exchanges themselves go last, so that their ids still serve to finish what was killed half-way.
    """
    project, session = doomed[0].project, doomed[0].session
    if session_until is None:
        for exchange in doomed:
            later = (each.at for each in exchanges.known(store, project, session) if each.at > exchange.at)
            since, until = (at - SAME_MOMENT / 100 for at in (exchange.at, min(later, default=float("inf"))))
            sweeps.drop_conversation(store, project, session, since, until)
    else:
        exchanges.add_tombstone(store, project, session, "", max(session_until, doomed[-1].at))
        sweeps.drop_conversation(store, project, session, 0, float("inf"))
    quotations = Quotations(each.text for each in doomed)

    def revise(chapter: Chapter) -> None:
        is_of_session = session and chapter.session.endswith(session)
        if chapter.project == project and (is_of_session or _overlaps(chapter, doomed)):
            _revise(store, chapter, quotations)

    def drop(exchange: Exchange) -> None:
        exchanges.drop(store, exchange.id)
        exchanges.add_tombstone(store, project, session, exchange.digest, exchange.at)

    sweeps.each_chapter(store, revise)
    turns.each(store, doomed, drop)


class Quotations:
    """Tells whether a text takes words from others, however it is cut, wrapped or marked up."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = " | ".join(f" {' '.join(_words(text))} " for text in texts)

    def has_all_of(self, text: str) -> bool:
        words = _words(text)
        return bool(words) and f" {' '.join(words)} " in self._text

    def has_part_of(self, line: str) -> bool:
        """A file's own headings are a few words, which a conversation can hold by chance."""
        return (line.startswith("- ") or len(_words(line)) >= _QUOTED_WORDS) and self.shares_words(line)

    def shares_words(self, text: str) -> bool:
        words = _words(text)
        runs = (words[start : start + _QUOTED_WORDS] for start in range(len(words) - _QUOTED_WORDS + 1))
        return self.has_all_of(text) or any(f" {' '.join(run)} " in self._text for run in runs)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _overlaps(chapter: Chapter, doomed: Sequence[Exchange]) -> bool:
    end = max([doomed[-1].at, *(step.at for step in doomed[-1].steps)])
    return chapter.started <= end + SAME_MOMENT and doomed[0].at <= chapter.ended + SAME_MOMENT


def _revise(store: Store, chapter: Chapter, quotations: Quotations) -> None:
    lines = [chapter.title, *(line for name in _CHAPTER_LISTS for line in getattr(chapter, name))]
    if quoted := list(filter(quotations.shares_words, lines)):
        kept: Json = {
            name: tuple(x for x in getattr(chapter, name) if x not in quoted) for name in _CHAPTER_LISTS
        }
        title = "A forgotten conversation" if chapter.title in quoted else chapter.title
        chapters.put(store, chapter._replace(title=title, **kept))
    exchanges.drop_earlier_chapter(store, chapter.id)
