"""How a function in this package becomes a command of the terminal and the editor.

    @command("done", writes=True)
    def done(call: Call, id: str) -> NoteJson:
        '''Finish a task.'''

Its docstring is its help, and its result is what `--json` prints and the editor gets. In the terminal the
parameters before `*` are arguments, and those after it are options. A dot in the name makes a subcommand.
"""

import inspect
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from backstory import commands

Door = Literal["terminal", "editor"]
Function = TypeVar("Function", bound=Callable[..., Any])


class Arg(NamedTuple):
    """Describes a parameter: `limit: Annotated[int | None, Arg("The most hits.", "N", least=1)] = None`."""

    help: str | None = None
    metavar: str | None = None
    choices: Sequence[str] = ()
    """With `least` and `most`, this is checked in the terminal. The feature checks it for other doors."""
    least: int | None = None
    most: int | None = None
    is_path: bool = False
    only: Door | None = None
    agent: str | None = None
    """Offers it to the command's tool, with these few words or none. Each conversation pays for them."""


class Parameter(NamedTuple):
    name: str
    """The doors spell it so. `global` is a keyword, so functions call it `is_global`."""
    keyword: str
    type: Any
    """Any `| None` is left out."""
    default: Any
    is_option: bool
    about: Arg

    def given(self, value: Any) -> Any:
        """Where a list of texts is taken, one text will do."""
        return [value] * bool(value) if self.type == list[str] and isinstance(value, str) else value

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty


class Command(NamedTuple):
    name: str
    function: Callable[..., Any]
    only: Door | None
    writes: bool
    in_order: bool
    aliases: Sequence[str]

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def result(self) -> Any:
        return self.function.__annotations__["return"]

    def parameters_in(self, door: Door) -> list[Parameter]:
        return [each for each in parameters_of(self.function) if each.about.only in (None, door)]


_COMMANDS: list[Command] = []
GROUPS: dict[str, str] = {}


def command(
    name: str,
    *,
    only: Door | None = None,
    writes: bool = False,
    in_order: bool = True,
    aliases: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """Offers the function as `backstory NAME`, and to editors as `backstory.NAME` and under its `aliases`.

    After one that `writes`, the terminal brings saves, readable files and backups up to date. In an editor
    it runs after all that was reported before it. Searches and long jobs turn `in_order` off, so that they
    neither wait for tracking nor hold it up.
    """

    def register(function: Function) -> Function:
        _COMMANDS.append(Command(name, function, only, writes, in_order, aliases))
        return function

    return register


def group(name: str, help: str) -> None:
    """Describes the commands whose names start with `NAME.`."""
    GROUPS[name] = help


@cache
def load_modules() -> None:
    """Every module here loads whenever the terminal starts, so it imports what is slow only when called."""
    for module in pkgutil.iter_modules(commands.__path__):
        import_module(f"{commands.__name__}.{module.name}")


def commands_in(door: Door) -> list[Command]:
    load_modules()
    return [each for each in _COMMANDS if each.only in (None, door)]


def editor_commands() -> dict[str, Command]:
    named = ((name, each) for each in commands_in("editor") for name in (each.name, *each.aliases))
    return dict(sorted((f"backstory.{name}", each) for name, each in named))


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    _call, *others = inspect.signature(function).parameters.values()
    return [_parameter(each) for each in others if each.kind != each.VAR_KEYWORD]


def _parameter(given: inspect.Parameter) -> Parameter:
    kind, about = given.annotation, Arg()
    if get_origin(kind) is Annotated:
        kind, about = get_args(kind)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    name = "global" if given.name == "is_global" else given.name
    return Parameter(name, given.name, kind, given.default, given.kind == given.KEYWORD_ONLY, about)
