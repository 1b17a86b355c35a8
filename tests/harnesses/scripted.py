"""A provider of the Messages and Responses APIs, whose model follows a list of steps."""

import json
import uuid
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

DONE = "That is done."


class Call(NamedTuple):
    name: str
    arguments: dict | str
    namespace: str | None = None


def new_id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def tool_names(request):
    holders = [request, *(item for item in request.get("input", []) if isinstance(item, dict))]
    return [tool.get("name") for holder in holders for tool in holder.get("tools", [])]


def messages(request, step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": new_id("toolu"), "name": step.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 10, "output_tokens": 5}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": []}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    return [
        {"type": "message_start", "message": head | {"model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(request, step):
    if not isinstance(step, Call):
        part = {"type": "output_text", "text": step, "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [part]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.arguments)}
    if isinstance(step, Call):
        item |= {"call_id": new_id("call"), "name": step.name}
        item |= {"namespace": step.namespace} if step.namespace else {}
    item |= {"id": new_id("item"), "status": "completed"}
    head = {"id": new_id("resp"), "object": "response", "model": request["model"]}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    whole = head | {"status": "completed", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]


class Provider(BaseHTTPRequestHandler):
    """Its server has the `steps` still to come, and the requests that it has `seen`."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        route = {"/v1/messages": messages, "/v1/responses": responses}.get(self.path.split("?")[0])
        if not route:
            return self.send(404, "text/plain", "no such route")
        self.server.seen.append(request)
        tools = tool_names(request)
        # The gate then words its own question.
        if tools in (["cite"], ["clarify"]):
            return self.send(400, "application/json", '{"error": {"message": "scripted"}}')
        step = self.server.steps.pop(0) if tools and self.server.steps else DONE
        events = route(request, step)
        lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
        return self.send(200, "text/event-stream", "".join(lines))

    def send(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
