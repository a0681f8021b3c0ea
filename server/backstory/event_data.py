"""Says what each kind of event holds in `Event.data`. A kind about one file names it in `Event.path`.

These shapes are stored on users' disks. Import them under `TYPE_CHECKING` only, so that they cost a hook
nothing. `model.Event` pairs each with its kind, and `tracking.record` takes the same pairs.
"""

from typing import Literal, NotRequired, TypedDict

FileOperation = Literal["create", "delete", "rename", "change"]
GitAction = Literal[
    "commit",
    "merge",
    "rebase",
    "push",
    "checkout",
    "reset",
    "conflict",
    "resolved",
    "merged",  # The event's branch went into the default one.
    "seen",  # This is the first look at the repository.
]


class OpenedData(TypedDict, total=False):
    """An editor window or an agent's session began."""

    process: int
    """This is the id of the window's server or of the agent, which tells a crash from a second session."""


class ClosedData(TypedDict):
    """An editor window or an agent's session ended."""

    why: str


class FocusData(TypedDict, total=False):
    """The file became the active one, or an agent read it."""

    line: int
    character: int
    by: Literal["agent"]


class EditData(TypedDict):
    lines: list[int]
    """Each changed line is listed once."""
    by: Literal["editor", "agent"]
    operation: NotRequired[str]
    """The files of one change share this id."""
    bulk: NotRequired[bool]
    """It is true for an agent's multi-edit."""
    diff: NotRequired[str]


class FileSavedData(TypedDict, total=False):
    diff: str
    """It holds what changed since the save before."""
    auto: bool


class FilesData(TypedDict):
    operation: FileOperation
    paths: list[str]
    folders: list[str]
    moves: NotRequired[list[list[str]]]
    """Each is an old path and a new one."""


class ReportedError(TypedDict):
    message: str
    line: int
    source: str | None
    code: int | str | None


class DiagnosticsData(TypedDict):
    errors: list[ReportedError]
    """These are all of the file's errors, so the list is empty once they are fixed."""
    closed: NotRequired[bool]
    unsaved: NotRequired[bool]
    reloaded: NotRequired[bool]
    diff: NotRequired[str]
    """It holds the unsaved or reloaded change that led here."""


class CommandData(TypedDict):
    command: str
    exit_code: int | None
    output: str
    started: NotRequired[bool]
    """It is true if the command has not run yet."""
    folder: NotRequired[str]
    """It ran in this folder, named from the project's root, if that is not the root."""


class DebugData(TypedDict):
    phase: Literal["start", "end"]
    name: str


class GitData(TypedDict):
    action: GitAction
    branch: str | None
    commit: str | None
    is_default: NotRequired[bool]
    message: NotRequired[str]
    paths: NotRequired[list[str]]


class MessageData(TypedDict):
    role: Literal["user", "assistant"]
    text: str
    at: NotRequired[float]
    """It was said then, by the transcript, which is read later."""


class UsageData(TypedDict):
    tokens: int
    """They count the conversation since the last usage event."""
    crossed: NotRequired[list[int]]
    """The context window has just passed these percentages."""


class NoteData(TypedDict):
    """A person or an agent stored a note."""

    id: str
    kind: str


class SaidData(TypedDict):
    """A context was started or resumed by hand."""

    context: str


class TriggerData(TypedDict):
    """A feature asks for a save, such as "farewell"."""

    name: str
