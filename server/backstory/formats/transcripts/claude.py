"""Reads Claude Code's session files."""

import re

from backstory.formats.loose_json import mapping, mappings, string, text_in, texts, total
from backstory.formats.times import parse_time
from backstory.formats.transcripts.speakers import behind, inside, typed
from backstory.formats.transcripts.tool_turns import tool_turns
from backstory.formats.transcripts.turns import Reported, Turn, message, not_typed, prompt
from backstory.model import Json

ROW_TYPES = ("user", "assistant", "attachment", "queue-operation", "progress")

_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_REFUSAL = "The user doesn't want to"


class ClaudeCode:
    def __init__(self, reported: Reported) -> None:
        self._reported = reported
        self._calls: dict[str, Json] = {}
        self._queued: list[str] = []
        self._ever_queued: set[str] = set()
        self._is_working = False
        # A script's prompt goes through the queue too, whose rows name no speaker. The next message does.
        self._held: list[Turn] = []

    def turns(self, row: Json) -> list[Turn]:
        if entry_point := string(row.get("entrypoint")):
            self._reported.voice = behind(entry_point)
        if row["type"] == "queue-operation":
            at = parse_time(string(row.get("timestamp")))
            queued = [turn._replace(at=at) for turn in self._queue(row)]
            self._held += [] if self._is_working else queued
            return queued if self._is_working else []
        if row["type"] not in ("user", "assistant") or row.get("isSidechain"):
            return self._turns(row)
        held, self._held = self._held, []
        turns = held + self._turns(row)
        self._is_working = bool(self._calls) or any(t.kind not in ("assistant", "system") for t in turns[-1:])
        self._reported.host, self._reported.session = "claude", string(row.get("sessionId"))
        self._reported.branch = string(row.get("gitBranch")) or self._reported.branch
        return turns

    def _turns(self, row: Json) -> list[Turn]:
        if row["type"] == "attachment":
            attachment = mapping(row.get("attachment"))
            waiting = texts(attachment.get("prompt")) if attachment.get("type") == "queued_command" else []
            return [turn for text in waiting if text not in self._ever_queued for turn in _said(text)]
        if row["type"] == "progress":
            return self._subagent_edits(mapping(mapping(row.get("data")).get("message")))
        if row.get("isSidechain"):
            return self._subagent_edits(row)
        self._reported.folder = self._reported.folder or string(row.get("cwd"))
        body = mapping(row.get("message"))
        if row["type"] == "assistant":
            self._reported.context_tokens = total(body.get("usage"), *_USAGE) or self._reported.context_tokens
            is_host = row.get("isApiErrorMessage") or body.get("model") == "<synthetic>"
            return self._tools(row) + message("system" if is_host else "assistant", _text(body))
        if row.get("isCompactSummary"):
            self._reported.context_tokens = None
            return message("compaction", _text(body))
        if row.get("isMeta") or mapping(row.get("origin")).get("kind") not in (None, "human"):
            return not_typed(_text(body)) + _job_ended(_text(body))
        return self._tools(row) + self._prompt(body.get("content"))

    def _queue(self, row: Json) -> list[Turn]:
        """What is typed while the agent works may be recorded only here, or once more when delivered."""
        waiting = texts(row.get("content"))
        if row.get("operation") in ("remove", "popAll"):
            self._queued = [text for text in self._queued if text not in (waiting or self._queued[:1])]
        if row.get("operation") != "enqueue":
            return []
        waiting = [text for text in waiting if not re.fullmatch(r"/[\w:-]+\s*", text)]
        self._queued += waiting
        self._ever_queued.update(waiting)
        return [turn for text in waiting for turn in _said(text)]

    def _prompt(self, content: object) -> list[Turn]:
        turns = []
        for text in texts(content):
            if text in self._queued:
                self._queued.remove(text)
            else:
                turns += _said(text)
        return turns

    def _subagent_edits(self, row: Json) -> list[Turn]:
        """A subagent's talk is not part of this conversation, but the files that it changed are."""
        return [turn._replace(tokens=0) for turn in self._tools(row) if turn.kind == "edit"]

    def _tools(self, row: Json) -> list[Turn]:
        turns = []
        for block in mappings(mapping(row.get("message")).get("content")):
            if block.get("type") == "tool_use":
                self._calls[string(block.get("id"))] = block
            elif block.get("type") == "tool_result":
                call = self._calls.pop(string(block.get("tool_use_id")), {})
                details = mapping(row.get("toolUseResult"))
                turns += _result(call, block, details) + _answers(details)
        return turns

    def unanswered(self) -> list[Turn]:
        return [turn for call in self._calls.values() for turn in _result(call, {}, {})] + self._held


def _text(body: Json) -> str:
    return "\n\n".join(texts(body.get("content")))


def _said(text: str) -> list[Turn]:
    return prompt(text) + _job_ended(text)


def _job_ended(text: str) -> list[Turn]:
    is_notice = "<task-notification>" in text[:1000] and not typed(text)
    return [turn._replace(tokens=0) for turn in tool_turns("TaskOutput", {}, text)] if is_notice else []


def _result(call: Json, result: Json, details: Json) -> list[Turn]:
    output = "\n".join(texts(result.get("content")))
    failed = bool(result.get("is_error"))
    exit_code = re.match(r"Exit code (\d{1,10})\b\n?", output) if failed else None
    turns = tool_turns(
        string(call.get("name")),
        mapping(call.get("input")),
        output[exit_code.end() :] if exit_code else inside("tool_use_error", output[:2000]) or output,
        failed,
        int(exit_code[1]) if exit_code else None,
        details,
    )
    if failed and output.startswith((_REFUSAL, "[Request interrupted", "<tool_use_error>Sibling tool call")):
        # The call never ran. A person who refuses one can say what to do instead.
        said = output.partition("the user said:\n")[2]
        why = "rejected" if output.startswith(_REFUSAL) else "interrupted" if output[0] == "[" else ""
        return [
            Turn("system", why, tokens=turns[0].tokens),
            *(turn._replace(tokens=0) for turn in prompt(said)),
        ]
    if call.get("name") == "ExitPlanMode" and result and not failed:
        # The user may have edited the plan before approving it.
        plan = text_in(details, "plan") or output.partition("## Approved Plan")[2].partition("\n")[2]
        approved = message("plan", plan or text_in(call.get("input"), "plan"))
        return turns + [turn._replace(tokens=0) for turn in approved]
    return turns


def _answers(details: Json) -> list[Turn]:
    """Returns a person's replies to the questions that the agent put as a form."""
    answers = mapping(details.get("answers")).items()
    return [Turn("user", f"> {string(question)}\n{string(answer)}") for question, answer in answers]
