"""Prints, as JSON, the parts of the extension's package that come from the server's own definitions."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from backstory.commands.tools import all_tools
from backstory.config import Option, Section, all_options
from backstory.model import Json

SCHEMAS: dict[type, Json] = {
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    str: {"type": "string"},
    list: {"type": "array", "items": {"type": "string"}},
    dict: {"type": "object", "additionalProperties": {"type": "string"}},
}


def setting_name(option: Option[Any]) -> str:
    """The settings page makes its titles from camel case."""
    return "backstory." + re.sub(r"_(.)", lambda match: match[1].upper(), option.key)


def setting(option: Option[Any]) -> Json:
    # A workspace's list would replace the user's, and so could weaken privacy.
    from_workspace = option.shared and not option.key.startswith("privacy.")
    schema = SCHEMAS[type(option.default)] | {
        "default": option.default,
        "description": option.meaning,
        "scope": "window" if from_workspace else "machine",
        "serverKey": option.key,
    }
    if schema["type"] in ("integer", "number"):
        schema["minimum"] = option.least
    if option.most is not None:
        schema["maximum"] = option.most
    if option.choices:
        schema["enum"] = option.choices
    return schema


def settings_group(section: str) -> Json:
    options = [option for option in all_options() if option.key.startswith(f"{section}.")]
    properties = {setting_name(option): setting(option) for option in options}
    return {"title": section.replace("_", " ").capitalize(), "properties": properties}


def chat_tool(name: str) -> Json:
    return {
        "name": f"backstory_{name}",
        "displayName": f"Backstory: {name}",
        # A plain `edit` would hide the chat's own `#edit`.
        "toolReferenceName": "editNote" if name == "edit" else name,
        "canBeReferencedInPrompt": True,
        "icon": "$(book)",
        "modelDescription": all_tools()[name].description,
        "inputSchema": all_tools()[name].schema,
    }


def describe() -> Json:
    pyproject = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
    needs = pyproject["tool"]["hatch"]["metadata"]["hooks"]["custom"]
    return {
        "version": pyproject["project"]["version"],
        "essentials": needs["essentials"],
        "search": [need.partition(";")[0] for need in needs["search-by-meaning"]],
        "configuration": [settings_group(section.name) for section in Section.__subclasses__()],
        "languageModelTools": [chat_tool(name) for name in all_tools()],
    }


if __name__ == "__main__":
    print(json.dumps(describe()))
