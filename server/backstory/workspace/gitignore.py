"""Tells whether git ignores a path. It reads git's files itself: hooks cannot afford a process."""

import os
import re
from pathlib import Path

from backstory.model import Checkout
from backstory.rules.paths import matched_lengths
from backstory.workspace import files, git

_PIECE = r"\\.|\[[!^]?+(?:\\.|\[:\w+:\]|.)(?:\\.|\[:\w+:\]|[^]])*+\]|."
_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
}


def is_ignored(checkout: Checkout, path: str) -> bool:
    """A folder's path ends with `/`. What git tracks is not ignored, whatever the lists say."""
    return _is_listed(checkout, path) and not _is_tracked(checkout, path)


def _is_listed(checkout: Checkout, path: str) -> bool:
    """Nothing inside an ignored folder can be included again."""
    git_dir, root = checkout.git_dir, checkout.root
    core = git.core_settings(git_dir) if git_dir else {}
    fold = str.lower if core.get("ignorecase", "").lower() in ("true", "yes", "on", "1") else str
    users = root / os.path.expanduser(core.get("excludesfile", git.user_folder() / "ignore"))
    everywhere = [users, git.common_dir(git_dir) / "info/exclude"] if git_dir else []
    lists = [("", fold(files.read_text(file))) for file in everywhere]
    folder = ""
    for name in path.rstrip("/").split("/"):
        if not os.path.islink(root / folder / ".gitignore"):
            lists.append((folder, fold(files.read_inside(root, f"{folder}.gitignore"))))
        folder = path[: len(folder) + len(name) + 1]
        verdicts = (is_ignored_by(fold(folder.removeprefix(base)), text) for base, text in reversed(lists))
        if next((verdict for verdict in verdicts if verdict is not None), False):
            return True
    return False


def _is_tracked(checkout: Checkout, path: str) -> bool:
    """In the usual index each path stands whole, after its length. Git is asked about the other kinds."""
    if checkout.git_dir is None:
        return False
    try:
        index = Path(checkout.git_dir, "index").read_bytes()
    except OSError:
        return False
    if index[4:8] != b"\0\0\0\2" or any(checkout.git_dir.glob("sharedindex.*")):
        return bool(git.run(checkout.root, "ls-files", "--", f":(literal){path}"))
    wanted, start = os.fsencode(path) + (b"" if path.endswith("/") else b"\0"), 0
    while (start := index.find(wanted, start + 1)) > 0:
        if int.from_bytes(index[start - 2 : start]) & 0xFFF == index.find(b"\0", start) - start:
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
        patterns = [
            "**" if part[1:] and not part.strip("*") else part for part in glob.removeprefix("/").split("/")
        ]
        if patterns[-1] == "**":  # It matches what is inside a folder, but not the folder.
            patterns.append("*")
        if len(subject) in matched_lengths(subject, patterns):
            return not line.startswith("!")
    return None


def _for_fnmatch(glob: str) -> str:
    """It is empty where git matches nothing, as with an unclosed bracket."""
    if "\\" not in glob and "[" not in glob:
        return glob.rstrip(" ")
    pieces = re.findall(_PIECE, glob[:1000])
    is_broken = "[" in pieces or "\\" in pieces or pieces[0] == "\\/"
    return "" if is_broken else "".join(map(_translated, pieces)).rstrip(" ")


def _translated(piece: str) -> str:
    if piece[0] == "\\":
        return f"[{piece[1]}]" if piece[1] in "*?[ " else piece[1]
    if piece[0] != "[":
        return piece
    piece = re.sub(r"\[:(\w+):\]|\\(.)", lambda found: found[2] or _CLASSES.get(found[1], ""), piece)
    return piece.replace("[^", "[!", 1)
