"""Keeps a hook that could not be stored in time, redacted, and stores it later."""

import json
import os
from pathlib import Path

from backstory.config import MESSAGE_CHARACTERS, Settings
from backstory.errors import StoreError
from backstory.features.agents.hook.payloads import Hook
from backstory.features.agents.hook.record import capture
from backstory.features.memory import Memory
from backstory.features.settings import layers
from backstory.formats.diffs import Hunk
from backstory.formats.text import cut_middle
from backstory.formats.transcripts.tool_calls import Change, ToolUse
from backstory.model import Checkout, Json
from backstory.rules.commands import words_of
from backstory.rules.paths import is_private, names_private_file
from backstory.store.database import Store
from backstory.workspace import files, spool
from backstory.workspace.roots import find_root

_AT_ONCE = 50


def put_aside(store_path: Path, settings: Settings | None, hook: Hook, at: float) -> None:
    """Works whatever state the store is in."""
    store, root = Store(store_path, wait=0), find_root(Path(hook.launched_in or hook.directory)).path
    settings = settings or Settings(*layers.load(store, Checkout(0, root), os.environ, {}))
    if settings.tracking.enabled:
        store.secret_patterns = settings.privacy.patterns
        tool = _tool_json(hook, root, settings.privacy.private_files)
        fields = hook._asdict() | {"text": _cut(hook.text), "tool": tool, "messages": None}
        spool.add(store_path.parent, root, at, store.redacted_json({"at": at, "hook": fields}))


def upkeep(memory: Memory) -> None:
    for entry in spool.waiting(memory.home, memory.checkout.root)[:_AT_ONCE]:
        # Another process may have taken it since the listing.
        if text := files.read_text(entry):
            try:
                hook, at = _restored(json.loads(text))
                capture(memory._replace(session=hook.conversation, for_agent=True), hook, at)
            except StoreError:
                raise
            except Exception as problem:
                # One entry that can never be stored must not hold up all the others.
                memory.log(f"spool {entry.name}", problem)
        spool.remove(entry)


def _tool_json(hook: Hook, root: Path, private_files: list[str]) -> Json:
    def is_secret(path: str) -> bool:
        return is_private(files.relative(root, Path(hook.directory, path)) or path, private_files)

    tool = hook.tool
    # Each hunk becomes one text, in which a secret that spans lines can be seen.
    changes = [
        [path, action, [] if is_secret(path) else [[start, _cut("\n".join(lines))] for start, lines in hunks]]
        for path, action, hunks in tool.changes
    ]
    reads_secret = names_private_file(words_of(tool.command), private_files)
    output = "" if reads_secret else _cut(tool.output)
    return tool._asdict() | {"command": _cut(tool.command), "output": output, "changes": changes}


def _restored(entry: Json) -> tuple[Hook, float]:
    tool = entry["hook"]["tool"]
    changes = tuple(
        Change(path, action, [Hunk(start, text.split("\n")) for start, text in hunks])
        for path, action, hunks in tool["changes"]
    )
    return Hook(**entry["hook"] | {"tool": ToolUse(**tool | {"changes": changes})}), float(entry["at"])


def _cut(text: str) -> str:
    return cut_middle(text, MESSAGE_CHARACTERS, whole_lines=True)
