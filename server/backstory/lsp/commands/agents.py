"""Connecting agents from the palette, and the tools of the editor's own chat."""

from backstory.features.agents import connect as wiring
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("hosts")
def hosts(call: Call) -> list[Json]:
    return wiring.hosts(call.memory)


@command("connect")
def connect(call: Call, host: str, project: bool = False) -> Json:
    return wiring.connect(call.memory, host, project)


@command("disconnect")
def disconnect(call: Call, host: str, project: bool | None = None) -> Json:
    """Unless told which, from wherever the host is connected."""
    if project is not None:
        return wiring.disconnect(call.memory, host, project)
    first, second = (wiring.disconnect(call.memory, host, scope) for scope in (False, True))
    return first | {"changes": first["changes"] + second["changes"], "hint": first["hint"] or second["hint"]}


@command("agent")
def agent(call: Call, tool: str, arguments: Json | None = None) -> Json:
    from backstory.features.agents import tools

    return {"text": tools.call(call.memory, tool, arguments or {})}
