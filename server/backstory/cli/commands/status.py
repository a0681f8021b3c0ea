"""Where things stand, the switches and settings behind it, and Backstory's own health."""

import json

import click

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import status
from backstory.errors import Refusal
from backstory.features.settings.layers import user_file
from backstory.features.status import Status
from backstory.formats.text import plural
from backstory.formats.times import ago, duration, from_iso
from backstory.model import MINUTE

_MARKS = {"ok": ("✓", "green"), "notice": ("!", "yellow"), "broken": ("✗", "red")}


@shows(status.status)
def project_status(session: Session, found: Status) -> None:
    display.say(found["loaded"])
    for index, context in enumerate(each for each in found["contexts"] if each["name"] not in found["tags"]):
        name = display.styled(context["name"], bold=not index)
        time = f"{duration(context['seconds'])} · " if context["seconds"] >= MINUTE else ""
        why = display.styled(time + context["reason"], dim=True)
        click.echo(f"{' ' if index else '▸'} {name}  {why}")
    if found["tags"]:
        display.hint(f"  Tags: {', '.join(found['tags'])}")
    if last := found["last_save"]:
        display.hint(
            f"Saved {ago(from_iso(last['at']), session.memory.now())} ({', '.join(last['triggers'])})"
        )
    if found["stale_notes"]:
        display.say(f"{plural(found['stale_notes'], 'note')} on changed code: backstory notes --stale")
    if found["promote_queue"]:
        display.say(f"{plural(found['promote_queue'], 'note')} worth promoting: backstory checkpoint")
    if found["paused"]:
        display.say("Tracking is paused: backstory tracking resume")
    if found["warning"]:
        display.say(found["warning"])


@shows(status.switch_tracking)
def switched(_session: Session, found: Status) -> None:
    display.success("Nothing is tracked here; notes still work" if found["paused"] else "Tracking is on")


@shows(status.config)
def config(session: Session, settings: list[status.Setting]) -> None:
    rows = ((row["key"], json.dumps(row["value"], ensure_ascii=False), row["source"]) for row in settings)
    display.table(("setting", "value", "from"), rows)
    display.hint(f"\nYour settings go in {user_file(session.memory.home)}")


@handles(status.examine)
def doctor(session: Session, repair: bool) -> None:
    found = status.examine(session, repair=repair)
    session.answer(found, lambda: _show_checks(found))
    if broken := [check for check in found["checks"] if check["state"] == "broken"]:
        raise Refusal(broken[0]["detail"])


def _show_checks(found: status.Examination) -> None:
    if found["repairs"]:
        display.say("".join(f"{line}.\n" for line in found["repairs"]))
    width = max(len(check["name"]) for check in found["checks"])
    for check in found["checks"]:
        mark, colour = _MARKS[check["state"]]
        click.echo(
            f"{display.styled(mark, fg=colour)} {check['name']:{width}}  {display.safe(check['detail'])}"
        )
