"""Gathers the passages that might answer a question, and ranks them."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from backstory.features.contexts import leadership
from backstory.features.memory import Memory
from backstory.features.recall import by_meaning as recall_by_meaning
from backstory.features.recall import intent, ranking, removed
from backstory.features.recall.by_words import WordMatch, match_words
from backstory.features.recall.periods import Period, asks_only_when, named_period
from backstory.features.recall.ranking import NEIGHBOURS, Match, Question
from backstory.rules.terms import Passage, query_terms
from backstory.store import documents, search_query
from backstory.store.search_query import Reach

if TYPE_CHECKING:
    from backstory.features.recall.vectors import Nearness

_LEADS = 15
# However much history is nearer, a note that matches clearly is on the first page.
_LAST_PLACE_OF_A_NOTE = 9
# A word of this many passages singles none out, and takes long to look up.
_TOO_COMMON = 2000
_NAMING, _TITLED = 30, 15


class Ranked(NamedTuple):
    passages: list[tuple[float, Passage]]
    terms: Collection[str] = ()
    unsure: bool = False
    """Nothing matches clearly, and the passages are only the nearest."""
    with_all_words: Collection[int] = ()
    remover: tuple[str, str] | None = None
    """This is a commit, and the name that it took out of the code."""

    @property
    def sure(self) -> list[tuple[float, Passage]]:
        return [] if self.unsure else self.passages


class Search(NamedTuple):
    memory: Memory
    reach: Reach
    pool: int
    """This many passages are taken by words, and half as many by meaning."""
    open_files: Collection[str] = ()
    typing: bool = False
    by_meaning: bool = True

    def run(self, query: str) -> Ranked:
        period = named_period(query, self.memory.now())
        if period is None:
            ranked, removal = self._about(query, None), intent.removal_in(query)
            return self._led_by(removal, ranked, query) if removal and self.reach.has_history else ranked
        subject = query.replace(period.words, " ")
        if asks_only_when(subject):
            ranked = Ranked([(0.99**place, passage) for place, passage in enumerate(self._during(period))])
        else:
            ranked = self._about(subject, period)
        # The date may be what was written down, as in "the outage of 2026-03-02".
        literal = self._about(query, None) if period.is_written_out or not ranked.sure else Ranked([])
        quoting = [entry for entry in literal.sure if period.words.lower() in entry[1].text.lower()]
        if not quoting:
            return ranked
        best = max((score for score, _ in ranked.sure), default=0)
        return Ranked([(best + score, passage) for score, passage in quoting] + ranked.sure, ranked.terms)

    def _led_by(self, removal: intent.Removal, ranked: Ranked, query: str) -> Ranked:
        telling = removed.telling_of(self.memory, self.reach, removal, ranked.sure)
        # While the name is being typed, git would be asked about each of its beginnings.
        name = None if self.typing and query.endswith(removal.subject[-1]) else removal.name
        commit = removed.commit_of(self.memory, self.reach, name) if name else None
        if not (telling or commit):
            return ranked
        remover = (commit.ref, name) if commit and name else None
        return Ranked(removed.leading(ranked.sure, telling, commit), ranked.terms, remover=remover)

    def _about(self, subject: str, period: Period | None) -> Ranked:
        """Notes are ranked as if there were no history, whose words would blur what is rare among them."""
        store, reach = self.memory.store, self.reach
        begin = cache(partial(recall_by_meaning.nearness, self.memory, all_projects=reach.all_projects))
        if self.by_meaning and query_terms(subject):
            begin(subject)  # The model reads the question while its words are looked up.

        def near_to(text: str) -> "Nearness | None":
            return begin(text)()

        if not search_query.has_history(store, reach):
            return self._replace(reach=reach._replace(own_only=True))._ranked(subject, period, near_to)
        if reach.kind is not None or not (ids := search_query.own_ids(store, reach)):
            return self._ranked(subject, period, near_to, has_history=True)
        own = self._replace(reach=reach._replace(own_only=True))._ranked(
            subject, period, lambda text: near.among(ids) if (near := near_to(text)) else None
        )
        leads = [passage for _, passage in own.sure[:_LEADS]]
        return _merged(own, self._ranked(subject, period, near_to, leads, has_history=True))

    def _ranked(
        self,
        subject: str,
        period: Period | None,
        near_to: "Callable[[str], Nearness | None]",
        also: Sequence[Passage] = (),
        *,
        has_history: bool = False,
    ) -> Ranked:
        memory = self.memory
        task = intent.task_in(subject) if has_history else None
        too_common = _TOO_COMMON if self.reach.unasked else -1
        words = match_words(memory, self.reach, task or subject, typing=self.typing, too_common=too_common)
        if not words.terms:
            return Ranked([])
        if has_history:
            words.add_surroundings(self._surrounded_by)
        by_words = self._first(words.best_first())
        near = near_to(_telling_part(subject, words)) if self.by_meaning else None
        usual = near.usual if near else 0
        question = Question(words.terms, words.total, usual, period, leadership.name(memory), self.open_files)
        passages = [*also, *by_words, *(self._nearest(near) if near else [])]
        passages += self._during(period) if period else []
        if has_history:
            question = question._replace(naming=words.naming(), asks_how=task is not None)
            passages += self._first(sorted(question.naming, reverse=True), _NAMING) + self._titled(question)
        matches = _matches(passages, words, near)
        sittings = set() if has_history else self._sittings_of_the_best(matches, question)
        company = self._first(sorted(sittings - {passage.id for passage in passages}), len(sittings))
        matches += _matches(company, words, near)
        with_all_words = {match.passage.id for match in matches if match.coverage > 0.99}
        if ranked := ranking.rank(matches, question._replace(with_all_words=with_all_words), sittings):
            return Ranked(ranked, words.terms, with_all_words=with_all_words)
        return Ranked(ranking.nearest(matches, question), words.terms, unsure=True)

    def _titled(self, question: Question) -> list[Passage]:
        """A few hundred commits can have a word that one section has for its title."""
        if self.reach.unasked or not question.topic:
            return []
        store = self.memory.store
        sections = documents.titled(store, self.memory.checkout.id, sorted(question.topic), _TITLED)
        return self._first(search_query.openings(store, sections))

    def _surrounded_by(self, term: str) -> list[int]:
        found = search_query.surrounded_by(self.memory.store, self.reach, term, most=_TOO_COMMON)
        return found if len(found) < _TOO_COMMON else []

    def _first(self, ids: list[int], most: int | None = None) -> list[Passage]:
        return search_query.first_in_reach(self.memory.store, self.reach, ids, most or self.pool)

    def _nearest(self, near: "Nearness") -> list[Passage]:
        most = self.pool // 2
        found = self._first(near.best_first(self.pool), most)
        if len(found) == most:
            return found
        # The nearest of all are other projects', or filtered out.
        cosines = near.of(search_query.ids_in_reach(self.memory.store, self.reach))
        return self._first(sorted(cosines, key=cosines.__getitem__, reverse=True), most)

    def _during(self, period: Period) -> list[Passage]:
        since, until = (
            max(period.start, self.reach.since or 0),
            min(period.end, self.reach.until or period.end),
        )
        return search_query.newest(
            self.memory.store, self.reach._replace(since=since, until=until), self.pool
        )

    def _sittings_of_the_best(self, matches: list[Match], question: Question) -> set[int]:
        scores = ranking.own_scores(matches, question)
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:_LEADS]
        leads = search_query.written_by_hand(self.memory.store, best)
        return {lead + step for lead in leads for step in (0, *NEIGHBOURS)}


def _merged(own: Ranked, everything: Ranked) -> Ranked:
    """Notes keep their own order, and the best of them stands where the best note stands among everything."""
    if not (own.sure and everything.sure):
        return own if own.sure else everything
    history = [entry for entry in everything.passages if entry[1].is_history]
    first = everything.passages[: _LAST_PLACE_OF_A_NOTE if own.passages[0][1].type == "note" else None]
    best = next((score for score, passage in first if not passage.is_history), first[-1][0])
    scale = best / (own.passages[0][0] or 1)
    notes = [(scale * score, passage) for score, passage in own.passages]
    # What someone chose to write down, and says all that was asked, leads whatever history says.
    lead = notes[0][1]
    if lead.type == "note" and lead.id in own.with_all_words and not (lead.source or "").startswith("auto"):
        notes[0] = everything.passages[0][0], lead
    return Ranked(sorted(notes + history, key=lambda entry: entry[0], reverse=True), own.terms)


def _matches(passages: list[Passage], words: WordMatch, near: "Nearness | None") -> list[Match]:
    by_id = {passage.id: passage for passage in passages}
    cosines = near.of(list(by_id)) if near else {}
    return [
        Match(
            passage, words.score(id, _length(passage)), words.words(id), words.coverage(id), cosines.get(id)
        )
        for id, passage in by_id.items()
    ]


def _length(passage: Passage) -> int:
    """A passage of history is usually five times as long as a note, and no worse for that."""
    return len(passage.text) // 5 if passage.is_history else len(passage.text)


def _telling_part(subject: str, words: WordMatch) -> str:
    """A word that is everywhere would pull the question's vector towards whatever says little else."""
    everywhere = words.ubiquitous()
    if not everywhere or everywhere.issuperset(words.terms):
        return subject
    return " ".join(word for word in subject.split() if everywhere.isdisjoint(query_terms(word)))
