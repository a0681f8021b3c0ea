"""Payloads written from the documentation of the hosts that the tests cannot run."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.agent import Agent

from backstory.features import notes
from backstory.features.agents.hook import payloads
from backstory.formats.transcripts.tool_calls import Change, Hunk, ToolUse

CURSOR = {"conversation_id": "c1", "cursor_version": "3.0", "workspace_roots": ["/srv/shop"]}
STAMP = {"timestamp": "2026-03-02T09:15:00Z"}
EDIT = Change("a.py", "edit", [Hunk(0, ["-x", "+y"])])


def after(name, arguments, **fields):
    return {"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": arguments, **fields}


@pytest.mark.parametrize(
    ("host", "sent", "expected"),
    [
        (
            "copilot",
            after("run_in_terminal", {"command": "make"}, tool_response="boom\nCommand exited with code 2"),
            ToolUse(command="make", exit_code=2, output="boom\nCommand exited with code 2"),
        ),
        (
            "copilot",
            after(
                "Bash",
                {"command": "make"},
                tool_result={"result_type": "success", "text_result_for_llm": "ok"},
            ),
            ToolUse(command="make", exit_code=0, output="ok"),
        ),
        (
            "copilot",
            {"sessionId": "s", "toolName": "bash", "toolArgs": '{"command": "make"}', "error": "boom"},
            ToolUse(command="make", exit_code=1, output="boom"),
        ),
        ("copilot", after("read_file", {"filePath": "a.py"}), ToolUse(read="a.py")),
        (
            "copilot",
            after("Edit", {"path": "a.py", "old_str": "x", "new_str": "y"}),
            ToolUse(changes=(EDIT,)),
        ),
        (
            "copilot",
            after(
                "multi_replace_string_in_file",
                {
                    "replacements": [
                        {"filePath": name, "oldString": "x", "newString": "y"} for name in ("a.py", "b")
                    ]
                },
            ),
            ToolUse(changes=(EDIT, EDIT._replace(path="b")), bulk=True),
        ),
        (
            "cursor",
            after("Shell", {"command": "make"}, tool_output='{"exitCode": 2, "stdout": "a", "stderr": "b"}'),
            ToolUse(command="make", exit_code=2, output="a\nb"),
        ),
        (
            "cursor",
            after("Shell", {"command": "make"}, error_message="Denied", failure_type="permission_denied"),
            ToolUse(command="make"),
        ),
        (
            "cursor",
            {
                "hook_event_name": "afterFileEdit",
                "file_path": "a.py",
                "edits": [{"old_string": "x", "new_string": "y"}],
            },
            ToolUse(changes=(EDIT,)),
        ),
        (
            "gemini",
            after(
                "run_shell_command",
                {"command": "make"},
                tool_response={"llmContent": "Output: a\nExit Code: 2"},
            ),
            ToolUse(command="make", exit_code=2, output="Output: a\nExit Code: 2"),
        ),
        (
            "gemini",
            after("replace", {"file_path": "a.py"}, tool_response={"error": {"message": "no"}}),
            ToolUse(),
        ),
        (
            "codex",
            after(
                "apply_patch",
                {"command": "*** Update File: a.py\n@@\n-x\n+y\n*** Delete File: b\n*** End Patch"},
            ),
            ToolUse(changes=(EDIT, Change("b", "delete", []))),
        ),
        (
            "claude",
            after("Bash", {"command": "npm test", "run_in_background": True}, tool_response={"stdout": ""}),
            ToolUse(command="npm test"),
        ),
        ("claude", after("mcp__backstory__recall", {"path": "a.py"}), ToolUse()),
    ],
)
def test_a_tool_call_reads_alike_from_every_host(host, sent, expected):
    assert payloads.read(host, sent, "key").tool == expected


@pytest.mark.parametrize(
    ("host", "start", "places"),
    [
        ("gemini", {"hook_event_name": "SessionStart", **STAMP}, {"hookSpecificOutput"}),
        ("cursor", {"hook_event_name": "sessionStart", **CURSOR}, {"additional_context"}),
        (
            "copilot",
            {"hookEventName": "SessionStart", "sessionId": "s"},
            {"hookSpecificOutput", "additionalContext"},
        ),
        ("copilot", {"sessionId": "s", "source": "new"}, {"hookSpecificOutput", "additionalContext"}),
        ("codex", {"hook_event_name": "SessionStart"}, {"hookSpecificOutput"}),
    ],
)
def test_the_brief_is_where_the_host_looks_for_it(app, repo, memory, host, start, places):
    notes.remember(memory, "Never deploy on Fridays", critical=True)
    reply = json.loads(Agent(app, repo.root, host).output(start))
    assert reply.keys() == places
    assert all("Never deploy on Fridays" in str(value) for value in reply.values())


def test_a_gemini_turn(app, repo, memory, cart_note, stored):
    gemini = Agent(app, repo.root, "gemini", **STAMP)
    assert "Saved" in gemini.event("BeforeAgent", prompt="remember that tabs win")
    assert cart_note.text in gemini.event(
        "AfterTool", tool_name="read_file", tool_input={"file_path": "src/cart.py"}
    )
    assert gemini.event("AfterAgent", prompt="remember that tabs win", prompt_response="Noted.") == ""
    assert [event.data["role"] for event in stored("message")] == ["user", "assistant"]


@pytest.mark.parametrize(
    ("host", "fields", "prompt", "compact"),
    [
        ("cursor", CURSOR, "beforeSubmitPrompt", "preCompact"),
        ("copilot", STAMP, "UserPromptSubmit", "PreCompact"),
    ],
)
def test_what_a_host_cannot_hear_comes_with_its_next_tool_call(
    app, repo, memory, host, fields, prompt, compact
):
    notes.remember(memory, "Invoices round half-even")
    agent = Agent(app, repo.root, host, **fields)
    assert agent.event(prompt, prompt="What do you know about invoices?") == ""
    assert "half-even" in agent.run("ls")
    assert agent.event(compact, trigger="auto") == ""
    assert "What do you know about invoices?" in agent.run("ls")
    assert agent.run("ls") == ""


@pytest.mark.parametrize(("host", "fields"), [("cursor", CURSOR), ("copilot", STAMP)])
def test_an_event_that_also_comes_through_claude_codes_settings_counts_once(app, repo, stored, host, fields):
    for _ in range(2):
        for configuration in ("claude", host):
            Agent(app, repo.root, configuration, **fields).prompt("yes")
    assert [event.session.partition(":")[0] for event in stored("message")] == [host, host]


def test_cursors_project_is_its_workspace():
    start = {"hook_event_name": "sessionStart", **CURSOR}
    assert payloads.read("cursor", start, "key").directory == "/srv/shop"
    assert payloads.read("cursor", start | {"workspace_roots": ["/c:/shop"]}, "key").directory == "c:/shop"


FIELDS = (
    "tool_input tool_response error prompt cwd workspace_roots context_window input output edits metadata"
)
INNER = "command file_path structuredPatch newStart lines diff exit parts properties tool args text"
anything = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(f"{FIELDS} {INNER}".split()), inner, max_size=5)
    ),
    max_leaves=10,
)


@given(
    st.sampled_from(payloads.HOST_NAMES),
    st.sampled_from(["Bash", "Edit", "Write", "apply_patch"]),
    st.dictionaries(st.sampled_from(FIELDS.split()), anything),
)
def test_fields_of_the_wrong_type_count_as_missing(host, tool, fields):
    hook = payloads.read(host, after(tool, {}) | fields, "key")
    assert hook is None or all(isinstance(text, str) for text in (hook.directory, hook.tool.output))
