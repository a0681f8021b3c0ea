"""Reads each host's payload as one `Hook`, and gives an answer the shape that the host reads."""

import json
import os
import re
from typing import Any, Literal, NamedTuple

from backstory.formats.loose_json import mapping, mappings, text_in
from backstory.formats.transcripts.tool_calls import ToolUse, tool_use
from backstory.model import Json

HookMoment = Literal["start", "prompt", "before_tool", "after_tool", "stop", "compacting", "compacted", "end"]

# Claude Code and Codex cut what is longer.
REPLY_BYTES = 10_000

# The keys are lower-case event names. No name means one thing to one host and another to the next.
_EVENTS: dict[HookMoment, str] = {
    "start": "sessionstart subagentstart session.created experimental.chat.system.transform",
    "prompt": "userpromptsubmit userpromptsubmitted beforesubmitprompt beforeagent chat.message",
    "before_tool": "pretooluse beforetool beforeshellexecution afteragentthought tool.execute.before",
    "after_tool": "posttooluse posttoolusefailure aftertool afterfileedit tool.execute.after",
    "stop": "stop agentstop afteragent afteragentresponse session.idle",
    "compacting": "precompact precompress experimental.session.compacting",
    "compacted": "session.compacted",
    "end": "sessionend dispose",
}
# The answer to these events reaches the model.
_HEARD = {
    "claude": "sessionstart subagentstart userpromptsubmit pretooluse posttooluse posttoolusefailure"
    " precompact",
    "codex": "sessionstart subagentstart userpromptsubmit pretooluse posttooluse",
    "opencode": "session.created experimental.chat.system.transform chat.message tool.execute.after"
    " experimental.session.compacting session.compacted",
    "copilot": "sessionstart subagentstart posttooluse posttoolusefailure",
    "cursor": "sessionstart posttooluse posttoolusefailure",
    "gemini": "sessionstart beforeagent aftertool",
}
HOST_NAMES = tuple(_HEARD)
_COPILOT_LOG = "events.jsonl"
_NO_RESULT = ("permission_denied", "timeout")
_LAST_MESSAGE = ("last_assistant_message", "prompt_response", "text")


class Hook(NamedTuple):
    host: str
    event: str
    moment: HookMoment
    session: str
    directory: str
    launched_in: str = ""
    """This folder names the session's project, and is its root where nothing else marks one."""
    key: str = ""
    """This tells this run of the hook from any other."""
    via: str = ""
    """This is the host whose configuration ran the hook. Cursor and Copilot also run Claude Code's."""
    subagent: str = ""
    transcript: str = ""
    text: str = ""
    """This is the prompt, or at a stop the agent's last message."""
    tool: ToolUse = ToolUse()
    tokens: int = 0
    window: int = 0
    messages: Any = None
    """This is OpenCode's conversation, which has no file."""
    voice: str = "user"
    """This is who is behind the run. Only a start and a prompt find that out."""
    process: int = 0
    """This is the host's, if a start could find it."""

    @property
    def conversation(self) -> str:
        return f"{self.host}:{self.session[:100]}"

    @property
    def has_readable_transcript(self) -> bool:
        is_copilots = self.host == "copilot" and self.transcript.endswith(_COPILOT_LOG)
        return is_copilots or self.host in ("claude", "codex", "gemini")

    @property
    def is_heard(self) -> bool:
        # Of Copilot's two engines only the CLI's, which keeps this log, passes on a prompt hook's answer.
        if self.host == "copilot" and self.moment == "prompt":
            return self.has_readable_transcript
        return self.event.lower() in _HEARD[self.host].split()


def read(via: str, payload: Json, key: str) -> Hook | None:
    """Returns None for an event that Backstory has no use for."""
    host = _host(via, payload)
    if host == "opencode" and "input" in payload:
        payload = _from_opencode(payload)
    event = text_in(payload, "hook_event_name", "hookEventName") or _unnamed_event(payload)
    moment = next((moment for moment, names in _EVENTS.items() if event.lower() in names.split()), None)
    if moment is None:
        return None
    sizes = mapping(payload.get("context_window")) | payload
    # Copilot gives a subagent a session of its own.
    session = text_in(payload, "parent_agent_id") if host == "copilot" else ""
    session = session or text_in(payload, "conversation_id", "session_id", "sessionId")
    hook = Hook(
        host,
        event,
        "compacted" if moment == "start" and payload.get("source") == "compact" else moment,
        session=session,
        directory=_directory(payload),
        key=key,
        via=via,
        subagent=text_in(payload, "agent_id", "agentName")
        or ("new" if event.lower() == "subagentstart" else ""),
        transcript=text_in(payload, "transcript_path", "transcriptPath") or _copilot_log(host, session),
        text=text_in(
            payload, *(["prompt"] if moment == "prompt" else _LAST_MESSAGE if moment == "stop" else [])
        ),
        tool=_tool(host, event, payload) if moment.endswith("tool") else ToolUse(),
        tokens=_count(sizes.get("context_tokens")),
        window=_count(sizes.get("context_window_size")),
        messages=payload.get("messages"),
    )
    return _attributed(hook) if moment in ("start", "prompt") else hook


def _attributed(hook: Hook) -> Hook:
    """Hosts send their own notices, attached files and other agents' messages through the prompt hook too."""
    if hook.subagent:
        return hook._replace(text="")
    from backstory.features.agents.hook import sender
    from backstory.formats.transcripts.speakers import typed

    process = sender.host_process(hook.host) if hook.moment == "start" else 0
    return hook._replace(
        text=typed(hook.text), voice=sender.voice(hook.host, hook.transcript), process=process
    )


