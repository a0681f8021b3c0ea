"""Finds what other tools remember about this project and Backstory does not have yet."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from backstory.config import TEAM_FILE
from backstory.errors import BackstoryError
from backstory.features.history.exchanges import past
from backstory.features.imports import opencode_sessions, owners, read, seen
from backstory.features.imports.planner import make_plan
from backstory.features.imports.readers.entries import as_text
from backstory.features.memory import Memory
from backstory.formats import jsonc
from backstory.formats.loose_json import mapping
from backstory.formats.text import plural, well_formed
from backstory.model import Json
from backstory.workspace.files import read_text, relative

_IN_A_PROJECT = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", "MEMORY.md"),
    ".github/copilot-instructions.md",
    *(TEAM_FILE, ".memory", ".claude/CLAUDE.md", ".claude/memory", ".claude/ai_memory", "ai_memory"),
    *("session-context.md", "memory/session-context.md", "book-outline.md"),
    *(".cursor/rules", ".cursorrules", ".serena/memories", ".clinerules", ".windsurfrules", ".claude/rules"),
    *("adr", "doc/adr", "docs/adr", "docs/adrs", "docs/decisions", "doc*/architecture/decisions"),
    *("memory-bank", "docs/memory-bank"),
    *("memory.jsonl", "memory.json", "basic-memory", "*/basic-memory"),
    *(".tours", ".vscode/tours", ".github/tours", ".tour", "main.tour", ".vscode/main.tour"),
)


def find(memory: Memory, environment: Mapping[str, str] = os.environ) -> list[Json]:
    home = Path(environment.get("HOME") or Path.home())
    claude = Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    hosts = [claude / "projects" / slug for slug in _slugs(memory)]
    places = [
        *_in_project(memory),
        *(host / "memory" for host in hosts),
        *_of_the_user(home, claude, environment),
    ]
    existing = dict.fromkeys(Path(os.path.realpath(path)) for path in places if os.path.exists(path))
    found = [offer for path in existing if (offer := _offer(memory, path, existing))]
    # They are counted and not read, since they can run to gigabytes.
    sessions = {host: list(host.glob("*.jsonl")) for host in hosts}
    sessions |= {
        chats: list(chats.glob("*.json*")) for chats in past.gemini_folders(memory, home, environment)
    }
    for folder, pattern in past.shared_folders(home, environment).items():
        sessions[folder] = past.of_project(list(folder.glob(pattern)), past.roots(memory))
    counts = {folder: len(seen.changed_since(memory, files)) for folder, files in sessions.items()}
    database = Path(
        environment.get("XDG_DATA_HOME") or home / ".local/share", "opencode", opencode_sessions.FILE
    )
    with suppress(BackstoryError):
        if seen.changed_since(memory, [database, Path(f"{database}-wal")]):
            counts[database] = len(opencode_sessions.of_project(database, past.roots(memory)))
    found += (_described(path, "transcript", plural(n, "conversation")) for path, n in counts.items() if n)
    return found


def _in_project(memory: Memory) -> Iterator[Path]:
    root = memory.checkout.root
    for pattern in _IN_A_PROJECT:
        is_companion = pattern == ".memory" and (root / TEAM_FILE).exists()
        yield from (path for path in root.glob(pattern) if relative(root, path) and not is_companion)


def _of_the_user(home: Path, claude: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    """Only the user's own settings may name a place; a repository's are not asked."""
    yield from (claude / "ai_memory", home / ".claude-mem" / "claude-mem.db", home / "basic-memory")
    named = [environment.get("MEMORY_FILE_PATH")]
    with suppress(BackstoryError, ValueError):
        named.append(
            as_text(mapping(jsonc.loads(read_text(claude / "settings.json"))).get("autoMemoryDirectory"))
        )
    yield from (home / name.removeprefix("~/") for name in named if name)


def _slugs(memory: Memory) -> list[str]:
    """Lists Claude Code's folder names for each of the project's roots. Some versions kept `_`."""
    roots = past.roots(memory)
    return list(
        dict.fromkeys(
            re.sub(others, "-", root) for root in roots for others in ("[^A-Za-z0-9]", r"[^A-Za-z0-9_]")
        )
    )


def _offer(memory: Memory, path: Path, others: Collection[Path]) -> Json | None:
    try:
        entries, _ = read.read(memory, path)
    except BackstoryError:
        return None  # Unrelated tools use the same names.
    if path.is_file() and any(memory.checkout.root / entry.file in others for entry in entries):
        files = {memory.checkout.root / entry.file for entry in entries}
        entries = entries if path in files else []  # It only loads another, which is offered itself.
    named = {entry.owner for entry in entries if entry.owner}
    ours = owners.ours(memory, named)
    if named and not ours:
        return None
    plan = make_plan(memory, [entry for entry in entries if not entry.owner or entry.owner in ours], [])
    return _described(path, ", ".join(plan.formats), plan.report()["summary"]) if plan.steps else None


def _described(path: Path, format: str, description: str) -> Json:
    return {"path": well_formed(str(path)), "format": format, "description": description}
