"""Stores what one hook reports, as the same events that an editor sends: all of it, or none."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from backstory.errors import Refusal
from backstory.features import tracking
from backstory.features.agents.hook import jobs
from backstory.features.agents.hook.conversation import Conversation, changing, digest
from backstory.features.agents.hook.payloads import Hook
from backstory.features.memory import Memory
from backstory.formats.diffs import Hunk
from backstory.formats.loose_json import embedded, mapping, number
from backstory.formats.text import count_tokens
from backstory.formats.transcripts.tool_calls import Change
from backstory.model import DAY, Note
from backstory.rules.commands import FILE_READERS, words_of
from backstory.store import conversations
from backstory.workspace import files
from backstory.workspace.files import names_in, size_of, tail_of

if TYPE_CHECKING:
    from backstory.event_data import CommandData, EditData

_MOST_FILES = 20
_MOST_LINES = 1000
_ROLLOUT_TAIL = 4_000_000


def record(memory: Memory, hook: Hook, at: float) -> None:
    tool = hook.tool
    if tool.command:
        ran: CommandData = {"command": tool.command, "exit_code": tool.exit_code, "output": tool.output}
        # A command that changes folder may have moved the agent's own by now.
        folder = "cd " not in tool.command and _in_project(memory, hook, ".")
        if folder and folder != ".":
            ran["folder"] = folder
        tracking.record(memory, "command", ran, at=at)
    if path := tool.read and _in_project(memory, hook, tool.read):
        tracking.record(memory, "focus", {"by": "agent"}, path=path, at=at)
    changed = [(path, change) for change in tool.changes if (path := _in_project(memory, hook, change.path))]
    for path, change in changed:
        if change.action != "delete":
            edit = _edit(memory, path, change) | {"operation": tool.id or str(at), "bulk": tool.bulk}
            tracking.record(memory, "edit", edit, path=path, at=at)
    for action in ("create", "delete", "rename"):
        if paths := [path for path, change in changed if change.action == action]:
            folders = _new_folders(memory, paths) if action == "create" else []
            tracking.record(memory, "files", {"operation": action, "paths": paths, "folders": folders}, at=at)


def files_touched(memory: Memory, hook: Hook) -> list[tuple[Memory, str]]:
    """Gives each file with the memory of the project that holds it."""
    # Codex has no tool for reading, and the others use the shell for it too.
    tool = hook.tool
    words = (
        words_of(tool.command[:2000])
        if any(reader in tool.command.lower() for reader in FILE_READERS)
        else []
    )
    named = words[:100] if FILE_READERS.intersection(map(str.lower, words)) else []
    spelled = (tool.read, *(change.path for change in tool.changes), *named)
    named_files = dict.fromkeys(Path(hook.directory, path) for path in spelled if path)
    found = []
    for file in [file for file in named_files if os.path.isfile(file) and size_of(file)][:_MOST_FILES]:
        owner = memory.holding(file, only_known=True)
        if owner and (path := files.relative(owner.checkout.root, file)):
            found.append((owner, path))
    return found


def exit_code_in_rollout(hook: Hook) -> int | None:
    """Codex tells its hooks nothing of how a command ended, but has written it down by then."""
    for line in reversed(tail_of(hook.transcript, _ROLLOUT_TAIL).split(b"\n")):
        if b"exit_code" in line and hook.tool.id.encode() in line:
            item = mapping(mapping(embedded(line.decode(errors="replace")).get("payload")).get("item"))
            if item.get("id") == hook.tool.id:
                return number(item.get("exit_code"))
    return None


def _in_project(memory: Memory, hook: Hook, path: str) -> str | None:
    return files.relative(memory.checkout.root, Path(hook.directory, path))


def edited_lines(memory: Memory, path: str, change: Change) -> Sequence[int]:
    return _edit(memory, path, change)["lines"]


def _edit(memory: Memory, path: str, change: Change) -> "EditData":
    is_placed = all(hunk.start for hunk in change.hunks)
    text = "" if is_placed else "\n".join(files.read_lines(memory.checkout.root, path) or [])
    hunks = [hunk._replace(start=hunk.start or _start(hunk, text)) for hunk in change.hunks]
    lines = sorted({line for hunk in hunks for line in _changed_lines(hunk)})
    return {
        "by": "agent",
        "lines": lines[:_MOST_LINES],
        "diff": "\n".join(line for hunk in hunks for line in hunk.lines),
    }


def _start(hunk: Hunk, text: str) -> int:
    after = "\n".join(line[1:] for line in hunk.lines if not line.startswith("-"))
    return text.count("\n", 0, max(0, text.find(after))) + 1


def _changed_lines(hunk: Hunk) -> set[int]:
    changed, number = set(), hunk.start
    for line in hunk.lines:
        if line.startswith(("+", "-")):
            changed.add(number)
        number += not line.startswith(("-", "\\"))
    return changed


def _new_folders(memory: Memory, created: list[str]) -> list[str]:
    """Tools make folders unasked, so one that holds nothing but the new files counts as new."""
    folders = sorted({path.rpartition("/")[0] for path in created} - {""})
    return [
        folder
        for folder in folders
        if all(f"{folder}/{name}" in created for name in names_in(memory.checkout.root / folder))
    ]


_TWIN_SECONDS = 10
_RECENT_HOOKS = 20
_MOST_REQUESTS = 30


class Receipt(NamedTuple):
    text: str
    notes: tuple[Note, ...] = ()


def capture(memory: Memory, hook: Hook, at: float) -> list[Receipt] | None:
    """Returns a receipt for each request to remember, or None if this hook was stored before."""
    # Codex starts again after it went back to an earlier turn, and the brief must not bring that turn back.
    is_restart = hook.moment == "start" and hook.host == "codex" and "_" in os.path.basename(hook.transcript)
    if (is_restart or hook.moment in ("stop", "compacting", "end")) and not hook.subagent:
        from backstory.features.agents.hook.transcript import follow

        follow(memory, hook, at)
    with changing(memory, hook, captured=0 if tracking.is_paused(memory) else at) as known:
        if _came_before(known, hook, at):
            return None
        known.window = hook.window or known.window
        if hook.moment == "start" or not known.launched_in:
            known.launched_in = hook.launched_in
        if hook.moment in ("start", "prompt") and not hook.subagent:
            _begin_turn(memory, hook, known, at)
        known.caught_up = known.caught_up or at
        known.has_ended |= hook.moment == "end" and not hook.subagent
        # A run that no person is behind leaves its work, but is no session of its own.
        memory = memory if known.is_users else memory._replace(session="")
        if hook.moment == "after_tool":
            known.has_tool_hooks = True
            record(memory, hook._replace(tool=jobs.joined(memory, known, hook)), at)
        if hook.subagent or (hook.moment == "prompt" and hook.voice == "agent"):
            return []
        if not known.is_users:
            return _requests(memory, hook.text) if hook.moment == "prompt" else []
        known.tokens += count_tokens(hook.tool.command + hook.tool.output)
        _mark_turn(memory, hook, known, at)
        return _requests(memory, hook.text) if hook.moment == "prompt" else []


def _begin_turn(memory: Memory, hook: Hook, known: Conversation, at: float) -> None:
    from backstory.formats.transcripts.speakers import counts_as_user

    known.is_users = counts_as_user(hook.voice, memory.settings.tracking.scripts_count_as_user)
    known.has_ended, known.caught_up = False, at


def _came_before(known: Conversation, hook: Hook, at: float) -> bool:
    """A hook can come again from the spool, or through a second host's configuration."""
    if hook.moment == "end" and known.has_ended:
        return True  # Gemini ends a session twice.
    mark = digest(f"{hook.moment} {hook.subagent} {hook.tool.id} {hook.tool.command[:500]} {hook.text[:500]}")
    for key, earlier, earlier_mark, via in known.hooks:
        is_twin = via != hook.via and earlier_mark == mark and abs(at - earlier) < _TWIN_SECONDS
        if is_twin or key == hook.key:
            return True
    known.hooks = [*known.hooks[-_RECENT_HOOKS:], (hook.key, at, mark, hook.via)]
    return False


