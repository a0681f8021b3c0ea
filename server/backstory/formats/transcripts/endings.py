"""Reads how a shell command ended, in every host's wording. One that runs on or was stopped has no result."""

import re
from typing import NamedTuple

from backstory.formats.loose_json import embedded, mapping, number, string, text_in
from backstory.model import Json

POLLS = {"read_bash", "write_bash", "read_powershell", "bashoutput", "taskoutput", "write_stdin"}
"""These tools ask after a command that runs on."""

# A host's remark opens or closes the output. The same words in the middle are the command's own.
_OPENS_UNFINISHED = (
    r"Command (?:is )?running in (?:the )?background|Command (?:was )?(?:manually )?(?:backgrounded|moved to)"
    r"|Command did not complete|Command (?:was )?(?:automatically )?(?:cancell?ed|aborted|interrupted|killed)"
    r"|[Cc]ommand timed out|\[?(?:Operation [Cc]ancell?ed|Request interrupted)"
    r"|The user (?:doesn't want|chose to)"
    r"|(?:exec command )?(?:aborted|rejected) by user|Tool execution (?:aborted|was interrupted)"
)
_CLOSES_UNFINISHED = (
    r"(?m)^(?:<command (?:with shellId: \S+ (?:is still running|stopped|was )|started in )"
    r"|Signal: \w+(?:\Z|\n(?:Background PIDs|Process Group))|Command timed out after .*\s*\Z"
    r"|<(?:bash|shell)_metadata>\s+.*(?:terminated command|aborted)"
    r"|\[Request interrupted by user|<error>Command was aborted|Note: The command is still running)"
)
# Every shell hook comes here, so those two are compiled only for an output with one of these.
_UNFINISHED_CLUES = ("ommand ", "Operation ", "interrupted", "user", "aborted", "Signal: ", "_metadata>")
_JOB = r"(?:with ID|\(ID|shellId): ([\w-]+)"
_EXIT_CODE = r"(?:\nExit Code:|exited with (?:exit )?code|with exit code) (-?\d{1,10})>?\s"
_REMARKS = r"\n?<(?:shellId: \S+ completed|exited) with exit code -?\d+>\s*\Z"
_GEMINI = r"(?s)\AOutput: (.*?)(?:\n(?:Exit Code|Background PIDs|Process Group PGID): [^\n]*)*\Z"
_END = 600


class Ending(NamedTuple):
    output: str = ""
    exit_code: int | None = None
    unfinished: bool = False
    job: str = ""
    """This is the host's name for a command that runs on, or that a poll asked after."""


def ending(arguments: Json, output: str, exit_code: int | None = None, details: Json | None = None) -> Ending:
    """`details` are the result's own fields. The output of an unfinished command would pass for a result."""
    details = details or {}
    output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    job = text_in(details, "backgroundTaskId") or string(str(_first(arguments, "shellId", "session_id")))
    is_stopped = details.get("interrupted") or details.get("backgroundTaskId") or _says_unfinished(output)
    if exit_code is None and "stdout" not in details:
        # Gemini and Copilot say it in the text that the model reads.
        said = re.findall(_EXIT_CODE, output[-300:] + "\n")
        exit_code = int(said[-1]) if said else None
    is_backgrounded = _first(arguments, "run_in_background", "is_background", "isBackground") is True
    if is_stopped or (is_backgrounded and not exit_code):
        named = re.search(_JOB, output[:200]) or re.search(_JOB, output[-_END:])
        return Ending(unfinished=True, job=job or (named[1] if named else ""))
    if output.startswith("Output: ") and "\nProcess Group PGID: " in output[-_END:]:
        output = re.sub(_GEMINI, r"\1", output)
    elif output.rstrip().endswith(">"):
        output = output[:-_END] + re.sub(_REMARKS, "", output[-_END:])
    return Ending(output, exit_code)


def _says_unfinished(output: str) -> bool:
    edges = output[:_END] + output[-_END:]
    return any(clue in edges for clue in _UNFINISHED_CLUES) and bool(
        re.match(_OPENS_UNFINISHED, output) or re.search(_CLOSES_UNFINISHED, output[-_END:])
    )


def polled(arguments: Json, output: str, exit_code: int | None = None, details: Json | None = None) -> Ending:
    """Reads the answer to a poll, or a host's notice that a command has ended."""
    task = mapping((details or {}).get("task")) or details or {}
    job = str(_first(arguments, "shellId", "task_id", "bash_id", "session_id")) or _tag("task-id", output)
    status = text_in(task, "status") or _tag("status", output)
    if not status:
        ended = ending({}, output, exit_code)
        return ended._replace(job=job) if ended.exit_code is not None else Ending(unfinished=True, job=job)
    said = re.search(r"(?:<exit_code>|exit code )(-?\d{1,10})[<)]", output.partition("<output>")[0])
    exit_code = int(said[1]) if said else number(task.get("exitCode"))
    if status not in ("completed", "failed") or exit_code is None:
        return Ending(unfinished=True, job=job)
    printed = text_in(task, "output", "stdout") or _tag("output", output) or _tag("stdout", output)
    return Ending(printed.strip(), exit_code, job=job)


def reported_code(result: object) -> int | None:
    fields = embedded(result)
    codes = (fields.get("exitCode"), fields.get("exit_code"), embedded(fields.get("metadata")).get("exit"))
    return next((code for code in codes if number(code) is not None), None)


def _first(arguments: Json, *keys: str) -> object:
    return next((arguments[key] for key in keys if arguments.get(key) is not None), "")


def _tag(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0]
