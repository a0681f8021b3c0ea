"""Searches notes, chapters, exchanges, commits and documents, by words and by meaning at once."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from backstory.config import QUERY_CHARACTERS
from backstory.errors import Refusal
from backstory.features import notes as note_features
from backstory.features.anchors.locate import Buffers
from backstory.features.memory import Memory
from backstory.features.recall.candidates import Ranked, Search
from backstory.features.recall.excerpts import GAP
from backstory.features.recall.hit import Hit, corrected, hit_json, of_passage
from backstory.features.recall.periods import named_period
from backstory.features.recall.ranking import STALE
from backstory.features.recall.snippets import snippet
from backstory.formats.text import one_line, well_formed
from backstory.formats.times import parse_time
from backstory.rules.identity import context_name
from backstory.rules.terms import Passage
from backstory.store import commits, exchanges, notes
from backstory.store.search_query import Reach

__all__ = ["Filters", "Hit", "hit_json", "recall"]


class Filters(NamedTuple):
    kind: str | None = None
    """This is a kind of note, or a type of hit."""
    context: str | None = None
    file: str | None = None
    """This path from the project's root keeps the notes on its code, and whatever changed or names it."""
    since: str | None = None
    until: str | None = None
    """Like `since`, this is a date or a period in words, which is included."""
    all_projects: bool = False
    lines: tuple[int, int] | None = None
    """Of the notes on `file`, these keep the ones on those lines."""


_POOL = 100
# Stale notes sink, so a few more than a page are placed on their code.
_PLACED = 20
_NEAREST = 3
_VERY_BEST = 8
_PARTS = 3
_TYPES = ("note", "chapter", "message", "commit", "doc")
_NO_FILTERS = Filters()


def recall(
    memory: Memory,
    query: str,
    *,
    limit: int | None = None,
    offset: int = 0,
    filters: Filters = _NO_FILTERS,
    open_files: Collection[str] = (),
    buffers: Buffers | None = None,
    typing: bool = False,
    by_meaning: bool = True,
    nearest: bool = False,
    unasked: bool = False,
    marked: bool = True,
) -> list[Hit]:
    """Returns the best hits first. When nothing is clearly about the query there are none, or the `nearest`.

    While `typing`, its last word may be unfinished. Hooks turn `by_meaning` off, to keep the model unloaded.
    What an agent gets `unasked` must be quick, and holds a repository's text only once that is trusted.
    Unless `marked`, no time is spent on finding the query's words in the snippets.
    """
    limit = memory.settings.recall.limit if limit is None else limit
    if limit < 1 or offset < 0:
        raise Refusal("The limit must be 1 or more, and the offset 0 or more")
    if len(query) > QUERY_CHARACTERS:
        raise Refusal(f"A query holds at most {QUERY_CHARACTERS:,} characters")
    end = min(offset + limit, 1_000_000)
    reach = _reach(memory, filters)._replace(unasked=unasked)
    ranked = Search(memory, reach, max(_POOL, 2 * end), open_files, typing, by_meaning).run(
        well_formed(query)
    )
    if ranked.unsure and not nearest:
        return []
    best = list(islice(_each_once(ranked), max(end, _PLACED)))
    found = note_features.placed_by_id(
        memory,
        notes.get_many(memory.store, [passage.ref for _, passage in best if passage.type == "note"]),
        buffers,
    )
    # A note can be forgotten by another process between the two reads.
    kept = [
        (score * (STALE if note and note.is_stale else 1), passage, note)
        for score, passage in best
        if (note := found.get(passage.ref)) or passage.type != "note"
    ]
    kept.sort(key=lambda entry: entry[0], reverse=True)
    hits = []
    for score, passage, note in kept[offset : min(end, _NEAREST) if ranked.unsure else end]:
        parts, other_side = _best_parts(passage, ranked)
        shown = snippet(parts[0].text, ranked.terms if marked else ())
        hit = corrected(memory, of_passage(memory, parts[0], score, shown, note, _joined(parts)))
        removed = ranked.remover[1] if ranked.remover and ranked.remover[0] == hit.id else ""
        hits.append(hit._replace(unsure=ranked.unsure, other_side=_joined(other_side), removed=removed))
    return hits


def _best_parts(best: Passage, ranked: Ranked) -> tuple[list[Passage], list[Passage]]:
    """Several passages of one exchange, commit or document may be among the very best, and share its hit.

    This gives those on the best one's side of an exchange, and then those on the other.
    """
    found = [each for _, each in ranked.passages[:_VERY_BEST] if best.is_history and each[1:4] == best[1:4]]
    same_side = [each for each in found if each.part == best.part][:_PARTS]
    return same_side or [best], [each for each in found if each.part != best.part][: _PARTS - 1]


def _joined(parts: list[Passage]) -> str:
    text, last = "", 0
    for part in sorted(set(parts)):
        text += ("\n" if part.id == last + 1 else f"\n{GAP}\n") + part.text if text else part.text
        last = part.id
    return text


def _each_once(ranked: Ranked) -> Iterator[tuple[float, Passage]]:
    """Shows a long text by its best part, and no message that only led to a note that is found too.

    A commit that was picked onto a second branch shows once.
    """
    seen: set[tuple[str, str]] = set()
    noted = [passage.text for _, passage in ranked.passages if passage.type == "note"]
    for score, passage in ranked.passages:
        echoes = passage.type == "message" and any(text in passage.text for text in noted)
        names = {(passage.type, passage.ref)}
        names |= {(passage.text, str(passage.at))} if passage.type == "commit" else set()
        if seen.isdisjoint(names) and not echoes:
            seen |= names
            yield score, passage


def _reach(memory: Memory, filters: Filters) -> Reach:
    kind, file = filters.kind and filters.kind.strip().lower(), filters.file and well_formed(filters.file)
    return Reach(
        memory.scope,
        filters.all_projects,
        kind=(kind if kind in _TYPES else note_features.checked_kind(kind)) if kind else None,
        context=context_name(well_formed(filters.context)) if filters.context else None,
        file=file or None,
        notes_in_file=tuple(_about_file(memory, file, filters.lines)) if file else (),
        since=_span(memory, filters.since)[0] if filters.since else None,
        until=_span(memory, filters.until)[1] if filters.until else None,
    )


def _about_file(memory: Memory, file: str, lines: tuple[int, int] | None) -> Iterator[str]:
    store, scope = memory.store, memory.scope
    yield from (note.id for note in note_features.current(memory, path=file, lines=lines))
    yield from (commit.hash for commit in commits.touching(store, scope.checkout, file))
    marked = exchanges.marked(store, scope.project, [exchanges.path_mark(file)], _POOL)
    yield from (exchange.id for exchange in marked if file in exchange.files)


def _span(memory: Memory, when: str) -> tuple[float, float]:
    """Returns a whole day, month or year where `when` names one, else the moment."""
    for phrase in (when.strip(), f"in {when.strip()}", f"on {when.strip()}"):
        if (period := named_period(phrase, memory.now())) and period.words == phrase:
            return period.start, period.end
    if (at := parse_time(when)) is not None:
        return at, at + 1
    raise Refusal(f"{one_line(when, 40)!r} is not a date: try 2026-03-02, yesterday or 'last week'")
