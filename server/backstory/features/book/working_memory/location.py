"""Where a checkout's session-context.md is, and whether it needs a look. Every prompt's hook asks.

Claude Code's auto-memory folder, which holds the main checkout's working memory while it is connected.
"""

import re
from pathlib import Path

from backstory.features.memory import Memory
from backstory.model import Json
from backstory.store import state
from backstory.workspace import files

KEY = "claude_memory"
# Claude Code shortens a longer key in a way that it does not document.
_LONGEST_KEY = 200


def folder(memory: Memory) -> Path | None:
    place = memory.project_state(KEY) or state.get(memory.store, KEY)
    if not place or memory.checkout.is_worktree:
        return None
    if place["moved_to"]:
        # That one folder serves every project.
        return Path(place["moved_to"]).expanduser() / memory.project.id
    key = re.sub(r"[^A-Za-z0-9]", "-", str(memory.checkout.root))
    return Path(place["settings"], "projects", key, "memory") if len(key) <= _LONGEST_KEY else None


NAME = "session-context.md"


def checkout_folder(memory: Memory) -> Path:
    """The project's folder for its first checkout, and one inside it for each other."""
    checkout = memory.checkout
    if not checkout.is_worktree and memory.project_state("first_checkout", checkout.id) == checkout.id:
        return memory.folder
    return memory.folder / "checkouts" / f"{checkout.root.name}-{checkout.id}"


def path(memory: Memory) -> Path:
    own = checkout_folder(memory)
    return ((folder(memory) or own) if own == memory.folder else own) / NAME


def written(memory: Memory) -> Json:
    """Of the last rewrite: {path, stamp, content: its digest, lines: {digest: [section, note id]}, earlier}.

    Digests alone, so that a forgotten note leaves no words here.
    """
    found: Json = memory.checkout_state("working_memory", {})
    return found


def needs_attention(memory: Memory) -> bool:
    """Whether it was edited or removed, or belongs elsewhere now."""
    last = written(memory)
    return bool(last) and (
        files.stamp(Path(last["path"])) != last["stamp"] or last["path"] != str(path(memory))
    )
