"""Each agent's transcript is read into the same turns."""

import json

import pytest
from support.transcripts import FORMATS, START, BareCodex, Claude, Codex, EnvelopedCodex, OpenCode, patch

from backstory.errors import BackstoryError
from backstory.formats.transcripts.turns import Todo, todos_after
from backstory.workspace import transcripts
from backstory.workspace.transcripts import Transcript, read

BRIEF = "# Backstory brief\n\n## Critical\n- We decided to use cents because floats drift\n\n## State\nGreen."


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


@pytest.fixture
def turns_of(path):
    return lambda conversation: [
        turn for turn in read(conversation.write(path)).turns if turn.kind != "system"
    ]


@pytest.fixture
def typed_in(turns_of):
    return lambda conversation: [turn.text for turn in turns_of(conversation) if turn.kind == "user"]


@pytest.mark.parametrize("host", FORMATS)
def test_every_format_gives_the_same_turns(host, turns_of):
    conversation = (
        host().user("Fix the total 🌱").run("pytest", "1 failed", 1).edit("cart.py", "a - b", "a + b")
    )
    turns = turns_of(conversation.todos({"Ship it": "pending"}).assistant("Fixed."))
    assert [(t.kind, t.text, t.path, t.failed) for t in turns] == [
        ("user", "Fix the total 🌱", "", False),
        ("command", "pytest", "", True),
        ("edit", "-a - b\n+a + b", "cart.py", False),
        ("todos", "", "", False),
        ("assistant", "Fixed.", "", False),
    ]
    assert (turns[1].output, turns[1].exit_code, turns[3].todos) == ("1 failed", 1, (Todo("Ship it"),))
    assert host is BareCodex or START <= turns[0].at < turns[-1].at


@pytest.mark.parametrize("host", [Claude, EnvelopedCodex, Codex, OpenCode])
def test_usage_is_the_last_that_was_reported_until_a_compaction(host, path):
    conversation = host().usage(1000).usage(150_000)
    reading = read(conversation.write(path))
    assert (reading.context_tokens, reading.window) == (
        150_000,
        None if host in (Claude, OpenCode) else 272_000,
    )
    reading = read(conversation.compaction("So far").write(path))
    assert (reading.context_tokens, reading.turns[-1][:2]) == (None, ("compaction", "So far"))


def test_only_what_a_person_typed_is_a_user_message(typed_in):
    conversation = (
        Claude()
        .user("Skill text", isMeta=True)
        .user("A subagent's orders", isSidechain=True)
        .user("<command-name>/exit</command-name>\n<command-args></command-args>")
        .user("<local-command-stdout>Bye</local-command-stdout>")
        .user("[Request interrupted by user]")
        .add({"type": "api-request-blob", "message": {"role": "user", "content": "A copy"}})
        .user("<system-reminder>Be brief</system-reminder>\nWhy is <b> bold?")
        .user(
            "<command-message>p</command-message><command-name>/plan</command-name><command-args>VAT</command-args>"
        )
        .tool(
            "Bash",
            {},
            "The user doesn't want to proceed. To tell you how, the user said:\nnot that",
            failed=True,
        )
        .row("user", [{"type": "tool_result"}], toolUseResult={"answers": {"Which store?": "SQLite"}})
    )
    assert typed_in(conversation) == ["Why is <b> bold?", "/plan VAT", "not that", "> Which store?\nSQLite"]


def test_a_message_typed_while_the_agent_works_counts_once(typed_in):
    def queue(operation, **fields):
        return {"type": "queue-operation", "operation": operation, **fields}

    conversation = Claude().add(queue("enqueue", content="first")).add(queue("dequeue")).user("first")
    conversation.add(queue("enqueue", content="second")).add(queue("remove"))
    conversation.add({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "second"}})
    assert typed_in(conversation) == ["first", "second"]
    assert typed_in(conversation.user("second")) == ["first", "second", "second"]


def test_a_subagent_leaves_only_its_edits(turns_of):
    conversation = Claude().assistant("Looking", isSidechain=True).edit("a.py", "1", "2", isSidechain=True)
    for row in Claude().run("ls").edit("b.py", "1", "2").rows:
        conversation.add({"type": "progress", "data": {"message": row}})
    assert [(turn.kind, turn.path) for turn in turns_of(conversation)] == [("edit", "a.py"), ("edit", "b.py")]


def test_tasks_are_followed_by_their_number(turns_of):
    conversation = Claude()
    for number, subject in ((1, "Parse"), (2, "Render"), (3, "Ship")):
        conversation.tool("TaskCreate", {"subject": subject}, f"Task #{number} created successfully")
    conversation.tool("TaskUpdate", {"taskId": "1", "status": "completed"})
    conversation.tool("TaskUpdate", {"taskId": "2", "status": "completed"}, "Task not found", failed=True)
    conversation.tool("TaskUpdate", {"taskId": "3", "subject": "Ship v2", "status": "pending"})
    conversation.tool("TaskCreate", {"subject": "Start afresh"}, "Task #2 created successfully")
    todos = []
    for turn in turns_of(conversation):
        todos = todos_after(todos, turn)
    assert [todo.text for todo in todos if todo.is_open] == ["Render", "Ship v2", "Start afresh"]


