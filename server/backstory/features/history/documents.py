"""Keeps the cache of documents in step with the tracked files of the working tree."""

import re
from binascii import crc32
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from backstory.config import TEAM_FILE
from backstory.features.memory import Memory
from backstory.formats.text import decode, one_line, split_lines
from backstory.rules.paths import is_generated, is_private, matches
from backstory.store import commits, documents
from backstory.store.documents import Section
from backstory.workspace import files, git

_MARKDOWN = ("*.md", "*.markdown", "*.mdx", "*.mdc", ".cursorrules", ".windsurfrules", ".clinerules")
_UNDERLINED = ("*.rst", "*.adoc", "readme", "readme.txt", "docs/**/*.txt", "doc/**/*.txt")
_LEFT_OUT = (
    *(TEAM_FILE, "licen[cs]e*", "copying*", "code_of_conduct*", "third?party*", "thirdparty*"),
    *("issue_template*", "pull_request_template*", "fixtures/", "__fixtures__/", "testdata/"),
)
_CHANGELOGS = ("changelog*", "changes.*", "history.*", "news.*", "release?notes*", ".changeset/")
_MINOR = (*_CHANGELOGS, "archive/")
_MOST_DOCUMENTS = 3000
_LARGEST_BYTES = 300_000
_LEAST_SHARE_OF_A_NOTE = 0.8


def read(memory: Memory) -> Iterator[tuple[int, int]]:
    """Reads what has changed. It may be left at any step, and yields those done and those due."""
    store, scope, (_, root, git_dir, _) = memory.store, memory.scope, memory.checkout
    tracked = _tracked(root, files.stamp(git_dir / "index")) if git_dir else ()
    known, imported = documents.stamps(store, scope.checkout), _imported(memory)
    privacy = memory.settings.privacy
    wanted = {
        path: f"{stamp} {crc32(repr(imported.get(path)).encode())}"
        for path in tracked
        if (stamp := files.stamp(root / path)) and not is_private(path, privacy.private_files)
    }
    for path in known.keys() - wanted.keys():
        documents.put(store, scope, path, None, [])
    due = [path for path, stamp in wanted.items() if known.get(path) != stamp]
    edited = set(git.changed_since(root, "HEAD")) if due else set()
    for done, path in enumerate(due, 1):
        # The files of a fresh clone all bear the day of cloning.
        at = (path not in edited and _committed_at(memory, path)) or files.written_at(root / path)
        data = None if (root / path).is_symlink() else files.read_bytes(root, path, _LARGEST_BYTES)
        sections = _sections(path, store.redact(decode(data or b"")), at, imported.get(path, []))
        documents.put(store, scope, path, wanted[path], sections)
        yield done, len(due)


def _committed_at(memory: Memory, path: str) -> float:
    """A file that no commit of a shallow clone changed is at least as old as the first of them."""
    store, checkout = memory.store, memory.checkout.id
    times = [commit.at for commit in commits.touching(store, checkout, path)]
    return max(times) if times else commits.earliest(store, checkout)


def is_changelog(path: str) -> bool:
    return matches(path, _CHANGELOGS) and ("." not in path or matches(path, (*_MARKDOWN, "*.rst", "*.txt")))


def forget_checkout(memory: Memory, checkout: int) -> None:
    for path in documents.stamps(memory.store, checkout):
        documents.put(memory.store, memory.scope._replace(checkout=checkout), path, None, [])


@lru_cache(maxsize=4)
def _tracked(root: Path, _index_stamp: str) -> tuple[str, ...]:
    """Those nearest the root come first."""
    paths = [
        path
        for path in dict.fromkeys((git.run(root, "ls-files", "-z") or "").split("\0"))
        if matches(path, (*_MARKDOWN, *_UNDERLINED)) and not is_generated(path, _LEFT_OUT)
    ]
    return tuple(sorted(paths, key=lambda path: path.count("/"))[:_MOST_DOCUMENTS])


def _imported(memory: Memory) -> dict[str, list[str]]:
    """Gives the notes that the user has imported from each of the project's files."""
    texts: dict[str, list[str]] = defaultdict(list)
    for origin, text in documents.imported(memory.store, memory.project.id):
        texts[origin.rpartition("#")[0]].append(text)
    return {files.relative(memory.checkout.root, file) or "": sorted(each) for file, each in texts.items()}


def _sections(path: str, text: str, at: float, imported: list[str]) -> list[Section]:
    """Leaves out what is a note already."""
    from backstory.formats.decision_records import record_in
    from backstory.formats.documents import join_blocks, parse_document

    if not matches(path, _MARKDOWN):
        parts = list(_underlined_parts(text))
    elif record := record_in(path, document := parse_document(text)):
        status = "accepted" if record.status == "unstated" else str(record.status)
        if record.superseded_by:
            status += f" by {record.superseded_by}"
        is_minor = record.status in ("superseded", "deprecated")
        whole = Section(path, 1, record.title, status, record.date or at, text.strip(), is_minor)
        return [] if imported else [whole]
    else:
        parts = [
            (max(part.line, 1), " > ".join(part.headings[-2:]), join_blocks(part.content))
            for part in document.sections
        ]
    is_minor = matches(path, _MINOR)
    return [
        Section(path, line, one_line(title, 200), None, at, body.strip(), is_minor)
        for line, title, body in parts
        if body.strip() and not _holds_any(f"{title}\n{body}", imported)
    ]


def _holds_any(section: str, notes: list[str]) -> bool:
    words = _words(section) if notes else set()
    return any(len(each & words) > _LEAST_SHARE_OF_A_NOTE * len(each) for each in map(_words, notes))


def _underlined_parts(text: str) -> Iterator[tuple[int, str, str]]:
    """Cuts reStructuredText, AsciiDoc and plain text at their headings."""
    lines = split_lines(text)
    start, title = 1, ""
    body: list[str] = []
    is_rule = re.compile(r"([=~^*#+-])\1{2,}\s*").fullmatch
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        is_underlined = is_rule(below) and line[:1].strip() and len(below) >= len(line.rstrip())
        if is_rule(line):
            continue
        if is_underlined or re.match(r"={1,5} \w", line):
            yield start, title, "\n".join(body)
            start, title, body = number, line.strip("= "), []
        else:
            body.append(line)
    yield start, title, "\n".join(body)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
