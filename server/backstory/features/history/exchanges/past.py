"""Finds where each host keeps this project's past sessions."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from json import loads
from pathlib import Path

from backstory.features.memory import Memory
from backstory.store import projects

_OPENING_BYTES = 20_000


def roots(memory: Memory) -> list[str]:
    return [seen.root for seen in projects.checkouts(memory.store) if seen.project == memory.project.id]


def shared_folders(home: Path, environment: Mapping[str, str]) -> dict[Path, str]:
    """These hosts keep all projects' sessions in one folder. Each comes with the pattern of its files."""
    codex = Path(environment.get("CODEX_HOME") or home / ".codex")
    copilot = Path(environment.get("COPILOT_HOME") or home / ".copilot")
    return {
        codex / "sessions": "**/rollout-*.jsonl",
        codex / "archived_sessions": "**/rollout-*.jsonl",
        copilot / "session-state": "*/events.jsonl",
    }


def gemini_folders(memory: Memory, home: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    """A project's folder is named by a hash of its root, or holds the root in a file."""
    own = roots(memory)
    hashes = {sha256(root.encode(errors="replace")).hexdigest() for root in own}
    for chats in sorted(Path(environment.get("GEMINI_CLI_HOME") or home).glob(".gemini/tmp/*/chats")):
        if chats.parent.name in hashes or _opening(chats.parent / ".project_root").strip() in own:
            yield chats


def without_other_projects(memory: Memory, path: Path, files: list[Path]) -> list[Path]:
    """Narrows the files of a host's shared folder, and leaves those of any other path as they are."""
    for folder, pattern in shared_folders(Path.home(), os.environ).items():
        if path == Path(os.path.realpath(folder)):
            return of_project(sorted(path.glob(pattern)), roots(memory))
    return files


def of_project(files: Sequence[Path], own: Sequence[str]) -> list[Path]:
    """Keeps the transcripts that open by naming a folder of the project."""
    return [file for file in files if any(_folder_of(file).is_relative_to(root) for root in own)]


def _folder_of(file: Path) -> Path:
    with suppress(ValueError):
        if named := re.search(r'"cwd"\s*:\s*("(?:[^"\\]|\\.)*")', _opening(file)):
            return Path(loads(named[1]))
    return Path()


def _opening(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                return opened.read(_OPENING_BYTES).decode(errors="replace")
    return ""