def test_codex_reports_a_call_once_however_often_it_is_recorded(turns_of):
    call = {"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": '{"cmd": "make"}'}
    result = {"type": "function_call_output", "call_id": "c", "output": "Exit code: 2\nOutput:\nboom"}
    conversation = Codex().envelope("response_item", call)
    conversation.completed("CommandExecution", id="c", command="make", exit_code=2, aggregated_output="boom")
    assert [turn.output for turn in turns_of(conversation.envelope("response_item", result))] == ["boom"]


def test_a_patch_names_each_file_and_a_rejected_one_has_failed(turns_of):
    two_files = patch("a.py", "1", "2").replace(
        "*** End Patch", "*** Add File: b c.md\n+Hello\n*** End Patch"
    )
    conversation = BareCodex().tool(
        "shell", {"command": ["bash", "-lc", f"apply_patch <<'E'\n{two_files}\nE"]}
    )
    conversation.tool(
        "apply_patch", {"input": patch("d.py", "1", "2")}, "apply_patch verification failed: no"
    )
    assert [(turn.path, turn.text, turn.failed) for turn in turns_of(conversation)] == [
        ("a.py", "-1\n+2", False),
        ("b c.md", "+Hello", False),
        ("d.py", "-1\n+2", True),
    ]


@pytest.mark.parametrize("host", FORMATS)
@pytest.mark.parametrize(
    "injected",
    [
        f"<backstory>\n{BRIEF}\n</backstory>",
        BRIEF,
        BRIEF.replace("\n", "\r\n"),
        "\n".join(f"> {line}" for line in BRIEF.split("\n")),
        "\n".join(f"{number:6}→{line}" for number, line in enumerate(BRIEF.split("\n"), 1)),
    ],
)
def test_a_brief_that_comes_back_is_dropped_and_the_words_around_it_are_not(host, injected, turns_of):
    pasted = f"Read this:\n{injected}\n\nNow add VAT."
    turns = turns_of(host().user(injected).user(pasted).run("backstory brief", injected).assistant(injected))
    assert [(" ".join(turn.text.split()), turn.output) for turn in turns] == [
        ("Read this: Now add VAT.", ""),
        ("backstory brief", ""),
    ]


def test_talk_about_the_marks_is_kept(typed_in):
    talk = "Wrap it in `<backstory>…</backstory>` and start with # Backstory brief please"
    assert typed_in(Claude().user(talk)) == [talk]


@pytest.mark.parametrize("host", [Claude, Codex, OpenCode])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(host, encoding, path, typed_in):
    path.write_bytes(host().user("Đơn\u2028hàng").text().replace("\n", "\r\n").encode(encoding))
    assert [turn.text for turn in read(path).turns if turn.kind == "user"] == ["Đơn\u2028hàng"]


def test_damaged_and_huge_lines_are_named_and_the_rest_is_read(path, monkeypatch):
    monkeypatch.setattr(transcripts, "TRANSCRIPT_ROW_BYTES", 5000)
    one, huge, two, three = (
        json.dumps(Claude().user(text).rows[0]) for text in ("1", "x" * 12_000, "2", "3")
    )
    path.write_text("\n".join([one, one[:20], huge, two + three, "[" * 4000, "7", ""]))
    transcript = Transcript(path)
    assert [turn.text for turn in transcript] == ["1", "2", "3"]
    assert (transcript.unreadable, transcript.offset) == ([2, 3, 5], path.stat().st_size)


def test_an_export_is_streamed_and_resumed_by_message(path, monkeypatch):
    monkeypatch.setattr(transcripts, "_CHUNK", 7)
    conversation = OpenCode().user("one" * 100).assistant("two")
    first = read(conversation.write(path))
    path.write_text("Exporting session\n" + conversation.user("three").user("cut off").text()[:-60])
    assert [turn.text for turn in first.turns + read(path, first.offset).turns] == [
        "one" * 100,
        "two",
        "three",
    ]


def test_reading_on_does_not_parse_the_start_again(path, monkeypatch):
    conversation = Claude()
    for _ in range(300):
        conversation.user("x" * 10_000)
    offset = read(conversation.write(path)).offset
    parsed, parse = [], transcripts._rows
    monkeypatch.setattr(transcripts, "_rows", lambda line: parsed.append(line) or parse(line))
    assert [turn.text for turn in read(conversation.user("new").write(path), offset).turns] == ["new"]
    assert len(parsed) < 30


def test_missing_replaced_and_unreadable_files(path, tmp_path):
    assert read(path, 5) == ([], 5, None, None, ())
    assert [turn.text for turn in read(Claude().user("again").write(path), 10_000).turns] == ["again"]
    with pytest.raises(BackstoryError, match="Cannot read"):
        read(tmp_path)
