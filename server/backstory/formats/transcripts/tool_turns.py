"""Turns a finished tool call in a transcript into turns."""

import json
import re

from backstory.config import MESSAGE_CHARACTERS, OUTPUT_CHARACTERS
from backstory.formats.diffs import Hunk
from backstory.formats.injected import without_injected
from backstory.formats.loose_json import mappings, string, text_in
from backstory.formats.text import count_tokens, cut_middle
from backstory.formats.transcripts.endings import POLLS, Ending, ending, polled
from backstory.formats.transcripts.tool_calls import is_shell, requested
from backstory.formats.transcripts.turns import Todo, Turn
from backstory.model import Json


def tool_turns(
    name: str,
    arguments: Json,
    output: str,
    failed: bool = False,
    exit_code: int | None = None,
    details: Json | None = None,
) -> list[Turn]:
    """A poll gives a command without its text, which only the turn that started the job has."""
    tokens = count_tokens(name + json.dumps(arguments, ensure_ascii=False)) + count_tokens(output)
    ended = Ending(output, exit_code)
    if is_shell(name) or name.lower() in POLLS:
        ended = (ending if is_shell(name) else polled)(arguments, output, exit_code, details)
    output, exit_code = ended.output, ended.exit_code
    failed = (failed and not ended.unfinished) or bool(exit_code)
    # A failure's cause can be anywhere in its output, so more of that is kept.
    limit = MESSAGE_CHARACTERS * 10 if failed else OUTPUT_CHARACTERS
    output = "" if "backstory" in name else cut_middle(without_injected(output), limit)
    first, *others = _actions(name.lower(), arguments, output, failed, details) or [Turn("tool", name)]
    first = first._replace(output=output, failed=failed, exit_code=exit_code, tokens=tokens)
    first = first._replace(unfinished=ended.unfinished, job=ended.job)
    return [first, *(turn._replace(failed=failed) for turn in others)]


def _actions(name: str, arguments: Json, output: str, failed: bool, details: Json | None) -> list[Turn]:
    use = requested(name, arguments, details if name == "write" else None)
    if use.changes:
        changed = _marked_lines if is_shell(name) or "patch" in name else _differing_lines
        return [
            Turn("edit", "\n".join(line for hunk in change.hunks for line in changed(hunk)), change.path)
            for change in use.changes
        ]
    if is_shell(name) or name in POLLS:
        return [Turn("command", use.command)]
    if use.read:
        return [Turn("read", path=use.read)]
    return [] if failed else _todo_changes(name, arguments, output)


def _marked_lines(hunk: Hunk) -> list[str]:
    return [line for line in hunk.lines if line.startswith(("-", "+"))]


def _differing_lines(hunk: Hunk) -> list[str]:
    """Leaves out the lines that a replacement only quoted to find its place."""
    before, after = ({line[1:] for line in hunk.lines if line[0] != mark} for mark in "+-")
    quoted = {"", *(before & after)}
    return [line for line in _marked_lines(hunk) if line[1:] not in quoted]


def _todo_changes(name: str, arguments: Json, output: str) -> list[Turn]:
    if name == "sql":
        from backstory.formats.transcripts import sql_todos

        return list(sql_todos.changes(text_in(arguments, "query")))
    if name in ("todowrite", "update_plan", "write_todos"):
        items = mappings(arguments.get("todos") or arguments.get("plan"))
        todos = (
            Todo(text_in(item, "content", "step", "description"), text_in(item, "status") or "pending")
            for item in items
        )
        return [Turn("todos", todos=tuple(todo for todo in todos if todo.text))]
    subject = text_in(arguments, "subject")
    if name == "taskcreate":
        created = re.search(r"#(\w+)", output)
        todo = Todo(subject, "pending", created[1] if created else subject)
        return [Turn("todo", "created", todos=(todo,))]
    if name == "taskupdate":
        task = string(str(arguments.get("taskId")))
        return [Turn("todo", "changed", todos=(Todo(subject, text_in(arguments, "status"), task),))]
    return []
