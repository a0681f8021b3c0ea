"""Output for people. Users' text is printed as text: never as markup or terminal escapes."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from backstory.features.fixes.lookup import fix_line
from backstory.formats.json_views import NoteJson, note_from_json, place_label, shown_place
from backstory.formats.labels import labels_of, reach_of
from backstory.formats.times import ago
from backstory.model import Note

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_STATE_COLOURS = {"fresh": "cyan", "changed": "yellow", "gone": "red"}


def safe(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def styled(text: str, **style: Any) -> str:
    return click.style(safe(text), **style)


def say(text: str = "") -> None:
    click.echo(safe(text))


def success(text: str) -> None:
    click.echo(f"{styled('✓', fg='green')} {safe(text)}")


def hint(text: str) -> None:
    click.echo(styled(text, dim=True))


def warn(text: str) -> None:
    click.echo(f"{styled('!', fg='yellow')} {safe(text)}", err=True)


def diff(text: str) -> None:
    for line in text.split("\n"):
        click.echo(styled(line, fg=_DIFF_COLOURS.get(line[:1])))


def note(value: NoteJson, now: float, *, in_list: bool = False) -> None:
    shown = note_from_json(value)
    indent = " " * (len(shown.id) + 2)
    body = safe(fix_line(shown.text) if in_list else shown.text).replace("\n", f"\n{indent}")
    click.echo(f"{styled(shown.id, fg='yellow')}  {shown.mark}{body}")
    click.echo(indent + note_facts(shown, now))


def note_facts(shown: Note, now: float) -> str:
    facts = [*reach_of(shown), *labels_of(shown), ago(shown.created, now)]
    line = styled(" · ".join(fact for fact in facts if fact), dim=True)
    place = shown_place(shown)
    if place is None:
        return line
    label = place_label(place) + ("" if place.state == "fresh" else f" (code {place.state})")
    return f"{styled(label, fg=_STATE_COLOURS[place.state])}  {line}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headings))
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(safe(cell)) for cell in row))
    # In a pipe no cell is wrapped, so that each row stays one line.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(grid)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
