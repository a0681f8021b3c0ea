"""Makes a click command of each command's definition. The modules in `cli.commands` say how results look."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

from backstory.cli import display
from backstory.cli.session import Session
from backstory.commands.definition import Command, Function, Parameter

Result = TypeVar("Result")
Show = Callable[[Session, Result], None]

_SHOWS: dict[object, Show[Any]] = {}
_HANDLERS: dict[object, Callable[..., None]] = {}


def shows(command: Callable[..., Result]) -> Callable[[Show[Result]], Show[Result]]:
    """The function prints the command's result for people. Without one, its `text` or its JSON is printed."""

    def register(show: Show[Result]) -> Show[Result]:
        _SHOWS[command] = show
        return show

    return register


def handles(command: Callable[..., Any]) -> Callable[[Function], Function]:
    """The function gets the arguments and calls the command itself, as when it has to ask something first.

    Its click decorators add parameters or replace those of the same name, and its docstring adds to the help.
    """

    def register(handler: Function) -> Function:
        _HANDLERS[command] = handler
        return handler

    return register


def click_command(command: Command) -> click.Command:
    handler = _HANDLERS.get(command.function)
    own = list(reversed(getattr(handler, "__click_params__", [])))
    parameters = {
        each.name: each for each in [*map(_click_parameter, command.parameters_in("terminal")), *own]
    }
    json_option = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON value.")

    def callback(as_json: bool, **arguments: Any) -> None:
        (handler or partial(_run, command))(Session(as_json, arguments), **arguments)

    return click.Command(
        command.name.rpartition(".")[2],
        callback=callback,
        params=[*parameters.values(), json_option],
        help=f"{command.help} {(handler and inspect.getdoc(handler)) or ''}".strip(),
        # Where any number of words is taken, one of them may look like a flag: `recall --force`.
        context_settings={
            "ignore_unknown_options": any(each.nargs == -1 and each.name != "id" for each in own)
        },
    )


def _run(command: Command, session: Session, /, **arguments: Any) -> None:
    result = command.function(session, **arguments)
    if command.writes:
        session.tick()
    session.answer(result, lambda: _SHOWS.get(command.function, _show_plainly)(session, result))


def _show_plainly(_session: Session, result: Any) -> None:
    has_text = isinstance(result, dict) and "text" in result
    display.say(result["text"].rstrip() if has_text else json.dumps(result, ensure_ascii=False, indent=2))


def _click_parameter(parameter: Parameter) -> click.Parameter:
    about = parameter.about
    settings: dict[str, Any] = {"is_flag": True}
    if parameter.type is not bool:
        settings = {
            "type": _click_type(parameter),
            "required": parameter.is_required,
            "metavar": about.metavar,
        }
    if parameter.type == list[str]:
        settings |= {"type": str, "multiple": True}
    if not parameter.is_required and parameter.default is not None:
        settings["default"] = parameter.default
    if parameter.is_option:
        flag = f"--{parameter.name.replace('_', '-')}"
        return click.Option([flag, parameter.keyword], help=about.help, **settings)
    return click.Argument([parameter.keyword], **settings)


def _click_type(parameter: Parameter) -> Any:
    about = parameter.about
    if about.choices:
        return click.Choice(about.choices, case_sensitive=False)
    if (about.least, about.most) != (None, None):
        return click.IntRange(about.least, about.most)
    return click.Path(readable=False) if about.is_path else parameter.type
