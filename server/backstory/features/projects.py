"""Finds the project that a checkout belongs to, wherever it went, and never confuses it with another."""

import os
from itertools import count
from pathlib import Path, PurePath

from backstory.formats.text import well_formed
from backstory.model import Checkout, Project
from backstory.rules.identity import normal_remote, project_id
from backstory.rules.paths import is_generated
from backstory.store import projects
from backstory.store.database import Store
from backstory.store.projects import KnownCheckout
from backstory.workspace import git
from backstory.workspace.roots import Root, find_root, project_name


def identify(store: Store, root: Root) -> tuple[Project, Checkout]:
    common_dir = well_formed(str(root.common_dir)) if root.common_dir else None
    now = KnownCheckout(None, "", well_formed(str(root.path)), common_dir, root.remote, None, None)
    known = projects.checkout_at(store, now.root)
    if known is None or _needs_another_look(known, now, root):
        if commit := git.head(root.git_dir).commit:
            now = now._replace(root_commit=git.root_commit(root.path) or "", head=commit)
        with store.transaction():
            known = _register(store, root, now)
    project = projects.get(store, known.project)
    assert project is not None
    assert known.id is not None
    return project, Checkout(known.id, root.path, root.git_dir, root.is_worktree)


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


def _register(store: Store, root: Root, now: KnownCheckout) -> KnownCheckout:
    seen = projects.checkouts(store)
    before = next((old for old in seen if old.root == now.root and _continues(store, old, now)), None)
    before = before or next((old for old in seen if _was_moved(old, now, root)), None)
    project = projects.get(store, before.project) if before else _relative_of(store, seen, now)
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


def _was_moved(old: KnownCheckout, now: KnownCheckout, root: Root) -> bool:
    """A shared root commit is not enough, as repositories from one template have it too."""
    return (
        bool(now.root_commit)
        and old.root_commit == now.root_commit
        and not os.path.exists(old.common_dir or old.root)
        and (old.remote == now.remote or old.remote is None or old.head != old.root_commit)
        and git.has_commit(root.path, old.head or "HEAD")
    )


def _relative_of(store: Store, seen: list[KnownCheckout], now: KnownCheckout) -> Project | None:
    """Finds the project of another worktree or clone."""
    others = [old for old in seen if old.root != now.root]
    for old in others:
        if _is_same_folder(old.common_dir or old.root, now.common_dir or now.root):
            return projects.get(store, old.project)
    for project in projects.everything(store):
        if now.remote and project.remote == now.remote:
            return project
    for old in others:
        old_place = normal_remote(old.root)
        cloned_from_it = now.remote == old_place or old.remote == normal_remote(now.root)
        if cloned_from_it and old.root_commit == now.root_commit:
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
