"""An agent's conversation as its hooks report it, handled in this process so that the clock is ours."""

import json
import os

from backstory.features.agents.hook import payloads
from backstory.features.agents.hook.conversation import Reply
from backstory.features.agents.hook.respond import respond


def context_in(output):
    """The text that a hook's output hands to the model."""
    if not output.startswith("{"):
        return output
    reply = json.loads(output)
    return reply.get("hookSpecificOutput", {}).get("additionalContext") or next(iter(reply.values()))


def payload(folder, event, session="one", **fields):
    """In Claude Code's shape, which Codex, Copilot and Gemini follow."""
    return {"session_id": session, "cwd": str(folder), "hook_event_name": event, **fields}


class Agent:
    def __init__(self, app, folder, host="claude", session="one", **fields):
        self.app, self.folder, self.host, self.session, self.fields = app, folder, host, session, fields

    def output(self, sent):
        self.app.clock.advance(seconds=1)
        hook = payloads.read(self.host, sent, os.urandom(4).hex())._replace(directory=str(self.folder))
        reply = Reply(hook)
        memory = self.app.open(self.folder, session=hook.conversation, for_agent=True, in_hook=True)
        respond(memory, reply, self.app.tick, self.app.clock())
        output = payloads.reply(hook, reply.text)
        assert len(output.encode()) < 10_000
        return output

    def event(self, event, **fields):
        return context_in(self.output(payload(self.folder, event, self.session, **self.fields | fields)))

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def prompt(self, text):
        return self.event("UserPromptSubmit", prompt=text)

    def tool(self, name, arguments, response="", **fields):
        fields |= {"tool_name": name, "tool_input": arguments, "tool_response": response}
        return self.event("PostToolUse", **{"tool_use_id": os.urandom(4).hex()} | fields)

    def read(self, path, **fields):
        return self.tool("Read", {"file_path": str(self.folder / path)}, **fields)

    def edit(self, path, old, new):
        file = self.folder / path
        file.write_text(file.read_text().replace(old, new))
        return self.tool("Edit", {"file_path": str(file), "old_string": old, "new_string": new})

    def run(self, command, output="", exit_code=0):
        if not exit_code:
            return self.tool("Bash", {"command": command}, {"stdout": output, "stderr": ""})
        error = f"Exit code {exit_code}\n{output}"
        return self.event(
            "PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error
        )

    def stop(self, text="Done."):
        return self.event("Stop", last_assistant_message=text)
