"""Searching memory, keeping its index, and merging notes that are alike."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.features import similar_notes
from backstory.features.recall import by_meaning, search
from backstory.features.recall import checks as recall_checks
from backstory.features.recall.search import Filters, Hit, hit_json
from backstory.features.recall.snippets import Snippet
from backstory.formats.json_views import note_json
from backstory.formats.text import one_line, plural
from backstory.formats.times import ago

# No server may be running, so each search reads what is new, for a second or two at most.
_READ_BEFORE_A_SEARCH = 500


# So that `recall --force` looks for that flag.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="The most hits to give.")
@click.option("--kind", metavar="KIND", help="Only this kind of note, or only: note, chapter, message.")
@click.option("--context", help="Only this context.")
@click.option("--file", help="Only notes on this file's code, and what names it.")
@click.option("--since", metavar="WHEN", help="Only from then on: 2026-03-02, yesterday, 'last week'.")
@click.option("--until", metavar="WHEN", help="Only up to and including then.")
@click.option("--all-projects", is_flag=True, help="Search every project's memory.")
@with_session
def recall(
    session: Session, query: tuple[str, ...], limit: int | None, file: str | None, **filters: Any
) -> None:
    """Search notes, chapters and recent messages by words and by meaning, best first."""
    if len(query) > 1 and (flag := next((word for word in query if word.startswith("--")), None)):
        raise click.UsageError(f"No such option: {flag}. To search for it, put the whole query in quotes.")
    memory = session.memory
    unread = by_meaning.catch_up(memory, _READ_BEFORE_A_SEARCH)
    narrowed = Filters(file=session.project_path(file) if file else None, **filters)
    hits = search.recall(memory, " ".join(query), limit=limit, filters=narrowed)

    def show() -> None:
        for hit in hits:
            _show_hit(hit, memory.now())
        if not hits:
            display.hint("Nothing found.")
        if unread or (not hits and memory.settings.recall.by_meaning and not by_meaning.loaded(memory)):
            display.hint("To search all of it by meaning too, run: backstory index")

    session.answer([hit_json(hit) for hit in hits], show)


@click.command()
@click.option("--rebuild", is_flag=True, help="Index everything anew.")
@with_session
def index(session: Session, rebuild: bool) -> None:
    """Fetch the embedding model if needed, and bring the search index up to date."""
    memory = session.memory
    if rebuild:
        recall_checks.rebuild(memory)
    model = memory.settings.recall.model if memory.settings.recall.by_meaning else None
    with _progress() as report:
        embedded = by_meaning.index(memory, report) if model else 0
    done = f"{plural(embedded, 'passage')} read with {model}" if model else "search by meaning is turned off"
    session.answer({"model": model, "embedded": embedded}, lambda: display.success(f"Up to date: {done}"))


@click.command("alike")
@with_session
def list_alike(session: Session) -> None:
    """List the pairs of notes that say nearly the same."""
    pairs = similar_notes.pairs(session.memory)

    def show() -> None:
        for pair in pairs:
            for note in pair:
                display.note(note, session.memory.now())
            display.say()
        display.hint(
            "To keep one of a pair: backstory merge ID --into ID" if pairs else "No notes are alike."
        )

    session.answer([[note_json(note) for note in pair] for pair in pairs], show)


@click.command()
@click.argument("note_id", metavar="ID")
@click.option("--into", required=True, metavar="ID", help="The note whose words stay.")
@with_session
def merge(session: Session, note_id: str, into: str) -> None:
    """Merge a note into another, which gains its code, context and criticality and keeps it as history."""
    note = similar_notes.merge(session.memory, note_id, into)
    session.tick()
    session.answer(
        note_json(note), lambda: display.success(f"Merged into {note.id}: {one_line(note.text, 70)}")
    )


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task("Indexing")

    def report(done: int, due: int) -> None:
        # It starts late, to leave the terminal to the download's own bar until then.
        bar.start()
        bar.update(task, completed=done, total=due)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def _show_hit(hit: Hit, now: float) -> None:
    label = hit.id if hit.note else f"{hit.type} {hit.id}"
    mark = hit.note.mark if hit.note else ""
    click.echo(f"{display.styled(label, fg='yellow')}  {mark}{_highlighted(hit.snippet)}")
    facts = (
        display.note_facts(hit.note, now)
        if hit.note
        else display.styled(f"{hit.title} · {ago(hit.at, now)}", dim=True)
    )
    project = display.styled(f"{hit.project.name}  ", fg="magenta") if hit.project else ""
    click.echo(" " * (len(label) + 2) + project + facts)


def _highlighted(snippet: Snippet) -> str:
    pieces, shown = [], 0
    for start, end in snippet.marks:
        start = max(start, shown)
        pieces += [
            display.safe(snippet.text[shown:start]),
            display.styled(snippet.text[start:end], bold=True),
        ]
        shown = max(end, shown)
    return "".join(pieces) + display.safe(snippet.text[shown:])
