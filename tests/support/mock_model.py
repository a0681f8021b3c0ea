"""A scripted model on loopback that speaks the APIs of the agent clients.

Run as a program, it serves one command: `mock_model.py STEPS.json REQUESTS.json COMMAND...`. That way both
can share a network namespace. `{url}` in the command's arguments and environment becomes the mock's address.

A step is `{"say": text}` or `{"tool": name, "input": arguments}`, and may report `"tokens"` of context.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SUMMARY = "The model's own summary, which forgot everything."
_ASKS_FOR_SUMMARY = ("create a detailed summary of the conversation", "CONTEXT CHECKPOINT COMPACTION")


def anthropic(step, tokens, call_id):
    usage = {"input_tokens": tokens, "output_tokens": 5}
    if "tool" in step:
        block = {"type": "tool_use", "id": call_id, "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    stop = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step, tokens, call_id):
    if "tool" in step:
        script = f"text(await tools.{step['tool']}({json.dumps(step['input'])}))"
        item = {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": script}
    else:
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step["say"]}],
        }
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
    ]


def completions(step, tokens, call_id):
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["input"])}
        delta = {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]}
    else:
        delta = {"content": step["say"]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if "tool" in step else "stop"}
    return [
        {"id": call_id, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"id": call_id, "choices": [end], "usage": {"prompt_tokens": tokens, "completion_tokens": 5}},
    ]


def gemini(step, tokens, _):
    call = {"functionCall": {"name": step.get("tool"), "args": step.get("input")}}
    content = {"role": "model", "parts": [call if "tool" in step else {"text": step["say"]}]}
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 5, "totalTokenCount": tokens + 5}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


_APIS = {"/v1/messages": anthropic, "/v1/responses": responses, "/v1/chat/completions": completions}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = gemini if ":streamGenerateContent" in self.path else _APIS.get(self.path.partition("?")[0])
        if api is None:
            return self.send_error(404)
        step = self.server.next_step(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(step, step.get("tokens", 1000), f"call_{os.urandom(6).hex()}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self, steps):
        super().__init__(("127.0.0.1", 0), Handler)
        self.steps = list(steps)
        self.requests = []

    def next_step(self, body):
        """Requests for a title or a summary are asides, which use up no step."""
        conversation = body.get("messages") or body.get("contents") or body["input"]
        has_tools = "input" in body or body.get("tools")
        is_aside = not has_tools or any(ask in json.dumps(conversation[-2:]) for ask in _ASKS_FOR_SUMMARY)
        self.requests.append({"aside": is_aside, "body": body})
        if is_aside:
            return {"say": SUMMARY}
        return self.steps.pop(0) if self.steps else {"say": "Done."}


def main(steps, requests, *command):
    model = MockModel(json.loads(Path(steps).read_text()))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{model.server_port}"
    environment = {name: value.replace("{url}", url) for name, value in os.environ.items()}
    words = [word.replace("{url}", url) for word in command]
    try:
        return subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, timeout=120).returncode
    finally:
        Path(requests).write_text(json.dumps(model.requests))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
