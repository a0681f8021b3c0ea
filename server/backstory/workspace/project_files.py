"""Lists a project's files, with git or without."""

import os
from pathlib import Path

from backstory.model import Checkout
from backstory.rules.paths import is_generated
from backstory.workspace import git

_MOST_FILES_WITHOUT_GIT = 50_000


def project_files(checkout: Checkout) -> list[str]:
    """Lists the files that people work on: not ignored, not generated."""
    listed = checkout.git_dir and git.run(checkout.root, "ls-files", "-z", "-co", "--exclude-standard")
    paths = dict.fromkeys(listed.split("\0")) if isinstance(listed, str) else _walk(checkout.root)
    return [path for path in paths if path and not is_generated(path)]


def _walk(root: Path) -> list[str]:
    paths: list[str] = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not (name.startswith(".") or is_generated(f"{name}/"))]
        paths += (Path(folder, name).relative_to(root).as_posix() for name in names)
        if len(paths) > _MOST_FILES_WITHOUT_GIT:
            break
    return paths
