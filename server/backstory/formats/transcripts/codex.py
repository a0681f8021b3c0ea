"""Reads Codex's rollouts in their three forms: bare rows, rows in an envelope, and completed items."""

import re

from backstory.formats.diffs import changed_lines
from backstory.formats.loose_json import embedded, mapping, number, string, texts, total
from backstory.formats.transcripts.speakers import behind_codex
from backstory.formats.transcripts.tool_turns import tool_turns
from backstory.formats.transcripts.turns import Reported, Turn, message, prompt
from backstory.model import Json

_RESULT_HEADER = r"\A(?:(?:Exit code|Wall time|Chunk ID|Process|Total output|Original token).*\n)+Output:\n?"
_PLAN_STEP = r"""step["']?\s*:\s*(["'`])(.+?)\1\s*,\s*["']?status["']?\s*:\s*["'](\w+)"""
_GOAL_FIELD = r"""(?s)(objective|status)["']?\s*:\s*(["'`])(.+?)(?<!\\)\2"""


class Codex:
    def __init__(self, reported: Reported) -> None:
        self._reported = reported
        self._calls: dict[str, Json] = {}
        # One message or call can be recorded both as the model saw it and as the user did.
        self._last_reply = ""
        self._finished: set[str] = set()

    def turns(self, row: Json) -> list[Turn]:
        if "payload" not in row:
            return _prompt(row.get("content")) if row.get("role") == "user" else self._model_item(row)
        payload = mapping(row["payload"])
        match row.get("type"):
            case "session_meta":
                self._reported.folder = string(payload.get("cwd"))
                self._reported.voice = behind_codex(payload)
                self._reported.host, self._reported.session = "codex", string(payload.get("id"))
                self._reported.branch = string(mapping(payload.get("git")).get("branch"))
            case "response_item":
                return self._model_item(payload)
            case "event_msg":
                return self._event(payload)
            case "token_usage_record":
                self._note_usage(payload.get("usage"))
            case "compacted":
                self._reported.context_tokens = None
                return message("compaction", string(payload.get("message"))) or [Turn("compaction")]
        return []

    def _event(self, event: Json) -> list[Turn]:
        details = mapping(event.get("info")) or event
        self._reported.window = number(details.get("model_context_window")) or self._reported.window
        match event.get("type"):
            case "user_message":
                self._last_reply = ""
                return _prompt(event.get("message"))
            case "agent_message":
                return self._reply(event.get("message"))
            case "item_completed":
                return self._completed(mapping(event.get("item")))
            case "thread_goal_updated":
                goal = mapping(event.get("goal"))
                return [Turn("goal", string(goal.get("objective")), output=string(goal.get("status")))]
            case "thread_goal_cleared":
                return [Turn("goal", output="cleared")]
            case "turn_aborted":
                return [Turn("system", "interrupted")]
            case "token_count":
                self._note_usage(details.get("last_token_usage"))
        return []

    def _note_usage(self, usage: object) -> None:
        # Input already includes the cached tokens.
        tokens = total(usage, "input_tokens", "output_tokens")
        self._reported.context_tokens = tokens or self._reported.context_tokens

    def _reply(self, content: object) -> list[Turn]:
        previous, self._last_reply = self._last_reply, "\n\n".join(texts(content))
        return message("assistant", self._last_reply) if self._last_reply != previous else []

    def _model_item(self, item: Json) -> list[Turn]:
        call_id = string(item.get("call_id"))
        match item.get("type"):
            case "message" if item.get("role") == "assistant":
                return self._reply(item.get("content"))
            case "message":
                return _goal_in("\n".join(texts(item.get("content"))))
            case "function_call" | "custom_tool_call" | "local_shell_call":
                self._calls[call_id] = item
            case "function_call_output" | "custom_tool_call_output":
                return self._once(call_id, _result(self._calls.get(call_id, {}), item.get("output")))
        return []

    def _completed(self, item: Json) -> list[Turn]:
        call_id = string(item.get("id"))
        failed = item.get("status") in ("failed", "declined")
        match item.get("type"):
            case "UserMessage":
                self._last_reply = ""
                return _prompt(item.get("content"))
            case "AgentMessage":
                return self._reply(item.get("content"))
            case "CommandExecution":
                output, exit_code = string(item.get("aggregated_output")), number(item.get("exit_code"))
                command = {"command": item.get("command")}
                has_ended = exit_code not in (None, -1) and item.get("status") != "declined"
                turns = tool_turns(
                    "shell", command, output, failed, exit_code, {"interrupted": not has_ended}
                )
                # No hook reports a command that ends after Codex has stopped waiting for it.
                return self._once(call_id, [turn._replace(job=call_id) for turn in turns])
            case "FileChange":
                return self._once(call_id, _file_changes(mapping(item.get("changes")), failed))
            case "McpToolCall":
                name = f"{string(item.get('server'))}.{string(item.get('tool'))}"
                output = "\n".join(texts(mapping(item.get("result")).get("content")))
                return self._once(call_id, tool_turns(name, mapping(item.get("arguments")), output, failed))
        return []

    def _once(self, call_id: str, turns: list[Turn]) -> list[Turn]:
        self._calls.pop(call_id, None)
        if call_id in self._finished:
            return []
        # A command that is still running is reported again when it ends.
        if call_id and not any(turn.kind == "command" and turn.exit_code is None for turn in turns):
            self._finished.add(call_id)
        return turns

    def unanswered(self) -> list[Turn]:
        return [turn for call in self._calls.values() for turn in _result(call, "")]


