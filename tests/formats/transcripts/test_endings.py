"""Hooks and transcripts agree that a command has no verdict until its result comes."""

import pytest
from support.transcripts import Claude, EnvelopedCodex

from backstory.features.tracking.turns import event_of
from backstory.formats.transcripts.tool_calls import tool_use
from backstory.formats.transcripts.tool_turns import tool_turns
from backstory.workspace.transcripts import read

UNFINISHED = (
    "Command running in background with ID: b1. Output is being written to: /tmp/b1",
    "Command did not complete within its 120s timeout and was moved to the background (ID: b1).",
    "Command was manually backgrounded by user with ID: b1",
    "Command timed out after 2m 0s\nFAILED a",
    "FAILED a\n<command with shellId: 2 is still running after 30 seconds. Use read_bash.>",
    "<command started in background with shellId: 7>",
    "<untrusted_context>\nCommand moved to background (PID: 1). Output hidden.\n</untrusted_context>",
    "Command is running in background. PID: 1. Initial output:\nok",
    "Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output.",
    "Command was cancelled by user before it could complete.",
    "Output: ok\nSignal: 15\nProcess Group PGID: 3",
    "ok\n\n<bash_metadata>\nbash tool terminated command after exceeding timeout 10 ms\n</bash_metadata>",
    "command timed out after 10003 milliseconds\nok",
)


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize("output", UNFINISHED)
def test_a_command_that_runs_on_or_was_stopped_has_no_verdict(output, failed):
    use = tool_use("bash", {"command": "pytest"}, output, output if failed else "", assume_success=True)
    (turn,) = tool_turns("bash", {"command": "pytest"}, output, failed)
    assert (use.command, use.exit_code, use.output) == ("pytest", None, "")
    assert event_of(turn, None).data == {"command": "pytest", "exit_code": None, "output": ""}


@pytest.mark.parametrize("said", ["Command timed out after 5s", "Signal: 9", "Command was cancelled"])
def test_a_failing_tests_own_words_are_no_remark_of_the_host(said):
    output = f"FAILED test_timeout\n{said}\n1 failed"
    assert tool_use("Bash", {"command": "pytest"}, "", f"Exit code 1\n{output}", True).exit_code == 1


def results(conversation, path):
    turns = read(conversation.write(path)).turns
    return [(turn.text, turn.exit_code, turn.output) for turn in turns if turn.kind == "command"]


def test_a_late_result_joins_its_command_once(tmp_path):
    notice = (
        "<task-notification><task-id>b1</task-id><status>failed</status>(exit code 2)</task-notification>"
    )
    claude = Claude().run("pytest", UNFINISHED[0])
    claude.tool("TaskOutput", {"task_id": "b1"}, "<status>running</status><output>ok</output>")
    claude.tool(
        "TaskOutput", {"task_id": "b1"}, "<status>failed</status><exit_code>2</exit_code><output>E</output>"
    )
    codex = EnvelopedCodex().tool(
        "exec_command", {"cmd": "pytest"}, "Process running with session ID 4\nOutput:\n."
    )
    codex.tool("write_stdin", {"session_id": 4}, "Process exited with code 2\nOutput:\nE")
    for conversation in (claude.user(notice), codex):
        assert results(conversation, tmp_path / "t") == [("pytest", None, ""), ("pytest", 2, "E")]


def test_a_notice_alone_gives_the_result(tmp_path):
    summary = '<summary>Background command "Test" failed with exit code 2</summary>'
    notice = f"<task-notification><task-id>b1</task-id><status>failed</status>{summary}</task-notification>"
    assert results(Claude().run("pytest", UNFINISHED[0]).user(notice), tmp_path / "t")[1] == ("pytest", 2, "")
