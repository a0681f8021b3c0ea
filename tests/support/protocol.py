"""Builds extension/src/protocol.ts from the commands' definitions. `support.reference` writes it."""

import ast
import inspect
import json
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from backstory.commands.call import Selection
from backstory.commands.definition import editor_commands

FILE = Path(__file__).parents[2] / "extension" / "src" / "protocol.ts"
HEAD = """\
/**
 * What the server accepts and answers. Each result is what the command prints with `--json`.
 * Generated from server/backstory/commands/: in tests/, run `python -m support.reference`.
 */

import type { Range } from "vscode-languageclient";
"""
PLAIN = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    Any: "unknown",
    Selection: "Range",
}


def typescript(kind, shapes):
    """Each TypedDict that it meets is added to `shapes`."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        return " | ".join(map(json.dumps, parts))
    if origin is dict:
        return "object"
    if is_typeddict(kind):
        name = kind.__name__.removesuffix("Json").removeprefix("_")
        assert shapes.setdefault(name, kind) is kind, f"Two result types are called {name}"
        return name
    if origin in (Union, UnionType):
        return " | ".join(typescript(part, shapes) for part in parts)
    if origin is tuple and ... not in parts:
        return f"[{', '.join(typescript(part, shapes) for part in parts)}]"
    if origin in (list, tuple):
        item = typescript(parts[0], shapes)
        return f"({item})[]" if " | " in item else f"{item}[]"
    return PLAIN[kind]


def field(name, is_required, kind, shapes):
    return f"{name}{'' if is_required else '?'}: {typescript(kind, shapes)};"


def block(head, lines, end=""):
    return [f"{head} {{", *(f"  {line}" for line in lines), f"}}{end}"]


def command_lines(name, command, shapes):
    fields = [
        field(each.name, each.is_required, each.type, shapes) for each in command.parameters_in("editor")
    ]
    arguments = block("arguments:", fields, ";") if fields else ["arguments: object;"]
    key = json.dumps(name) if "." in name else name
    return block(f"{key}:", [*arguments, field("result", True, command.result, shapes)], ";")


def bases_of(shape):
    """Python before 3.12 does not keep a TypedDict's bases, so they are read from its source."""
    module = sys.modules[shape.__module__]
    classes = (each for each in ast.parse(inspect.getsource(module)).body if isinstance(each, ast.ClassDef))
    named = next((each.bases for each in classes if each.name == shape.__name__), [])
    bases = [getattr(module, each.id) for each in named if isinstance(each, ast.Name)]
    return [base for base in bases if is_typeddict(base)]


def interface(name, shapes):
    shape = shapes[name]
    bases = bases_of(shape)
    inherited = {key: kind for base in bases for key, kind in get_type_hints(base).items()}
    fields = [
        field(key, key in shape.__required_keys__, kind, shapes)
        for key, kind in get_type_hints(shape).items()
        if inherited.get(key) != kind
    ]
    extends = ", ".join(typescript(base, shapes) for base in bases)
    if bases and not fields:
        return [f"export type {name} = {extends.replace(', ', ' & ')};"]
    return block(f"export interface {name}{extends and f' extends {extends}'}", fields)


def generated():
    shapes, interfaces, lines = {}, {}, []
    for name, command in editor_commands().items():
        lines += command_lines(name.removeprefix("backstory."), command, shapes)
    while name := next((name for name in shapes if name not in interfaces), None):
        interfaces[name] = interface(name, shapes)
    blocks = [*(interfaces[name] for name in sorted(interfaces)), block("export interface Commands", lines)]
    return HEAD + "".join("\n" + "\n".join(each) + "\n" for each in blocks)
