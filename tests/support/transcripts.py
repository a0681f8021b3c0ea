"""Writes conversations in each agent's own format. Every builder has the same chainable verbs:

Claude().user("Fix the total").edit("cart.py", "a - b", "a + b").run("pytest", "1 passed").write(path)
"""

import json
from datetime import UTC, datetime

START = 1_772_440_000


class Conversation:
    def __init__(self, folder="/home/dev/shop", start=START):
        self.folder = str(folder)
        self.start = start
        self.rows = []

    def add(self, row):
        self.rows.append(row)
        return self

    def text(self):
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in self.rows)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.text().encode(errors="backslashreplace"))
        return path

    def _id(self):
        return f"call_{len(self.rows)}"

    def _timestamp(self):
        return datetime.fromtimestamp(self.start + len(self.rows), UTC).isoformat().replace("+00:00", "Z")


class Claude(Conversation):
    def row(self, role, content, *, usage=None, **fields):
        message = {"role": role, "content": content} | ({"usage": usage} if usage else {})
        return self.add(
            {"type": role, "timestamp": self._timestamp(), "cwd": self.folder, "message": message, **fields}
        )

    def user(self, text, **fields):
        return self.row("user", text, **fields)

    def assistant(self, text, **fields):
        return self.row("assistant", [{"type": "text", "text": text}], **fields)

    def tool(self, name, arguments, output="", *, failed=False, **fields):
        call = self._id()
        self.row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}], **fields)
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        return self.row("user", [result], **fields)

    def run(self, command, output="", exit_code=0):
        output = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, output, failed=bool(exit_code))

    def edit(self, path, old, new, **fields):
        return self.tool(
            "Edit", {"file_path": path, "old_string": old, "new_string": new}, "Updated", **fields
        )

    def todos(self, statuses):
        todos = [{"content": text, "status": status} for text, status in statuses.items()]
        return self.tool("TodoWrite", {"todos": todos}, "Todos have been modified")

    def usage(self, tokens):
        usage = {"input_tokens": 1, "cache_read_input_tokens": tokens - 2, "output_tokens": 1}
        return self.row("assistant", [], usage=usage)

    def compaction(self, summary):
        return self.add({"type": "system", "subtype": "compact_boundary"}).user(
            summary, isCompactSummary=True
        )


class LinkedClaude(Claude):
    """Each row names its parent, as in a real session."""

    parent = None

    def row(self, role, content, **fields):
        links = {"uuid": f"row-{len(self.rows)}", "parentUuid": self.parent}
        self.parent = links["uuid"]
        return super().row(role, content, **links | fields)

    def rewind_to(self, reply):
        content = [{"type": "text", "text": reply}]
        self.parent = next(r["uuid"] for r in self.rows if r.get("message", {}).get("content") == content)
        return self


