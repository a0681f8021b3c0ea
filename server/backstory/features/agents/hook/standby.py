"""Keeps a short brief beside the store, for a session that starts while the store cannot be read.

It is for whoever comes next, so it holds no task or hand-over of a session, and no text of the repository.
Each note has a line of its own, with its id, which is how `forget` takes it out.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from backstory.features.agents.hook import payloads
from backstory.features.agents.hook.payloads import Hook
from backstory.features.memory import Memory
from backstory.formats import agent_text
from backstory.formats.times import minute
from backstory.store import decisions, notes, state
from backstory.workspace import files, git
from backstory.workspace.roots import Root, find_root

_MOST_NOTES = 40
_LONGEST_NOTE = 400
_BYTES_A_TOKEN = 4
_LATE = "Backstory could not read its store in time"
_WAY_OUT = "Its brief tool, or `backstory brief`, has the whole and current one."


def upkeep(memory: Memory) -> None:
    """Costs two small reads unless a note has changed."""
    store, checkout = memory.store, memory.checkout
    root = Root(checkout.root, checkout.git_dir, checkout.git_dir and git.common_dir(checkout.git_dir))
    file = _file(memory.home, root)
    if files.read_text(file).startswith(json.dumps([root.stamp, state.revision(store)])[:-1] + ","):
        return
    # Under the lock, `forget` either comes first or finds the line.
    with store.transaction():
        scope = memory.scope._replace(team=False)
        found = [
            *notes.current(store, scope, critical=True, limit=_MOST_NOTES),
            *notes.current(store, scope, kind="task", limit=_MOST_NOTES // 4),
            *notes.current(store, scope, limit=_MOST_NOTES),
        ]
        unwanted = memory.read(decisions.UNHELPFUL)
        entries = {
            note.id: agent_text.note_entry(note._replace(anchor=None), _LONGEST_NOTE)
            for note in found
            if (note.critical or not note.is_automatic) and note.id not in unwanted
        }
        head = [
            root.stamp,
            state.revision(store),
            memory.now(),
            memory.settings.brief.budget * _BYTES_A_TOKEN,
        ]
        lines = [json.dumps(line, ensure_ascii=False) for line in (head, *entries.items())]
        files.write_atomically(file, "\n".join(lines) + "\n")


def brief(home: Path, hook: Hook) -> str:
    """Opens no store."""
    root = find_root(Path(hook.launched_in))
    with suppress(ValueError, TypeError):
        lines = files.read_text(_file(home, root)).split("\n")
        (stamp, _, at, room), *entries = map(json.loads, filter(None, lines))
        if stamp == root.stamp and entries:
            heading = f"{_LATE}, so this is the last brief written, on {minute(at)}: notes only. {_WAY_OUT}"
            texts = [text for _, text in entries]
            return agent_text.listing(heading, texts, min(room, payloads.room(hook)))[0]
    return f"{_LATE}, so this session has no brief yet. {_WAY_OUT}"


def _file(home: Path, root: Root) -> Path:
    """Worktrees share one, as they share their notes."""
    name = hashlib.sha256(os.fsencode(root.common_dir or root.path)).hexdigest()[:16]
    return home / "briefs" / f"{name}.jsonl"
