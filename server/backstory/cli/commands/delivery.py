"""What agents were given unasked."""

import click

from backstory.cli import display
from backstory.cli.dispatch import shows
from backstory.cli.session import Session
from backstory.commands import delivery
from backstory.features.agents.delivery.account import Delivered
from backstory.formats.text import one_line
from backstory.formats.times import ago, from_iso


@shows(delivery.delivered)
def delivered(session: Session, found: list[Delivered]) -> None:
    for each in found:
        facts = [each["type"], ago(from_iso(each["at"]), session.memory.now()), each["why"]]
        facts += ["marked unhelpful"] if each["unhelpful"] else []
        display.say(f"{each['id'][:12]:12}  {one_line(each['text'], 90)}")
        click.echo(" " * 14 + display.styled(" · ".join(facts), dim=True))
    display.hint(
        "`backstory show ID` prints one whole, and `backstory unhelpful ID` keeps it away."
        if found
        else "No agent has been given anything unasked in this project."
    )


@shows(delivery.unhelpful)
def unhelpful(_session: Session, marked: delivery.Marked) -> None:
    fate = "no longer get it unasked; recall still finds it" if marked["unhelpful"] else "can get it again"
    display.say(f"Marked {marked['type']} {marked['id'][:12]}. Agents {fate}.")
