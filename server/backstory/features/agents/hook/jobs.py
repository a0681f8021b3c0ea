"""Stores the result of a command that ran on, once: from the hook of a poll, or else from the transcript."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from backstory.config import OUTPUT_CHARACTERS
from backstory.features import tracking
from backstory.features.agents.hook.conversation import Conversation, digest
from backstory.features.agents.hook.payloads import Hook
from backstory.features.memory import Memory
from backstory.features.tracking.pauses import paused_times
from backstory.formats.transcripts.tool_calls import ToolUse

if TYPE_CHECKING:
    from backstory.event_data import CommandData
    from backstory.formats.transcripts.turns import Turn

_MOST_RUNNING = 20


def joined(memory: Memory, known: Conversation, hook: Hook) -> ToolUse:
    """Gives a poll's result the command that it belongs to."""
    tool = hook.tool
    if tool.command and tool.job:
        command = memory.store.redact(tool.command)[:OUTPUT_CHARACTERS]
        known.running = [*known.running[-_MOST_RUNNING:], [tool.job, command]]
    elif hook.host == "codex" and tool.command and tool.exit_code is not None:
        known.settled.append(digest(tool.id))
    elif tool.job and tool.exit_code is not None and (command := _take(known, tool.job)):
        known.settled.append(digest(tool.job))
        return tool._replace(command=command)
    return tool


def record_unreported(memory: Memory, known: Conversation, turns: Sequence["Turn"]) -> None:
    """A result is left out if the command has run again since, as it would overturn the newer one."""
    was_paused = paused_times(memory, undated_since=known.followed)
    last_runs = {turn.text: turn for turn in turns if turn.kind == "command" and not turn.unfinished}
    for turn in turns:
        if turn.kind != "command" or not turn.job or turn.unfinished:
            continue
        _take(known, turn.job)
        if digest(turn.job) in known.settled:
            known.settled.remove(digest(turn.job))
        elif known.has_tool_hooks and last_runs[turn.text] is turn and not was_paused(turn.at):
            ran: CommandData = {"command": turn.text, "exit_code": turn.exit_code, "output": turn.output}
            tracking.record(memory, "command", ran)


def _take(known: Conversation, job: str) -> str:
    commands = [command for name, command in known.running if name == job]
    known.running = [each for each in known.running if each[0] != job]
    return commands[-1] if commands else ""
