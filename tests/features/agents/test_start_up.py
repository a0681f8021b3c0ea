import subprocess
import sys

WATCH_COMPILE = """
import builtins
compile = builtins.compile
builtins.compile = lambda source, name, *rest, **more: (
    name == "<string>" and print(source) or compile(source, name, *rest, **more)
)
"""


def compiled_by(code):
    return subprocess.check_output([sys.executable, "-c", WATCH_COMPILE + code], text=True).split()


def test_loading_a_hook_compiles_no_quoted_annotation():
    """The first call of `compile` sets up all of Python's syntax tree types."""
    assert compiled_by("import typing; typing.List['Quoted']") == ["Quoted"]
    assert compiled_by("import backstory.hooks.main, backstory.features.agents.hook.prompt") == []
