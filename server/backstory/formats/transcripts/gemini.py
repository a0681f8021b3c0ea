"""Reads Gemini CLI's chats. A message is written again, whole, each time that one of its calls moves on."""

import re

from backstory.formats.loose_json import mapping, mappings, string, text_in, texts, total
from backstory.formats.transcripts.speakers import behind, typed
from backstory.formats.transcripts.tool_turns import tool_turns
from backstory.formats.transcripts.turns import Reported, Turn, message, prompt
from backstory.model import Json


def is_row(row: Json) -> bool:
    is_message = row.get("type") in ("user", "gemini") and "id" in row and "message" not in row
    return is_message or "projectHash" in row


class Gemini:
    def __init__(self, reported: Reported) -> None:
        self._reported = reported
        self._seen: set[str] = set()

    def turns(self, row: Json) -> list[Turn]:
        self._reported.host = "gemini"
        if "projectHash" in row:
            self._reported.session = string(row.get("sessionId"))
            self._reported.voice = behind("", is_helper=row.get("kind") == "subagent")
            return [turn for each in mappings(row.get("messages")) for turn in self.turns(each)]
        text = "".join(texts(row.get("content")))
        is_new = bool(text) and self._is_new(string(row.get("id")))
        if row.get("type") == "user":
            return self._prompt(text) if is_new else []
        if row.get("type") != "gemini":
            return []
        self._reported.context_tokens = (
            total(row.get("tokens"), "input", "output") or self._reported.context_tokens
        )
        calls = [turn for call in mappings(row.get("toolCalls")) for turn in self._call(call)]
        return (message("assistant", text) if is_new else []) + calls

    def _prompt(self, text: str) -> list[Turn]:
        if folder := re.match(r"(?s)<session_context>.*?Workspace Directories:\**\n\s*- ([^\n]+)", text):
            self._reported.folder = folder[1]
        if text.startswith("<state_snapshot>"):
            self._reported.context_tokens = None
            return message("compaction", text)
        if self._reported.voice != "agent" and typed(text):
            # Only a one-shot run puts the start hook's answer before the prompt.
            self._reported.voice = behind("one-shot" if text.startswith("<hook_context>") else "")
        return prompt(text)

    def _call(self, call: Json) -> list[Turn]:
        status, name = call.get("status"), string(call.get("name"))
        if status not in ("success", "error", "cancelled") or not self._is_new(string(call.get("id"))):
            return []
        if status == "cancelled":
            return [Turn("system", "rejected")]
        responses = (
            mapping(part.get("functionResponse")).get("response") for part in mappings(call.get("result"))
        )
        output = "\n".join(text_in(response, "output", "error") for response in responses)
        return tool_turns(name, mapping(call.get("args")), output, status == "error")

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._seen
        self._seen.add(name)
        return is_new
