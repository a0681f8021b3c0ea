"""`backstory save` and `backstory saves`."""

import sys

from backstory.cli import display
from backstory.cli.dispatch import handles, shows
from backstory.cli.session import Session
from backstory.commands import saves
from backstory.features.saves import snapshots
from backstory.features.saves.patches import restoring
from backstory.formats.json_views import SaveJson
from backstory.formats.times import from_iso, minute


@handles(saves.save)
def save(session: Session) -> None:
    before = snapshots.latest(session.memory)
    saved = saves.save(session)
    session.tick()
    is_new = before is None or saved["id"] != before.id
    message = f"Saved ({saved['id']})" if is_new else f"Nothing has changed since save {saved['id']}"
    session.answer(saved, lambda: display.success(message))


@shows(saves.saves)
def listed(session: Session, found: list[SaveJson] | SaveJson) -> None:
    if isinstance(found, list):
        _show_list(found)
    elif session.arguments["patch"]:
        # `git apply` needs the very bytes, which JSON cannot hold.
        sys.stdout.buffer.write(snapshots.patch_of(session.memory, found["id"])[1])
        for missing in found["state"].get("left_out", ()):
            display.warn(f"Not in the patch: {missing}")
    else:
        _show_one(found)


def _show_list(found: list[SaveJson]) -> None:
    if not found:
        display.hint("No saves yet. Backstory saves by itself as you work.")
        return
    rows = (
        (str(each["id"]), _when(each), next(iter(each["state"]["contexts"]), ""), _why(each))
        for each in found
    )
    display.table(("save", "when", "context", "why"), rows)


def _show_one(shown: SaveJson) -> None:
    state = shown["state"]
    rows = [
        (f"Save {shown['id']}", f"{_when(shown)} ({_why(shown)})"),
        ("Contexts", ", ".join(state["contexts"])),
        ("Branch", " at ".join(filter(None, [state["branch"], (state["commit"] or "")[:8]]))),
        ("Key files", "\n".join(state["key_files"])),
        ("Open tasks", ", ".join(state["open_tasks"])),
        ("Open errors", "\n".join(state["open_errors"])),
        ("Restore", restoring(shown["id"]) if shown["has_patch"] else ""),
        ("Not in the patch", "\n".join(state.get("left_out", ()))),
    ]
    display.table(("", ""), [row for row in rows if row[1]])


def _when(shown: SaveJson) -> str:
    return minute(from_iso(shown["at"]))


def _why(shown: SaveJson) -> str:
    return ", ".join(shown["triggers"]) + (", with a patch" if shown["has_patch"] else "")
