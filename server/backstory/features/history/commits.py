"""Keeps the cache of commits in step with the checkout's head."""

from collections.abc import Iterator, Sequence

from backstory.features.memory import Memory
from backstory.formats.commits import reverts_among
from backstory.store import commits as cache
from backstory.workspace import commits as repository

# A batch is one transaction, which hooks and editors may have to wait for.
_BATCH = 200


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
    for batch in _batches(due):
        missing = cache.reach(store, scope, batch)
        found = repository.read(root, missing)
        if len(found) < len(missing):
            # A partial clone may lack the trees, and still has the messages.
            found = repository.read(root, missing, with_changes=False)
        if len(found) < len(missing):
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


def _batches(hashes: Sequence[str]) -> Iterator[Sequence[str]]:
    return (hashes[start : start + _BATCH] for start in range(0, len(hashes), _BATCH))