def _prompt(content: object) -> list[Turn]:
    return [turn for text in texts(content) for turn in prompt(text)]


def _result(call: Json, result: object) -> list[Turn]:
    name = string(call.get("name")) or ("shell" if "action" in call else "")
    if name == "exec":
        script = string(call.get("input"))
        goals = re.findall(r"(?:create|update)_goal\(\s*\{(.*?)\}\s*\)", script, re.DOTALL)
        has_run = not "".join(texts(result)).startswith("Script failed")
        fields = (
            {key: value for key, _, value in re.findall(_GOAL_FIELD, goal)} for goal in goals if has_run
        )
        return _plan_in_script(script) + [turn for each in fields for turn in _goal_in_call(each)]
    arguments = embedded(call.get("arguments") or call.get("action")) or {"input": call.get("input")}
    output = "\n".join(texts(mapping(result).get("content") or result))
    exit_code, details = None, {}
    if output.startswith("{") and "metadata" in (wrapped := embedded(output)):
        output = string(wrapped.get("output"))
        exit_code = number(mapping(wrapped["metadata"]).get("exit_code"))
    elif header := re.match(_RESULT_HEADER, output):
        code = re.search(r"(?:Exit code:|exited with code) (-?\d{1,10})", header[0])
        output, exit_code = output[header.end() :], int(code[1]) if code else None
        if running := re.search(r"Process running with session ID (\w+)", header[0]):
            details = {"backgroundTaskId": running[1]}
    failed = output.startswith(("apply_patch verification failed", "failed in sandbox", "execution error"))
    if name in ("create_goal", "update_goal"):
        return _goal_in_call(arguments)
    return tool_turns(name, arguments, output, failed, exit_code, details)


def _goal_in(text: str) -> list[Turn]:
    """Codex reminds the model of the goal whenever it goes on by itself."""
    is_reminder = re.match(r"\s*(?:<goal_context>|<codex_internal_context|Continue working toward)", text)
    goal = is_reminder and re.search(r"(?s)<((?:untrusted_)?objective)>(.*?)</\1>", text)
    if not goal:
        return []
    objective = goal[2].strip().replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return [Turn("goal", objective, output="active")]


def _goal_in_call(arguments: Json) -> list[Turn]:
    return [
        Turn("goal", string(arguments.get("objective")), output=string(arguments.get("status")) or "active")
    ]


def _plan_in_script(script: str) -> list[Turn]:
    """All else that a script does is also reported as completed items."""
    plan = script.rpartition("update_plan(")[2] if "update_plan(" in script else ""
    steps = [{"step": step, "status": status} for _, step, status in re.findall(_PLAN_STEP, plan)]
    return tool_turns("update_plan", {"plan": steps}, "") if steps else []


def _file_changes(changes: Json, failed: bool) -> list[Turn]:
    turns = []
    for path, details in changes.items():
        change = mapping(details)
        sign = "-" if change.get("type") == "delete" else "+"
        whole = re.sub(r"(?m)^(?=.)", sign, string(change.get("content")))
        lines = changed_lines(string(change.get("unified_diff"))) or whole
        patch = f"*** Update File: {string(path)}\n{lines}"
        if moved := string(change.get("move_path")):
            patch += f"\n*** Move to: {moved}"
        turns += tool_turns("apply_patch", {"input": patch}, "", failed)
    return turns
