"""Defines what every agent's transcript is read into."""

from typing import Literal, NamedTuple

from backstory.formats.injected import without_injected
from backstory.formats.text import count_tokens
from backstory.formats.transcripts.speakers import Voice, passages

TurnKind = Literal[
    "user",  # text: what a person typed
    "assistant",  # text
    "command",  # text: the command line; output, failed, exit_code
    "edit",  # path; text: the change, as lines that open with + or -; output, failed
    "read",  # path; output, failed
    "tool",  # text: the name of any other tool; output, failed
    "todos",  # todos: the agent's whole list
    "todo",  # todos: one item, known by its id; text: "created" or "changed"
    "compaction",  # text: the agent's own summary
    "plan",  # text: a plan that the user approved
    "goal",  # text: what the agent is to work towards, unless that stays the same; output: its status
    "relayed",  # text: a message from another agent
    "system",  # text that no person said, which is dropped; text: "interrupted", "rejected", "rewound" or ""
]

EVERY_TODO = "*"
"""A change with this id is meant for the whole list."""


class Todo(NamedTuple):
    """Status is pending, in_progress, completed or cancelled. In a change, an empty field stays as it was."""

    text: str
    status: str = "pending"
    id: str = ""

    @property
    def is_open(self) -> bool:
        return self.status not in ("completed", "cancelled", "deleted")


class Turn(NamedTuple):
    kind: TurnKind
    text: str = ""
    path: str = ""
    output: str = ""
    failed: bool = False
    exit_code: int | None = None
    todos: tuple[Todo, ...] = ()
    tokens: int = 0
    """This is what it took of the conversation, before anything was cut."""
    at: float | None = None
    unfinished: bool = False
    """The command is still running, or was stopped. If its result comes, that is another turn."""
    job: str = ""
    """This is the host's name for a command whose result no hook may have reported."""


class Reported:
    """Holds what the agent last said about itself."""

    def __init__(self) -> None:
        self.context_tokens: int | None = None
        self.window: int | None = None
        self.host = ""
        self.session = ""
        self.folder = ""
        self.branch = ""
        self.voice: Voice = "user"
        """This is who sends the prompts now. A script's session can be resumed by a person."""
        self.has_user = False


def message(kind: TurnKind, text: str) -> list[Turn]:
    kept = "" if kind == "system" else without_injected(text)
    turn = Turn(kind, kept) if kept.strip() else Turn("system")
    return [turn._replace(tokens=count_tokens(text))] if text.strip() else []


def prompt(text: str) -> list[Turn]:
    """Reads what a host filed under the user's role."""
    if text.startswith(("[Request interrupted by user", "<turn_aborted>")):
        return [Turn("system", "interrupted", tokens=count_tokens(text))]
    kinds: dict[Voice, TurnKind] = {"user": "user", "agent": "relayed"}
    return [turn for voice, words in passages(text) for turn in message(kinds.get(voice, "system"), words)]


def not_typed(text: str) -> list[Turn]:
    """Reads a message that the host itself marks as no person's."""
    return [turn._replace(kind="system", text="") if turn.kind == "user" else turn for turn in prompt(text)]


def todos_after(todos: list[Todo], turn: Turn) -> list[Todo]:
    """Returns the agent's list once `turn` has happened."""
    if turn.kind == "todos":
        return [todo for todo in todos if todo.id] + list(turn.todos)
    for change in turn.todos:
        old = next((todo for todo in todos if todo.id == change.id), None)
        if change.id == EVERY_TODO:
            todos = [todo._replace(status=change.status) if todo.is_open else todo for todo in todos]
        elif old and turn.text == "created" and change.text != old.text:
            # Numbering started again, and the earlier task must not be lost.
            todos = [todo._replace(id=f"{todo.id}'") if todo is old else todo for todo in todos] + [change]
        elif old:
            new = Todo(change.text or old.text, change.status or old.status, old.id)
            todos = [new if todo is old else todo for todo in todos]
        elif change.text:
            todos = [*todos, change]
    return todos
