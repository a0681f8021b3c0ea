"""Strands of work."""

from typing import Annotated, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command, group
from backstory.features.contexts import actions
from backstory.formats.json_views import NoteJson
from backstory.model import ContextStatus


class KeyFile(TypedDict):
    path: str
    line: int
    character: int


class Link(TypedDict):
    source: str
    kind: str
    target: str


class Context(TypedDict):
    name: str
    status: ContextStatus
    reason: str
    seconds: int
    last_worked: str
    leading: bool
    tasks: list[NoteJson]
    key_files: list[KeyFile]
    links: list[Link]


group("context", "List, start, resume, finish and link strands of work.")


@command("context.list", aliases=["contexts"])
def list_contexts(call: Call, *, all: Annotated[bool, Arg("Archived ones too.")] = False) -> list[Context]:
    """List contexts, the leading one first."""
    return cast(list[Context], actions.listing(call.memory, archived=all))


@command("context.start")
def start(call: Call, name: str) -> Context:
    """Say what you are working on; it takes the lead."""
    return _after_tick(call, actions.start(call.memory, name))


@command("context.resume")
def resume(call: Call, name: str) -> Context:
    """Go back to a context, and show its files and tasks."""
    return _after_tick(call, actions.resume(call.memory, name))


@command("context.complete")
def complete(call: Call, name: str) -> Context:
    """Mark a context as done. More work revives it."""
    return _after_tick(call, actions.finish(call.memory, name, "completed"))


@command("context.archive")
def archive(call: Call, name: str) -> Context:
    """Put a context out of sight. More work revives it."""
    return _after_tick(call, actions.finish(call.memory, name, "archived"))


@command("context.link", only="terminal")
def link(
    call: Call,
    name: str,
    kind: Annotated[str, Arg(metavar="KIND", choices=actions.LINK_KINDS)],
    other: str,
    *,
    remove: Annotated[bool, Arg("Take the link away.")] = False,
) -> Context:
    """Link NAME to OTHER. KIND is depends, conflicts, parent (OTHER is the parent) or related."""
    return _after_tick(call, actions.link(call.memory, name, kind, other, remove=remove))


def _after_tick(call: Call, name: str) -> Context:
    call.tick()
    return cast(Context, actions.details(call.memory, name))
