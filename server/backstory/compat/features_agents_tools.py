"""Keeps the agents' tools as pydantic models. `commands.tools` defines them now."""

from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from backstory.app import App
from backstory.commands import tools
from backstory.features.memory import Memory
from backstory.model import Json

INSTRUCTIONS = tools.INSTRUCTIONS


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    def answer(self, memory: Memory) -> str:
        return call(memory, type(self).__name__.lower(), self.model_dump(by_alias=True))


class Brief(_Arguments):
    budget: int = Field(0, ge=0)


class Recall(_Arguments):
    query: str = ""
    kind: str = ""
    file: str = ""
    limit: int = Field(0, ge=0)
    offset: int = Field(0, ge=0)
    all_projects: bool = False


class Remember(_Arguments):
    text: str
    kind: str = ""
    at: str = ""
    context: str = ""
    is_global: bool = Field(False, alias="global")
    critical: bool = False
    supersedes: str = ""


class Edit(_Arguments):
    id: str
    text: str


class Done(_Arguments):
    id: str


class Propose(_Arguments):
    id: str
    to: str = ""


class Tool(NamedTuple):
    description: str
    schema: Json
    read_only: bool
    arguments: type[_Arguments]


def _tool(arguments: type[_Arguments]) -> Tool:
    tool = tools.all_tools()[arguments.__name__.lower()]
    return Tool(tool.description, tool.schema, tool.read_only, arguments)


TOOLS = {each.__name__.lower(): _tool(each) for each in (Brief, Recall, Remember, Edit, Done, Propose)}


def call(memory: Memory, name: str, arguments: dict[str, Any]) -> str:
    app = App(memory.home, clock=memory.now)
    app.store = memory.store
    return tools.answer(app, memory, name, arguments)
