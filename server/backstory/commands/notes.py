"""Writing, listing, correcting and promoting notes."""

from typing import Annotated, Any, NotRequired, TypedDict, cast

from backstory.commands.call import Call, Selection
from backstory.commands.definition import Arg, command
from backstory.commands.places import area_named, subject_named
from backstory.commands.tools import tool
from backstory.features import anchors, forgetting, notes, promotion
from backstory.features.agents import answers
from backstory.features.fixes.lookup import fix_parts
from backstory.features.similar_notes import neighbours
from backstory.features.team import tick as team_tick
from backstory.formats.json_views import NoteJson, note_json
from backstory.formats.times import iso
from backstory.model import NOTE_KINDS, Note


class Remembered(NoteJson):
    alike: list[NoteJson]
    contradicts: list[NoteJson]
    redacted: bool


class Wording(TypedDict):
    text: str
    why: str
    at: str


class NoteWithHistory(NoteJson):
    history: list[Wording]
    withdrawn_by: NotRequired[str]


class Promoted(TypedDict):
    """It has the other fields of the note or chapter too."""

    id: str
    target: str


class Target(TypedDict):
    target: str
    description: str


@command("remember", writes=True)
def remember(
    call: Call,
    text: str,
    *,
    kind: Annotated[str | None, Arg(f"One of {', '.join(NOTE_KINDS)}.", "KIND", NOTE_KINDS, agent="")] = None,
    at: Annotated[
        str | None,
        Arg(
            "Put the note on FILE:LINE[-LINE], FILE:SYMBOL, a file, a folder or a glob.",
            "PLACE",
            agent="FILE:LINE[-LINE], FILE:SYMBOL, path or glob",
        ),
    ] = None,
    never: Annotated[
        list[str] | None,
        Arg(
            "Make it a rule: this text is not to be added there, or run. It can be given again.",
            "TEXT",
            agent="Literal text not to be written there or run",
        ),
    ] = None,
    range: Annotated[Selection | None, Arg(only="editor")] = None,
    context: Annotated[str | None, Arg("Its context, if not the leading one.", agent="")] = None,
    is_global: Annotated[bool, Arg("Remember it in every project.", agent="For every project")] = False,
    critical: Annotated[bool, Arg("Always show it in the brief.", agent="In every brief")] = False,
    supersedes: Annotated[
        str | None, Arg("The note that this one replaces.", "ID", agent="Id of the note that this replaces")
    ] = None,
) -> Remembered:
    """Store a note."""
    path, span = "", None
    if range:
        path, first, last = call.code_at(range)
        # The cursor may rest on a blank line, and what was typed is then a note for the project.
        has_code = anchors.has_code(call.memory, path, first, last, call.buffers)
        path, span = (path, (first, last)) if has_code else ("", None)
    elif at and at.strip():
        path, span = subject_named(call, at.strip())
    memory = call.memory
    anchor = anchors.capture(memory, path, *span, call.buffers.get(path)) if span else None
    note = notes.remember(
        memory,
        text,
        kind=kind,
        context=context,
        is_global=is_global,
        critical=critical,
        anchor=anchor,
        supersedes=supersedes,
        source="agent" if memory.for_agent else "user",
        paths=[path] if path and not span else [],
        never=never or [],
    )
    near = neighbours(memory, note)
    return {
        **_changed(call, note),
        "alike": [_placed(call, other) for other in near.alike],
        "contradicts": [_placed(call, other) for other in near.contradicts],
        "redacted": notes.was_redacted(text, note),
    }


@tool("remember", remember)
def remember_tool(call: Call, **arguments: Any) -> str:
    """Save a lasting note for the developer and later agents: one fact, decision or task, with its reason."""
    saved = remember(call, **arguments)
    contradicts, alike = (
        [_stored(call, each) for each in of] for of in (saved["contradicts"], saved["alike"])
    )
    return answers.saved(_stored(call, saved), arguments["text"], contradicts, alike)


@command("notes")
def list_notes(
    call: Call,
    *,
    file: Annotated[
        str | None,
        Arg("Only the notes on the code in this folder, file or range of lines.", "PATH[:LINE[-LINE]]"),
    ] = None,
    kind: Annotated[str | None, Arg("Only this kind.", "KIND", NOTE_KINDS)] = None,
    context: Annotated[str | None, Arg("Only this context.")] = None,
    stale: Annotated[bool, Arg("Only notes whose code has changed or is gone.")] = False,
    automatic: Annotated[bool, Arg("Only what Backstory gathered by itself.")] = False,
    limit: Annotated[int | None, Arg("Only the newest N.", "N", least=1)] = None,
) -> list[NoteJson]:
    """List the current notes, newest first."""
    path, lines = area_named(call, file) if file else (None, None)
    found = notes.current(
        call.memory,
        path=path,
        lines=lines,
        kind=kind,
        context=context,
        stale=stale,
        automatic=automatic,
        buffers=call.buffers,
    )
    return [note_json(note) for note in found[:limit]]


class Rendered(TypedDict):
    markdown: str


@command("render", only="editor", in_order=False)
def render(call: Call, text: str) -> Rendered:
    """Give someone's Markdown in a form that can run and fetch nothing."""
    from backstory.formats import note_markdown

    return {"markdown": note_markdown.inert(text)}


