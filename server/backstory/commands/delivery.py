"""Seeing what agents were given unasked, and keeping something away."""

from typing import Annotated, TypedDict

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.features.agents.delivery import account
from backstory.features.agents.delivery.account import Delivered


class Marked(TypedDict):
    id: str
    type: str
    unhelpful: bool


@command("delivered", in_order=False)
def delivered(
    call: Call, *, limit: Annotated[int, Arg("The most to list.", "N", least=1)] = 20
) -> list[Delivered]:
    """List what agents were given unasked, and why, the newest first."""
    return account.delivered(call.memory, limit)


@command("unhelpful", writes=True)
def unhelpful(call: Call, id: str, *, undo: Annotated[bool, Arg("Let it come again.")] = False) -> Marked:
    """Keep a note, exchange or commit from being given to agents unasked."""
    hit = account.mark(call.memory, id, is_unhelpful=not undo)
    return {"id": hit.id, "type": hit.type, "unhelpful": not undo}
