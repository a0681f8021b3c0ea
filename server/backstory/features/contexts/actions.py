"""Starts, finishes, links and lists contexts when a person asks."""

from typing import get_args

from backstory.errors import Refusal
from backstory.features import tracking
from backstory.features.contexts import key_files, leadership, tick
from backstory.features.memory import Memory
from backstory.formats.json_views import note_json
from backstory.formats.times import iso
from backstory.model import Context, ContextStatus, Json, LinkKind
from backstory.rules.identity import context_name
from backstory.store import contexts, notes
from backstory.store.contexts import Link

LINK_KINDS = get_args(LinkKind)
_SIGHTINGS_THAT_RELATE = 3


def start(memory: Memory, words: str) -> str:
    """It leads from the next tick on."""
    name = _checked_name(memory, words)
    tracking.record(memory, "said", {"context": name})
    return name


def resume(memory: Memory, words: str) -> str:
    return start(memory, find(memory, words).name)


def finish(memory: Memory, words: str, status: ContextStatus) -> str:
    with memory.store.transaction():
        name = find(memory, words).name
        lead = leadership.load(memory)
        tick.end(memory, lead, name, status, memory.now())
        leadership.keep(memory, lead)
    return name


def link(memory: Memory, source: str, kind: str, target: str, *, remove: bool = False) -> str:
    with memory.store.transaction():
        wanted = Link(find(memory, source).name, kind, find(memory, target).name)
        if kind in ("related", "conflicts"):
            wanted = Link(min(wanted.source, wanted.target), kind, max(wanted.source, wanted.target))
        if remove:
            contexts.remove_link(memory.store, memory.project.id, wanted)
        elif wanted.source == wanted.target:
            raise Refusal("A context cannot be linked to itself")
        elif kind in ("depends", "parent") and _leads_to(links(memory), kind, wanted.target, wanted.source):
            raise Refusal(f"That would make a cycle: {wanted.target} already leads to {wanted.source}")
        else:
            contexts.put_link(memory.store, memory.project.id, wanted)
    return find(memory, source).name


def links(memory: Memory) -> list[Link]:
    found = contexts.links(memory.store, memory.project.id)
    return [link for link in found if not 0 < link.sightings < _SIGHTINGS_THAT_RELATE]


def find(memory: Memory, words: str) -> Context:
    name = _checked_name(memory, words)
    context = contexts.get(memory.store, memory.project.id, name)
    if context is None:
        raise Refusal(f"There is no context {name!r}: `backstory context list --all` shows them")
    return context


def listing(memory: Memory, *, archived: bool = False) -> list[Json]:
    """The active ones come first, and the leader first of all."""
    active = {context.name: context for context in leadership.active(memory)}
    others = [c for c in contexts.everything(memory.store, memory.project.id) if c.name not in active]
    shown = [*active.values(), *(context for context in others if archived or context.status != "archived")]
    return _as_json(memory, shown)


def details(memory: Memory, name: str) -> Json:
    return _as_json(memory, [find(memory, name)])[0]


def _as_json(memory: Memory, shown: list[Context]) -> list[Json]:
    leader, known_links = leadership.name(memory), links(memory)
    tasks = notes.current(memory.store, memory.scope, kind="task")
    return [
        {
            "name": context.name,
            "status": context.status,
            "reason": context.reason,
            "seconds": round(context.seconds),
            "last_worked": iso(context.last_worked or context.created or memory.now()),
            "leading": context.name == leader,
            "tasks": [
                note_json(task._replace(anchor=None)) for task in tasks if task.context == context.name
            ],
            "key_files": [
                {"path": file.path, "line": file.line, "character": file.character}
                for file in key_files.of(memory, context.name)
            ],
            "links": [
                {"source": link.source, "kind": link.kind, "target": link.target}
                for link in known_links
                if context.name in (link.source, link.target)
            ],
        }
        for context in shown
    ]


def _leads_to(known: list[Link], kind: str, start: str, goal: str) -> bool:
    reached = {start}
    while more := {link.target for link in known if link.kind == kind and link.source in reached} - reached:
        reached |= more
    return goal in reached


def _checked_name(memory: Memory, words: str) -> str:
    name = context_name(memory.store.redact(words))
    if not name:
        raise Refusal("A context's name needs a letter or a digit")
    return name