class BareCodex(Conversation):
    """The first generation: a header, then the model's items as they are."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._begin()
        self._message("user", f"<environment_context><cwd>{self.folder}</cwd></environment_context>")

    def _begin(self):
        self.add({"id": "session", "timestamp": self._timestamp(), "instructions": None})

    def _item(self, item):
        return self.add(item)

    def _message(self, role, text):
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        return self._item({"type": "message", "role": role, "content": [block]})

    def user(self, text):
        return self._message("user", text)

    def assistant(self, text):
        return self._message("assistant", text)

    def tool(self, name, arguments, output=""):
        call = self._id()
        self._item(
            {"type": "function_call", "call_id": call, "name": name, "arguments": json.dumps(arguments)}
        )
        return self._item({"type": "function_call_output", "call_id": call, "output": output})

    def run(self, command, output="", exit_code=0):
        result = json.dumps({"output": output, "metadata": {"exit_code": exit_code}})
        return self.tool("shell", {"command": ["bash", "-lc", command]}, result)

    def edit(self, path, old, new):
        result = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})
        return self.tool("shell", {"command": ["apply_patch", patch(path, old, new)]}, result)

    def todos(self, statuses):
        return self.tool("update_plan", {"plan": _plan(statuses)}, "Plan updated")


class EnvelopedCodex(BareCodex):
    """The second: each row in an envelope, and messages both as items and as events."""

    def envelope(self, kind, payload):
        return self.add({"timestamp": self._timestamp(), "type": kind, "payload": payload})

    def _begin(self):
        self.envelope("session_meta", {"id": "session", "cwd": self.folder})

    def _item(self, item):
        return self.envelope("response_item", item)

    def user(self, text):
        return self._message("user", text).envelope("event_msg", {"type": "user_message", "message": text})

    def assistant(self, text):
        self.envelope("event_msg", {"type": "agent_message", "message": text})
        return self._message("assistant", text)

    def run(self, command, output="", exit_code=0):
        result = f"Exit code: {exit_code}\nWall time: 0.1 seconds\nOutput:\n{output}"
        return self.tool("shell_command", {"command": command}, result)

    def edit(self, path, old, new):
        call = {"call_id": self._id()}
        self._item(
            {"type": "custom_tool_call", "name": "apply_patch", "input": patch(path, old, new), **call}
        )
        return self._item({"type": "custom_tool_call_output", "output": "Success.", **call})

    def usage(self, tokens, window=272_000):
        last = {"input_tokens": tokens - 1, "cached_input_tokens": tokens // 2, "output_tokens": 1}
        info = {"last_token_usage": last, "model_context_window": window}
        return self.envelope("event_msg", {"type": "token_count", "info": info})

    def compaction(self, summary):
        return self.envelope("compacted", {"message": summary, "replacement_history": []})


class Codex(EnvelopedCodex):
    """The third: completed items, beside the scripts through which the model calls its tools."""

    def add(self, row):
        return super().add({"ordinal": len(self.rows), **row})

    def completed(self, kind, **fields):
        item = {"type": kind, "id": f"exec-{len(self.rows)}", **fields}
        return self.envelope("event_msg", {"type": "item_completed", "item": item})

    def _script(self, tool, arguments, kind=None, **fields):
        call = {"call_id": self._id()}
        script = f"text(await tools.{tool}({json.dumps(arguments, ensure_ascii=False)}))"
        self._item({"type": "custom_tool_call", "name": "exec", "input": script, **call})
        if kind:
            self.completed(kind, **fields)
        return self._item({"type": "custom_tool_call_output", "output": "Script completed", **call})

    def user(self, text):
        return self._message("user", text).completed("UserMessage", content=[{"type": "text", "text": text}])

    def assistant(self, text):
        self.completed("AgentMessage", content=[{"type": "Text", "text": text}])
        return self._message("assistant", text)

    def run(self, command, output="", exit_code=0):
        item = {"command": ["/bin/bash", "-lc", command], "exit_code": exit_code, "aggregated_output": output}
        return self._script("exec_command", {"cmd": command}, "CommandExecution", **item)

    def edit(self, path, old, new):
        changes = {path: {"type": "update", "unified_diff": f"@@ -1 +1 @@\n-{old}\n+{new}\n"}}
        return self._script("apply_patch", patch(path, old, new), "FileChange", changes=changes)

    def todos(self, statuses):
        return self._script("update_plan", {"plan": _plan(statuses)})


class OpenCode(Conversation):
    def message(self, role, *parts, **info):
        created = {"created": (self.start + len(self.rows)) * 1000}
        return self.add({"info": {"role": role, "time": created, **info}, "parts": list(parts)})

    def text(self):
        return json.dumps({"info": {"directory": self.folder}, "messages": self.rows}, indent=2)

    def user(self, text):
        return self.message("user", {"type": "text", "text": text})

    def assistant(self, text):
        return self.message("assistant", {"type": "step-start"}, {"type": "text", "text": text})

    def tool(self, name, arguments, output="", **metadata):
        state = {"status": "completed", "input": arguments, "output": output, "metadata": metadata}
        return self.message("assistant", {"type": "tool", "tool": name, "state": state})

    def run(self, command, output="", exit_code=0):
        return self.tool("bash", {"command": command}, output, exit=exit_code)

    def edit(self, path, old, new):
        return self.tool("edit", {"filePath": path, "oldString": old, "newString": new}, "Edit applied")

    def todos(self, statuses):
        return self.tool("todowrite", {"todos": [{"content": c, "status": s} for c, s in statuses.items()]})

    def usage(self, tokens):
        return self.message("assistant", tokens={"input": 1, "output": 1, "cache": {"read": tokens - 2}})

    def compaction(self, summary):
        return self.message("assistant", {"type": "text", "text": summary}, summary=True)


FORMATS = (Claude, BareCodex, EnvelopedCodex, Codex, OpenCode)


def patch(path, old, new):
    return f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"


def _plan(statuses):
    return [{"step": text, "status": status} for text, status in statuses.items()]
