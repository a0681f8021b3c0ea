"""Saves of the working state."""

from typing import Annotated

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.features.saves import snapshots
from backstory.formats.json_views import SaveJson, save_json


class SaveWithPatch(SaveJson):
    patch: str


@command("save", writes=True)
def save(call: Call) -> SaveJson:
    """Save the working state now, if it has changed."""
    return save_json(snapshots.save_now(call.memory))


@command("saves")
def saves(
    call: Call,
    id: int | None = None,
    *,
    patch: Annotated[bool, Arg("Print its uncommitted work (without ID, the newest) for git apply.")] = False,
) -> list[SaveJson] | SaveJson | SaveWithPatch:
    """List saves, newest first, or show one."""
    if patch:
        found, content = snapshots.patch_of(call.memory, id)
        whole: SaveWithPatch = {**save_json(found), "patch": content.decode(errors="replace")}
        return whole
    if id is not None:
        return save_json(snapshots.find(call.memory, id))
    return [save_json(each) for each in snapshots.listing(call.memory)]
