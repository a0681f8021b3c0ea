"""Reads work that git does not hold yet."""

import re
import zlib
from itertools import groupby
from pathlib import Path

from backstory.model import Checkout
from backstory.rules.paths import is_generated
from backstory.workspace import files, git
from backstory.workspace.roots import is_home

_PATHS_A_CALL = 100  # Windows limits a command line to 32,767 characters.


def changes(checkout: Checkout) -> dict[str, str]:
    """Returns git's two status letters by path: tracked files first, then new ones ("??")."""
    if checkout.git_dir is None:
        return {}
    untracked = f"--untracked-files={'no' if is_home(checkout.root) else 'all'}"
    listed = git.run(checkout.root, "status", "--porcelain", "-z", "--no-renames", untracked) or ""
    entries = [entry for entry in listed.split("\0") if entry]
    return {entry[3:]: entry[:2] for entry in entries if not (entry[:2] == "??" and is_generated(entry[3:]))}


def stamp(checkout: Checkout) -> str:
    """The stamp changes when the uncommitted work does, and is empty if there is none."""
    stamps = [f"{path}:{files.stamp(checkout.root / path)}" for path in changes(checkout)]
    return str(zlib.crc32("\n".join(stamps).encode())) if stamps else ""


def whole_diffs(checkout: Checkout, paths: list[str]) -> list[tuple[str, bytes]] | None:
    """Returns each file's diff since HEAD, with all its lines as context, or None if git fails.

    It works through an index and an object folder of its own, so that the repository is not touched.
    """
    if not paths:
        return []
    from tempfile import TemporaryDirectory

    assert checkout.git_dir is not None
    with TemporaryDirectory() as scratch:
        own = {
            "GIT_INDEX_FILE": str(Path(scratch, "index")),
            "GIT_OBJECT_DIRECTORY": scratch,
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": '"{}"'.format(
                (git.common_dir(checkout.git_dir) / "objects").as_posix()
            ),
        }
        if git.head(checkout.git_dir).commit:
            git.run(checkout.root, "read-tree", "HEAD", environment=own)
        for start in range(0, len(paths), _PATHS_A_CALL):
            some = paths[start : start + _PATHS_A_CALL]
            update = ("update-index", "--add", "--remove", "--replace", "--", *some)
            if git.run(checkout.root, *update, environment=own) is None:
                return None
        diff = ("diff", "--cached", "--no-renames")
        names = git.run(checkout.root, *diff, "--name-only", "-z", environment=own)
        whole = ("--binary", "--unified=10000000", "--src-prefix=a/", "--dst-prefix=b/")
        output = git.run_bytes(checkout.root, *diff, *whole, environment=own)
    if names is None or output is None:
        return None
    # A file that became a link, or the reverse, has two sections under one first line.
    by_file = groupby(re.split(rb"(?m)^(?=diff --git )", output)[1:], lambda part: part.partition(b"\n")[0])
    named = zip(names.split("\0"), by_file, strict=False)
    return [(path, section) for path, (_, sections) in named for section in sections if path in paths]