def _mark_turn(memory: Memory, hook: Hook, known: Conversation, at: float) -> None:
    if hook.moment == "start":
        tracking.record(memory, "opened", {"process": hook.process} if hook.process else {}, at=at)
        conversations.drop_before(memory.store, hook.host, at - memory.settings.retention.event_days * DAY)
        # A resumed or forked transcript opens with what was stored when it was said.
        known.offset = known.offset or size_of(hook.transcript)
    elif hook.moment == "end":
        tracking.record(memory, "closed", {"why": "the session ended"}, at=at)
    elif hook.moment == "compacting" or (hook.moment == "stop" and known.closes_at_stop):
        known.closes_at_stop = False
        tracking.record(memory, "trigger", {"name": "compaction"}, at=at)
    elif hook.moment == "compacted" and not hook.transcript:
        known.passed = []
    elif hook.moment == "prompt" and hook.text:
        tracking.record(memory, "message", {"role": "user", "text": hook.text}, at=at)
        known.prompt = digest(hook.text)
        known.messages.append(known.prompt)
        known.tokens += count_tokens(hook.text)
        _mark_prompt(memory, hook.text, at)


def _mark_prompt(memory: Memory, prompt: str, at: float) -> None:
    from backstory.rules import prompts

    if prompts.to_remember(prompt) or prompts.is_emphatic(prompt):
        tracking.record(memory, "trigger", {"name": "remember"}, at=at)
    if prompts.is_farewell(prompt):
        tracking.record(memory, "trigger", {"name": "farewell"}, at=at)


def _requests(memory: Memory, prompt: str) -> list[Receipt]:
    from backstory.rules import prompts

    # It is redacted first, so that a request cannot take its words out of a private passage.
    kept = prompts.to_remember(memory.store.redact(prompt)) if prompts.to_remember(prompt) else []
    if len(kept) > _MOST_REQUESTS:
        return [Receipt(f"No note was saved: a prompt can ask for at most {_MOST_REQUESTS}.")]
    return [_remember(memory, keep.text, keep.everywhere) for keep in kept]


def _remember(memory: Memory, text: str, everywhere: bool) -> Receipt:
    from backstory.features import notes
    from backstory.formats.agent_text import note_entry
    from backstory.rules.secrets.redaction import REDACTED

    try:
        note = notes.remember(memory, text, is_global=everywhere)
    except Refusal as refusal:
        return Receipt(f"The user's note was not saved. {refusal}.")
    secrets = " A secret in it was redacted." if REDACTED in note.text else ""
    saved = "Saved as the user asked, so there is no need to save it again."
    return Receipt(f"{saved}{secrets}\n{note_entry(note, 200)}", (note,))
