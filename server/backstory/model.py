"""Defines the nouns. Times are seconds since the epoch; lines count from 1 and ranges include both ends.

They are named tuples because agents wait for every hook, and loading dataclasses costs each one 15 ms.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypedDict, TypeVar, cast

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Json = dict[str, Any]
NOTHING: Mapping[str, Any] = MappingProxyType({})

NOTE_KINDS = (
    "fact",
    "decision",
    "discovery",
    "task",
    "architecture",
    "pattern",
    "dependency",
    "debt",
    "solution",
    "snippet",
    "workflow",
    "template",
    "optimization",
    "preference",
    "dead_end",
)

DETACHED = "HEAD"
"""It stands for the branch while none is checked out. Git allows no branch of this name."""

RULE = "auto:rule"
"""A note with this source quotes a rule that the user gave in a conversation."""
FROM_REPOSITORY = ("auto:commit:history", "auto:published")
"""Notes with these sources quote other people: the repository's commits, or its published sessions."""

CRITICAL_MARK = "🔴"
ID_SUFFIX = ".in-"
"""Each checkout has its own row for a team note. All but the first add this, and some digits, to its id."""

AnchorState = Literal["fresh", "changed", "gone"]
NoteStatus = Literal["current", "superseded", "done"]
ContextStatus = Literal["active", "paused", "completed", "archived"]
LinkKind = Literal["depends", "conflicts", "parent", "related"]

EventKind = Literal[
    "opened",
    "closed",
    "focus",
    "edit",
    "file_saved",
    "files",
    "diagnostics",
    "command",
    "debug",
    "git",
    "message",
    "usage",
    "note",
    "said",
    "trigger",
]
_Kind = TypeVar("_Kind", bound=EventKind, covariant=True)
_Data = TypeVar("_Data", covariant=True)


class Project(NamedTuple):
    id: str
    name: str
    remote: str | None = None


class Checkout(NamedTuple):
    """A checkout is a clone or a worktree. Without git it is the project's folder."""

    id: int
    root: Path
    git_dir: Path | None = None
    is_worktree: bool = False


class Scope(NamedTuple):
    """A reader sees the project's notes, global ones, and this checkout's team notes if `team` is set."""

    project: str
    checkout: int
    team: bool = True


class EventOf(NamedTuple, Generic[_Kind, _Data]):
    kind: _Kind
    at: float
    data: _Data = NOTHING  # type: ignore[assignment]
    path: str | None = None
    session: str = ""
    checkout: int = 0
    id: int = 0
    signals: frozenset[str] = frozenset()
    """Earlier steps of a tick add these, such as "tests_fixed". They are never stored."""
    worked: float = 0.0
    """A tick counts these seconds of work since the event before. They are never stored."""
    branch: str = ""
    """It happened on this branch. It is empty without git, and in events of the first release."""


# To mypy an event is one of these pairs, so that a test of `kind` tells it the shape of `data`.
if TYPE_CHECKING:
    from backstory import event_data

    Event = (
        EventOf[Literal["opened"], event_data.OpenedData]
        | EventOf[Literal["closed"], event_data.ClosedData]
        | EventOf[Literal["focus"], event_data.FocusData]
        | EventOf[Literal["edit"], event_data.EditData]
        | EventOf[Literal["file_saved"], event_data.FileSavedData]
        | EventOf[Literal["files"], event_data.FilesData]
        | EventOf[Literal["diagnostics"], event_data.DiagnosticsData]
        | EventOf[Literal["command"], event_data.CommandData]
        | EventOf[Literal["debug"], event_data.DebugData]
        | EventOf[Literal["git"], event_data.GitData]
        | EventOf[Literal["message"], event_data.MessageData]
        | EventOf[Literal["usage"], event_data.UsageData]
        | EventOf[Literal["note"], event_data.NoteData]
        | EventOf[Literal["said"], event_data.SaidData]
        | EventOf[Literal["trigger"], event_data.TriggerData]
    )
else:
    Event = EventOf


class Anchor(NamedTuple):
    """A note was last confirmed on this code. Only confirming or attaching the note changes it."""

    path: str
    start_line: int
    end_line: int
    code: str = ""
    surroundings: str = ""
    """The matcher keeps this of the rest of the file, in its own encoding."""
    commit: str | None = None


class Place(NamedTuple):
    """An anchor's code is here in one checkout now. A gone one keeps the last known lines."""

    path: str
    start_line: int
    end_line: int
    state: AnchorState


if TYPE_CHECKING:
    _Learned = TypedDict("_Learned", {"from": str}, total=False)
    """This is the id of the exchange or commit that the note quotes."""

    class NoteExtra(_Learned, total=False):
        """Backstory's own keys in `Note.extra`. Keys from an import lie beside them, and are kept."""

        promoted: list[str]
        """The note was promoted to these targets."""
        dismissed: bool
        """The user took the note out of the queue for promotion."""
        unverified: bool
        """Nobody has seen the note on its code."""
        team_entry: str
        """This is a digest of the entry in `.memory.md` that a team note was read from."""
        session: str
        """The agent's session whose to-do list a task mirrors."""
        branch: str
        """That session last listed the task on this branch."""
        todo: str
        """The task has this id in that list."""
        dropped: bool
        """The agent took it off that list without finishing it."""
        repeated: float
        """The user gave this rule again, and last at this time."""
        disputed: float
        """The user last spoke against the note at this time."""
        steps: Sequence[str]
        """A workflow runs these commands."""
        paths: Sequence[str]
        """The note is about these files, folders or globs."""
        never: Sequence[str]
        """These literal texts are not to be written under its paths, or run."""