def _copilot_log(host: str, session: str) -> str:
    """Copilot CLI names its transcript in few of its hooks."""
    if host != "copilot" or not os.environ.get("COPILOT_CLI") or not re.fullmatch(r"[\w-]+", session):
        return ""
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return os.path.join(home, "session-state", session, _COPILOT_LOG)


def reply(hook: Hook, text: str) -> str:
    if not text or (hook.host == "claude" and hook.moment == "compacting"):
        return text
    nested = {"hookSpecificOutput": {"hookEventName": hook.event, "additionalContext": text}}
    shapes: dict[str, Json] = {
        "opencode": {"context": text},
        "cursor": {"additional_context": text},
        # Copilot's two engines each read one of these.
        "copilot": {"additionalContext": text, **nested},
    }
    return json.dumps(shapes.get(hook.host, nested), ensure_ascii=False)


def room(hook: Hook) -> int:
    """Returns how much text fits in a reply, as `agent_text.size` measures it."""
    return (REPLY_BYTES - 200) // (2 if hook.host == "copilot" else 1)


def _host(via: str, payload: Json) -> str:
    if "cursor_version" in payload:
        return "cursor"
    is_claudes = "permission_mode" in payload or ".claude" in text_in(payload, "transcript_path")
    return "copilot" if via == "claude" and "timestamp" in payload and not is_claudes else via


def _directory(payload: Json) -> str:
    roots = payload.get("workspace_roots")
    first_root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    # Cursor spells a Windows root `/c:/work`.
    return text_in(payload, "cwd") or first_root[1 if first_root[2:3] == ":" else 0 :]


def _unnamed_event(payload: Json) -> str:
    """Copilot's camel-case payloads do not name their event."""
    telling_keys = {
        "toolResult": "postToolUse",
        "toolName": "postToolUseFailure" if "error" in payload else "preToolUse",
        "source": "sessionStart",
        "prompt": "userPromptSubmitted",
        "trigger": "preCompact",
        "agentName": "subagentStop" if "stopReason" in payload else "subagentStart",
        "stopReason": "agentStop",
        "reason": "sessionEnd",
    }
    return next((event for key, event in telling_keys.items() if key in payload), "")


def _tool(host: str, event: str, payload: Json) -> ToolUse:
    if event == "afterAgentThought":
        # Cursor's hooks before a command can all block it. This one cannot, and may name the command to come.
        return ToolUse(command="\n".join(re.findall(r"`([^`\n]+)`", text_in(payload, "text"))))
    # Two of Cursor's events are about one tool, whose arguments are the payload.
    implied = {"afterFileEdit": "edit", "beforeShellExecution": "shell"}.get(event)
    arguments = payload if implied else payload.get("tool_input", payload.get("toolArgs"))
    results = (payload.get(key) for key in ("tool_response", "tool_result", "toolResult", "tool_output"))
    use = tool_use(
        implied or text_in(payload, "tool_name", "toolName"),
        arguments,
        next(filter(None, results), ""),
        text_in(payload, "error", "error_message"),
        assume_success=host not in ("codex", "opencode"),
    )
    if use.command and (payload.get("is_interrupt") or payload.get("failure_type") in _NO_RESULT):
        use = use._replace(exit_code=None, output="")
    if host == "cursor" and not implied and use.changes and use.changes[0].action != "delete":
        # `afterFileEdit` has the change itself, but only this event's answer is heard.
        use = ToolUse(read=use.changes[0].path)
    return use._replace(id=text_in(payload, "tool_use_id"))


def _from_opencode(payload: Json) -> Json:
    """The plugin sends the two arguments of one of OpenCode's hooks, and what it has seen of the session."""
    given, output = mapping(payload["input"]), mapping(payload.get("output"))
    properties = mapping(given.get("properties"))
    info = mapping(properties.get("info"))
    session = text_in(given, "sessionID") or text_in(properties, "sessionID")
    parent = text_in(payload, "parent") or text_in(info, "parentID")
    tokens = mapping(payload.get("tokens"))
    counts = (tokens.get("input"), tokens.get("output"), *mapping(tokens.get("cache")).values())
    typed = [part for part in mappings(output.get("parts")) if not part.get("synthetic")]
    prompt = "\n".join(filter(None, (text_in(part, "text") for part in typed)))
    # `opencode run` wraps its argument in quotes.
    if prompt.startswith('"') and prompt.endswith('"') and '"' not in prompt[1:-1].replace('\\"', ""):
        prompt = prompt[1:-1].replace('\\"', '"')
    return {
        "hook_event_name": text_in(given, "type") or _opencode_hook(given, output),
        "session_id": parent or session,
        "agent_id": session if parent else "",
        "cwd": text_in(payload, "directory") or text_in(info, "directory"),
        "prompt": prompt,
        "text": payload.get("answer"),
        "tool_name": given.get("tool"),
        "tool_use_id": given.get("callID"),
        "tool_input": given.get("args", output.get("args")),
        "tool_response": output,
        "context_tokens": sum(map(_count, counts)),
        "context_window_size": payload.get("window"),
        "messages": payload.get("messages"),
    }


def _opencode_hook(given: Json, output: Json) -> str:
    if "tool" in given:
        return "tool.execute.after" if "args" in given else "tool.execute.before"
    telling_keys = {
        "parts": "chat.message",
        "system": "experimental.chat.system.transform",
        "context": "experimental.session.compacting",
    }
    return next((name for key, name in telling_keys.items() if key in output), "")


def _count(value: Any) -> int:
    return value if isinstance(value, int) and value > 0 else 0
