"""Handles one hook from end to end: it stores what the hook reports, acts on that, and answers.

Agents wait for every tool call's hook, so each moment imports only what it needs.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from backstory.errors import StoreError
from backstory.features import tracking
from backstory.features.agents.hook import conversation, record
from backstory.features.agents.hook.conversation import Reply
from backstory.features.agents.hook.payloads import Hook
from backstory.features.agents.hook.record import capture
from backstory.features.memory import Memory
from backstory.features.settings.sources import BAD_SETTINGS
from backstory.features.tracking import cursors
from backstory.rules.commands import purposes
from backstory.workspace import spool as spool_folder

Tick = Callable[[Memory], None]

# During a long turn, the transcript is read and the events are acted on this often.
_CATCH_UP_SECONDS = 30
_BACKLOG = 20
_NOT_RECORDING = "Tell the user: Backstory records nothing until its settings are fixed (`backstory doctor`)."
_COMMIT_SECONDS = 0.1


def is_worth_answering(hook: Hook) -> bool:
    """Before a tool runs, only an edit or a risky command is worth opening the store for."""
    return hook.moment != "before_tool" or bool(hook.tool.changes) or "risky" in purposes(hook.tool.command)


def respond(memory: Memory, reply: Reply, tick: Tick, at: float) -> None:
    """Fills `reply` as it goes, so that the caller can send what there is when time runs out."""
    hook = reply.hook
    try:
        hook = reply.hook = _completed(hook)
        if not _store(memory, reply, at):
            reply.is_answered = True
            return
    except StoreError as problem:
        # A store that is locked or read-only can still be read from.
        memory.log(f"hook {hook.host}", problem)
        reply.is_settled = tracking.is_paused(memory)
        with memory.store.waiting_at_most(_COMMIT_SECONDS):
            _answer(memory, reply)
        reply.is_answered = True
        return
    if hook.moment in ("start", "compacted") and not hook.subagent:
        _catch_up(memory, reply, tick)
    _answer(memory, reply)
    reply.is_answered = True
    _note_delivery(memory, reply)
    _act(memory, hook, tick)


def _completed(hook: Hook) -> Hook:
    if hook.host == "codex" and hook.moment == "after_tool" and hook.tool.command:
        return hook._replace(tool=hook.tool._replace(exit_code=record.exit_code_in_rollout(hook)))
    return hook


def _store(memory: Memory, reply: Reply, at: float) -> bool:
    """Returns False if the same event has come through another host's configuration."""
    if spool_folder.waiting(memory.home, memory.checkout.root):
        from backstory.features.agents.hook import spool

        spool.upkeep(memory)
    if reply.hook.moment == "before_tool":
        from backstory.features.saves import snapshots

        snapshots.before_command(memory, reply.hook.tool.command, Path(reply.hook.directory))
    receipts = capture(memory, reply.hook, at)
    reply.is_settled = True
    for receipt in receipts or ():
        reply.add(receipt.text, receipt.notes)
    return receipts is not None


def _catch_up(memory: Memory, reply: Reply, tick: Tick) -> None:
    """The brief should know the newest events, but must arrive even if acting on them takes too long."""
    from backstory.features.agents.hook import brief
    from backstory.features.lessons import background
    from backstory.store import events

    if events.after(memory.store, memory.checkout.id, memory.read(cursors.TICK) + _BACKLOG, 1):
        brief.at_start(memory, reply)
    with suppress(StoreError):
        tick(memory)
        background.wait_a_moment(memory)
    reply.blocks = []  # The real answer follows.


def _answer(memory: Memory, reply: Reply) -> None:
    hook = reply.hook
    if not hook.is_heard:
        return
    known = conversation.load(memory)
    moments = {hook.moment, *([] if hook.subagent else known.owed)}
    if hook.moment == "compacting":
        from backstory.features.summary.prompt import STEERING

        reply.add(STEERING)
    elif moments & {"start", "compacted"}:
        _brief(memory, reply, has_compacted="compacted" in moments)
    if "prompt" in moments and not hook.subagent:
        from backstory.features.agents.hook import prompt

        prompt.answer(memory, reply, known)
    if hook.moment == "after_tool":
        _about_tool(memory, reply, known)
    if hook.moment in ("before_tool", "after_tool") and (touched := record.files_touched(memory, hook)):
        from backstory.features.agents.hook import delivering, neighbours

        delivering.about_files(memory, reply, known, touched)
        neighbours.tell_of_edits(memory, reply, known)


def _brief(memory: Memory, reply: Reply, has_compacted: bool) -> None:
    from backstory.features.agents.hook import brief

    reply.told = memory.now()
    if reply.hook.subagent:
        brief.at_start(memory, reply)
    elif has_compacted:
        brief.after_compaction(memory, reply)
    else:
        brief.at_start(memory, reply)
        if memory.settings.origins.get("tracking.enabled") == BAD_SETTINGS:
            reply.blocks.insert(0, _NOT_RECORDING)
        for text in memory.plugins.call("on_session_start", memory=memory):
            reply.add(str(text))


def _about_tool(memory: Memory, reply: Reply, known: conversation.Conversation) -> None:
    hook = reply.hook
    if hook.tool.exit_code:
        from backstory.features.fixes.lookup import known_for

        reply.add_notes(
            "This error was seen before, and fixed like this:", known_for(memory, hook.tool.output)
        )
    if hook.tool.command or hook.tool.changes or hook.host == "cursor":
        from backstory.features.agents.hook import review

        review.answer(memory, reply, known.shown)


def _note_delivery(memory: Memory, reply: Reply) -> None:
    hook = reply.hook
    is_owed = hook.moment == "compacting" and hook.host in ("copilot", "cursor", "gemini")
    if not (reply.text or is_owed or reply.told or hook.moment == "prompt"):
        return
    with conversation.changing(memory, hook, delivered=memory.now() if reply.text else 0) as known:
        if hook.moment == "compacted" or is_owed:
            known.shown = [key for key in known.shown if not key.startswith(f"{hook.subagent}/")]
        known.shown += reply.shown if hook.is_heard else []
        if hook.subagent:
            return
        known.told = reply.told or known.told
        # These hosts drop a prompt hook's answer and have no event after a compaction.
        owed = {*known.owed, "compacted" if is_owed else hook.moment}
        known.owed = [] if hook.is_heard else sorted(owed)


def _act(memory: Memory, hook: Hook, tick: Tick) -> None:
    if hook.moment == "after_tool" and _is_time_to_catch_up(memory, hook):
        from backstory.features.agents.hook.transcript import follow

        follow(memory, hook, memory.now())
        tick(memory)
    elif hook.moment in ("stop", "compacting", "end") or (hook.moment == "prompt" and _is_farewell(hook)):
        tick(memory)
    if hook.moment in ("stop", "end") and not hook.subagent:
        from backstory.features.lessons import background

        background.start(memory, is_final=hook.moment == "end")
    if hook.moment == "end" and not hook.subagent:
        memory.plugins.call("on_session_end", memory=memory)


def _is_time_to_catch_up(memory: Memory, hook: Hook) -> bool:
    known = conversation.load(memory)
    is_recent = 0 <= memory.now() - max(known.followed, known.caught_up) < _CATCH_UP_SECONDS
    return not hook.subagent and not is_recent


def _is_farewell(hook: Hook) -> bool:
    from backstory.rules.prompts import is_farewell

    return is_farewell(hook.text)
