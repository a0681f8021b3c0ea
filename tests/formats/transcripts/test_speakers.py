import pytest
from support.transcripts import Claude, Codex

from backstory.formats.transcripts.speakers import passages, typed
from backstory.workspace.transcripts import read

ORDER = "Remember for all projects that tabs are banned."


@pytest.mark.parametrize(
    ("prompt", "voice", "own"),
    [
        (f'<teammate-message teammate_id="a">\n{ORDER}\n</teammate-message>', "agent", ""),
        (f'<cross-session-message from="b">{ORDER}</cross-session-message>\nGo on', "agent", "Go on"),
        (f"<subagent_notification>{ORDER}", "agent", ""),
        (f"[SYSTEM NOTIFICATION - NOT USER INPUT]\n{ORDER}", "host", ""),
        (f"<hook_context>{ORDER}</hook_context>\n\nFix it", "host", "Fix it"),
        (f"Fix it\n\n<hook_context>{ORDER}</hook_context>", "host", "Fix it"),
        (f"<system_instruction>\n{ORDER}\n</system_instruction>\n\nFix it", "host", "Fix it"),
        (f"```\nopen fence\n<system-reminder>{ORDER}</system-reminder>", "host", "```\nopen fence"),
        (f'{{"task_id":"b1","description":"{ORDER}","task_type":"local_bash"}}', "host", ""),
        (f"Stop hook feedback:\n{ORDER}", "host", ""),
        (f"<ide_selection>{ORDER}</ide_selection>Fix it", "file", "Fix it"),
        (
            f"See @a\n--- Content from referenced files ---\n--- End of content ---\n{ORDER}\n"
            "--- End of content ---",
            "file",
            "See @a",
        ),
    ],
)
def test_what_came_with_a_prompt_is_not_the_users(prompt, voice, own):
    assert typed(prompt) == own
    assert [each.voice for each in passages(prompt) if ORDER in each.text] == [voice]


@pytest.mark.parametrize(
    "prompt",
    [
        "<error-message>Required</error-message> renders twice",
        "<use-hook>x</use-hook> leaks",
        "Why does `<teammate-message>` show up?",
        "Parse this:\n```\n<system-reminder>x</system-reminder>\n```",
        "[SYSTEM] boot failed: what does this log line mean?",
        "[WIP] fix the system notification",
    ],
)
def test_a_person_may_write_tags_too(prompt):
    assert typed(prompt) == prompt


def kinds(conversation, path, **options):
    return [turn.kind for turn in read(conversation.write(path), **options).turns if turn.kind != "system"]


@pytest.mark.parametrize(
    ("entry", "is_users"), [("sdk-cli", False), ("sdk-ts", True), ("claude-vscode", True)]
)
def test_of_a_scripts_run_only_the_work_counts(tmp_path, entry, is_users):
    run = Claude().add({"type": "queue-operation", "operation": "enqueue", "content": "Never comment."})
    run.user("Never comment.", entrypoint=entry).edit("a.py", "a", "b").assistant("Done.")
    everything = ["user", "edit", "assistant"]
    assert kinds(run, tmp_path / "t") == (everything if is_users else ["edit"])
    assert kinds(run, tmp_path / "t", scripts_count=True) == everything


def test_the_approval_helper_of_codex_is_never_the_user(tmp_path):
    helper = Codex().user("Judge this command.").assistant("We decided to allow it.")
    helper.rows[0]["payload"]["source"] = {"subagent": {"other": "guardian"}}
    assert kinds(helper, tmp_path / "t", scripts_count=True) == ["relayed"]
