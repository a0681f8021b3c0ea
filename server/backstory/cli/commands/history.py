"""The backstory of code."""

import shutil
import textwrap

import click

from backstory.cli import display
from backstory.cli.dispatch import handles
from backstory.cli.session import Session
from backstory.commands import history
from backstory.features.history import wording
from backstory.features.history.why import Why, WhyNote, WhySource

_WIDEST = 110


@handles(history.why)
@click.argument("at", metavar="FILE[:LINE[-LINE]|:SYMBOL]")
def why(session: Session, at: str) -> None:
    found = history.why(session, at)
    session.answer(found, lambda: _show(found, session.memory.now()))


def _show(found: Why, now: float) -> None:
    click.echo(display.styled(wording.place(found), bold=True))
    for note in found["notes"]:
        display.say()
        display.note(note, now)
        _show_later_word(note, " " * (len(note["id"]) + 2))
    for source, card in zip(found["sources"], wording.cards(found), strict=True):
        margin = " " * (len(card.id) + 2)
        title = _wrapped(card.title, margin).removeprefix(margin)
        click.echo(f"\n{display.styled(card.id, fg='yellow')}  {display.styled(title, bold=True)}")
        warning = display.styled(f" · {card.warning}", fg="yellow") if card.warning else ""
        click.echo(margin + display.styled(" · ".join(card.facts), dim=True) + warning)
        for paragraph in card.paragraphs:
            display.say(_wrapped(paragraph, margin))
        _show_later_word(source, margin)
    if closing := wording.closing(found):
        display.hint("\n".join(["", *closing]))


def _show_later_word(said: WhyNote | WhySource, margin: str) -> None:
    for line in wording.later_word(said):
        click.echo(display.styled(_wrapped(line, margin), fg="yellow"))


def _wrapped(text: str, margin: str) -> str:
    width = max(40, min(shutil.get_terminal_size().columns, _WIDEST))
    return textwrap.fill(
        text,
        width,
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )
