"""Reads the event log of a Copilot CLI session, in which its subagents' events are mixed."""

from backstory.formats.loose_json import embedded, mapping, number, string, text_in, total
from backstory.formats.times import parse_time
from backstory.formats.transcripts.speakers import behind
from backstory.formats.transcripts.tool_turns import tool_turns
from backstory.formats.transcripts.turns import Reported, Turn, message, not_typed, prompt
from backstory.model import Json

_ONE_SHOT = "You are running in non-interactive mode"


def is_row(row: Json) -> bool:
    return "data" in row and ("." in string(row.get("type")) or row.get("type") == "abort")


class Copilot:
    def __init__(self, reported: Reported) -> None:
        self._reported = reported
        self._calls: dict[str, Json] = {}
        # A run's first prompt comes before the system message, which says whether a person is there.
        self._is_opening = False
        self._held: list[Turn] = []
        self._submitted: list[Turn] = []

    def turns(self, row: Json) -> list[Turn]:
        kind, data = string(row.get("type")), mapping(row.get("data"))
        if row.get("agentId") or data.get("parentToolCallId"):
            return [turn._replace(tokens=0) for turn in self._tool(kind, data) if turn.kind == "edit"]
        if kind == "hook.start" and data.get("hookType") == "userPromptSubmitted":
            # A rewind cuts a prompt out of the log, and leaves the row of its hook.
            said, at = text_in(data.get("input"), "prompt"), parse_time(string(row.get("timestamp")))
            cut, self._submitted = self._submitted, [Turn("system", "rewound", output=said, at=at)]
            return [turn for turn in cut if turn.output != said]
        if kind == "user.message":
            self._submitted = []
        if kind == "user.message" and self._is_opening:
            self._held += _prompt(data)
            return []
        turns = self._event(kind, data)
        if kind in ("system.message", "assistant.message", "session.shutdown"):
            turns, self._held, self._is_opening = self._held + turns, [], False
        return turns

    def unanswered(self) -> list[Turn]:
        return [turn for call in self._calls.values() for turn in _result(call, {})] + self._held

    def _event(self, kind: str, data: Json) -> list[Turn]:
        reported = self._reported
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                place = mapping(data.get("context")) or data
                reported.host, reported.session = "copilot", string(data.get("sessionId")) or reported.session
                reported.folder = reported.folder or string(place.get("cwd"))
                reported.branch = string(place.get("branch")) or reported.branch
                self._is_opening |= kind != "session.context_changed"
            case "system.message" if self._is_opening:
                reported.voice = behind("one-shot" if _ONE_SHOT in string(data.get("content"))[:500] else "")
            case "user.message":
                return _prompt(data)
            case "assistant.message":
                return message("assistant", string(data.get("content")))
            case "abort":
                return [Turn("system", "interrupted")]
            case "system.notification" if (notice := mapping(data.get("kind"))).get("shellId"):
                return tool_turns("read_bash", notice, "", exit_code=number(notice.get("exitCode")))
            case "session.usage_record":
                usage = mapping(data.get("usage"))
                reported.context_tokens = total(usage, "inputTokens", "outputTokens") or None
                reported.window = number(usage.get("maxPromptTokens")) or reported.window
            case "session.compaction_complete" if data.get("success"):
                reported.context_tokens = None
                return message("compaction", string(data.get("summaryContent"))) or [Turn("compaction")]
        return self._tool(kind, data)

    def _tool(self, kind: str, data: Json) -> list[Turn]:
        call_id = string(data.get("toolCallId"))
        if kind == "tool.execution_start":
            self._calls[call_id] = data
        return _result(self._calls.pop(call_id, {}), data) if kind == "tool.execution_complete" else []


def _prompt(data: Json) -> list[Turn]:
    is_typed = data.get("source") in (None, "", "user") and not data.get("isAutopilotContinuation")
    return (prompt if is_typed else not_typed)(string(data.get("content")))


def _result(call: Json, result: Json) -> list[Turn]:
    if mapping(result.get("error")).get("code") in ("rejected", "denied"):
        return [Turn("system", "rejected")]
    output = text_in(result.get("result"), "content") or text_in(result.get("error"), "message")
    arguments = embedded(call.get("arguments")) or {"input": call.get("arguments")}
    exit_code = number(mapping(result.get("shellExecution")).get("exitCode"))
    return tool_turns(
        string(call.get("toolName")), arguments, output, result.get("success") is False, exit_code
    )
