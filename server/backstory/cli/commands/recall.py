"""Searching memory, keeping its index, and notes that are alike."""

from typing import Any

import click

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import recall
from backstory.features.recall import by_meaning
from backstory.formats.json_views import NoteJson, note_from_json
from backstory.formats.text import plural
from backstory.formats.times import ago, from_iso

# No server may be running, so each search reads what is new, for a second or two at most.
_READ_BEFORE_A_SEARCH = 500


@handles(recall.recall)
@click.argument("query", nargs=-1, required=True)
def search(session: Session, query: tuple[str, ...], **filters: Any) -> None:
    if len(query) > 1 and (flag := next((word for word in query if word.startswith("--")), None)):
        raise click.UsageError(f"No such option: {flag}. To search for it, put the whole query in quotes.")
    memory = session.memory
    unread = by_meaning.catch_up(memory, _READ_BEFORE_A_SEARCH)
    hits = recall.recall(session, " ".join(query), **filters)

    def show() -> None:
        for hit in hits:
            _show_hit(hit, memory.now())
        if not hits:
            display.hint("Nothing found.")
        if unread or (not hits and memory.settings.recall.by_meaning and not by_meaning.loaded(memory)):
            display.hint("To search all of it by meaning too, run: backstory index")

    session.answer(hits, show)


@shows(recall.index)
def indexed(_session: Session, result: recall.Indexed) -> None:
    read = f"{plural(result['embedded'], 'passage')} read with {result['model']}"
    display.success(f"Up to date: {read if result['model'] else 'search by meaning is turned off'}")


@shows(recall.list_alike)
def alike(session: Session, pairs: list[tuple[NoteJson, NoteJson]]) -> None:
    for pair in pairs:
        for note in pair:
            display.note(note, session.memory.now())
        display.say()
    display.hint("To keep one of a pair: backstory merge ID --into ID" if pairs else "No notes are alike.")


def _show_hit(hit: recall.Hit, now: float) -> None:
    if hit["type"] == "note":
        note = note_from_json(hit)
        label, mark, facts = note.id, note.mark, display.note_facts(note, now)
    else:
        title = hit["title"] if hit["type"] == "chapter" else hit["role"]
        label, mark = f"{hit['type']} {hit['id']}", ""
        facts = display.styled(f"{title} · {ago(from_iso(hit['created']), now)}", dim=True)
    click.echo(f"{display.styled(label, fg='yellow')}  {mark}{_highlighted(hit)}")
    project = display.styled(f"{hit['project']}  ", fg="magenta") if "project" in hit else ""
    click.echo(" " * (len(label) + 2) + project + facts)


def _highlighted(hit: recall.Hit) -> str:
    text, pieces, shown = hit["snippet"], [], 0
    for start, end in hit["marks"]:
        start = max(start, shown)
        pieces += [display.safe(text[shown:start]), display.styled(text[start:end], bold=True)]
        shown = max(end, shown)
    return "".join(pieces) + display.safe(text[shown:])
