"""Writes the book as Markdown files. They are output only."""

import re

from backstory.features.book import chapters, outline, render, working_memory
from backstory.features.memory import Memory
from backstory.formats import times
from backstory.model import Save
from backstory.store import chapters as stored_chapters
from backstory.store import projects, saves
from backstory.workspace import files

CURRENT_CHAPTER = "current-chapter.md"

_FILES_A_TRANSACTION = 50
_NO_CHAPTER = "# No open chapter\n\nThe next stretch of work begins one.\n"


def rebuild(memory: Memory) -> None:
    """Writes every readable file of the project and this checkout anew."""
    stored_chapters.outdate_all_files(memory.store, memory.project.id)
    write_chapters(memory)
    write_outline(memory, memory.project.id)
    write_snapshots(memory, saves.newest_first(memory.store, memory.project.id))
    write_current(memory)


def write_current(memory: Memory) -> None:
    """Writes what changes with every save."""
    working_memory.refresh(memory)
    chapter = chapters.current(memory._replace(session=""))
    file = working_memory.checkout_folder(memory) / CURRENT_CHAPTER
    text = memory.store.redact(render.render(chapter)) if chapter else _NO_CHAPTER
    if files.read_text(file) != text:
        files.write_atomically(file, text)
    if not (memory.folder / "book-outline.md").exists():
        write_outline(memory, memory.project.id)


def write_chapters(memory: Memory) -> None:
    """Writes the chapter files that are out of date, in any project, with their daily logs and outlines."""
    store, touched = memory.store, set[str]()
    while stored_chapters.outdated_files(store, 1):
        with store.transaction():
            outdated = stored_chapters.outdated_files(store, _FILES_A_TRANSACTION)
            for project, day in {(project, name[:10]) for project, name in outdated}:
                _write_day(memory, project, day, [name for of, name in outdated if of == project])
                touched.add(project)
            stored_chapters.files_written(store, outdated)
    for project in touched:
        write_outline(memory, project)


def write_outline(memory: Memory, project_id: str) -> None:
    with memory.store.transaction():
        project = projects.get(memory.store, project_id)
        heads = stored_chapters.heads(memory.store, project_id)
        text = outline.render(
            project.name if project else project_id, heads, memory.settings.retention.outline_bytes
        )
        files.write_atomically(memory.folder.with_name(project_id) / "book-outline.md", text)


def write_snapshots(memory: Memory, new: list[Save]) -> None:
    for save in new:
        name = f"{times.file_stamp(save.at)}-save-{save.id}.md"
        files.write_atomically(memory.folder / "snapshots" / name, render.snapshot(save))


def thin_out_snapshots(memory: Memory) -> None:
    """A snapshot goes when its save has."""
    kept = {str(save.id) for save in saves.newest_first(memory.store, memory.project.id)}
    for file in (memory.folder / "snapshots").glob("*.md"):
        if (found := re.search(r"-save-(\d+)\.md$", file.name)) and found[1] not in kept:
            file.unlink(missing_ok=True)


def _write_day(memory: Memory, project: str, day: str, outdated: list[str]) -> None:
    folder = memory.folder.with_name(project)
    of_day = stored_chapters.files_of_day(memory.store, project, day)
    texts = {folder / "daily" / f"{day}.md": render.daily_log(day, of_day) if of_day else ""}
    for name in outdated:
        if name.startswith(day):
            texts[folder / "chapters" / name] = render.render(of_day[name]) if name in of_day else ""
    for file, text in texts.items():
        if text:
            files.write_atomically(file, text)
        else:
            file.unlink(missing_ok=True)
