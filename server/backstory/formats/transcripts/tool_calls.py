"""What an agent's tool call did, whatever its host calls the tool and its arguments.

Turns a finished tool call into turns, whichever host's names it uses.
"""

import json
import re
from typing import Any, NamedTuple

from backstory.config import MESSAGE_CHARACTERS, OUTPUT_CHARACTERS
from backstory.formats.injected import without_injected
from backstory.formats.loose_json import embedded, mappings, number, string, text_in
from backstory.formats.text import count_tokens, cut_middle
from backstory.formats.transcripts.turns import Todo, Turn
from backstory.model import Json

_SHELLS = {"bash", "shell", "powershell", "run_shell_command", "run_in_terminal", "exec_command"}
_READERS = {"read", "view", "read_file"}
_WRITERS = {"write", "create", "write_file", "create_file"}
_EDITORS = {
    *("edit", "multiedit", "notebookedit", "replace", "strreplace", "str_replace_editor", "patch"),
    *("apply_patch", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
}
_PATH = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "target_file")
_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "new_source", "content", "contents", "file_text", "code")
_PATCH_ACTIONS = {"Add": "create", "Update": "edit", "Delete": "delete"}


class Hunk(NamedTuple):
    start: int
    """Its first line in the new file; 0 where the host does not say."""
    lines: list[str]
    """Each opens with a space, `-` or `+`."""


class Change(NamedTuple):
    path: str
    action: str
    """`create`, `edit`, `delete` or `rename`."""
    hunks: list[Hunk]


class ToolUse(NamedTuple):
    id: str = ""
    command: str = ""
    exit_code: int | None = None
    output: str = ""
    read: str = ""
    changes: tuple[Change, ...] = ()
    bulk: bool = False


def tool_use(name: str, arguments: Any, result: Any, error: str, assume_success: bool) -> ToolUse:
    """`assume_success` is for hosts that report a failure through another event."""
    name, given = name.lower(), embedded(arguments)
    if name in _SHELLS:
        output = error or _output(result)
        code = _exit_code(result, output)
        if said := re.match(r"Exit code (\d{1,9})\b\n?", error):
            code, output = int(said[1]), error[said.end() :]
        if code is None and (error or assume_success):
            code = 1 if error else 0
        return ToolUse(command=text_in(given, "command", "cmd"), exit_code=code, output=output)
    path = text_in(given, *_PATH)
    if error or embedded(result).get("error"):
        return ToolUse()
    if name in _READERS:
        return ToolUse(read=path)
    if name == "delete" and path:
        return ToolUse(changes=(Change(path, "delete", []),))
    if name not in _WRITERS | _EDITORS:
        return ToolUse()
    if not path and (patch := text_in(given, "command", "patchText", "input", "patch") or string(arguments)):
        return ToolUse(changes=tuple(_patch(patch)))
    return _edits(path, given, embedded(result), writes=name in _WRITERS)


def _output(result: Any) -> str:
    fields = embedded(result)
    if isinstance(result, str) and "exitCode" not in fields:
        return string(result)
    output = text_in(fields, "stdout", "output", "llmContent", "text_result_for_llm", "textResultForLlm")
    return "\n".join(filter(None, (output, text_in(fields, "stderr"))))


def _exit_code(result: Any, output: str) -> int | None:
    fields = embedded(result)
    for code in (
        fields.get("exitCode"),
        fields.get("exit_code"),
        embedded(fields.get("metadata")).get("exit"),
    ):
        if isinstance(code, int):
            return code
    if "stdout" in fields:
        return None
    # Gemini and Copilot say it in the text that the model reads.
    said = re.findall(
        r"(?:\nExit Code:|exited with (?:exit )?code|with exit code) (\d+)>?\s", output[-300:] + "\n"
    )
    return int(said[-1]) if said else None


def _edits(path: str, given: Json, result: Json, writes: bool) -> ToolUse:
    steps = mappings(given.get("edits") or given.get("replacements")) or [given]
    hunks: dict[str, list[Hunk]] = {}
    for step in steps:
        hunks.setdefault(text_in(step, *_PATH) or path, []).append(
            _replacement(text_in(step, *_OLD), text_in(step, *_NEW))
        )
    if reported := _reported_hunks(result):
        hunks = {path: reported}
    existed = result.get("type") == "update" or embedded(result.get("metadata")).get("exists")
    action = "create" if writes and not existed and "overwrote" not in _output(result) else "edit"
    changes = tuple(Change(file, action, parts) for file, parts in hunks.items() if file)
    return ToolUse(changes=changes, bulk=len(steps) > 1)


