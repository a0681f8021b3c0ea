"""The timeline."""

from typing import Annotated, TypedDict

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.features import timeline


class Page(TypedDict):
    html: str
    path: str | None
    """An editor shows the page itself, so there it is only written to `out`."""


@command("report", in_order=False)
def report(
    call: Call, *, out: Annotated[str | None, Arg("Where to write the page.", "FILE", is_path=True)] = None
) -> Page:
    """Write the timeline as one self-contained HTML page, by default beside the readable files."""
    if call.in_editor and out is None:
        return {"html": timeline.html(call.memory), "path": None}
    path = timeline.write(call.memory, None if out is None else call.file(out))
    return {"html": path.read_text(encoding="utf-8"), "path": str(path)}
