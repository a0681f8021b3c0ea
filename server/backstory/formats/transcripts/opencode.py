"""Reads OpenCode's messages, as `opencode export` and its plugin client give them."""

from backstory.formats.loose_json import mapping, mappings, number, string, total
from backstory.formats.transcripts.tool_turns import tool_turns
from backstory.formats.transcripts.turns import Reported, Turn, TurnKind, message, prompt
from backstory.model import Json


def turns(row: Json, reported: Reported) -> list[Turn]:
    info = mapping(row.get("info"))
    speaker: TurnKind = "user" if info.get("role") == "user" else "assistant"
    usage = mapping(info.get("tokens"))
    # Input leaves out what was read from the cache.
    tokens = total(usage, "input", "output", "reasoning") + total(usage.get("cache"), "read", "write")
    reported.context_tokens = tokens or reported.context_tokens
    reported.folder = reported.folder or string(mapping(info.get("path")).get("cwd"))
    reported.host, reported.session = "opencode", string(info.get("sessionID"))
    if info.get("summary") is True:
        speaker, reported.context_tokens = "compaction", None
    return [turn for part in mappings(row.get("parts")) for turn in _part(part, speaker)]


def _part(part: Json, speaker: TurnKind) -> list[Turn]:
    if part.get("type") == "text":
        text = string(part.get("text"))
        if part.get("synthetic") or part.get("ignored"):
            return message("system", text)
        return prompt(text) if speaker == "user" else message(speaker, text)
    if part.get("type") == "patch" and isinstance(part.get("files"), list):
        return [Turn("edit", path=path) for path in map(string, part["files"]) if path]
    if part.get("type") != "tool":
        return []
    state = mapping(part.get("state"))
    return tool_turns(
        string(part.get("tool")),
        mapping(state.get("input")),
        string(state.get("error")) or string(state.get("output")),
        state.get("status") == "error",
        number(mapping(state.get("metadata")).get("exit")),
        {
            "interrupted": state.get("status") in ("pending", "running")
            or mapping(state.get("metadata")).get("exit", 0) is None
        },
    )
