"""Team memory, trust, global notes and other machines."""

from typing import Annotated, TypedDict, cast

from backstory.commands.call import Call
from backstory.commands.definition import Arg, command
from backstory.commands.exchange import Skip
from backstory.config import TEAM_FILE
from backstory.features import global_notes
from backstory.features.team import trust
from backstory.features.team import write as team_write
from backstory.formats.json_views import NoteJson, note_json


class Initialised(TypedDict):
    path: str
    written: list[str]


class Trust(TypedDict):
    trusted: bool


class Topic(TypedDict):
    topic: str
    notes: list[NoteJson]


class Counts(TypedDict):
    notes: int
    chapters: int
    contexts: int
    forgotten: int


class Conflict(TypedDict):
    older: NoteJson
    newer: NoteJson
    resolved: bool


class Offer(TypedDict):
    note: NoteJson
    projects: list[str]


class WaitingProject(TypedDict):
    id: str
    name: str


class Synced(TypedDict):
    remote: str | None
    sent: Counts
    received: Counts
    conflicts: list[Conflict]
    offers: list[Offer]
    waiting: list[WaitingProject]
    skipped: list[Skip]


@command("init", writes=True)
def init(call: Call) -> Initialised:
    """Start team memory: create .memory.md, and let git merge it without conflicts."""
    return {"path": TEAM_FILE, "written": team_write.init(call.memory)}


@command("trust")
def choose_trust(
    call: Call,
    *,
    revoke: Annotated[bool, Arg("Keep it from agents, even in a workspace that the editor trusts.")] = False,
    trusted: Annotated[bool, Arg(only="editor")] = True,
) -> Trust:
    """Let agents read this repository's .memory.md, and get its history unasked. People always see both."""
    trusted = trusted and not revoke
    trust.choose(call.memory, trusted)
    return {"trusted": trusted}


@command("topics", only="terminal")
def topics(call: Call) -> list[Topic]:
    """List the global notes by topic."""
    index = global_notes.topics(call.memory)
    return [{"topic": topic, "notes": list(map(note_json, notes))} for topic, notes in index.items()]


_STRATEGY = "How global notes that disagree are settled, if not as sync.strategy says."


@command("sync", in_order=False)
def sync(
    call: Call,
    *,
    remote: Annotated[str | None, Arg("A private git remote of your own. It is remembered.", "URL")] = None,
    strategy: Annotated[str | None, Arg(_STRATEGY, choices=("newest_wins", "ask"), only="terminal")] = None,
    link: Annotated[
        str | None, Arg("Say that this waiting project from another machine is the one here.", "ID")
    ] = None,
) -> Synced:
    """Exchange all your memory with your other machines, and reconcile what your projects have learned."""
    from backstory.features.sync import run  # It loads pydantic, which other commands do without.

    if call.in_editor:
        remote = remote or None  # An input box that was left empty means the remembered remote.
    outcome = run.sync(
        call.memory, remote, strategy=strategy, link=link, folder=call.folder, may_ask=call.may_ask
    )
    if warning := run.warning(call.memory, outcome):
        call.warn(warning)
    return cast(Synced, outcome.as_json())
