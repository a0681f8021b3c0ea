"""Decides which project each entry goes to, when a source covers several."""

import os
from pathlib import PurePosixPath

from backstory.errors import Refusal
from backstory.features.imports.readers.entries import Owner
from backstory.features.memory import Memory
from backstory.features.projects import mint
from backstory.model import Project
from backstory.rules.identity import normal_remote
from backstory.store import projects
from backstory.store.projects import KnownCheckout


def assign(memory: Memory, owners: set[Owner], chosen: str | None = None) -> dict[Owner, Project | None]:
    """An owner of which too little is known gets None. `chosen` names the one to bring here, and no other."""
    if chosen is not None:
        named = {
            owner for owner in owners if chosen.casefold() in (owner.name.casefold(), owner.root.casefold())
        }
        if not named:
            names = ", ".join(sorted({owner.name for owner in owners})) or "none"
            raise Refusal(f"The source has no project {chosen!r}; it has: {names}")
        return {owner: memory.project if owner in named else None for owner in owners}
    here = ours(memory, owners)
    # Whoever imports one project's memory here means it for here, unless that project is somewhere else.
    remotes = {known.remote for known in projects.everything(memory.store) if known.remote}
    is_elsewhere = any(_is_on_this_machine(each) or normal_remote(each.remote) in remotes for each in owners)
    if len({owner.name for owner in owners}) == 1 and not here and not is_elsewhere:
        here = owners
    assigned: dict[Owner, Project | None] = {}
    for owner in sorted(owners, reverse=True):
        twin = next((assigned[other] for other in assigned if _are_one(owner, other)), None)
        assigned[owner] = (
            memory.project if owner in here else twin or _known(memory, owner) or _mint(memory, owner)
        )
    return assigned


def ours(memory: Memory, owners: set[Owner]) -> set[Owner]:
    """Picks this project's owners: by root or remote, or else by name where nothing speaks against it."""
    exact = {owner for owner in owners if _known(memory, owner) == memory.project}
    names = {memory.project.name.casefold(), memory.checkout.root.name.casefold()}
    namesakes = {
        owner
        for owner in owners
        if names & {owner.name.casefold(), PurePosixPath(owner.root).name.casefold()}
        and not (owner.remote and memory.project.remote)
        and not _is_on_this_machine(owner)
    }
    return exact or (namesakes if len({owner.root for owner in namesakes}) == 1 else set())


def register(memory: Memory, owner: Owner, project: Project) -> None:
    """Lets the project be found by its root or remote when it is first opened."""
    if projects.get(memory.store, project.id) is None:
        projects.put(memory.store, project)
        if owner.root:
            projects.put_checkout(
                memory.store, KnownCheckout(None, project.id, _root(owner), None, project.remote, None, None)
            )


def _known(memory: Memory, owner: Owner) -> Project | None:
    remote = normal_remote(owner.remote)
    by_remote = next(
        (known for known in projects.everything(memory.store) if remote and known.remote == remote), None
    )
    sighting = projects.checkout_at(memory.store, _root(owner)) if owner.root else None
    return by_remote or (projects.get(memory.store, sighting.project) if sighting else None)


def _mint(memory: Memory, owner: Owner) -> Project | None:
    if not (owner.root or owner.remote):
        return None
    name, remote = memory.store.redact(owner.name), normal_remote(owner.remote) or None
    return mint(memory.store, name, PurePosixPath(owner.root.replace("\\", "/")), remote)


def _are_one(one: Owner, other: Owner) -> bool:
    same_remote = one.remote and normal_remote(one.remote) == normal_remote(other.remote)
    return bool(same_remote or (one.root and _root(one) == _root(other)))


def _root(owner: Owner) -> str:
    return os.path.realpath(os.path.expanduser(owner.root)) if _is_on_this_machine(owner) else owner.root


def _is_on_this_machine(owner: Owner) -> bool:
    # Even looking at a network path would make Windows connect to it.
    is_local = not owner.root.replace("\\", "/").startswith("//") and "\0" not in owner.root
    root = os.path.expanduser(owner.root) if is_local else ""
    return os.path.isabs(root) and os.path.isdir(root)
