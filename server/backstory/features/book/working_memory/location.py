"""Says where a checkout's session-context.md is, and whether it needs a look. Every prompt's hook asks.

While Claude Code is connected, the main checkout's file lies in its auto-memory folder.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from backstory.features.memory import Memory
from backstory.store import decisions
from backstory.store.state import Key
from backstory.workspace import files

if TYPE_CHECKING:
    from typing import TypedDict

    class Written(TypedDict, total=False):
        """The last rewrite is kept as digests alone, so that a forgotten note leaves no words here."""

        path: str
        stamp: str
        content: str
        lines: dict[str, tuple[str, str | None]]
        """Each line's digest leads to its section and its note's id."""
        earlier: list[str]
        """These are the digests of the lines that any recent rewrite held."""
        unsure: list[str]
        """The file may never have held these lines, because a rewrite was cut short."""
        attempt: str
        """This names the last rewrite that the store knows of."""
        aside: dict[str, str]
        """Each replaced file that a slow program may still write to had this stamp when it was last read."""


WRITTEN: "Key[Written]" = Key("working_memory", {}, "checkout")
FIRST_CHECKOUT: "Key[int | None]" = Key("first_checkout", None, "project")
TYPED_AT: "Key[float]" = Key("typed_at", 0.0, "checkout")

NAME = "session-context.md"
KEY = decisions.CLAUDE_MEMORY.name
# Claude Code shortens a longer key in a way that it does not document.
_LONGEST_KEY = 200


def folder(memory: Memory) -> Path | None:
    place = memory.read(decisions.PROJECT_CLAUDE_MEMORY) or memory.read(decisions.CLAUDE_MEMORY)
    if not place or memory.checkout.is_worktree:
        return None
    if place["moved_to"]:
        # That one folder serves every project.
        return Path(place["moved_to"]).expanduser() / memory.project.id
    key = re.sub(r"[^A-Za-z0-9]", "-", str(memory.checkout.root))
    return Path(place["settings"], "projects", key, "memory") if len(key) <= _LONGEST_KEY else None


def checkout_folder(memory: Memory) -> Path:
    """Returns the project's folder for its first checkout, and one inside it for each other."""
    checkout = memory.checkout
    if not checkout.is_worktree and memory.read(FIRST_CHECKOUT) in (None, checkout.id):
        return memory.folder
    return memory.folder / "checkouts" / f"{checkout.root.name}-{checkout.id}"


def path(memory: Memory) -> Path:
    own = checkout_folder(memory)
    return ((folder(memory) or own) if own == memory.folder else own) / NAME


def written(memory: Memory) -> "Written":
    return memory.read(WRITTEN)


def needs_attention(memory: Memory) -> bool:
    """Says whether it was edited or removed, or belongs elsewhere now."""
    last = written(memory)
    if not last:
        return False
    stamps = {last["path"]: last["stamp"], **last.get("aside", {})}
    return last["path"] != str(path(memory)) or any(files.stamp(Path(f)) != stamps[f] for f in stamps)
