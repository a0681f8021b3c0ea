"""The editor's live pages, and what their buttons ask for."""

from typing import Annotated, TypedDict

from backstory.commands.book import Text
from backstory.commands.call import Call, Selection
from backstory.commands.contexts import KeyFile
from backstory.commands.definition import Arg, command
from backstory.commands.history import why
from backstory.commands.review import review
from backstory.features import notes
from backstory.features.contexts import actions, resuming
from backstory.features.contexts.resuming import ResumePlan
from backstory.features.pages import first_look, sources, work
from backstory.features.pages.render import View
from backstory.features.pages.sources import Origin


class Resumed(TypedDict):
    files: list[KeyFile]
    """The first belongs in front."""
    has_stash: bool


@command("view.where", only="editor")
def where(call: Call) -> View:
    """Show a person where the work stands."""
    call.tick()
    return work.where(call.memory, call.buffers)


@command("view.standup", only="editor")
def standup(call: Call, period: Annotated[str, Arg(choices=tuple(work.PERIODS))] = "since-last-day") -> View:
    """Show the stand-up."""
    return work.standup(call.memory, period)


@command("view.chapter", only="editor")
def chapter(call: Call, id: str | None = None) -> View:
    """Show a chapter."""
    return work.chapter(call.memory, id)


@command("view.outline", only="editor")
def outline(call: Call) -> View:
    """Show the chapters by day."""
    return work.outline(call.memory)


@command("view.gathered", only="editor", in_order=False)
def gathered(call: Call) -> View:
    """Show what Backstory noted by itself, to keep or discard."""
    return sources.gathered(call.memory)


@command("view.delivered", only="editor", in_order=False)
def delivered(call: Call) -> View:
    """Show what agents were told unasked."""
    return sources.delivered(call.memory)


@command("view.why", only="editor", in_order=False)
def why_view(call: Call, range: Selection) -> View:
    """Show the backstory of some lines."""
    return sources.why(call.memory, why(call, range=range))


@command("view.review", only="editor", in_order=False)
def review_view(call: Call) -> View:
    """Show what memory says about the branch's and the uncommitted work."""
    from backstory.features.pages.review import page

    return page(call.memory, review(call))


@command("view.source", only="editor", in_order=False)
def source(call: Call, id: str) -> View:
    """Show a commit, a conversation or anything else that has an id."""
    return sources.source(call.memory, id)


@command("view.history", only="editor", in_order=False)
def history(call: Call) -> View:
    """Show what the repository's own history knows."""
    return first_look.page(call.memory)


@command("starting_point", only="editor", in_order=False)
def starting_point(call: Call) -> KeyFile | None:
    """Name a line to try a first note on."""
    found = first_look.starting_point(call.memory)
    return {"path": found[0], "line": found[1], "character": 0} if found else None


@command("origins", only="editor", in_order=False)
def origins(call: Call, limit: int = 200) -> list[Origin]:
    """Say where each of the newest gathered notes comes from."""
    return [sources.origin(call.memory, note) for note in notes.current(call.memory, automatic=True)[:limit]]


@command("committed_file", only="editor", in_order=False)
def committed_file(call: Call, id: str, path: str, before: bool = False) -> Text:
    """Give a file as a commit left it, or found it."""
    return {"text": sources.file_in_commit(call.memory, id, path, before=before)}


@command("resume.plan", only="editor")
def plan_resuming(call: Call, name: str | None = None, branch: str | None = None) -> ResumePlan:
    """Say whether a context or a branch can be resumed here, and what is in the way."""
    return resuming.plan(call.memory, name, branch)


@command("resume", only="editor")
def resume(
    call: Call, name: str | None = None, branch: str | None = None, switch: bool = False, stash: bool = False
) -> Resumed:
    """Go back to a context, a branch or the last edits. Only `switch` and `stash` let git change anything."""
    name = name and actions.find(call.memory, name).name
    if switch:
        resuming.switch(call.memory, name, branch, stash=stash)
        call.tick()
    if name:
        actions.resume(call.memory, name)
        call.tick()
    files = work.files_to_reopen(call.memory, name)
    return {
        "files": [{"path": each.path, "line": each.line, "character": each.character} for each in files],
        "has_stash": resuming.has_stash(call.memory),
    }


@command("resume.unstash", only="editor")
def unstash(call: Call) -> Resumed:
    """Bring back the work that was stashed on this branch."""
    resuming.unstash(call.memory)
    return resume(call)
