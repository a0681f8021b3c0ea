"""A real client, corrected once, is given the rule in its next session, with nothing but hooks running."""

import json

import pytest
from support.clients import Machine, require_clients
from support.code_server import eventually

pytestmark = pytest.mark.agents

RULE = "never use f-strings here, use _()"


def test_a_correction_in_one_session_is_a_rule_in_the_next(repo, user_home):
    require_clients()
    machine = Machine(user_home, repo.root)
    machine.count_scripts_as_user()
    machine.backstory("connect", "claude")
    # Without the MCP server, only the process that a hook starts can do the learning.
    servers = user_home / ".claude.json"
    servers.write_text(json.dumps(json.loads(servers.read_text()) | {"mcpServers": {}}))

    [corrected] = machine.talk("claude", f"no, {RULE}").turns
    assert "If this is a lasting rule" in corrected
    eventually(machine.stored_notes)
    [next_session] = machine.talk("claude", "Add a greeting").turns
    assert f"{RULE} (pattern" in next_session.partition("The user's rules")[2].replace("\\", "")
