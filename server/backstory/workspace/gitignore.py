"""Tells whether git ignores a path. It reads the repository's lists itself: hooks cannot afford a process."""

import re

from backstory.model import Checkout
from backstory.rules.paths import matched_lengths
from backstory.workspace import files, git


def is_ignored(checkout: Checkout, path: str) -> bool:
    """A folder's path ends with `/`. Nothing inside an ignored folder can be included again."""
    git_dir = checkout.git_dir
    fold = str.lower if git_dir and git.ignores_case(git_dir) else str
    lists = [("", fold(files.read_text(git.common_dir(git_dir) / "info/exclude")))] if git_dir else []
    folder = ""
    for name in path.rstrip("/").split("/"):
        lists.append((folder, fold(files.read_inside(checkout.root, f"{folder}.gitignore"))))
        folder = path[: len(folder) + len(name) + 1]
        verdicts = (is_ignored_by(fold(folder.removeprefix(base)), text) for base, text in reversed(lists))
        if next((verdict for verdict in verdicts if verdict is not None), False):
            return True
    return False


def is_ignored_by(path: str, ignore_file: str) -> bool | None:
    """Returns the verdict of the last line of a `.gitignore` that names this very path, if any does."""
    names = path.rstrip("/").split("/")
    for line in reversed(ignore_file.split("\n")):
        glob = _for_fnmatch(line.removeprefix("!"))
        if not glob or line.startswith("#") or (glob.endswith("/") and not path.endswith("/")):
            continue
        glob = glob.removesuffix("/")
        subject = names if "/" in glob else names[-1:]
        patterns = glob.removeprefix("/").split("/")
        if patterns[-1] == "**":  # It matches what is inside a folder, but not the folder.
            patterns.append("*")
        if len(subject) in matched_lengths(subject, patterns):
            return not line.startswith("!")
    return None


def _for_fnmatch(glob: str) -> str:
    if "\\" in glob:
        glob = re.sub(r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[ " else found[1], glob)
    return glob.rstrip(" ").replace("[^", "[!")
