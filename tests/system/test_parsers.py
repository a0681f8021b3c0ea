"""No text makes a parser fail with anything but a clear refusal."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.parsers import PARSERS, PIECES, parse

from backstory.features.agents.hook import payloads

TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)
FIELDS = st.sampled_from(
    "session_id cwd workspace_roots prompt source tool_name tool_input tool_response toolName toolArgs "
    "toolResult error input output args command file_path edits old_string new_string content patch "
    "structuredPatch lines newStart exit_code metadata parts context_window transcript_path".split()
)
WORDS = st.sampled_from(
    ["Bash", "Edit", "MultiEdit", "Write", "Read", "apply_patch", "*** Update File: a\n@@\n+b"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.sampled_from(PIECES),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
    max_leaves=8,
)
EVENTS = (
    "SessionStart UserPromptSubmit PreToolUse PostToolUse afterFileEdit tool.execute.after chat.message Stop"
)


@pytest.mark.parametrize("name", PARSERS)
@given(text=TEXT)
def test_any_text_is_read_or_refused(name, text):
    parse(name, text)


@given(
    st.sampled_from(payloads.HOST_NAMES),
    st.sampled_from(EVENTS.split()),
    WORDS,
    st.dictionaries(FIELDS, VALUES),
)
def test_any_hook_payload_gives_typed_fields_and_a_valid_reply(host, event, tool, fields):
    hook = payloads.read(host, {"tool_name": tool} | fields | {"hook_event_name": event}, "key")
    texts = (hook.session, hook.directory, hook.text, hook.transcript, hook.tool.command, hook.tool.output)
    assert {type(each) for each in (*texts, *(change.path for change in hook.tool.changes))} == {str}
    reply = payloads.reply(hook, "Some memory")
    assert not reply.startswith("{") or isinstance(json.loads(reply), dict)
