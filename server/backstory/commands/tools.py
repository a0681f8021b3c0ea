"""How a function in this package becomes a tool for models, over MCP and in the editor's own chat alike.

Its docstring is the tool's description, and every word of that is paid for in each conversation.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from backstory.app import App
from backstory.commands.call import Call
from backstory.commands.definition import Function, Parameter, load_modules, parameters_of
from backstory.errors import Refusal
from backstory.features.memory import Memory
from backstory.formats import validation
from backstory.formats.text import one_line
from backstory.model import Json

if TYPE_CHECKING:
    from pydantic import BaseModel

INSTRUCTIONS = (
    "The memory of this project, shared by the developer and all their agents. Use recall before you "
    "research a past decision, convention or error, and remember for what the next session should know. "
    "Keep a note to one fact with its reason, and leave out what the code itself says."
)
_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", list[str]: "string"}


class Tool(NamedTuple):
    function: Callable[..., str]
    command: Callable[..., Any] | None
    read_only: bool

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def parameters(self) -> list[Parameter]:
        shared = parameters_of(self.command) if self.command else []
        offered = [each for each in shared if each.is_required or each.about.agent is not None]
        return list({each.name: each for each in offered + parameters_of(self.function)}.values())

    @property
    def schema(self) -> Json:
        return {
            "type": "object",
            "properties": {each.name: _schema(each) for each in self.parameters},
            "required": [each.name for each in self.parameters if each.is_required],
        }


_TOOLS: dict[str, Tool] = {}


def tool(
    name: str, command: Callable[..., Any] | None = None, *, read_only: bool = False
) -> Callable[[Function], Function]:
    """The tool takes the command's required parameters, those marked `agent`, and the function's own."""

    def register(function: Function) -> Function:
        _TOOLS[name] = Tool(function, command, read_only)
        return function

    return register


def all_tools() -> dict[str, Tool]:
    load_modules()
    return dict(sorted(_TOOLS.items()))


def answer(app: App, memory: Memory, name: str, arguments: Mapping[str, Any]) -> str:
    tools = all_tools()
    if name not in tools:
        raise Refusal(f"There is no tool {one_line(name, 40)!r}: choose from {', '.join(tools)}")
    call = Call(app, lambda: memory._replace(for_agent=True))
    return tools[name].function(call, **_checked(name, arguments))


@cache
def _shape(name: str) -> tuple[list[Parameter], "type[BaseModel]"]:
    from pydantic import ConfigDict, Field, create_model

    parameters = _TOOLS[name].parameters
    fields: Json = {
        each.keyword: (
            each.type,
            Field(... if each.is_required else None, alias=each.name, ge=0 if each.type is int else None),
        )
        for each in parameters
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    return parameters, create_model(name, __config__=config, **fields)


def _checked(name: str, arguments: Mapping[str, Any]) -> Json:
    from pydantic import ValidationError

    parameters, shape = _shape(name)
    given = {**arguments, **{each.name: each.given(arguments.get(each.name)) for each in parameters}}
    try:
        values = dict(shape.model_validate({k: v for k, v in given.items() if v is not None}))
    except ValidationError as error:
        known = ", ".join(each.name for each in parameters)
        raise Refusal(f"{validation.explained(error, most=5)}. {name} takes {known}") from None
    # Models send "" and 0 for what they mean to leave out.
    return {
        each.keyword: values[each.keyword] if each.is_required else values[each.keyword] or each.default
        for each in parameters
    }


def _schema(parameter: Parameter) -> Json:
    about = parameter.about
    schema = {"type": _JSON_TYPES[parameter.type], "description": about.agent, "enum": list(about.choices)}
    return {key: value for key, value in schema.items() if value}
