"""Reads the agent sessions that Entire publishes on a branch of the repository."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from backstory.config import IMPORT_FILE_BYTES
from backstory.workspace import git

_BRANCH = "entire/checkpoints/v1"
# A long transcript is cut at line ends into `full.jsonl`, `full.jsonl.001` and so on.
_TRANSCRIPT = r"\d+ blob (\w+) +(\S+)\t(.+)/full\.jsonl(?:\.\d+)?"
_FIELD = r'\w+:(.+)/metadata\.json\0.*?"(session_id|branch)"\s*:\s*"([^"]+)"'


class Copy(NamedTuple):
    size: int
    blobs: tuple[str, ...]
    branch: str


def tips(root: Path) -> list[str]:
    refs = (f"refs/heads/{_BRANCH}", f"refs/remotes/*/{_BRANCH}")
    return sorted(set((git.run(root, "for-each-ref", "--format=%(objectname)", *refs) or "").split()))


def longest_copies(root: Path, commits: list[str]) -> dict[str, Copy]:
    """A session is stored again with each of its commits. A partial clone lacks some of the copies."""
    found: dict[str, Copy] = {}
    for commit in commits:
        fields = _fields(root, commit)
        for folder, parts in _parts(root, commit).items():
            size = sum(int(size) if size.isdigit() else IMPORT_FILE_BYTES for _, size in parts)
            session = fields.get((folder, "session_id"), folder)[:100]
            copy = Copy(size, tuple(blob for blob, _ in parts), fields.get((folder, "branch"), "")[:200])
            if size < IMPORT_FILE_BYTES:
                found[session] = max(copy, found.get(session, copy))
    return found


def _parts(root: Path, commit: str) -> dict[str, list[tuple[str, str]]]:
    parts = defaultdict(list)
    for line in (git.run(root, "ls-tree", "-rlz", "--full-tree", commit) or "").split("\0"):
        if entry := re.fullmatch(_TRANSCRIPT, line):
            parts[entry[3]].append((entry[1], entry[2]))
    return parts


def _fields(root: Path, commit: str) -> dict[tuple[str, str], str]:
    pattern = '"(session_id|branch)" *: *"[^"]+"'
    options = ("-zoE", "--no-color", "--no-line-number", "--no-column", "--full-name")
    listed = git.run(root, "grep", *options, pattern, commit, "--", ":/*/metadata.json")
    return {(folder, name): value for folder, name, value in re.findall(_FIELD, listed or "")}


def write_out(root: Path, copy: Copy, file: Path) -> None:
    with file.open("wb") as opened:
        for blob in copy.blobs:
            opened.write((git.run_bytes(root, "cat-file", "blob", blob) or b"") + b"\n")
