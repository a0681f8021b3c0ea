"""A program written against a release keeps working: every name is still there, and takes the same calls."""

import ast
import inspect
from functools import reduce
from importlib import import_module
from inspect import Parameter
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("released.txt").read_text(encoding="utf-8").splitlines()
RELEASED = {}
for module, _, entry in (line.partition(" ") for line in LINES if not line.startswith("#")):
    RELEASED.setdefault(module, []).append(entry)

OPEN_ENDED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def released_signature(arguments):
    scope = {}
    exec(compile(ast.parse(f"def released({arguments}: pass"), "released.txt", "exec"), scope)
    return inspect.signature(scope["released"])


def breaks(before, now):
    """The ways in which a call that fitted `before` would fail, or mean something else, `now`."""
    order = list(now.parameters)
    for position, old in enumerate(before.parameters.values()):
        new = now.parameters.get(old.name)
        if new is None:
            yield f"{old.name} is gone"
        elif old.kind != Parameter.KEYWORD_ONLY and (new.kind, order.index(old.name)) != (old.kind, position):
            yield f"{old.name} has moved"
        elif old.default is not Parameter.empty and new.default is Parameter.empty:
            yield f"{old.name} is now required"
        elif old.default not in (Parameter.empty, ..., new.default):
            yield f"{old.name} has another default"
    for new in now.parameters.values():
        if (
            new.name not in before.parameters
            and new.default is Parameter.empty
            and new.kind not in OPEN_ENDED
        ):
            yield f"{new.name} is new and required"


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_module_keeps_its_names_and_their_arguments(module):
    problems = []
    for entry in RELEASED[module]:
        name, _, arguments = entry.partition("(")
        found = reduce(getattr, name.split("."), import_module(module))
        if arguments:
            changes = breaks(released_signature(arguments), inspect.signature(found))
            problems += (f"{name}: {change}" for change in changes)
    assert problems == []


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("a, b=1, c=2, *, d=3)", []),
        ("a)", ["b is gone"]),
        ("a, *, b=1)", ["b has moved"]),
        ("a, b)", ["b is now required"]),
        ("a, b=2)", ["b has another default"]),
        ("a, b=1, *, c)", ["c is new and required"]),
    ],
)
def test_each_kind_of_break_is_noticed(now, expected):
    assert list(breaks(released_signature("a, b=1)"), released_signature(now))) == expected


def test_a_plugin_still_finds_what_the_first_manual_named(memory):
    from backstory.model import Event

    event = Event("command", 0, {"command": "make"}, "Makefile")
    assert (event.path, event.data.get("command"), event.data.get("exit_code")) == ("Makefile", "make", None)
    assert memory.folder.name == memory.project.id
    assert memory.checkout.root.name == "shop"
    assert memory.settings.brief.budget == 1500
