"""The timeline, for the editor to show."""

from backstory.features import timeline
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("report", in_order=False)
def report(call: Call) -> Json:
    return {"html": timeline.html(call.memory)}
