"""The tools that a model can call, for the MCP server and the editor's own chat alike.

Every word of their descriptions is paid for in each conversation.
"""

from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from backstory.errors import Refusal
from backstory.features.agents import answers
from backstory.features.book.brief import brief
from backstory.features.memory import Memory
from backstory.formats.text import one_line
from backstory.model import NOTE_KINDS, Json

INSTRUCTIONS = (
    "The memory of this project, shared by the developer and all their agents. Use recall before you "
    "research a past decision, convention or error, and remember for what the next session should know. "
    "Keep a note to one fact with its reason, and leave out what the code itself says."
)


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    read_only: ClassVar[bool] = False

    def answer(self, memory: Memory) -> str:
        raise NotImplementedError


class Brief(_Arguments):
    """Where the work stands: critical notes, the current task, open tasks, recent chapters."""

    read_only = True
    budget: int = Field(0, ge=0, description="Tokens")

    def answer(self, memory: Memory) -> str:
        return brief(memory, self.budget or None)


class Recall(_Arguments):
    """Search notes and past work, best first. A note's id gives all of it; no query lists notes."""

    read_only = True
    query: str = ""
    kind: str = ""
    file: str = Field("", description="Only about this file")
    limit: int = Field(0, ge=0)
    offset: int = Field(0, ge=0, description="For the next page")
    all_projects: bool = False

    def answer(self, memory: Memory) -> str:
        return answers.recall(memory, **self.model_dump())


class Remember(_Arguments):
    """Save a lasting note for the developer and later agents: one fact, decision or task, with its reason."""

    text: str
    kind: str = Field("", json_schema_extra={"enum": list(NOTE_KINDS)})
    at: str = Field("", description="FILE:LINE[-LINE]. The note follows that code")
    context: str = ""
    is_global: bool = Field(False, alias="global", description="For every project")
    critical: bool = Field(False, description="In every brief")
    supersedes: str = Field("", description="Id of the note that this replaces")

    def answer(self, memory: Memory) -> str:
        return answers.remember(memory, **self.model_dump())


class Edit(_Arguments):
    """Correct a note's text."""

    id: str
    text: str

    def answer(self, memory: Memory) -> str:
        return answers.edit(memory, self.id, self.text)


class Done(_Arguments):
    """Finish a task."""

    id: str

    def answer(self, memory: Memory) -> str:
        return answers.done(memory, self.id)


class Propose(_Arguments):
    """Suggest a note for permanent instructions. The developer decides."""

    id: str
    to: str = Field("", description="AGENTS.md, CLAUDE.md, .memory.md (team) or global")

    def answer(self, memory: Memory) -> str:
        return answers.propose(memory, self.id, self.to or None)


class Tool(NamedTuple):
    description: str
    schema: Json
    read_only: bool
    arguments: type[_Arguments]


def _tool(arguments: type[_Arguments]) -> Tool:
    full = arguments.model_json_schema()
    properties = {
        name: {key: value for key, value in details.items() if key in ("type", "description", "enum")}
        for name, details in full["properties"].items()
    }
    schema = {"type": "object", "properties": properties, "required": full.get("required", [])}
    return Tool(full["description"], schema, arguments.read_only, arguments)


TOOLS = {tool.__name__.lower(): _tool(tool) for tool in (Brief, Recall, Remember, Edit, Done, Propose)}


def call(memory: Memory, name: str, arguments: dict[str, Any]) -> str:
    if name not in TOOLS:
        raise Refusal(f"There is no tool {one_line(name, 40)!r}: choose from {', '.join(TOOLS)}")
    given = {key: value for key, value in arguments.items() if value is not None}
    try:
        checked = TOOLS[name].arguments.model_validate(given)
    except ValidationError as error:
        problems = (f"{one_line(str(each['loc'][0]), 40)}: {each['msg']}" for each in error.errors()[:5])
        known = ", ".join(TOOLS[name].schema["properties"])
        raise Refusal(f"{'; '.join(problems)}. {name} takes {known}") from None
    return checked.answer(memory._replace(for_agent=True))
