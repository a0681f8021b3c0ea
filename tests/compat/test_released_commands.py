"""Each command, option, field and tool that was released is still there, and takes the same calls."""

import json
from pathlib import Path

import click
import pytest
from support.reference import terminal_commands

from backstory.commands.definition import editor_commands
from backstory.commands.tools import all_tools

RELEASED = json.loads(Path(__file__).with_name("released_commands.json").read_text(encoding="utf-8"))


def terminal_parameters(command):
    """Options by their flags, and arguments by their position."""
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    return {
        str(arguments.index(each)) if each in arguments else "/".join(each.opts + each.secondary_opts): {
            "required": each.required,
            "nargs": each.nargs,
            "flag": getattr(each, "is_flag", False),
            "type": each.type.name,
            "choices": list(getattr(each.type, "choices", ())),
        }
        for each in command.params
    }


@pytest.mark.parametrize("name", RELEASED["terminal"])
def test_a_terminal_command_keeps_its_arguments_and_options(name):
    now = terminal_parameters(dict(terminal_commands())[name])
    for key, before in RELEASED["terminal"][name].items():
        after = now.pop(key)
        assert set(after.pop("choices")) >= set(before["choices"]), key
        assert after.pop("required") <= before["required"], key
        # An argument that now takes several values still takes the one.
        assert after.pop("nargs") in (before["nargs"], -1), key
        assert after.items() <= before.items(), key
    assert [key for key, added in now.items() if added["required"]] == []


@pytest.mark.parametrize("name", RELEASED["editor"])
def test_a_language_server_command_keeps_its_fields(name):
    now = {each.name: each.is_required for each in editor_commands()[name].parameters_in("editor")}
    before = RELEASED["editor"][name]
    assert now.keys() >= before.keys()
    assert [field for field, is_required in now.items() if is_required and not before.get(field)] == []


@pytest.mark.parametrize("name", RELEASED["agent"])
def test_a_tool_keeps_its_schema(name):
    now, before = all_tools()[name], RELEASED["agent"][name]
    assert now.read_only == before["read_only"]
    assert set(now.schema["required"]) <= set(before["schema"]["required"])
    for field, shape in before["schema"]["properties"].items():
        after = now.schema["properties"][field]
        assert after["type"] == shape["type"], field
        assert set(after.get("enum", ())) >= set(shape.get("enum", ())), field
