"""Connecting agents, and the tools of the editor's own chat."""

from typing import Annotated, TypedDict, cast

from backstory.commands import tools
from backstory.commands.book import Text
from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.features.agents import connect as wiring
from backstory.features.agents.connect.host_table import HOSTS
from backstory.model import Json

HostName = Annotated[str, Arg(choices=tuple(HOSTS))]


class Host(TypedDict):
    host: str
    name: str
    installed: bool
    connected: bool


class FileChange(TypedDict):
    path: str
    diff: str


class Wiring(TypedDict):
    host: str
    changes: list[FileChange]
    hint: str


@command("hosts", only="editor")
def hosts(call: Call) -> list[Host]:
    """List the agents that can be connected."""
    return cast(list[Host], wiring.hosts(call.memory))


@command("connect", writes=True)
def connect(
    call: Call,
    host: HostName,
    *,
    project: Annotated[bool, Arg("Write this project's settings, not your own.")] = False,
) -> Wiring:
    """Give an agent the memory, through its hooks and MCP."""
    return cast(Wiring, wiring.connect(call.memory, host, project))


@command("disconnect", writes=True)
def disconnect(
    call: Call,
    host: HostName,
    *,
    project: Annotated[bool | None, Arg("From this project's settings, not your own.")] = None,
) -> Wiring:
    """Take out what connect wrote. The memory stays."""
    if project is not None:
        return cast(Wiring, wiring.disconnect(call.memory, host, project))
    # An editor that does not say which settings means wherever the host is connected.
    own, shared = (disconnect(call, host, project=each) for each in (False, True))
    return {
        "host": host,
        "changes": own["changes"] + shared["changes"],
        "hint": own["hint"] or shared["hint"],
    }


@command("agent", only="editor")
def agent(call: Call, tool: str, arguments: Json | None = None) -> Text:
    """Call one of the agents' tools."""
    return {"text": tools.answer(call.app, call.memory, tool, arguments or {})}
