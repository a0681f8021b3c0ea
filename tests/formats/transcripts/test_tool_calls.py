"""A hook and a transcript must read one call alike."""

import pytest

from backstory.formats.transcripts.tool_calls import tool_use
from backstory.formats.transcripts.tool_turns import tool_turns

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n x = 1\n-y = 2\n+y = 3\n*** End Patch"


@pytest.mark.parametrize("name", ["Bash", "shell_command", "local_shell", "run_shell_command"])
@pytest.mark.parametrize("command", ["npm test", ["bash", "-lc", "npm test"]])
def test_every_shell_gives_its_command(name, command):
    [turn] = tool_turns(name, {"command": command}, "")
    assert (turn.kind, turn.text) == ("command", "npm test")
    assert tool_use(name, {"command": command}, "", "", True).command == "npm test"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("apply_patch", {"input": PATCH}),
        ("shell", {"command": f"apply_patch <<'EOF'\n{PATCH}\nEOF"}),
        ("Edit", {"file_path": "a.py", "old_string": "x = 1\ny = 2", "new_string": "x = 1\ny = 3"}),
    ],
)
def test_every_way_to_edit_gives_the_change(name, arguments):
    [turn] = tool_turns(name, arguments, "")
    assert (turn.kind, turn.path, turn.text) == ("edit", "a.py", "-y = 2\n+y = 3")
    use = tool_use(name, arguments, "", "", True)
    assert not use.command
    assert [hunk.lines for hunk in use.changes[0].hunks] == [[" x = 1", "-y = 2", "+y = 3"]]


def test_a_patch_that_failed_in_the_shell_changed_nothing():
    use = tool_use("shell", {"command": f"apply_patch '{PATCH}'"}, "", "Exit code 1\nNo such file", True)
    assert (use.changes, use.exit_code) == ((), 1)
