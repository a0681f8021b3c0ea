"""Chapters, the review of the Promote queue, and the timeline."""

from pathlib import Path

import click

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import book, notes, timeline
from backstory.errors import BackstoryError
from backstory.features.promotion import TARGETS
from backstory.formats.text import one_line
from backstory.formats.times import duration, from_iso, minute
from backstory.model import MINUTE


@shows(book.close_chapter)
def closed(_session: Session, chapter: book.WholeChapter | None) -> None:
    if chapter:
        display.success(f"Closed chapter {chapter['id']}: {chapter['title']}")
    else:
        display.hint("No work since the last chapter, so there is none to close.")


@shows(book.list_chapters)
def chapters(_session: Session, listed: list[book.Chapter]) -> None:
    if not listed:
        display.hint("No chapters yet. One is written after each stretch of work.")
        return
    rows = (
        (
            each["id"],
            minute(from_iso(each["started"])),
            duration(each["seconds"]) if each["seconds"] >= MINUTE else "",
            one_line(each["title"], 100),
        )
        for each in listed
    )
    display.table(("chapter", "started", "work", "title"), rows)


@handles(timeline.report)
@click.option("--open", "in_browser", is_flag=True, help="Show it in your browser.")
def report(session: Session, out: str | None, in_browser: bool) -> None:
    page = timeline.report(session, out=out)
    if in_browser and page["path"]:
        click.launch(Path(page["path"]).as_uri())
    session.answer(page, lambda: display.success(f"Wrote {page['path']}"))


@shows(book.checkpoint)
def review(session: Session, waiting: list[book.Candidate]) -> None:
    if not waiting:
        display.hint("Nothing waits to be promoted.")
    for candidate in waiting:
        display.note(candidate["note"], session.memory.now())
        while True:
            try:
                is_going_on = _decide(session, candidate["note"]["id"], candidate["target"])
                break
            except BackstoryError as refusal:
                display.warn(str(refusal))
        if not is_going_on:
            break
    session.tick()
    display.hint(f"Working memory: {book.working_memory_file(session)['path']}")


def _decide(session: Session, note_id: str, target: str) -> bool:
    """Returns False when the user stops, or there is nobody to ask."""
    question = f"Promote to {target}? [y]es, [e]lsewhere, [n]ever, [l]ater, [q]uit"
    try:
        choices = click.Choice(list("yenlq"), case_sensitive=False)
        answer = click.prompt(question, type=choices, default="l", show_choices=False)
        if answer == "e":
            target = click.prompt(f"Where ({', '.join(TARGETS)})")
    except click.Abort:
        click.echo()
        return False
    if answer in ("y", "e"):
        display.success(f"Promoted to {notes.promote(session, note_id, to=target)['target']}")
    elif answer == "n":
        book.dismiss(session, note_id)
    return answer != "q"
