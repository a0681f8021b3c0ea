"""Reads what an agent's tool call did, whatever its host calls the tool and its arguments.

Hooks and transcripts both go through it.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from backstory.formats.diffs import Hunk, one_hunk
from backstory.formats.loose_json import embedded, mappings, number, string, text_in
from backstory.formats.transcripts.endings import POLLS, ending, polled, reported_code
from backstory.model import Json

_SHELLS = {
    *("bash", "shell", "powershell", "run_shell_command", "run_in_terminal"),
    *("exec_command", "shell_command", "local_shell", "container.exec"),
}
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


class Change(NamedTuple):
    path: str
    action: str
    """This is `create`, `edit`, `delete` or `rename`."""
    hunks: list[Hunk]


class ToolUse(NamedTuple):
    id: str = ""
    command: str = ""
    exit_code: int | None = None
    output: str = ""
    read: str = ""
    changes: tuple[Change, ...] = ()
    bulk: bool = False
    job: str = ""
    """This names a command that runs on. With an exit code and no command, it is that command's result."""
    span: Sequence[int] = ()
    """Only these lines were read: the first and the last, counted from 1."""


def requested(name: str, arguments: Any, result: Any = None) -> ToolUse:
    """Reads what a call asked for, whether or not it worked. A `result` only makes an edit more exact."""
    name, given = name.lower(), embedded(arguments)
    if name in _SHELLS:
        command = _command_line(given.get("command") or given.get("cmd"))
        is_patch = "*** " in command and re.match(r"(?:cd \S+ && )?apply_?patch\b", command)
        return ToolUse(command=command, changes=tuple(_patch(command)) if is_patch else ())
    path = text_in(given, *_PATH)
    if name in _READERS:
        return ToolUse(read=path, span=_span(given))
    if name == "delete" and path:
        return ToolUse(changes=(Change(path, "delete", []),))
    if name not in _WRITERS | _EDITORS:
        return ToolUse()
    if not path and (patch := text_in(given, "command", "patchText", "input", "patch") or string(arguments)):
        return ToolUse(changes=tuple(_patch(patch)))
    return _edits(path, given, embedded(result), writes=name in _WRITERS)


def _span(given: Json) -> Sequence[int]:
    ends = given.get("view_range") or [given.get(key) for key in ("startLine", "endLine")]
    if isinstance(ends, list) and len(ends) == 2 and all(isinstance(end, int) and end > 0 for end in ends):
        return tuple(ends)
    first, count = number(given.get("offset")) or 1, number(given.get("limit"))
    return (first, first + count - 1) if count else ()


def is_shell(name: str) -> bool:
    return name.lower() in _SHELLS


def tool_use(name: str, arguments: Any, result: Any, error: str, assume_success: bool) -> ToolUse:
    """Reads what a call did. `assume_success` is for hosts that report a failure through another event."""
    if name.lower() in POLLS:
        ended = polled(embedded(arguments), _output(result), details=embedded(result))
        return ToolUse(exit_code=ended.exit_code, output=ended.output, job=ended.job)
    if not is_shell(name):
        return ToolUse() if error or embedded(result).get("error") else requested(name, arguments, result)
    use, output = requested(name, arguments), error or _output(result)
    code = reported_code(result)
    if said := re.match(r"Exit code (\d{1,9})\b\n?", error):
        code, output = int(said[1]), error[said.end() :]
    output, code, unfinished, job = ending(embedded(arguments), output, code, embedded(result))
    if unfinished:
        return ToolUse(command=use.command, job=job)
    if code is None and (error or assume_success):
        code = 1 if error else 0
    if use.changes and not code:
        return ToolUse(changes=use.changes)
    return ToolUse(command=use.command, exit_code=code, output=output)


def _output(result: Any) -> str:
    fields = embedded(result)
    if isinstance(result, str) and "exitCode" not in fields:
        return string(result)
    output = text_in(fields, "stdout", "output", "llmContent", "text_result_for_llm", "textResultForLlm")
    return "\n".join(filter(None, (output, text_in(fields, "stderr"))))


def _edits(path: str, given: Json, result: Json, writes: bool) -> ToolUse:
    steps = mappings(given.get("edits") or given.get("replacements")) or [given]
    hunks: dict[str, list[Hunk]] = {}
    for step in steps:
        hunks.setdefault(text_in(step, *_PATH) or path, []).append(
            one_hunk(_lines(text_in(step, *_OLD)), _lines(text_in(step, *_NEW)))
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


def _patch(text: str) -> list[Change]:
    """Reads the `*** Begin Patch` format."""
    changes: list[Change] = []
    is_open = False
    for line in _lines(text):
        if header := re.match(r"\*\*\* (Add|Update|Delete) File: (.+)", line):
            changes.append(Change(header[2].strip(), _PATCH_ACTIONS[header[1]], []))
            is_open = True
        elif line.startswith("*** End Patch"):
            is_open = False
        elif changes and line.startswith("*** Move to: "):
            changes[-1] = Change(line.removeprefix("*** Move to: ").strip(), "rename", [])
        elif is_open and not line.startswith("***"):
            hunks = changes[-1].hunks
            if line.startswith("@@") or not hunks:
                hunks.append(Hunk(0, []))
            if not line.startswith("@@"):
                hunks[-1].lines.append(line or " ")
    return changes


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in ("-c", "-lc", "-Command") else " ".join(words)
