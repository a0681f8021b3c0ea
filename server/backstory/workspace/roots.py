"""Finds the root of the project that a folder belongs to."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from backstory.rules.identity import normal_remote
from backstory.workspace import files, git
from backstory.workspace.files import read_text

_MANIFESTS = ("package.json", "Cargo.toml", "go.mod", "pyproject.toml", "composer.json")
_BUILD_FILES = ("Makefile", "CMakeLists.txt", "build.gradle", "pom.xml")


class Root(NamedTuple):
    path: Path
    git_dir: Path | None = None
    common_dir: Path | None = None
    remote: str | None = None

    @property
    def is_worktree(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def stamp(self) -> str:
        """Changes when another repository takes this one's place. Git writes `description` only once."""
        if not self.common_dir:
            return ""
        return files.stamp(self.common_dir / "description") or files.stamp(self.common_dir / "config")

    @property
    def main_path(self) -> Path:
        """A worktree counts as its main repository."""
        if not (self.common_dir and self.is_worktree):
            return self.path
        return self.common_dir.parent if self.common_dir.name.startswith(".") else self.common_dir


def find_root(folder: Path, fallback: Path | None = None) -> Root:
    """Where nothing marks a root it is `fallback`, such as an editor's workspace folder, or the folder."""
    folder = Path(os.path.realpath(folder))
    upwards = (folder, *folder.parents)
    for depth, candidate in enumerate(upwards):
        if git_dir := _git_dir(candidate):
            if not (depth and is_home(candidate)) or _is_tracked(candidate, git_dir, folder):
                return Root(candidate, git_dir, git.common_dir(git_dir), _remote(candidate, git_dir))
            upwards = upwards[:depth]
            break
    for markers in (_MANIFESTS, _BUILD_FILES):
        for candidate in upwards:
            if any(os.path.isfile(os.path.join(candidate, marker)) for marker in markers):
                return Root(candidate)
    return Root(Path(os.path.realpath(fallback or folder)))


def is_home(folder: Path) -> bool:
    """A repository there holds dotfiles, and counts only for what it tracks."""
    return str(folder) == os.path.realpath(os.path.expanduser("~"))


def _is_tracked(root: Path, git_dir: Path, folder: Path) -> bool:
    """Tells whether a tracked file lies in or under the folder. Hooks cannot afford a process for it."""
    prefix = f"{folder.relative_to(root).as_posix()}/"
    index = files.read_bytes(git_dir, "index") or b""
    if index[4:8] not in (b"\0\0\0\2", b"\0\0\0\3"):
        return bool(git.run(root, "ls-files", "--", f":(literal){prefix}"))
    # An entry's path follows two or four bytes of flags, which begin with its length in twelve bits.
    return any(
        int.from_bytes(index[found.start() - flags :][:2]) & 0xFFF == len(found[0])
        for found in re.finditer(re.escape(os.fsencode(prefix)) + rb"[^\0]+", index)
        for flags in (2, 4)
    )


def _git_dir(folder: Path) -> Path | None:
    entry = folder / ".git"
    if os.path.isfile(entry):
        entry = folder / read_text(entry).strip().removeprefix("gitdir:").strip()
    return Path(os.path.realpath(entry)) if os.path.isfile(entry / "HEAD") else None


def _remote(root: Path, git_dir: Path) -> str | None:
    url = git.remote_url(git_dir)
    if url and (os.path.isabs(url) or url.startswith((".", "file://"))):
        url = os.path.realpath(root / url.removeprefix("file://"))
    return normal_remote(url) if url else None


def project_name(root: Root) -> str:
    if root.git_dir:
        return root.main_path.name.removesuffix(".git")
    names = (_declared_name(manifest, files.read_inside(root.path, manifest)) for manifest in _MANIFESTS)
    return next(filter(None, names), root.path.name or "root")


def _declared_name(manifest: str, text: str) -> str | None:
    import tomllib

    if manifest == "go.mod":
        module = re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)
        return re.sub(r"/v\d+$", "", module[1]).rpartition("/")[2] if module else None
    try:
        if manifest.endswith(".json"):
            name = json.loads(text)["name"]
        else:
            tables = tomllib.loads(text)
            name = (tables.get("package") or tables.get("project") or tables["tool"]["poetry"])["name"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return " ".join(name.split())[:100] if isinstance(name, str) else None
