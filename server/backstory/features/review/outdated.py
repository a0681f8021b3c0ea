"""Finds where instructions and team notes name a path or a script that a change removes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from backstory.config import TEAM_FILE
from backstory.features.review.findings import Found
from backstory.features.review.known import Known
from backstory.formats.loose_json import embedded, mapping
from backstory.formats.markdown import code
from backstory.rules import reach
from backstory.workspace.changes import Change

_OPTIONS = r"(?: +--?[\w=./-]+)*"
_RUNNERS = {
    "package.json": rf"(?:npm|pnpm|yarn|bun){_OPTIONS}(?: +run(?:-script)?{_OPTIONS})?",
    "composer.json": r"composer(?: +run(?:-script)?)?",
    "makefile": rf"make{_OPTIONS}",
    "gnumakefile": rf"make{_OPTIONS}",
    "justfile": rf"just{_OPTIONS}",
    "pyproject.toml": r"(?:uv|poetry|pdm|hatch) +run",
}


def findings(change: Change, known: Sequence[Known]) -> Iterator[Found]:
    scripts = list(_removed_scripts(change))
    left = {file.old_path: file.path for file in change.files if file.old_path and file.old_path != file.path}
    if not (scripts or left):
        return
    removed = _Removed(change, left, scripts)
    for path in sorted(change.paths_after):
        if posixpath.basename(path) in reach.INSTRUCTION_FILES:
            for number, line in enumerate(change.lines("after", path), 1):
                for what in removed.named_in(line, posixpath.dirname(path)):
                    yield Found("outdated", path, number, f"This line names {what}")
    for each in known:
        if each.line:
            for what in removed.named_in(each.note.text, ""):
                yield Found("outdated", TEAM_FILE, each.line, f"A team note names {what}", each.note)
        for pattern in each.note.paths:
            moved = [path for path in left if reach.covers([pattern], path)]
            if moved and not any(reach.covers([pattern], path) for path in change.paths_after):
                message = f"A note is on {code(pattern)}, where this change leaves nothing"
                yield Found("outdated", TEAM_FILE if each.line else moved[0], each.line, message, each.note)


class _Removed:
    def __init__(self, change: Change, left: dict[str, str | None], scripts: list[tuple[str, str]]) -> None:
        self._left, self._scripts = left, scripts
        self._remaining = _with_folders(change.paths_after)
        self._paths = _with_folders(set(left)) - self._remaining
        names = {posixpath.basename(path) for path in self._remaining}
        self._by_name = {
            name: path
            for path in left
            if path in self._paths and "." in (name := posixpath.basename(path)) and name not in names
        }

    def named_in(self, text: str, folder: str) -> list[str]:
        found = [
            f"the script {code(name)}, which this change removes"
            for runner, name in self._scripts
            if re.search(rf"(?<![\w-]){runner} +{re.escape(name)}(?![\w-]|[:.]\w)", text)
        ]
        words = re.findall(r"[\w@.+/\[\]-]+", re.sub(r"\w+://\S+", "", text))
        spellings = (each for word in words for each in (word.rstrip("."), word.rstrip(".").strip("@[]")))
        for word in spellings:
            if path := self._path_of(word, folder, is_code=f"`{word}`" in text):
                fate = f"moves to {code(new)}" if (new := self._left.get(path)) else "removes"
                found.append(f"{code(path)}, which this change {fate}")
        return list(dict.fromkeys(found))

    def _path_of(self, word: str, folder: str, *, is_code: bool) -> str | None:
        """A plain word such as "docs" is prose, though a folder has that name."""
        if not word or not (is_code or "/" in word or "." in word):
            return None
        meanings = [posixpath.normpath(posixpath.join(start, word.lstrip("/"))) for start in (folder, "")]
        if not self._remaining.isdisjoint(meanings):
            return None
        return next((path for path in meanings if path in self._paths), self._by_name.get(word))


def _with_folders(paths: set[str]) -> set[str]:
    found = set(paths)
    while paths := {folder for path in paths if (folder := path.rpartition("/")[0])} - found:
        found |= paths
    return found


def _removed_scripts(change: Change) -> Iterator[tuple[str, str]]:
    """Gives how each is run, and its name. One that another manifest of its kind still has is not removed."""
    for file in change.files:
        kind = posixpath.basename(file.old_path or "").lower()
        if kind in _RUNNERS:
            names = _scripts(kind, change.lines("before", file.old_path))
            names -= _scripts(kind, change.lines("after", file.path))
            is_main = "/" not in (file.old_path or "")
            for other in change.paths_after if names and not is_main else ():
                if posixpath.basename(other).lower() == kind:
                    names -= _scripts(kind, change.lines("after", other))
            yield from ((_RUNNERS[kind], name) for name in sorted(names))


def _scripts(kind: str, lines: Sequence[str]) -> set[str]:
    text = "\n".join(lines)
    if kind.endswith(".json"):
        return set(mapping(embedded(text).get("scripts")))
    if kind.endswith(".toml"):
        import tomllib

        with suppress(tomllib.TOMLDecodeError):
            data = tomllib.loads(text)
            tables = (data.get("project"), *mapping(data.get("tool")).values())
            return {name for table in tables for name in mapping(mapping(table).get("scripts"))}
        return set()
    heads = re.findall(r"(?m)^@?(\w[^:=#\n]*):(?!=)", text)
    return {name for head in heads for name in head.split()[: 1 if kind == "justfile" else None]}
