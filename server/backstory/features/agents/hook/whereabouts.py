"""Keeps a session in the project that it started in. Its working directory follows its shell anywhere."""

import os
from contextlib import suppress
from pathlib import Path

from backstory.errors import StoreError
from backstory.features.agents.hook.payloads import Hook
from backstory.store import conversations
from backstory.store.database import Store
from backstory.workspace.roots import find_root


def as_the_host_says(hook: Hook) -> Hook:
    named = os.environ.get("CLAUDE_PROJECT_DIR", "")
    # Another host may have inherited the variable.
    is_meant = os.path.isdir(named) and (hook.via == "claude" or Path(hook.directory).is_relative_to(named))
    return _started_in(hook, os.path.abspath(named) if is_meant else hook.directory)


def as_remembered(store: Store, hook: Hook) -> Hook:
    """A start, or a resumption, settles it anew."""
    is_settled = hook.moment != "start" or hook.subagent
    return _started_in(hook, first) if is_settled and (first := first_folder(store, hook)) else hook


def first_folder(store: Store, hook: Hook) -> str | None:
    """Gives the folder that the session started in, if it is known and still there."""
    with suppress(StoreError):
        first: str = hook.session and conversations.progress(store, hook.conversation).get("launched_in", "")
        if os.path.isdir(first):
            return first
    return None


def _started_in(hook: Hook, folder: str) -> Hook:
    """A session that enters another worktree of its repository works there, and in the same project."""
    if folder != hook.directory:
        now, first = find_root(Path(hook.directory)), find_root(Path(folder))
        if now.common_dir and now.common_dir == first.common_dir:
            folder = str(now.path)
    return hook._replace(launched_in=folder)
