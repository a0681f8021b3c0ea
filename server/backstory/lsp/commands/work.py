"""Status, contexts, saves and the tracking switch."""

from backstory.features import doctor, status, tracking
from backstory.features.contexts import actions
from backstory.features.saves import snapshots
from backstory.formats.json_views import save_json
from backstory.lsp.dispatch import Call, command
from backstory.model import Json


@command("status")
def project_status(call: Call) -> Json:
    return status.status(call.memory)


@command("pause")
def pause(call: Call, paused: bool | None = None) -> Json:
    """Without `paused` it toggles."""
    tracking.pause(call.memory, not tracking.is_paused(call.memory) if paused is None else paused)
    return status.status(call.memory)


@command("contexts")
def list_contexts(call: Call, all: bool = False) -> list[Json]:
    return actions.listing(call.memory, archived=all)


@command("context.list")
def list_contexts_as_the_terminal_names_it(call: Call, all: bool = False) -> list[Json]:
    return list_contexts(call, all)


@command("context.start")
def start(call: Call, name: str) -> Json:
    return _details(call, actions.start(call.memory, name))


@command("context.resume")
def resume(call: Call, name: str) -> Json:
    return _details(call, actions.resume(call.memory, name))


@command("context.complete")
def complete(call: Call, name: str) -> Json:
    return _details(call, actions.finish(call.memory, name, "completed"))


@command("context.archive")
def archive(call: Call, name: str) -> Json:
    return _details(call, actions.finish(call.memory, name, "archived"))


@command("save")
def save(call: Call) -> Json:
    return save_json(snapshots.save_now(call.memory))


@command("saves")
def saves(call: Call, id: int | None = None) -> Json | list[Json]:
    if id is not None:
        return save_json(snapshots.find(call.memory, id))
    return [save_json(each) for each in snapshots.listing(call.memory)]


@command("doctor", in_order=False)
def checks(call: Call) -> Json:
    return doctor.as_json(doctor.examine(call.memory.store, lambda: call.memory))


def _details(call: Call, name: str) -> Json:
    call.window.app.tick(call.memory)
    return actions.details(call.memory, name)
