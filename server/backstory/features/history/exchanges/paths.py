"""Finds the project's file for a path in a transcript, which may come from another machine or worktree."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection

from backstory.features.memory import Memory
from backstory.features.tracking import is_own_work
from backstory.rules.paths import stays_inside
from backstory.store import projects
from backstory.workspace.files import size_of


def in_project(memory: Memory, spelled: Collection[str], folder: str) -> dict[str, str]:
    """`folder` is where the agent worked. What is not the project's own work is left out."""
    folder = _normal(folder or str(memory.checkout.root))
    whole = {
        path: _normal(path if re.match(r"[/\\]|[A-Za-z]:", path) else f"{folder}/{path}") for path in spelled
    }
    own = [
        _normal(seen.root) for seen in projects.checkouts(memory.store) if seen.project == memory.project.id
    ]
    votes = Counter(root for path in whole.values() if (root := _root_of(memory, path, folder, own)))
    # A file that is gone from the project lies under the same root as those that are still there.
    roots = [root for root, _ in votes.most_common()]
    roots = [
        root for n, root in enumerate(roots) if not any(_is_plain_part(root, more) for more in roots[:n])
    ]
    roots = [*sorted(roots, key=len, reverse=True), *sorted(own, key=len, reverse=True), folder]
    found = {}
    for given, path in whole.items():
        inside = next((path[len(root) + 1 :] for root in roots if path.startswith(f"{root}/")), "")
        if inside and stays_inside(inside) and is_own_work(memory, inside):
            found[given] = inside
    return found


def _root_of(memory: Memory, path: str, folder: str, own: Collection[str]) -> str | None:
    """Returns what precedes the longest ending of the path that is a file here."""
    parts = path.split("/")
    for start in range(1, len(parts)):
        root, ending = "/".join(parts[:start]), "/".join(parts[start:])
        is_near = root in own or f"{folder}/".startswith(f"{root}/")
        is_worktree = "/" in ending and (
            "worktree" in root.lower() or root.startswith((f"{folder}-", f"{folder}."))
        )
        if (is_near or is_worktree) and stays_inside(ending) and size_of(memory.checkout.root / ending):
            return root
    return None


def _is_plain_part(root: str, other: str) -> bool:
    """A folder of the project can pass for a root by one file's name, such as `README.md`."""
    return root.startswith(f"{other}/") and "worktree" not in root[len(other) :].lower()


def _normal(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    return path[0].lower() + path[1:] if path[1:2] == ":" else path
