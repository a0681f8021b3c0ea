"""Ranks the files that matter to a context by interest that fades."""

from collections.abc import Iterable

from backstory.features.memory import Memory
from backstory.model import DETACHED, HOUR, Event, KeyFile
from backstory.rules.identity import context_name
from backstory.store import contexts
from backstory.store.state import Key

_INTEREST = {"focus": 1.0, "edit": 2.0, "file_saved": 1.0}
_MOST_BRANCHES = 200
_BRANCHES = Key[dict[str, str]]("context_branches", {}, "project")


def observe(memory: Memory, names: Iterable[str], event: Event) -> None:
    store, project = memory.store, memory.project.id
    if event.kind == "files":
        for old, new in event.data.get("moves", ()):
            contexts.move_key_files(store, project, old, new)
    if not event.path or event.kind not in _INTEREST:
        return
    for name in names:
        if not _is_on_its_branch(memory, name, event):
            continue
        file = next(iter(_faded(memory, name, event.at, event.path)), KeyFile(event.path, 0.0))
        file = file._replace(interest=file.interest + _INTEREST[event.kind])
        if event.kind == "focus" and "line" in event.data:
            file = file._replace(line=event.data["line"], character=event.data.get("character", 0))
        elif event.kind == "edit" and event.data.get("lines"):
            file = file._replace(line=event.data["lines"][-1], character=0)
        contexts.put_key_file(store, project, name, file, event.at)


def branch_of(memory: Memory, name: str) -> str | None:
    """Gives the branch that the context is named after, or else the one on which it was last edited."""
    return memory.read(_BRANCHES).get(name)


def _is_on_its_branch(memory: Memory, name: str, event: Event) -> bool:
    """A look at a file on another branch must not move the cursor that Resume goes back to."""
    if not name or event.branch in ("", DETACHED):
        return True
    known = memory.read(_BRANCHES)
    home = known.get(name)
    if home == event.branch:
        return True
    if context_name(event.branch) != name and (event.kind != "edit" or context_name(home or "") == name):
        return home is None
    others = [pair for pair in known.items() if pair[0] != name][-_MOST_BRANCHES:]
    memory.write(_BRANCHES, dict([*others, (name, memory.store.redact(event.branch))]))
    return True


def of(memory: Memory, name: str | None) -> list[KeyFile]:
    """Gives those that exist here, the most interesting first. None stands for work outside any context."""
    ranked = sorted(_faded(memory, name or "", memory.now()), key=lambda file: -file.interest)
    present: list[KeyFile] = []
    for file in ranked:
        if len(present) < memory.settings.contexts.key_files and (memory.checkout.root / file.path).is_file():
            present.append(file)
    return present


def _faded(memory: Memory, name: str, now: float, path: str | None = None) -> list[KeyFile]:
    half_life = memory.settings.contexts.interest_hours * HOUR
    return [
        file._replace(interest=file.interest * 0.5 ** (max(0.0, now - at) / half_life))
        for file, at in contexts.key_files(memory.store, memory.project.id, name, path)
    ]
