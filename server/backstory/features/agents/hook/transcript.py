"""Reads the transcript on from where the last hook stopped, since hooks do not report everything."""

from itertools import takewhile
from pathlib import Path

from backstory.errors import BackstoryError
from backstory.features import gathering, tracking
from backstory.features.agents.hook import conversation, jobs, rewinds
from backstory.features.agents.hook.conversation import Conversation, digest
from backstory.features.agents.hook.payloads import Hook
from backstory.features.history.exchanges import live
from backstory.features.memory import Memory
from backstory.features.tracking.pauses import paused_times
from backstory.features.tracking.turns import as_said, event_of
from backstory.formats.injected import without_injected
from backstory.formats.text import count_tokens
from backstory.formats.transcripts.turns import Turn
from backstory.workspace import files, rollouts, transcripts
from backstory.workspace.files import size_of
from backstory.workspace.transcripts import Reading

# No more can be read while the agent waits. Hooks have stored the prompts and tool calls in the rest.
_MOST_BYTES = 4_000_000


def follow(memory: Memory, hook: Hook, at: float) -> None:
    """Stores what the hooks did not report, and the agent's usage."""
    memory = memory._replace(now=lambda: at)  # A hook from the spool is dated by when it ran.
    before = conversation.load(memory)
    offset, file = before.offset, Path(hook.transcript)
    if digest(file.name) != before.transcript and rollouts.is_revision(file):
        reading = _after_revision(memory, hook)
    elif hook.host == "copilot" and transcripts.was_cut(hook.transcript, offset):
        reading = _after_cut(memory, hook)
    else:
        reading = _read(memory, hook, offset)
    if cut := [turn for turn in reading.turns if (turn.kind, turn.text) == ("system", "rewound")]:
        prompts = (Turn("user", turn.output, at=turn.at) for turn in cut)
        reading = reading._replace(withdrawn=[*reading.withdrawn, *prompts])
    was_paused = paused_times(memory, before.followed)
    reading = reading._replace(turns=[turn for turn in reading.turns if not was_paused(turn.at)])
    with conversation.changing(memory, hook) as known:
        if known.offset != offset:
            return  # Another hook read it meanwhile.
        known.transcript = digest(file.name)
        if not known.is_users:
            jobs.record_unreported(memory._replace(session=""), known, reading.turns)
            known.offset, known.followed = reading.offset, memory.now()
            return
        live.amend(memory, reading.turns, reading.withdrawn)
        rewinds.withdraw(memory, known, list(map(as_said, reading.withdrawn)), reading.turns)
        jobs.record_unreported(memory, known, reading.turns)
        for turn in reading.turns:
            _record(memory, hook, known, as_said(turn))
        if hook.moment == "stop":
            _record_answer(memory, hook, known)
        gathering.keep_todos(memory, reading.turns)
        percent = _record_usage(memory, hook, known, reading)
        known.offset, known.followed = reading.offset, memory.now()
    if percent:
        memory.plugins.call("on_context_warning", memory=memory, percent=percent)


def _after_cut(memory: Memory, hook: Hook) -> Reading:
    """Copilot takes rewound turns out of its log, so only the store still has them."""
    whole, followed = _read(memory, hook, 0), conversation.load(memory).followed
    new = [turn for turn in whole.turns if (turn.at or 0) > followed]
    kept = [turn for turn in whole.turns if (turn.at or 0) <= followed]
    return whole._replace(turns=new, withdrawn=rewinds.stored_after(memory, kept, followed))


def _after_revision(memory: Memory, hook: Hook) -> Reading:
    """The new file's first row is passed over, since a reading from the start repeats the earlier files."""
    scripts_count, followed = (
        memory.settings.tracking.scripts_count_as_user,
        conversation.load(memory).followed,
    )
    file, new = Path(hook.transcript), _read(memory, hook, 1)
    if rollouts.has_lost_its_base(file):
        return new
    kept = transcripts.last_kept(file, _MOST_BYTES, scripts_count) + new.turns
    return new._replace(withdrawn=rewinds.stored_after(memory, kept, followed))


def _read(memory: Memory, hook: Hook, offset: int) -> Reading:
    if hook.has_readable_transcript and size_of(hook.transcript):
        path = Path(hook.transcript)
        try:
            start = max(offset, size_of(path) - _MOST_BYTES)
            return transcripts.read(path, start, memory.settings.tracking.scripts_count_as_user)
        except BackstoryError as problem:
            memory.log(f"hook {hook.host}", problem)
    return Reading([], offset)


def _record_answer(memory: Memory, hook: Hook, known: Conversation) -> None:
    """The transcript may not hold it yet. A "Done." that answered an earlier prompt is another message."""
    answer = Turn("assistant", without_injected(hook.text))
    own = digest(answer.text)
    if own not in takewhile(lambda each: each != known.prompt, reversed(known.messages)):
        known.messages = [each for each in known.messages if each != own]
    _record(memory, hook, known, answer)


def _record(memory: Memory, hook: Hook, known: Conversation, turn: Turn) -> None:
    is_new_edit = turn.kind == "edit" and not known.has_tool_hooks
    path = files.relative(memory.checkout.root, Path(hook.directory, turn.path)) if is_new_edit else None
    event = event_of(turn, path)
    if turn.kind == "compaction":
        known.passed = []
    elif event and event.kind == "message":
        if turn.text.strip() and digest(turn.text) not in known.messages:
            known.messages.append(digest(turn.text))
            tracking.record(memory, "message", event.data | {"at": turn.at} if turn.at else event.data)
    elif event is None or known.has_tool_hooks:
        return
    elif event.kind == "command":
        tracking.record(memory, "command", event.data)
    elif event.kind == "edit" and path:
        tracking.record(memory, "edit", event.data, path=path)


def _record_usage(memory: Memory, hook: Hook, known: Conversation, reading: Reading) -> int:
    """Records how full the window is if it has just passed the share that deserves a warning, or else 0."""
    limits, crossed, percent = memory.settings.window, [], 0
    if used := hook.tokens or reading.context_tokens:
        percent = 100 * used // (reading.window or hook.window or known.window or limits.tokens)
        thresholds = (limits.save_percent, limits.warn_percent, limits.close_percent)
        passed = [threshold for threshold in thresholds if percent >= threshold]
        crossed = [threshold for threshold in passed if threshold not in known.passed]
        known.passed = passed
        known.closes_at_stop |= limits.close_percent in crossed
    counted = known.tokens + count_tokens(hook.text)
    tokens = sum(turn.tokens for turn in reading.turns) if reading.offset else counted
    known.tokens = 0
    if tokens or crossed:
        tracking.record(memory, "usage", {"tokens": tokens, "crossed": crossed})
    return percent if limits.warn_percent in crossed else 0
