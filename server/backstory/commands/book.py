"""The brief, chapters, the outline and the Promote queue."""

from typing import Annotated, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command, group
from backstory.commands.tools import tool
from backstory.features.book import chapters, promote_queue, working_memory
from backstory.features.book.brief import brief_json
from backstory.features.book.render import chapter_json
from backstory.features.book.situation import Situation
from backstory.features.book.situation import situation as situation_of
from backstory.features.book.standup import PERIODS, Standup
from backstory.features.book.standup import standup as standup_of
from backstory.formats.json_views import NoteJson, note_json


class Text(TypedDict):
    text: str


class Brief(Text):
    tokens: int


class Chapter(TypedDict):
    id: str
    title: str
    started: str
    ended: str
    seconds: int
    contexts: list[str]
    branch: str | None


class WholeChapter(Chapter):
    text: str


class Candidate(TypedDict):
    note: NoteJson
    target: str


class File(TypedDict):
    path: str


@command("brief")
def brief(
    call: Call,
    *,
    budget: Annotated[
        int | None, Arg("The most that it may take.", "TOKENS", least=1, agent="Tokens")
    ] = None,
) -> Brief:
    """Say where the work stands: critical notes, the current task, the last hand-over, open tasks."""
    if call.in_editor:
        call.tick()
    return cast(Brief, brief_json(call.memory, budget))


@tool("brief", brief, read_only=True)
def brief_tool(call: Call, **arguments: int | None) -> str:
    """Where the work stands: critical notes, the current task, open tasks, recent chapters."""
    return brief(call, **arguments)["text"]


@command("situation", only="editor")
def situation(call: Call) -> Situation:
    """Say as data what the brief says in words: what is unfinished, what fails, what git holds."""
    call.tick()
    return situation_of(call.memory)


@command("standup")
def standup(
    call: Call,
    *,
    period: Annotated[
        str, Arg("From this morning, the last working day, or seven days ago.", choices=PERIODS)
    ] = "since-last-day",
) -> Standup:
    """Say what was done, what is in progress and what comes next, as text for a stand-up."""
    call.tick()
    return standup_of(call.memory, period)


@command("outline")
def outline(call: Call) -> Text:
    """Tell the project's story so far, newest first."""
    return {"text": chapters.outline(call.memory)}


group("chapter", "Close, list and read chapters: one hand-over for each stretch of work.")


@command("chapter.close", writes=True)
def close_chapter(call: Call, summary: str | None = None) -> WholeChapter | None:
    """Close the open chapter now. SUMMARY is what was achieved, in your own words."""
    call.tick()  # The editor's last events may still wait for the timer.
    closed = chapters.close(call.memory, summary)
    return cast(WholeChapter, chapter_json(closed, whole=True)) if closed else None


@command("chapter.list", aliases=["chapters"])
def list_chapters(
    call: Call, *, limit: Annotated[int | None, Arg("Only the newest N.", "N", least=1, most=10**9)] = None
) -> list[Chapter]:
    """List chapters, newest first."""
    return [cast(Chapter, chapter_json(each)) for each in chapters.listing(call.memory, limit or -1)]


@command("chapter.show")
def show_chapter(call: Call, id: str | None = None) -> WholeChapter:
    """Print a chapter. Without ID: the open one, or else the last."""
    call.tick()
    return cast(WholeChapter, chapter_json(chapters.find(call.memory, id), whole=True))


@command("checkpoint")
def checkpoint(call: Call) -> list[Candidate]:
    """Review the candidates for permanent memory, one by one. With --json, only list them."""
    waiting = promote_queue.candidates(call.memory)
    return [{"note": note_json(each.note), "target": each.target} for each in waiting]


@command("dismiss", only="editor")
def dismiss(call: Call, id: str) -> NoteJson:
    """Take a note out of the Promote queue for good."""
    return note_json(promote_queue.dismiss(call.memory, id))


@command("working_memory", only="editor")
def working_memory_file(call: Call) -> File:
    """Say where the working memory is."""
    return {"path": str(working_memory.path(call.memory))}
