"""Keeps the cache of commits in step with the checkout's head."""

from collections.abc import Iterator, Sequence
from itertools import chain

from backstory.features.memory import Memory
from backstory.formats.commits import Commit, reverts_among
from backstory.store import commits as cache
from backstory.workspace import commits as repository

# A batch is one transaction, which hooks and editors may have to wait for.
_BATCH = 200
# Each transaction writes most pages of the indexes anew, so batches grow after a quick first one.
_LATER_BATCH = 1200


def is_current(memory: Memory) -> bool:
    return cache.progress(memory.store, memory.checkout.id)[0] == repository.basis(memory.checkout.git_dir)


def read(memory: Memory) -> Iterator[tuple[int, int]]:
    """Reads what is missing, newest first. It yields those done and those due, and may be left there."""
    store, scope, (_, root, git_dir, _) = memory.store, memory.scope, memory.checkout
    basis = repository.basis(git_dir)
    done_for, was_cut = cache.progress(store, scope.checkout)
    if done_for == basis or (ancestry := repository.ancestry(root, git_dir)) is None:
        return
    with store.transaction():
        # What a shallow clone's oldest commits changed is known once their parents have been fetched.
        cache.remove(store, scope.project, set(was_cut) & ancestry.positions.keys() - ancestry.cut)
        cache.set_progress(store, scope.checkout, "", ancestry.cut)
    reached = cache.reached(store, scope.checkout)
    for batch in _batches([commit for commit in reached if commit not in ancestry.positions]):
        cache.leave(store, scope, batch)
    due, done = [commit for commit in ancestry.positions if commit not in reached], 0
    for batch, found in _read_ahead(memory, due):
        if found is None:
            return
        cache.add(
            store, scope, [each._replace(changes={}) if each.hash in ancestry.cut else each for each in found]
        )
        yield (done := done + len(batch)), len(due)
    _drop_abandoned(memory)
    messages = cache.messages(store, scope.checkout)
    reverts = reverts_among((commit, messages.get(commit, "")) for commit in ancestry.positions)
    with store.transaction():
        cache.mark_reverted(store, scope, reverts)
        # The head may have moved meanwhile, and another process may have been reading for the new one.
        if basis == repository.basis(git_dir) and cache.count(store, scope.checkout) == len(
            ancestry.positions
        ):
            cache.set_progress(store, scope.checkout, basis, ancestry.cut)


def _read_ahead(memory: Memory, due: Sequence[str]) -> Iterator[tuple[Sequence[str], list[Commit] | None]]:
    """Yields each batch with those of its commits that the store lacks. Git reads the next meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1, "commits") as reader:
        asked = (
            (batch, reader.submit(_from_git, memory, cache.reach(memory.store, memory.scope, batch)))
            for batch in chain(_batches(due[:_BATCH]), _batches(due[_BATCH:], _LATER_BATCH))
        )
        current = next(asked, None)
        while current:
            following = next(asked, None)
            yield current[0], current[1].result()
            current = following


def _from_git(memory: Memory, hashes: Sequence[str]) -> list[Commit] | None:
    # A partial clone may lack the trees, and still has the messages.
    for with_changes in (True, False):
        found = repository.read(memory.checkout.root, hashes, with_changes=with_changes)
        if len(found) == len(hashes):
            return found
    return None


def forget_checkout(memory: Memory, checkout: int) -> None:
    scope = memory.scope._replace(checkout=checkout)
    for batch in _batches(list(cache.reached(memory.store, checkout))):
        cache.leave(memory.store, scope, batch)
    cache.drop_progress(memory.store, checkout)
    _drop_abandoned(memory)


def _drop_abandoned(memory: Memory) -> None:
    """A commit that a branch still holds stays, unseen, so that switching back costs nothing."""
    if unreached := cache.unreached(memory.store, memory.project.id):
        kept = repository.on_other_branches(memory.checkout.root)
        for batch in _batches([commit for commit in unreached if commit not in kept]):
            cache.remove(memory.store, memory.project.id, batch)


def _batches(hashes: Sequence[str], size: int = _BATCH) -> Iterator[Sequence[str]]:
    return (hashes[start : start + size] for start in range(0, len(hashes), size))
