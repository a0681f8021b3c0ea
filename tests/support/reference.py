"""Builds the generated part of docs/reference.md. To refresh it and extension/src/protocol.ts, from tests/:

python -m support.reference
"""

import json
from pathlib import Path

import click
from support import protocol

from backstory.cli.main import with_commands
from backstory.commands.definition import editor_commands
from backstory.config import all_options

PAGE = Path(__file__).parents[2] / "docs" / "reference.md"
MARK = "<!-- Generated from here on: in tests/, run `python -m support.reference`. -->\n"


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def terminal_commands(group=None, prefix="backstory"):
    for name, command in sorted((group or with_commands()).commands.items()):
        if isinstance(command, click.Group):
            yield from terminal_commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def command_row(name, command):
    context = click.Context(command)
    usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    options = [
        option.get_help_record(context) for option in command.params if isinstance(option, click.Option)
    ]
    described = [f"`{flag}`: {meaning}" for flag, meaning in filter(None, options) if flag != "--json"]
    assert command.help, f"{name} has no help text"
    return f"| `{cell(' '.join([name, *usage]))}` | {cell('<br>'.join([command.help, *described]))} |"


def editor_row(name, command):
    fields = [each.name + ("" if each.is_required else "?") for each in command.parameters_in("editor")]
    return f"| `{name}` | {', '.join(f'`{field}`' for field in fields)} |"


def setting_row(option):
    meaning = option.meaning + (f" One of {', '.join(option.choices)}." if option.choices else "")
    return f"| `{option.key}` | `{json.dumps(option.default)}` | {'yes' * option.shared} | {cell(meaning)} |"


def generated():
    lines = [
        *("", "## Commands", "", "| command | does |", "|---|---|"),
        *(command_row(*named) for named in terminal_commands()),
        *(
            "",
            "## Settings",
            "",
            "| setting | default | a repository may set it | meaning |",
            "|---|---|---|---|",
        ),
        *map(setting_row, all_options()),
        *("", "## Language server commands", "", "| command | fields (`?` optional) |", "|---|---|"),
        *(editor_row(*named) for named in editor_commands().items()),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    written = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text(written + MARK + generated(), encoding="utf-8", newline="\n")
    protocol.FILE.write_text(protocol.generated(), encoding="utf-8", newline="\n")
