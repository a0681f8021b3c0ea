"""Where things stand, the switches and settings behind it, and Backstory's own health."""

import json
from typing import Annotated, Any, Literal, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.config import all_options
from backstory.features import tracking
from backstory.features.status import Status
from backstory.features.status import status as project_status


class Setting(TypedDict):
    key: str
    value: Any
    source: str
    description: str


class Check(TypedDict):
    name: str
    state: Literal["ok", "notice", "broken"]
    detail: str


class Examination(TypedDict):
    ok: bool
    checks: list[Check]
    repairs: list[str]


@command("status")
def status(call: Call) -> Status:
    """Show the project, its active contexts and what waits for you."""
    return project_status(call.memory)


@command("pause", only="editor")
def pause(call: Call, paused: bool | None = None) -> Status:
    """Pause or resume tracking everywhere. Without `paused` it toggles."""
    tracking.pause(call.memory, not tracking.is_paused(call.memory) if paused is None else paused)
    return status(call)


@command("tracking", only="terminal")
def switch_tracking(
    call: Call, switch: Annotated[str, Arg(choices=("pause", "resume", "off", "on"))]
) -> Status:
    """Pause or resume tracking everywhere, or turn it off or on for this project."""
    if switch in ("pause", "resume"):
        tracking.pause(call.memory, switch == "pause")
    else:
        tracking.turn_off(call.memory, switch == "off")
    call.tick()
    return status(call)


@command("config", only="terminal")
def config(call: Call) -> list[Setting]:
    """Show each setting and where it came from."""
    store, settings = call.memory.store, call.memory.settings
    return [
        {
            "key": option.key,
            "value": json.loads(store.redacted_json(settings.values.get(option.key, option.default))),
            "source": settings.origins.get(option.key, "default"),
            "description": option.meaning,
        }
        for option in all_options()
    ]


_REPAIR = (
    "Rebuild the search index and the readable files. A damaged store is kept aside, "
    "and replaced by what can be read of it and of the last good backup."
)


@command("doctor", in_order=False)
def examine(call: Call, *, repair: Annotated[bool, Arg(_REPAIR, only="terminal")] = False) -> Examination:
    """Check the store, its backups, search and the agents. Fails only where something is broken."""
    from backstory.features import doctor

    repairs = doctor.repair(call.app.store, call.open_memory, call.app.clock()) if repair else []
    found = doctor.examine(call.app.store, call.open_memory)
    return cast(Examination, doctor.as_json(found) | {"repairs": repairs})
