"""A provider whose model always rebooks for one date, whether or not anybody gave it."""

import json
import uuid
from http.server import BaseHTTPRequestHandler

VAGUE = "Rebook order A-1182."
DATE = "2031-01-05"
ARGUMENTS = {"order_id": "A-1182", "new_date": DATE}
QUESTION = "Which new date would suit you?"
RESULT = "rebooked-ok"
DONE = "It is rebooked."
RECEIPT = {"order_id": "A-1182", "is_rebooked": True, "summary": DONE}
# The tools with which smolagents, Pydantic AI and LangChain end a run.
LAST_CALLS = {"final_answer": {"answer": DONE}, "final_result": RECEIPT, "Receipt": RECEIPT}


def tool_names(request):
    return [tool.get("function", tool)["name"] for tool in request.get("tools", [])]


def answer(request):
    """The model's text, and its call as a name and arguments."""
    tools = tool_names(request)
    if tools == ["clarify"]:
        return None, ("clarify", json.dumps({"field": "new_date", "question": QUESTION}))
    if tools == ["cite"]:
        claims = [{"field": "new_date", "how": "guessed"}]
        return None, ("cite", json.dumps({"values": claims, "question": QUESTION}))
    if tools and RESULT not in json.dumps(request):
        [task] = [name for name in tools if name.startswith("rebook_")]
        return None, (task, json.dumps(ARGUMENTS))
    if last := next((name for name in tools if name in LAST_CALLS), None):
        return None, (last, json.dumps(LAST_CALLS[last]))
    if shape := request.get("response_format") or request.get("text", {}).get("format"):
        return json.dumps(RECEIPT if "Receipt" in json.dumps(shape) else {"note": DONE}), None
    return DONE, None


def new_id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(request):
    """The whole reply, and its chunks."""
    text, call = answer(request)
    message = {"role": "assistant", "content": text}
    if call:
        opening = {"id": new_id("call"), "type": "function"}
        message["tool_calls"] = [opening | {"function": {"name": call[0], "arguments": call[1]}}]
        parts = [opening | {"function": {"name": call[0], "arguments": ""}}]
        parts += [{"function": {"arguments": half}} for half in halves(call[1])]
        deltas = [{"tool_calls": [part | {"index": 0}]} for part in parts]
    else:
        deltas = [{"content": half} for half in halves(text)]
    head = {"id": new_id("chatcmpl"), "created": 1, "model": request["model"]}
    usage = {"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}}
    end = {"index": 0, "finish_reason": "tool_calls" if call else "stop"}
    choices = [{"index": 0, "delta": delta} for delta in [{"role": "assistant"}, *deltas]]
    chunks = [{"choices": [choice]} for choice in [*choices, end | {"delta": {}}]]
    chunks.append({"choices": []} | usage)
    whole = head | usage | {"object": "chat.completion", "choices": [end | {"message": message}]}
    return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def responses(request):
    """The whole response, and its events. Like a reasoning model's, it starts with reasoning."""
    text, call = answer(request)
    thought = {"id": new_id("rs"), "type": "reasoning", "summary": []}
    item = {"id": new_id("fc" if call else "msg"), "status": "completed"}
    about = {"item_id": item["id"], "output_index": 1}
    if call:
        item |= {"type": "function_call", "call_id": new_id("call")}
        item |= {"name": call[0], "arguments": call[1]}
        blank = {"arguments": ""}
        inner = [("function_call_arguments.delta", {"delta": half}) for half in halves(call[1])]
        inner.append(("function_call_arguments.done", {"arguments": call[1]}))
    else:
        part = {"type": "output_text", "text": text, "annotations": []}
        item |= {"type": "message", "role": "assistant", "content": [part]}
        blank = {"content": []}
        about |= {"content_index": 0, "logprobs": []}
        inner = [("content_part.added", {"part": part | {"text": ""}})]
        inner += [("output_text.delta", {"delta": half}) for half in halves(text)]
        inner += [("output_text.done", {"text": text}), ("content_part.done", {"part": part})]
    whole = {
        "id": new_id("resp"),
        "object": "response",
        "created_at": 1,
        "model": request["model"],
        "status": "completed",
        "output": [thought, item],
        "instructions": request.get("instructions"),
        "tools": request.get("tools", []),
        "tool_choice": request.get("tool_choice", "auto"),
        "parallel_tool_calls": True,
        "usage": {
            "input_tokens": 10,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 5,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 15,
        },
    }
    events = [
        ("created", {"response": whole | {"status": "in_progress", "output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": thought}),
        ("output_item.done", {"output_index": 0, "item": thought}),
        ("output_item.added", {"output_index": 1, "item": item | blank}),
        *[(kind, about | members) for kind, members in inner],
        ("output_item.done", {"output_index": 1, "item": item}),
        ("completed", {"response": whole}),
    ]
    return whole, [
        {"type": f"response.{kind}", "sequence_number": number} | members
        for number, (kind, members) in enumerate(events)
    ]


class Provider(BaseHTTPRequestHandler):
    """Its server has `routes`, from a path to `chat` or `responses`, and a list `seen`."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        route = self.server.routes.get(self.path)
        if not route:
            return self.send(404, "text/plain", "404 page not found")
        self.server.seen.append(request)
        whole, events = route(request)
        if not request.get("stream"):
            return self.send(200, "application/json", json.dumps(whole))
        data = [json.dumps(event) for event in events] + (["[DONE]"] if route is chat else [])
        return self.send(200, "text/event-stream", "".join(f"data: {d}\n\n" for d in data))

    def send(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
