"""Writing, listing, correcting and promoting notes."""

from backstory.features import anchors, forgetting, notes, promotion
from backstory.features.similar_notes import neighbours
from backstory.features.team import tick as team_tick
from backstory.formats.json_views import note_json
from backstory.lsp.dispatch import Call, command
from backstory.lsp.messages import Range
from backstory.model import Json, Note


@command("remember")
def remember(
    call: Call,
    text: str,
    range: Range | None = None,
    at: str | None = None,
    kind: str | None = None,
    context: str | None = None,
    is_global: bool = False,
    critical: bool = False,
    supersedes: str | None = None,
) -> Json:
    note = notes.remember(
        call.memory,
        text,
        kind=kind,
        context=context,
        is_global=is_global,
        critical=critical,
        anchor=anchors.capture(call.memory, *call.code_at(where)) if (where := range or at) else None,
        supersedes=supersedes,
    )
    near = neighbours(call.memory, note)
    return _as_in_editor(call, note) | {
        "alike": [_as_in_editor(call, other) for other in near.alike],
        "contradicts": [_as_in_editor(call, other) for other in near.contradicts],
        "redacted": notes.was_redacted(text, note),
    }


@command("notes")
def list_notes(
    call: Call,
    file: str | None = None,
    kind: str | None = None,
    context: str | None = None,
    stale: bool = False,
    automatic: bool = False,
    limit: int | None = None,
) -> list[Json]:
    found = notes.current(
        call.memory,
        path=call.project_path(file) if file else None,
        kind=kind,
        context=context,
        stale=stale,
        automatic=automatic,
        buffers=call.buffers,
    )
    return [note_json(note) for note in found[:limit]]


@command("note")
def one_note(call: Call, id: str) -> Json:
    return _as_in_editor(call, notes.find(call.memory, id))


@command("edit")
def edit(
    call: Call, id: str, text: str | None = None, kind: str | None = None, critical: bool | None = None
) -> Json:
    return _changed(call, notes.edit(call.memory, id, text, kind=kind, critical=critical))


@command("keep")
def keep(call: Call, id: str) -> Json:
    return _as_in_editor(call, notes.edit(call.memory, id))


@command("done")
def done(call: Call, id: str) -> Json:
    return _changed(call, notes.done(call.memory, id))


@command("forget")
def forget(call: Call, id: str) -> Json:
    return _changed(call, forgetting.forget(call.memory, id))


@command("promote")
def promote(call: Call, id: str, to: str | None = None) -> Json:
    return promotion.as_json(*promotion.promote(call.memory, id, to))


@command("targets")
def targets(call: Call) -> list[Json]:
    """The likeliest first."""
    default = promotion.default_target(call.memory)
    names = sorted(promotion.TARGETS, key=lambda name: name != default)
    return [{"target": name, "description": promotion.TARGETS[name]} for name in names]


def _changed(call: Call, note: Note) -> Json:
    team_tick.upkeep(call.memory)
    if hint := team_tick.hint(call.memory, note):
        call.window.say_once(hint)
    return _as_in_editor(call, note)


def _as_in_editor(call: Call, note: Note) -> Json:
    return note_json(notes.placed(call.memory, note, call.buffers))
