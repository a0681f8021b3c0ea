"""`backstory save` and `backstory saves`."""

import sys

import click

from backstory.cli import display
from backstory.cli.session import Session, with_session
from backstory.features.saves import snapshots
from backstory.formats.json_views import save_json
from backstory.formats.times import local
from backstory.model import Save


@click.command()
@with_session
def save(session: Session) -> None:
    """Save the working state now, if it has changed."""
    before = snapshots.latest(session.memory)
    saved = snapshots.save_now(session.memory)
    session.tick()
    is_new = before is None or saved.id != before.id
    message = f"Saved ({saved.id})" if is_new else f"Nothing has changed since save {saved.id}"
    session.answer(save_json(saved), lambda: display.success(message))


@click.command()
@click.argument("save_id", metavar="[ID]", type=int, required=False)
@click.option(
    "--patch", is_flag=True, help="Print its uncommitted work (without ID, the newest) for git apply."
)
@with_session
def saves(session: Session, save_id: int | None, patch: bool) -> None:
    """List saves, newest first, or show one."""
    if patch:
        found, content = snapshots.patch_of(session.memory, save_id)
        answer = save_json(found) | {"patch": content.decode(errors="replace")}
        session.answer(answer, lambda: _print_exactly(content))
    elif save_id is not None:
        found = snapshots.find(session.memory, save_id)
        session.answer(save_json(found), lambda: _show_one(found))
    else:
        listed = snapshots.listing(session.memory)
        session.answer([save_json(each) for each in listed], lambda: _show_list(listed))


def _print_exactly(content: bytes) -> None:
    sys.stdout.buffer.write(content)


def _show_list(listed: list[Save]) -> None:
    if not listed:
        display.hint("No saves yet. Backstory saves by itself as you work.")
        return
    rows = (
        (str(each.id), _when(each), next(iter(each.state["contexts"]), ""), _why(each)) for each in listed
    )
    display.table(("save", "when", "context", "why"), rows)


def _show_one(shown: Save) -> None:
    state = shown.state
    rows = [
        (f"Save {shown.id}", f"{_when(shown)} ({_why(shown)})"),
        ("Contexts", ", ".join(state["contexts"])),
        ("Branch", " at ".join(filter(None, [state["branch"], (state["commit"] or "")[:8]]))),
        ("Key files", "\n".join(state["key_files"])),
        ("Open tasks", ", ".join(state["open_tasks"])),
        ("Open errors", "\n".join(state["open_errors"])),
        ("Restore", f"backstory saves {shown.id} --patch | git apply" if shown.has_patch else ""),
    ]
    display.table(("", ""), [row for row in rows if row[1]])


def _when(shown: Save) -> str:
    return f"{local(shown.at):%Y-%m-%d %H:%M}"


def _why(shown: Save) -> str:
    return ", ".join(shown.triggers) + (", with a patch" if shown.has_patch else "")
