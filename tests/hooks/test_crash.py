"""An agent that is killed says no goodbye, but its process is gone."""

import json
import subprocess
import sys

import pytest
from support.agent import context_in, payload
from support.terminal import BACKSTORY, Terminal

HOST = """
import json, subprocess, sys
for sent in json.loads(input()):
    subprocess.run(json.loads(sys.argv[1]), input=json.dumps(sent).encode(), capture_output=True)
print(flush=True)
input()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no quick way to find a hook's host")
def test_the_work_of_a_killed_agent_passes_to_the_next_session(repo, home, tmp_path):
    (script := tmp_path / "claude.py").write_text(HOST)
    edit = {"file_path": str(repo.write("cart.py", "total = 2\n")), "old_string": "1", "new_string": "2"}
    sent = [
        payload(repo.root, "SessionStart", source="startup"),
        payload(repo.root, "UserPromptSubmit", prompt="Round the totals half-even"),
        payload(repo.root, "PostToolUse", tool_name="Edit", tool_input=edit),
    ]

    def hook(event, session, **fields):
        given = json.dumps(payload(repo.root, event, session, **fields))
        return context_in(Terminal(repo.root)("hook", "claude", stdin=given))

    command = [sys.executable, script, json.dumps([*map(str, BACKSTORY), "hook", "claude"])]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as host:
        print(json.dumps(sent), file=host.stdin, flush=True)
        host.stdout.readline()
        assert "Left unfinished" not in hook("SessionStart", "two", source="startup")
        host.kill()
    assert "Left unfinished: “Round the totals half-even”" in hook("SessionStart", "three", source="startup")
    assert hook("PreToolUse", "three", tool_name="Edit", tool_input=edit) == ""
