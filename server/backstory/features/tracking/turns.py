"""Makes the same events of a transcript's turns that hooks make while the agent works."""

from typing import TYPE_CHECKING

from backstory.formats.transcripts.turns import Turn
from backstory.model import Event, EventOf

if TYPE_CHECKING:
    from backstory.event_data import CommandData, EditData, MessageData

APPROVED_PLAN = "The user approved my plan: "


def event_of(turn: Turn, path: str | None) -> Event | None:
    """The event is undated. `path` is an edited file's path in the project; without it no edit counts."""
    turn = as_said(turn)
    if turn.kind == "user" or turn.kind == "assistant":
        message: MessageData = {"role": turn.kind, "text": turn.text}
        return EventOf("message", 0, message)
    if turn.kind == "command":
        # Some hosts give no exit code, but mark every command that failed.
        exit_code = None if turn.unfinished else turn.exit_code or int(turn.failed)
        ran: CommandData = {"command": turn.text, "exit_code": exit_code, "output": turn.output}
        return EventOf("command", 0, ran)
    if turn.kind == "edit" and path and not turn.failed:
        edit: EditData = {"lines": [], "by": "agent", "diff": turn.text}
        return EventOf("edit", 0, edit, path)
    return None


def as_said(turn: Turn) -> Turn:
    """An approved plan enters the conversation by its heading. The summary keeps all of it."""
    if turn.kind != "plan":
        return turn
    heading = turn.text.strip().partition("\n")[0].lstrip("# ")[:200]
    return turn._replace(kind="assistant", text=APPROVED_PLAN + heading)
