"""A review in the terminal and in CI."""

import sys

import click

from backstory.cli import display
from backstory.cli.dispatch import handles
from backstory.cli.session import Session
from backstory.commands import review as commands
from backstory.features.review import layouts
from backstory.features.review.findings import FAILING, Review
from backstory.formats.text import plural

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


@handles(commands.review)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "markdown", "github", "sarif"], case_sensitive=False),
    default="text",
    help="For people, a pull request, GitHub's annotations or code scanning.",
)
@click.option("--check", is_flag=True, help="Exit with 1 on a finding that is changed, gone or broken.")
def review(session: Session, range: str | None, staged: bool, layout: str, check: bool) -> None:
    found = commands.review(session, range, staged=staged)
    session.answer(found, lambda: _show(found, layout))
    if check and (failing := sum(finding["type"] in FAILING for finding in found["findings"])):
        click.echo(f"backstory: the check failed on {plural(failing, 'finding')}", err=True)
        sys.exit(1)


def _show(found: Review, layout: str) -> None:
    if layout == "markdown":
        display.say(layouts.as_markdown(found).rstrip())
    elif layout == "github":
        display.say(layouts.as_annotations(found))
    elif layout == "sarif":
        from importlib.metadata import version

        click.echo(layouts.as_sarif(found, version("backstory")))
    else:
        _show_text(found)


def _show_text(found: Review) -> None:
    for finding in found["findings"]:
        kind = display.styled(finding["type"], fg=_COLOURS[layouts.level(finding)], bold=True)
        place = display.styled(f"{finding['path']}:{finding['line']}", bold=True)
        click.echo(f"{place}: {kind}: {display.safe(finding['message'])}")
        if note := layouts.note_line(finding):
            display.say("  " + note.replace("\n", "\n  "))
        for line in finding["hunk"].split("\n") if finding["hunk"] else ():
            click.echo("    ", nl=False)
            display.diff(line)
        display.say()
    display.say(layouts.summary(found))
    if advice := layouts.advice(found):
        display.hint(advice)
