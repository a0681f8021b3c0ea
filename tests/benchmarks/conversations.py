"""What a summary of a Claude Code transcript must hold, read without any of Backstory's code."""

import json
import re
from typing import NamedTuple

NOT_TYPED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification",
    "[Request interrupted",
    "Operation stopped by hook",
)
EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# The words and shapes by which a person would pick the errors out of a failed command's output.
ERROR_LINE = re.compile(r"(?i)\b(error|fail(ed|ure)?|fatal|panic|exception|conflict)\b|not found|\.\w+:\d+:")
SUCCESS_LINE = re.compile(r"\s*(=== RUN|--- PASS|ok\s)")


class Truth(NamedTuple):
    text: str
    """Messages, tool calls and results."""
    messages: list[str]
    edited_files: list[str]
    error_lines: list[str]
    open_tasks: list[str]


def truth_of(path):
    said, typed, files, errors, calls, tasks, todos = [], [], [], [], {}, {}, []
    for row in _rows(path):
        if row.get("type") == "queue-operation" and row.get("operation") == "enqueue":
            typed += [text for text in [row.get("content") or "/"] if not text.startswith(("/", "<"))]
        for block in _blocks(row):
            if block["type"] == "text":
                said.append(block["text"])
                typed += _typed(row, block["text"])
            elif block["type"] == "tool_use":
                said.append(block["name"] + json.dumps(block["input"], ensure_ascii=False))
                calls[block["id"]] = block
            elif block["type"] == "tool_result":
                call = calls.get(block["tool_use_id"], {"name": "", "input": {}})
                said.append(output := _output(block))
                if block.get("is_error"):
                    typed += output.split("the user said:\n")[1:]
                    errors += _error_lines(output) if call["name"] == "Bash" else []
                    continue
                files += [call["input"]["file_path"]] if call["name"] in EDITORS else []
                todos = call["input"]["todos"] if call["name"] == "TodoWrite" else todos
                _follow_task(tasks, call, row.get("toolUseResult"))
    still_open = [todo["content"] for todo in todos if todo["status"] != "completed"]
    still_open += [task["subject"] for task in tasks.values() if task["status"] in ("pending", "in_progress")]
    return Truth(
        "\n".join(said), *(list(dict.fromkeys(facts)) for facts in (typed, files, errors, still_open))
    )


def _rows(path):
    with path.open("rb") as file:
        for line in file:
            if line.startswith(b'{"') and line.rstrip().endswith(b"}"):
                yield json.loads(line)


def _blocks(row):
    if row.get("type") not in ("user", "assistant") or row.get("isSidechain"):
        return []
    content = row["message"]["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _typed(row, text):
    if row["type"] != "user" or row.get("isMeta") or row.get("isCompactSummary"):
        return []
    if text.startswith(NOT_TYPED):
        return re.findall(r"(?s)<command-args>(.+)</command-args>", text)
    return [text]


def _output(result):
    content = result.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _error_lines(output):
    if not output.startswith("Exit code"):
        return []
    lines = (line.strip() for line in re.split(r"[\r\n]", re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)))
    return [line for line in lines if ERROR_LINE.search(line) and not SUCCESS_LINE.match(line)]


def _follow_task(tasks, call, details):
    if call["name"] == "TaskCreate":
        tasks[details["task"]["id"]] = {"status": "pending", **call["input"]}
    elif call["name"] == "TaskUpdate" and call["input"]["taskId"] in tasks:
        tasks[call["input"]["taskId"]] |= call["input"]
