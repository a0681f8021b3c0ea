"""Asking why some code is the way it is."""

from typing import Annotated

from backstory.commands.call import Call, Selection
from backstory.commands.definition import Arg, command
from backstory.commands.places import code_named
from backstory.commands.tools import tool
from backstory.errors import Refusal
from backstory.features.history import why as backstory_of
from backstory.features.history import wording
from backstory.features.history.why import Why
from backstory.features.recall.later_words import add_corrections


@command("why", in_order=False)
def why(
    call: Call,
    at: Annotated[str | None, Arg(metavar="FILE[:LINE[-LINE]|:SYMBOL]")] = None,
    *,
    range: Annotated[Selection | None, Arg(only="editor")] = None,
    show: Annotated[bool, Arg(only="editor")] = False,
) -> Why:
    """Tell the backstory of a file, some lines or a symbol: its notes, conversations and commits."""
    if range:
        path, first, last = call.code_at(range)
        span: tuple[int, int] | None = first, last
    elif at and at.strip():
        path, span = code_named(call, at.strip())
    else:
        raise Refusal("Say which code: FILE, FILE:LINE, FILE:LINE-LINE or FILE:SYMBOL")
    found = backstory_of.why(call.memory, path, span, call.buffers)
    add_corrections(call.memory, found)
    if show:
        found["page"] = wording.as_page(found)
        call.show_page("why", found["page"])
    return found


@tool("why", read_only=True)
def why_tool(call: Call, at: Annotated[str, Arg(agent="FILE, FILE:LINE[-LINE] or FILE:SYMBOL")]) -> str:
    """Why code is as it is: its notes, conversations, commits and reverted attempts."""
    return wording.for_agent(why(call, at))
