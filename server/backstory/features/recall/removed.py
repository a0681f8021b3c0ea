"""Finds what says that a thing went, and the commit in which it did, and puts them first."""

from collections.abc import Sequence

from backstory.features.memory import Memory
from backstory.features.recall import ranking
from backstory.features.recall.by_words import match_words
from backstory.features.recall.intent import Removal
from backstory.rules.terms import Passage
from backstory.store import commits, search_query
from backstory.store.search_query import Reach
from backstory.workspace import git, removals

Scored = Sequence[tuple[float, Passage]]

_MOST_READ, _MOST_TELLING = 300, 3
_PLACE_OF_THE_COMMIT = 2


def telling_of(memory: Memory, reach: Reach, removal: Removal, ranked: Scored) -> list[Passage]:
    """Of a changelog it keeps the one entry."""
    named = match_words(memory, reach, removal.name or " ".join(removal.subject))
    holding = [id for id in named.best_first() if named.coverage(id) > 0.7]
    telling = [
        passage._replace(text=told) if passage.type == "doc" and passage.minor else passage
        for passage in search_query.first_in_reach(memory.store, reach, holding, _MOST_READ)
        if passage.is_history and (told := removal.told_in(passage.text))
    ]
    scores = {passage.id: score for score, passage in ranked}
    best: dict[str, Passage] = {}
    for passage in sorted(telling, key=lambda each: -ranking.of_a_removal(each, scores.get(each.id, 0))):
        best.setdefault(passage.ref, passage)
    return list(best.values())[:_MOST_TELLING]


def commit_of(memory: Memory, reach: Reach, name: str) -> Passage | None:
    """An agent that did not ask must not wait for git."""
    store, (checkout, root, git_dir, _) = memory.store, memory.checkout
    if reach.unasked or reach.kind not in (None, "commit") or not commits.count(store, checkout):
        return None
    head = git.head(git_dir).commit
    commit = head and removals.commit_that_removed(root, head, name)
    found = search_query.first_in_reach(store, reach, search_query.openings(store, [commit or ""]), 1)
    return found[0] if found else None


def leading(
    ranked: Scored, telling: Sequence[Passage], commit: Passage | None
) -> list[tuple[float, Passage]]:
    """They lead other commits and documents. A note or a conversation that was above those stays there."""
    leads = list(telling)
    if commit and commit.ref not in [passage.ref for passage in leads]:
        leads.insert(_PLACE_OF_THE_COMMIT, commit)
    scores, refs = {passage.id: score for score, passage in ranked}, {passage.ref for passage in leads}
    last = 0.9 * min(scores.values(), default=1)
    best = next((score for score, passage in ranked if passage.type in ("commit", "doc")), last)
    led = [(max(best * (1.05 - at / 100), scores.get(each.id, 0)), each) for at, each in enumerate(leads)]
    rest = [entry for entry in ranked if entry[1].ref not in refs]
    return sorted(led + rest, key=lambda entry: entry[0], reverse=True)
