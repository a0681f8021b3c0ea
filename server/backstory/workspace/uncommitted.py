"""Reads work that git does not hold yet."""

import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from backstory.config import PATCH_BYTES
from backstory.formats.text import decode
from backstory.model import Checkout
from backstory.rules.paths import is_generated, is_private
from backstory.workspace import files, git

# Each file is searched for secrets while an agent waits.
_LARGEST_FILE_BYTES = 1_000_000
_MOST_FILES = 1000
_PATHS_A_CALL = 100  # Windows limits a command line to 32,767 characters.


def changes(checkout: Checkout) -> dict[str, str]:
    """Returns git's two status letters by path: tracked files first, then new ones ("??")."""
    if checkout.git_dir is None:
        return {}
    listed = (
        git.run(checkout.root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all") or ""
    )
    entries = [entry for entry in listed.split("\0") if entry]
    return {entry[3:]: entry[:2] for entry in entries if not (entry[:2] == "??" and is_generated(entry[3:]))}


def stamp(checkout: Checkout) -> str:
    """The stamp changes when the uncommitted work does, and is empty if there is none."""
    stamps = [f"{path}:{files.stamp(checkout.root / path)}" for path in changes(checkout)]
    return str(zlib.crc32("\n".join(stamps).encode())) if stamps else ""


def patch(checkout: Checkout, private_globs: Iterable[str], redact: Callable[[str], str]) -> bytes | None:
    """Returns all changes since HEAD, for `git apply`. Private files and those with a secret stay out."""

    def holds_secret(data: bytes) -> bool:
        text = decode(data).replace("\0", "")
        return redact(text) != text

    paths, room = [], PATCH_BYTES
    for path in list(changes(checkout))[:_MOST_FILES]:
        content = files.read_bytes(checkout.root, path, min(room, _LARGEST_FILE_BYTES))
        was_deleted = not files.stamp(checkout.root / path)
        if not is_private(path, private_globs) and (
            was_deleted or not (content is None or holds_secret(content))
        ):
            paths.append(path)
            room -= len(content or b"")
    sections = re.split(rb"(?m)^(?=diff --git )", _diff(checkout, paths)) if paths else []
    # The old side of a change can hold a secret too.
    kept = [part for part in sections if len(part) <= PATCH_BYTES and not holds_secret(part)]
    return b"".join(kept) or None


def _diff(checkout: Checkout, paths: list[str]) -> bytes:
    """Works through an index and an object folder of its own, so that the repository is not touched."""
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
            git.run(checkout.root, "update-index", "--add", "--remove", "--", *some, environment=own)
        options = (
            "--cached",
            "--binary",
            "--no-renames",
            "--unified=3",
            "--src-prefix=a/",
            "--dst-prefix=b/",
        )
        return git.run_bytes(checkout.root, "diff", *options, environment=own) or b""
