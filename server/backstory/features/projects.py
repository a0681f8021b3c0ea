"""Finds the project that a checkout belongs to, wherever it went, and never confuses it with another."""

import os
from contextlib import nullcontext, suppress
from itertools import count
from pathlib import Path, PurePath

from backstory.errors import StoreError
from backstory.formats.text import well_formed
from backstory.model import Checkout, Project
from backstory.rules.identity import normal_remote, project_id
from backstory.rules.paths import is_generated
from backstory.store import projects
from backstory.store.database import Store
from backstory.store.projects import KnownCheckout
from backstory.store.state import Key
from backstory.workspace import git
from backstory.workspace.roots import Root, find_root, project_name

_STAMP = Key[str | None]("repository", None, "checkout")
"""This is `Root.stamp` as it was last seen."""
_SECONDS_IN_A_HOOK = 0.2


def identify(store: Store, root: Root) -> tuple[Project, Checkout]:
    common_dir = well_formed(str(root.common_dir)) if root.common_dir else None
    now = KnownCheckout(None, "", well_formed(str(root.path)), common_dir, root.remote, None, None)
    known = projects.checkout_at(store, now.root)
    stamp = _STAMP.read(store, known.id) if known else None
    is_replaced = bool(
        known and stamp != root.stamp and (_was_replaced(known, stamp, root) or _is_back(store, known, root))
    )
    if known is None or is_replaced or _needs_another_look(known, now, root):
        if commit := git.head(root.git_dir).commit:
            earlier = known.root_commit if known and stamp == root.stamp else None
            now = now._replace(root_commit=_first_commit(store, root) or earlier or "", head=commit)
        with store.transaction():
            # Another process may have seen to it while git was asked.
            is_replaced &= projects.checkout_at(store, now.root) == known
            known = _register(store, root, now, is_replaced)
            _STAMP.write(store, root.stamp, known.id)
    elif stamp != root.stamp:
        with suppress(StoreError), store.waiting_at_most(0):
            _STAMP.write(store, root.stamp, known.id)
    elif known.root_commit == "" and not store.is_hurried and (first := _first_commit(store, root)):
        with suppress(StoreError), store.waiting_at_most(0), store.transaction():
            if projects.checkout_at(store, now.root) == known:
                projects.put_checkout(store, known._replace(root_commit=first))
    project = projects.get(store, known.project)
    assert project is not None
    assert known.id is not None
    return project, Checkout(known.id, root.path, root.git_dir, root.is_worktree)


def _first_commit(store: Store, root: Root) -> str | None:
    """Git walks the whole history for it, so a hook leaves a long one to the next command or server."""
    with git.within(_SECONDS_IN_A_HOOK) if store.is_hurried else nullcontext():
        return git.root_commit(root.path)


def _has_history(checkout: KnownCheckout) -> bool:
    return checkout.root_commit is not None


def _begins_alike(old: KnownCheckout, now: KnownCheckout, root: Root) -> bool:
    """A first commit is empty while it has yet to be found. Any commit of the other one then has to do."""
    if "" not in (old.root_commit, now.root_commit):
        return old.root_commit == now.root_commit
    commit = old.root_commit or old.head
    return commit is not None and git.has_commit(root.path, commit)


def _is_back(store: Store, known: KnownCheckout, root: Root) -> bool:
    """Tells whether it is another project's repository, by its very stamp or its remote."""
    others = (old for old in projects.checkouts(store) if old.project != known.project and _has_history(old))
    return bool(root.stamp) and any(
        _STAMP.read(store, old.id) == root.stamp
        or (not _has_history(known) and old.remote == root.remote is not None)
        for old in others
    )


def _was_replaced(old: KnownCheckout, stamp: str | None, root: Root) -> bool:
    """Tells whether an unrelated history has come to lie at a known path. Where git cannot say, none has."""
    if root.remote and root.remote == old.remote:
        return False
    if not _has_history(old):
        # A later `git init` goes on from the folder's files. A clone needs an empty folder.
        return stamp == "" and root.git_dir is not None and git.was_cloned(root.git_dir)
    if root.git_dir is None:
        return True
    if not git.accepts(root.path):
        return False
    if stamp is None:
        return not any(git.has_commit(root.path, commit) for commit in (old.root_commit, old.head) if commit)
    # Repositories from one template share their first commits, so it takes the last one seen.
    is_bare_template = bool(old.remote and root.remote) and old.head == old.root_commit
    return is_bare_template or not git.has_commit(root.path, old.head or old.root_commit or "HEAD")