def _reported_hunks(result: Json) -> list[Hunk]:
    if structured := [h for h in mappings(result.get("structuredPatch")) if isinstance(h.get("lines"), list)]:
        return [
            Hunk(number(hunk.get("newStart")) or 0, list(map(string, hunk["lines"]))) for hunk in structured
        ]
    pieces = re.split(r"(?m)^@@ -\S+ \+(\d+).*\n", text_in(result.get("metadata"), "diff"))
    return [Hunk(int(start), _lines(body)) for start, body in zip(pieces[1::2], pieces[2::2], strict=True)]


def _replacement(old_text: str, new_text: str) -> Hunk:
    old, new = _lines(old_text), _lines(new_text)
    head = tail = 0
    while head < min(len(old), len(new)) and old[head] == new[head]:
        head += 1
    while tail < min(len(old), len(new)) - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    parts = (
        (" ", new[:head]),
        ("-", old[head : len(old) - tail]),
        ("+", new[head : len(new) - tail]),
        (" ", new[len(new) - tail :]),
    )
    return Hunk(0, [mark + line for mark, lines in parts for line in lines])


def _patch(text: str) -> list[Change]:
    """The `*** Begin Patch` format."""
    changes: list[Change] = []
    for line in _lines(text):
        if header := re.match(r"\*\*\* (Add|Update|Delete) File: (.+)", line):
            changes.append(Change(header[2].strip(), _PATCH_ACTIONS[header[1]], []))
        elif changes and line.startswith("*** Move to: "):
            changes[-1] = Change(line.removeprefix("*** Move to: ").strip(), "rename", [])
        elif changes and not line.startswith("***"):
            hunks = changes[-1].hunks
            if line.startswith("@@") or not hunks:
                hunks.append(Hunk(0, []))
            if not line.startswith("@@"):
                hunks[-1].lines.append(line or " ")
    return changes


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


_TRANSCRIPT_SHELLS = {
    "bash",
    "powershell",
    "shell",
    "shell_command",
    "exec_command",
    "local_shell",
    "container.exec",
}
_TRANSCRIPT_EDITORS = {"edit", "multiedit", "write", "notebookedit"}
_PATCH_HEADER = r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$"


def tool_turns(
    name: str, arguments: Json, output: str, failed: bool = False, exit_code: int | None = None
) -> list[Turn]:
    failed = failed or bool(exit_code)
    tokens = count_tokens(name + json.dumps(arguments, ensure_ascii=False)) + count_tokens(output)
    # A failure's cause can be anywhere in its output, so more of that is kept.
    limit = MESSAGE_CHARACTERS * 10 if failed else OUTPUT_CHARACTERS
    output = "" if "backstory" in name else cut_middle(without_injected(output), limit)
    first, *others = _actions(name.lower(), arguments, output, failed) or [Turn("tool", name)]
    first = first._replace(output=output, failed=failed, exit_code=exit_code, tokens=tokens)
    return [first, *(turn._replace(failed=failed) for turn in others)]


def _actions(name: str, arguments: Json, output: str, failed: bool) -> list[Turn]:
    path = text_in(arguments, "file_path", "filePath", "notebook_path", "path")
    if name in _TRANSCRIPT_SHELLS:
        command = _command_line(arguments.get("command") or arguments.get("cmd"))
        is_patch = re.match(r"(?:cd \S+ && )?apply_?patch\b", command)
        return (_patch_edits(command) if is_patch else []) or [Turn("command", command)]
    if name in ("apply_patch", "patch"):
        return _patch_edits(text_in(arguments, "input", "patch", "patchText", "command"))
    if name in _TRANSCRIPT_EDITORS and path:
        return [Turn("edit", "\n".join(map(_change, mappings(arguments.get("edits")) or [arguments])), path)]
    if name == "read" and path:
        return [Turn("read", path=path)]
    return [] if failed else _todo_changes(name, arguments, output)


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else " ".join(words)


def _change(edit: Json) -> str:
    """The lines that an edit took out and put in, without those it only quoted to find its place."""
    old = text_in(edit, "old_string", "oldString").split("\n")
    new = text_in(edit, "new_string", "newString", "content", "new_source").split("\n")
    before, after = {"", *old}, {"", *new}
    removed = [f"-{line}" for line in old if line not in after]
    return "\n".join(removed + [f"+{line}" for line in new if line not in before])


def changed_lines(diff: str) -> str:
    return "\n".join(re.findall(r"(?m)^(?!\+\+\+ |--- )[+-].*", diff))


def _patch_edits(patch: str) -> list[Turn]:
    parts = re.split(_PATCH_HEADER, patch)
    return [
        Turn("edit", changed_lines(body), path.strip())
        for path, body in zip(parts[2::3], parts[3::3], strict=True)
    ]


def _todo_changes(name: str, arguments: Json, output: str) -> list[Turn]:
    if name in ("todowrite", "update_plan"):
        items = mappings(arguments.get("todos") or arguments.get("plan"))
        todos = (
            Todo(text_in(item, "content", "step"), text_in(item, "status") or "pending") for item in items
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