else:
    # A quoted annotation would start Python's compiler, which costs every hook about 3 ms.
    NoteExtra = dict


class Note(NamedTuple):
    text: str
    kind: str = "fact"
    id: str = ""
    project: str | None = None
    """None makes the note global."""
    context: str | None = None
    critical: bool = False
    created: float = 0.0
    updated: float = 0.0
    source: str = "user"
    """`user`, `agent`, `team`, `import:FORMAT`, or `auto:WHAT` for what Backstory gathered by itself."""
    status: NoteStatus = "current"
    superseded_by: str | None = None
    anchor: Anchor | None = None
    place: Place | None = None
    """Worked out for the reader's checkout, never stored with the note."""
    origin: str | None = None
    """This stable key names the entry that it came from, so that a changed source updates it in place."""
    checkout: int | None = None
    """Set on a team note, which exists only where `.memory.md` holds it."""
    extra: NoteExtra = cast("NoteExtra", NOTHING)

    @property
    def shown_id(self) -> str:
        """A team note has the same one in every checkout and clone."""
        return self.id.partition(ID_SUFFIX)[0]

    @property
    def paths(self) -> tuple[str, ...]:
        return _texts(self.extra.get("paths"))

    @property
    def never(self) -> tuple[str, ...]:
        return _texts(self.extra.get("never"))

    @property
    def is_task(self) -> bool:
        """Says whether the note can be finished."""
        return self.kind in ("task", "debt")

    @property
    def is_team(self) -> bool:
        """Says whether the note is read from `.memory.md`. An imported copy of such a note is not."""
        return self.checkout is not None

    @property
    def is_foreign(self) -> bool:
        """Says whether it came with the repository, so that an agent gets it only once that is trusted."""
        return self.is_team or self.source in FROM_REPOSITORY

    @property
    def is_disputed(self) -> bool:
        """Confirming or rewording the note settles it."""
        at = dict(self.extra).get("disputed")
        return isinstance(at, int | float) and at > self.updated and self.status == "current"

    @property
    def is_automatic(self) -> bool:
        return self.source.startswith("auto")

    @property
    def is_withdrawn(self) -> bool:
        """It was gathered, and then overturned or discarded."""
        return self.is_automatic and self.status == "superseded"

    @property
    def mark(self) -> str:
        """Its text opens with this wherever people see it."""
        return f"{CRITICAL_MARK} " if self.critical else ""

    @property
    def is_stale(self) -> bool:
        return self.place is not None and self.place.state != "fresh"

    def with_extra(self, more: Mapping[str, object]) -> "Note":
        """Adds keys that no type describes, as an import brings them."""
        return self._replace(extra=cast("NoteExtra", {**self.extra, **more}))


def with_own_kind(note: Note) -> Note:
    """A release that does not know a kind calls the note a fact, and keeps the kind among its extra keys."""
    if "kind" not in note.extra or (kind := dict(note.extra)["kind"]) not in NOTE_KINDS:
        return note
    extra = cast("NoteExtra", {key: value for key, value in note.extra.items() if key != "kind"})
    return note._replace(kind=str(kind) if note.kind == "fact" else note.kind, extra=extra)


def _texts(value: object) -> tuple[str, ...]:
    """An import may have brought anything under the same key."""
    values = value if isinstance(value, list | tuple) else [value]
    return tuple(each for each in values if isinstance(each, str) and each)


class Evidence(NamedTuple):
    """Evidence is one reason to think that the work belongs to a context. Rank 1 is the strongest."""

    context: str
    rank: int
    reason: str


class Context(NamedTuple):
    name: str
    status: ContextStatus = "active"
    reason: str = ""
    seconds: float = 0.0
    created: float = 0.0
    last_worked: float = 0.0
    updated: float = 0.0
    """Its status last changed then."""


class KeyFile(NamedTuple):
    path: str
    interest: float
    line: int = 1
    character: int = 0


class Save(NamedTuple):
    id: int
    at: float
    triggers: tuple[str, ...]
    state: Mapping[str, Any] = NOTHING
    """{contexts, branch, commit, key_files, open_tasks, open_errors}"""
    has_patch: bool = False


class Chapter(NamedTuple):
    title: str
    started: float
    ended: float
    happened: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    continuity: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    session: str = ""
    tokens: int = 0
    seconds: float = 0.0
    """Working time, without idle stretches."""
    id: str = ""
    project: str = ""
    origin: str | None = None
    branch: str = ""
    """It is empty where it is not known."""


class Skip(NamedTuple):
    where: str
    why: str


class Check(NamedTuple):
    """A check is one line of `doctor`, which fails only for what is "broken"."""

    name: str
    state: Literal["ok", "notice", "broken"]
    detail: str