def root_of(file: Path, workspace: Path | None) -> Root:
    """Finds the root for a file that need not exist. `workspace` is the editor's folder that holds it."""
    if workspace and is_generated(file.relative_to(workspace).as_posix()):
        return find_root(workspace, workspace)  # A dependency has a manifest of its own, yet is no project.
    return find_root(next(parent for parent in (file, *file.parents) if os.path.isdir(parent)), workspace)


def name_of(store: Store, project_id: str) -> str | None:
    project = projects.get(store, project_id)
    return project.name if project else None


def is_known(store: Store, root: Root) -> bool:
    return projects.checkout_at(store, well_formed(str(root.path))) is not None


def _needs_another_look(known: KnownCheckout, now: KnownCheckout, root: Root) -> bool:
    has_first_commit_now = known.root_commit is None and git.head(root.git_dir).commit is not None
    return (known.common_dir, known.remote) != (now.common_dir, now.remote) or has_first_commit_now


def _register(store: Store, root: Root, now: KnownCheckout, is_replaced: bool) -> KnownCheckout:
    before = projects.checkout_at(store, now.root)
    if before and (is_replaced or not _continues(store, before, now)):
        # It stays known under a path that leads nowhere, since it may come back, here or elsewhere.
        projects.put_checkout(
            store, before._replace(root=f"{before.root} (left, {before.id})", common_dir=None)
        )
        before = None
    seen = sorted(projects.checkouts(store), key=lambda old: _STAMP.read(store, old.id) != root.stamp)
    before = before or next((old for old in seen if _was_moved(store, old, now, root)), None)
    project = projects.get(store, before.project) if before else _relative_of(store, seen, now, root)
    project = project or mint(store, well_formed(project_name(root)), root.main_path, root.remote)
    # Only the newest remote identifies a project: the one before may have been a template's.
    if now.remote and (not project.remote or (before and before.remote != now.remote)):
        project = project._replace(remote=now.remote)
    projects.put(store, project)
    return projects.put_checkout(store, now._replace(id=before.id if before else None, project=project.id))


def _continues(store: Store, old: KnownCheckout, now: KnownCheckout) -> bool:
    """Tells whether what now lies at a known path is still the same project."""
    if not (old.remote and now.remote) or old.remote == now.remote:
        return True
    if old.root_commit and now.root_commit and old.root_commit != now.root_commit:
        return False
    # They may be two clones of one template, each given a remote of its own.
    project = projects.get(store, old.project)
    return project is not None and project.remote in (old.remote, now.remote)


def _was_moved(store: Store, old: KnownCheckout, now: KnownCheckout, root: Root) -> bool:
    """A shared root commit is not enough, as repositories from one template have it too."""
    return (
        _has_history(now)
        and (old.root_commit == now.root_commit or "" in (old.root_commit, now.root_commit))
        and _has_left(store, old)
        and (old.remote == now.remote or old.remote is None or old.head != old.root_commit)
        and git.has_commit(root.path, old.head or "HEAD")
    )


def _has_left(store: Store, old: KnownCheckout) -> bool:
    if not os.path.exists(old.common_dir or old.root):
        return True
    there, stamp = find_root(Path(old.root)), _STAMP.read(store, old.id)
    return str(there.path) == old.root and stamp != there.stamp and _was_replaced(old, stamp, there)


def _relative_of(store: Store, seen: list[KnownCheckout], now: KnownCheckout, root: Root) -> Project | None:
    """Finds the project of another worktree or clone."""
    others = [old for old in seen if old.root != now.root]
    for old in others:
        is_shared = _is_same_folder(old.common_dir or old.root, now.common_dir or now.root)
        # A worktree of a repository that was since replaced still names its git directory.
        stamp = _STAMP.read(store, old.id) if is_shared else None
        if is_shared and (stamp == root.stamp or not _was_replaced(old, stamp, root)):
            return projects.get(store, old.project)
    for project in projects.everything(store):
        if now.remote and project.remote == now.remote:
            return project
    for old in others:
        old_place = normal_remote(old.root)
        cloned_from_it = now.remote == old_place or old.remote == normal_remote(now.root)
        if cloned_from_it and _begins_alike(old, now, root):
            return projects.get(store, old.project)
    return None


def _is_same_folder(one: str, other: str) -> bool:
    """It may be spelled in another case or Unicode form, as on macOS, or be a link left in its old place."""
    try:
        return one == other or os.path.samefile(one, other)
    except OSError:
        return False


def mint(store: Store, name: str, place: PurePath, remote: str | None) -> Project:
    # Ids name folders, and some file systems ignore case.
    taken = {project.id.casefold() for project in projects.everything(store)}
    labels = (project_id(well_formed(place.parent.name), name, str(place), remote, n) for n in count())
    return Project(next(label for label in labels if label.casefold() not in taken), name, remote)
