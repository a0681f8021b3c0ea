"""Lists a project's files, with git or without."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path

from backstory.model import Checkout
from backstory.rules.paths import is_generated
from backstory.workspace import git
from backstory.workspace.roots import is_home

_MOST_FILES_WITHOUT_GIT = 50_000
_NEAR_FILES, _NEAR_FOLDERS = 60, 15


def project_files(checkout: Checkout) -> list[str]:
    """Lists the files that people work on: not ignored, not generated."""
    which = "-c" if is_home(checkout.root) else "-co"
    listed = checkout.git_dir and git.run(checkout.root, "ls-files", "-z", which, "--exclude-standard")
    paths = dict.fromkeys(listed.split("\0")) if isinstance(listed, str) else _walk(checkout.root)
    return [path for path in paths if path and not is_generated(path)]


def files_near(root: Path, folder: str) -> list[str]:
    """Lists a few files, going outwards from the folder, in a time that no size of the project changes."""
    paths: list[str] = []
    folders = [folder]
    for number, current in enumerate(folders):
        if number == _NEAR_FOLDERS or len(paths) >= _NEAR_FILES:
            break
        around = []
        with suppress(OSError), os.scandir(root / current) as entries:
            for entry in sorted(islice(entries, 10 * _NEAR_FILES), key=lambda entry: entry.name):
                path = f"{current}/{entry.name}".lstrip("/")
                if not entry.is_dir(follow_symlinks=False):
                    paths.append(path)
                elif not (entry.name.startswith(".") or is_generated(f"{path}/")):
                    around.append(path)
        folders += [each for each in (*around, current.rpartition("/")[0]) if each not in folders]
    return [path for path in paths[:_NEAR_FILES] if not is_generated(path)]


def _walk(root: Path) -> list[str]:
    paths: list[str] = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not (name.startswith(".") or is_generated(f"{name}/"))]
        paths += (Path(folder, name).relative_to(root).as_posix() for name in names)
        if len(paths) > _MOST_FILES_WITHOUT_GIT:
            break
    return paths
