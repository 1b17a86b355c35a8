"""The scripted provider behind Anthropic's Messages API, with no chat completions."""

import json

from provider import Provider, answer, pieces, tools_of

COUNTED_TOKENS = 4242
THOUGHT = {"type": "thinking", "thinking": "The order must move.", "signature": "c2lnbmVk"}


def as_chat(request):
    """As much of the request as the scripts read."""
    content = request["messages"][-1]["content"]
    block = {"text": content} if isinstance(content, str) else content[-1]
    role = "tool" if "tool_use_id" in block else "user"
    last = {"role": role, "content": block.get("text") or block["content"]}
    functions = [tool | {"parameters": tool["input_schema"]} for tool in tools_of(request)]
    return {"model": request["model"], "messages": [last], "functions": functions}


def blocks(request, said):
    if "thinking" in request:
        yield THOUGHT
    if said.text:
        yield {"type": "text", "text": said.text}
    for at, (name, arguments) in enumerate(said.calls):
        yield {
            "type": "tool_use",
            "id": f"toolu_{at}",
            "name": name,
            "input": json.loads(arguments),
        }


def opening_and_deltas(block):
    def deltas(kind, member, text):
        return [{"type": f"{kind}_delta", member: piece} for piece in pieces(text)]

    if block["type"] == "text":
        return {"text": ""}, deltas("text", "text", block["text"])
    if block["type"] == "tool_use":
        return {"input": {}}, deltas("input_json", "partial_json", json.dumps(block["input"]))
    signed = {"type": "signature_delta", "signature": block["signature"]}
    thought = deltas("thinking", "thinking", block["thinking"])
    return {"thinking": "", "signature": ""}, [*thought, signed]


def events(message):
    unfinished = {"content": [], "stop_reason": None}
    unfinished["usage"] = message["usage"] | {"output_tokens": 1}
    yield "message_start", {"message": message | unfinished}
    yield "ping", {}
    for index, block in enumerate(message["content"]):
        opening, deltas = opening_and_deltas(block)
        yield "content_block_start", {"index": index, "content_block": block | opening}
        yield from (("content_block_delta", {"index": index, "delta": d}) for d in deltas)
        yield "content_block_stop", {"index": index}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    usage = {"output_tokens": message["usage"]["output_tokens"]}
    yield "message_delta", {"delta": delta, "usage": usage}
    yield "message_stop", {}


class MessagesProvider(Provider):
    def routes(self):
        return {"/v1/messages": self.message, "/v1/messages/count_tokens": self.count_tokens}

    def count_tokens(self, _):
        self.send(200, "application/json", json.dumps({"input_tokens": COUNTED_TOKENS}))

    def message(self, request):
        if request["model"] == "limited":
            error = {"type": "rate_limit_error", "message": "Slow down."}
            return self.send(429, "application/json", json.dumps({"type": "error", "error": error}))
        said = answer(as_chat(request), 0)
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": list(blocks(request, said)),
            "stop_reason": "tool_use" if said.calls else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }
        if not request.get("stream"):
            return self.send(200, "application/json", json.dumps(message))
        lines = [
            f"event: {name}\ndata: {json.dumps({'type': name} | members)}\n\n"
            for name, members in events(message)
        ]
        end = -6 if request["model"].startswith("cut") else None
        return self.send(200, "text/event-stream", "".join(lines[:end]))
