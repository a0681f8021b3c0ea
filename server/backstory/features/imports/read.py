"""Reads a path into entries and skips."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from backstory.errors import BackstoryError, Refusal
from backstory.features.book import working_memory
from backstory.features.book.story.from_transcript import chapters_of
from backstory.features.history.exchanges import past
from backstory.features.history.exchanges.from_transcript import exchanges_of
from backstory.features.imports import opencode_sessions, promoted, sources
from backstory.features.imports.readers import decision_records, recognition
from backstory.features.imports.readers.entries import Parsed, Source, SourceEntry
from backstory.features.memory import Memory
from backstory.formats.text import well_formed
from backstory.formats.times import parse_time
from backstory.model import HOUR, Note, Skip
from backstory.rules.paths import is_private
from backstory.workspace import git, rollouts
from backstory.workspace.roots import find_root

Progress = Callable[[str, int, int], None]
"""Is told a stage's name, how much of it is done, and its total."""

_OURS = "written from this project's memory, which already holds it"
_NO_WORK = "the conversation holds no work"


def silent(_stage: str, _done: int, _total: int) -> None:
    """Ignores the progress of a run that nobody watches."""


def read(memory: Memory, path: Path, progress: Progress = silent) -> tuple[list[SourceEntry], list[Skip]]:
    """`path` has its links resolved. Entries name a file in the project by its path from the root."""
    if not os.path.exists(path):
        raise Refusal(f"Cannot import {path}: there is no such file or folder")
    found = list(_parsed(memory, path, progress))
    root = f"{_name(memory.checkout.root)}/"
    skips = [Skip(skip.where.removeprefix(root), skip.why) for skip in found if isinstance(skip, Skip)]
    entries = [
        entry._replace(file=entry.file.removeprefix(root), where=entry.where.removeprefix(root))
        for entry in found
        if isinstance(entry, SourceEntry)
    ]
    unread = [skip for skip in skips if skip.why not in (*recognition.NOTHING_TO_MISS, _OURS, _NO_WORK)]
    if unread and not entries:
        is_whole_file = path.is_file() and unread[0].where.endswith(":1")
        more = f" (and {len(unread) - 1} more)" if len(unread) > 1 else ""
        raise Refusal(
            f"Cannot import {path}: {'' if is_whole_file else f'{unread[0].where}: '}{unread[0].why}{more}"
        )
    return [_dated(memory, entry) for entry in entries], skips


def _dated(memory: Memory, entry: SourceEntry) -> SourceEntry:
    """A decision record that gives no date has that of its first commit."""
    if entry.format != decision_records.FORMAT or not isinstance(entry.value, Note) or entry.value.created:
        return entry
    file = memory.checkout.root / entry.file
    added = git.run(
        find_root(file.parent).path, "log", "--diff-filter=A", "--format=%at", "--", f":(literal){file}"
    )
    return entry._replace(
        value=entry.value._replace(created=parse_time((added or "").rpartition("\n")[2]) or 0.0)
    )


def _parsed(memory: Memory, path: Path, progress: Progress) -> Parsed:
    texts: dict[str, str] = {}
    fresh_since = memory.now() - memory.settings.working_memory.stale_hours * HOUR
    found: list[Source] = []
    outputs = [os.path.realpath(own) for own in _outputs(memory)]
    files = past.without_other_projects(memory, path, list(sources.files_in(path)))
    if not files:
        raise Refusal(f"Cannot import {path}: it holds no Markdown, JSON or transcript for this project")
    is_promoted = promoted.written_by_us(memory)
    for number, file in enumerate(files):
        progress("Reading", number, len(files))
        try:
            _refuse_unless_safe(memory, file, path if path.is_dir() else path.parent, outputs)
            if file.name == opencode_sessions.FILE:
                yield from _opencode(memory, file)
                continue
            if sources.is_transcript(file):
                yield from _transcript(memory, file)
                continue
            texts[_name(file)] = sources.read_text(file)
        except BackstoryError as error:
            if file == path:
                raise Refusal(f"Cannot import {path}: {error}") from error
            yield Skip(_name(file), str(error))
            continue
        found.append(
            Source(_name(file), texts[_name(file)], texts, file.stat().st_mtime, fresh_since, is_promoted)
        )
        if file == path:
            companions = sources.beside(file, recognition.companions(found[-1]))
            more = dict.fromkeys(other for companion in companions for other in sources.files_in(companion))
            files += [other for other in more if other != path]
        included = sources.beside(file, recognition.includes(found[-1]))
        files += [other for other in dict.fromkeys(included) if other not in files]
    yield from recognition.parse(_counted(found, progress))


def _outputs(memory: Memory) -> list[Path]:
    """Working memory can lie among Claude Code's own files; it is ours once we have written it."""
    return [memory.folder, working_memory.path(memory)] if working_memory.written(memory) else [memory.folder]


def _refuse_unless_safe(memory: Memory, file: Path, folder: Path, outputs: list[str]) -> None:
    target = Path(os.path.realpath(file))
    if not target.is_relative_to(folder):
        raise Refusal("a link that leads out of the folder")
    if any(target.is_relative_to(output) for output in outputs):
        raise Refusal(_OURS)
    if is_private(target.name, memory.settings.privacy.private_files):
        raise Refusal("a private file, whose contents are never stored")


def _opencode(memory: Memory, database: Path) -> Parsed:
    for session in opencode_sessions.of_project(database, past.roots(memory)):
        with opencode_sessions.exported(database, session) as export:
            yield from _transcript(memory, export, f"{_name(database)}/{session}")


def _transcript(memory: Memory, file: Path, name: str = "") -> Parsed:
    source = Source(name or _name(file), "")
    if rollouts.is_superseded(file):
        yield source.skip(1, "a later file of this conversation holds what was not taken back")
        return
    chapters = chapters_of(memory, file)
    yield from (source.skip(line, "not valid JSON") for line in sources.damaged_lines(file))
    for chapter in chapters:
        yield source.entry(chapter, 1, str(chapter.started))._replace(format="transcript")
    exchanges = exchanges_of(memory, file)
    yield from (source.entry(exchange, 1)._replace(format="transcript") for exchange in exchanges)
    if not (chapters or exchanges):
        yield source.skip(1, _NO_WORK)


def _counted(found: list[Source], progress: Progress) -> Iterator[Source]:
    for number, source in enumerate(found):
        progress("Parsing", number, len(found))
        yield source


def _name(path: Path) -> str:
    return well_formed(path.as_posix())
