"""Old import paths lead to today's code, and nothing of Backstory's own goes through them."""

import ast
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from support.agent import payload

import backstory
from backstory.compat.moved import MOVED

SOURCE = Path(backstory.__file__).parent
HOOK = """
import sys
from backstory.hooks.main import run
run(["hook", "claude"])
print("LOADED", [name for name in sys.modules if name.startswith("backstory.compat")], file=sys.stderr)
"""


def test_every_old_path_gives_the_objects_of_the_new_one():
    for old, new in MOVED.items():
        before, now = import_module(f"backstory.{old}"), import_module(f"backstory.{new}")
        assert before.__spec__.origin is None, f"{old} is a real module again"
        assert set(before.__all__) >= {name for name in vars(now) if not name.startswith("_")}


def test_old_paths_work_in_every_form_of_import():
    import backstory.features.book.compaction
    from backstory.features.sharing import trust

    from backstory.features import ticking
    from backstory.features.book.retention import Strategy
    from backstory.features.team.trust import choose
    from backstory.features.tick import tick

    assert backstory.features.book.compaction.Strategy is Strategy
    assert (ticking.tick, trust.choose) == (tick, choose)
    with pytest.raises(ModuleNotFoundError):
        import_module("backstory.features.never_there")
    with pytest.raises(ImportError):
        from backstory.features.ticking import never_there  # noqa: F401


def test_the_source_uses_no_old_path():
    used = {
        name.removeprefix("backstory.")
        for file in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
    }
    assert used & MOVED.keys() == set()


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": "Remember that prices are whole cents"}),
        ("PostToolUse", {"tool_name": "Read", "tool_input": {"file_path": "README.md"}}),
        ("PostToolUseFailure", {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Error"}),
        ("Stop", {"last_assistant_message": "Done."}),
    ],
)
def test_a_hook_loads_none_of_it(event, fields, repo):
    sent = json.dumps(payload(repo.root, event, **fields))
    done = subprocess.run(
        [sys.executable, "-c", HOOK], input=sent, capture_output=True, text=True, check=True
    )
    assert "LOADED []" in done.stderr
