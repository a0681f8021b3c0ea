"""Whether git ignores a path. It reads `.gitignore` files itself, since hooks cannot afford a process."""

from backstory.model import Checkout
from backstory.rules.paths import is_ignored_by
from backstory.workspace import files, git


def is_ignored(checkout: Checkout, path: str) -> bool:
    """A folder's path ends with `/`."""
    lists = [("", git.read(git.common_dir(checkout.git_dir) / "info/exclude"))] if checkout.git_dir else []
    folder = ""
    for name in path.rstrip("/").split("/"):
        lists.append((folder, files.read_inside(checkout.root, f"{folder}.gitignore")))
        folder += f"{name}/"
    verdicts = (is_ignored_by(path.removeprefix(folder), text) for folder, text in reversed(lists) if text)
    return next((verdict for verdict in verdicts if verdict is not None), False)