@command("note", only="editor")
def one_note(call: Call, id: str) -> NoteJson:
    """Give one note."""
    return _placed(call, notes.find(call.memory, id))


@command("fix", only="editor")
def fix(call: Call, id: str) -> NoteJson:
    """Show a known fix."""
    note = notes.find(call.memory, id)
    call.show("\n".join(fix_parts(note.text)))
    return note_json(note)


@command("edit", writes=True)
def edit(
    call: Call,
    id: str,
    text: str | None = None,
    *,
    kind: Annotated[str | None, Arg("Make it this kind.", "KIND", NOTE_KINDS)] = None,
    critical: Annotated[bool | None, Arg("Whether it is always in the brief.")] = None,
    confirm: Annotated[bool, Arg("Also say that it holds for its changed code.")] = False,
) -> NoteJson:
    """Reword a note."""
    note = notes.edit(call.memory, id, text, kind=kind, critical=critical)
    if confirm and note.place:
        note = call.followed(note)
        note = note if note.place else notes.placed(call.memory, note, call.buffers)
        if note.place and note.place.state == "changed":
            note = anchors.confirm(call.memory, note, call.buffers)
    return _changed(call, note)


@tool("edit")
def edit_tool(call: Call, id: str, text: str) -> str:
    """Correct a note's text."""
    return answers.receipt("Corrected", _stored(call, edit(call, id, text)), text)


@command("keep", writes=True)
def keep(call: Call, id: str) -> NoteJson:
    """Vouch for a note that Backstory gathered, so that it ranks like your own. A withdrawn one returns."""
    return _changed(call, notes.keep(call.memory, id))


@command("discard", only="editor")
def discard(call: Call, id: str) -> NoteJson:
    """Put a gathered note aside, so that it is neither shown nor gathered again."""
    return _changed(call, notes.discard(call.memory, id))


@command("discard.undo", only="editor")
def undo_discard(call: Call, id: str) -> NoteJson:
    """Bring a discarded note back."""
    return _changed(call, notes.restore(call.memory, id))


@command("done", writes=True)
def done(call: Call, id: str) -> NoteJson:
    """Finish a task."""
    return _changed(call, notes.done(call.memory, id))


@tool("done")
def done_tool(call: Call, id: str) -> str:
    """Finish a task."""
    return answers.receipt("Finished", _stored(call, done(call, id)))


class Forgotten(TypedDict):
    id: str
    session: str
    exchanges: list[str]
    notes: list[str]


@command("forget", writes=True)
def forget(
    call: Call,
    id: str,
    *,
    session: Annotated[bool, Arg("Erase the whole session that has this id, or this exchange.")] = False,
) -> NoteJson | Forgotten:
    """Erase a note or an exchange for good, from backups too.

    The automatic notes that quote an exchange go with it.
    """
    if doomed := forgetting.exchanges_named(call.memory, id, whole_session=session):
        quoting = forgetting.forget_exchanges(call.memory, doomed, whole_session=session)
        return {
            "id": doomed[0].session if session else doomed[0].id,
            "session": doomed[0].session,
            "exchanges": [each.id for each in doomed],
            "notes": [note.id for note in quoting],
        }
    return _changed(call, forgetting.forget(call.memory, id))


@command("history", only="terminal")
def history(call: Call, id: str) -> NoteWithHistory:
    """Show a note with its earlier wordings and the notes that it replaced."""
    from backstory.features.lessons import corrections

    note = notes.find(call.memory, id)
    past = notes.history(call.memory, note)
    wordings = [{"text": each.text, "why": each.why, "at": iso(each.at)} for each in past]
    told = cast(NoteWithHistory, {**_placed(call, note), "history": wordings})
    if words := corrections.withdrawal_of(call.memory, note):
        told["withdrawn_by"] = words
    return told


@command("promote", writes=True)
def promote(
    call: Call,
    id: str,
    *,
    to: Annotated[
        str | None, Arg(f"One of {', '.join(promotion.TARGETS)}, or another file.", "TARGET")
    ] = None,
) -> Promoted:
    """Write a note, once, into a file of instructions, team memory or global memory.

    With a chapter's ID it writes that chapter into team memory.
    """
    return cast(Promoted, promotion.as_json(*promotion.promote(call.memory, id, to)))


@tool("propose")
def propose_tool(
    call: Call,
    id: str,
    to: Annotated[str | None, Arg(agent="AGENTS.md, CLAUDE.md, .memory.md (team) or global")] = None,
) -> str:
    """Suggest a note for permanent instructions. The developer decides."""
    return answers.propose(call.memory, id, to)


@command("targets", only="editor")
def targets(call: Call) -> list[Target]:
    """List the places that a note can be promoted to, the likeliest first."""
    default = promotion.default_target(call.memory)
    names = sorted(promotion.TARGETS, key=lambda name: name != default)
    return [{"target": name, "description": promotion.TARGETS[name]} for name in names]


def _changed(call: Call, note: Note) -> NoteJson:
    team_tick.upkeep(call.memory)
    if hint := team_tick.hint(call.memory, note):
        call.warn(hint)
    return _placed(call, note)


def _placed(call: Call, note: Note) -> NoteJson:
    return note_json(notes.placed(call.memory, note, call.buffers))


def _stored(call: Call, note: NoteJson) -> Note:
    return notes.placed(call.memory, notes.find(call.memory, note["id"]))
