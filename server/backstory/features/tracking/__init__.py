"""Records events, unless tracking is paused or they concern a file that is not the user's work."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from backstory.config import MESSAGE_CHARACTERS, OUTPUT_CHARACTERS
from backstory.features.memory import Memory
from backstory.features.tracking import pauses
from backstory.formats.text import cut_middle
from backstory.model import DETACHED, NOTHING, Event, EventKind, EventOf
from backstory.rules.commands import words_of
from backstory.rules.failures import plain
from backstory.rules.paths import is_configuration, is_generated, is_private, names_private_file
from backstory.store import decisions, events
from backstory.workspace.git import branch_of_work
from backstory.workspace.gitignore import is_ignored

if TYPE_CHECKING:
    from backstory.event_data import (
        ClosedData,
        CommandData,
        DebugData,
        DiagnosticsData,
        EditData,
        FileSavedData,
        FilesData,
        FocusData,
        GitData,
        MessageData,
        NoteData,
        OpenedData,
        SaidData,
        TriggerData,
        UsageData,
    )

_LONGEST = {
    "output": OUTPUT_CHARACTERS,
    "command": OUTPUT_CHARACTERS,
    "diff": OUTPUT_CHARACTERS,
    "message": OUTPUT_CHARACTERS,
    "text": MESSAGE_CHARACTERS,
}
_MOST_PATHS = 500
# What a person asks for by hand is not tracking.
_ALWAYS_RECORDED = ("said",)


if TYPE_CHECKING:

    @overload
    def record(
        memory: Memory, kind: Literal["opened"], data: OpenedData = ..., *, at: float = ...
    ) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["closed"], data: ClosedData, *, at: float = ...) -> None: ...
    @overload
    def record(
        memory: Memory, kind: Literal["focus"], data: FocusData, *, path: str, at: float = ...
    ) -> None: ...
    @overload
    def record(
        memory: Memory, kind: Literal["edit"], data: EditData, *, path: str, at: float = ...
    ) -> None: ...
    @overload
    def record(
        memory: Memory, kind: Literal["file_saved"], data: FileSavedData, *, path: str, at: float = ...
    ) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["files"], data: FilesData, *, at: float = ...) -> None: ...
    @overload
    def record(
        memory: Memory, kind: Literal["diagnostics"], data: DiagnosticsData, *, path: str, at: float = ...
    ) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["command"], data: CommandData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["debug"], data: DebugData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["git"], data: GitData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["message"], data: MessageData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["usage"], data: UsageData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["note"], data: NoteData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["said"], data: SaidData, *, at: float = ...) -> None: ...
    @overload
    def record(memory: Memory, kind: Literal["trigger"], data: TriggerData, *, at: float = ...) -> None: ...


def record(
    memory: Memory,
    kind: EventKind,
    data: Mapping[str, Any] = NOTHING,
    *,
    path: str | None = None,
    at: float | None = None,
) -> None:
    if memory.for_agent:
        is_off = not memory.settings.tracking.enabled
        pauses.mark(memory, decisions.DISABLED_TIMES, is_off, memory.now() if at is None else at)
    if kind not in _ALWAYS_RECORDED and (is_paused(memory) or _is_from_a_pause(memory, data.get("at", at))):
        return
    kept = without_private_contents(memory, path, dict(data))
    if kind == "files":
        kept["paths"] = [file for file in kept["paths"][:_MOST_PATHS] if is_own_work(memory, file)]
        kept["folders"] = [name for name in kept.get("folders", ()) if is_own_work(memory, f"{name}/")]
    if (path and not is_own_work(memory, path)) or (
        kind == "files" and not (kept["paths"] or kept["folders"])
    ):
        return
    if kept.get("output"):
        kept["output"] = plain(cut_middle(kept["output"], 8 * OUTPUT_CHARACTERS))
    for key, limit in _LONGEST.items():
        if isinstance(kept.get(key), str) and len(kept[key]) > limit:
            # It is redacted before the last cut, which could leave half a secret unrecognisable.
            kept[key] = cut_middle(memory.store.redact(cut_middle(kept[key], 8 * limit)), limit)
    if kind == "opened" and memory.session.startswith("editor:"):
        kept["process"] = os.getpid()
    event = EventOf(kind, memory.now() if at is None else at, kept, path, memory.session, memory.checkout.id)
    # What git did is noticed later, so such an event names its own branch.
    branch = (kept.get("branch") or DETACHED) if kind == "git" else branch_of_work(memory.checkout.git_dir)
    event = event._replace(branch=branch)
    events.add(memory.store, memory.project.id, cast("Event", event))


def is_own_work(memory: Memory, path: str) -> bool:
    """Dependencies, build output and ignored files are not. An ignored `.env` still is configuration."""
    if is_generated(path, memory.settings.tracking.ignore):
        return False
    return ("/" not in path and is_configuration(path)) or not is_ignored(memory.checkout, path)


def without_private_contents(memory: Memory, path: str | None, data: dict[str, Any]) -> dict[str, Any]:
    globs = memory.settings.privacy.private_files
    if path and is_private(path, globs):
        data.pop("diff", None)
        if "errors" in data:
            data["errors"] = []  # Their messages quote the file.
    if data.get("output") and names_private_file(words_of(data.get("command", "")), globs):
        from backstory.rules.outcomes import tally

        data["output"] = tally(data["command"], data["output"])
    return data


def is_paused(memory: Memory) -> bool:
    return (
        not memory.settings.tracking.enabled
        or memory.read(decisions.PAUSED)
        or memory.read(decisions.UNTRACKED)
    )


def _is_from_a_pause(memory: Memory, at: float | None) -> bool:
    return at is not None and at < memory.now() and pauses.paused_times(memory)(at)


def pause(memory: Memory, paused: bool) -> None:
    """Pauses or resumes in every project. Resuming also turns this project back on."""
    with memory.store.transaction():
        memory.write(decisions.PAUSED, paused)
        pauses.mark(memory, decisions.PAUSED_TIMES, paused, memory.now())
        if not paused:
            turn_off(memory, False)


def turn_off(memory: Memory, off: bool) -> None:
    with memory.store.transaction():
        memory.write(decisions.UNTRACKED, off)
        pauses.mark(memory, decisions.UNTRACKED_TIMES, off, memory.now())
