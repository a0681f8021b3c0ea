"""`backstory brief`, `outline`, `chapter` and `checkpoint`."""

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.errors import BackstoryError
from backstory.features import promotion
from backstory.features.book import brief as briefing
from backstory.features.book import chapters, promote_queue, working_memory
from backstory.features.book.render import chapter_json, render
from backstory.formats.text import one_line
from backstory.formats.times import duration, local
from backstory.model import Chapter


@click.command()
@click.option("--budget", type=click.IntRange(min=1), metavar="TOKENS", help="The most that it may take.")
@with_session
def brief(session: Session, budget: int | None) -> None:
    """Say where the work stands: critical notes, the current task, the last hand-over, open tasks."""
    answer = briefing.brief_json(session.memory, budget)
    session.answer(answer, lambda: display.say(answer["text"].rstrip()))


@click.command()
@with_session
def outline(session: Session) -> None:
    """Tell the project's story so far, newest first."""
    text = chapters.outline(session.memory)
    session.answer({"text": text}, lambda: display.say(text.rstrip()))


@click.group()
def chapter() -> None:
    """Close, list and read chapters: one hand-over for each stretch of work."""


@chapter.command()
@click.argument("summary", required=False)
@with_session
def close(session: Session, summary: str | None) -> None:
    """Close the open chapter now. SUMMARY is what was achieved, in your own words."""
    closed = chapters.close(session.memory, summary)
    session.tick()
    if closed:
        message = f"Closed chapter {closed.id}: {closed.title}"
        session.answer(chapter_json(closed, whole=True), lambda: display.success(message))
    else:
        session.answer(
            None, lambda: display.hint("No work since the last chapter, so there is none to close.")
        )


@chapter.command("list")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@with_session
def list_chapters(session: Session, limit: int | None) -> None:
    """List chapters, newest first."""
    listed = chapters.listing(session.memory, limit or -1)
    session.answer([chapter_json(each) for each in listed], lambda: _show_list(listed))


@chapter.command()
@click.argument("chapter_id", metavar="[ID]", required=False)
@with_session
def show(session: Session, chapter_id: str | None) -> None:
    """Print a chapter. Without ID: the open one, or else the last."""
    found = chapters.find(session.memory, chapter_id)
    session.answer(chapter_json(found, whole=True), lambda: display.say(render(found).rstrip()))


@click.command()
@with_session
def checkpoint(session: Session) -> None:
    """Review the candidates for permanent memory, one by one. With --json, only list them."""
    waiting = promote_queue.candidates(session.memory)
    session.answer([each.as_json() for each in waiting], lambda: _review(session, waiting))


def _show_list(listed: list[Chapter]) -> None:
    if not listed:
        display.hint("No chapters yet. One is written after each stretch of work.")
        return
    rows = (
        (each.id, f"{local(each.started):%Y-%m-%d %H:%M}", duration(each.seconds), one_line(each.title, 100))
        for each in listed
    )
    display.table(("chapter", "started", "work", "title"), rows)


def _review(session: Session, waiting: list[promote_queue.Candidate]) -> None:
    if not waiting:
        display.hint("Nothing waits to be promoted.")
    for note, target in waiting:
        display.note(note, session.memory.now())
        while True:
            try:
                is_going_on = _decide(session, note.id, target)
                break
            except BackstoryError as refusal:
                display.warn(str(refusal))
        if not is_going_on:
            break
    session.tick()
    display.hint(f"Working memory: {working_memory.path(session.memory)}")


def _decide(session: Session, note_id: str, target: str) -> bool:
    """False when the user stops, or there is nobody to ask."""
    question = f"Promote to {target}? [y]es, [e]lsewhere, [n]ever, [l]ater, [q]uit"
    try:
        choices = click.Choice(list("yenlq"), case_sensitive=False)
        answer = click.prompt(question, type=choices, default="l", show_choices=False)
        if answer == "e":
            target = click.prompt(f"Where ({', '.join(promotion.TARGETS)})")
    except click.Abort:
        click.echo()
        return False
    if answer in ("y", "e"):
        display.success(f"Promoted to {promotion.promote(session.memory, note_id, target)[1]}")
    elif answer == "n":
        promote_queue.dismiss(session.memory, note_id)
    return answer != "q"
