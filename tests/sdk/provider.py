"""A scripted provider. The request's `model` names the script, so every SDK can share it."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

REBOOKING = '{"order_id": "A-1182", "new_date": "2027-01-15"}'
GUESS = ("rebook_order", REBOOKING)
USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


@dataclass
class Answer:
    text: str = ""
    calls: list = field(default_factory=list)


def tools_of(request):
    return request.get("functions") or [t.get("function", t) for t in request.get("tools", [])]


def tool_names(request):
    return [tool["name"] for tool in tools_of(request)]


def question_about(name):
    return f"Which {name.replace('_', ' ')} is it?"


def cite(shown):
    """An honest second look: it owns up to every doubted value, and asks for the first."""
    names = [value["field"] for value in json.loads(shown)["values"]]
    claims = [{"field": name, "how": "guessed"} for name in names]
    arguments = {"values": claims, "question": question_about(names[0])}
    return Answer(calls=[("cite", json.dumps(arguments))])


def clarify(name, question):
    return Answer(calls=[("clarify", json.dumps({"field": name, "question": question}))])


def support(last):
    """Guesses whatever the examples' customer has not said yet."""
    if last["role"] == "tool":
        return Answer(f"Your order is {json.loads(last['content'])['status']}.")
    if "order" in last["content"]:
        return Answer(calls=[("lookup_order", '{"order_number": "A-1182"}')])
    return Answer(calls=[GUESS])


def answer(request, index):
    script, last = request["model"], request["messages"][-1]
    if tool_names(request) == ["cite"] and script != "stubborn":
        return cite(last["content"])
    if tool_names(request) == ["clarify"] and script != "stubborn":
        [name] = tools_of(request)[0]["parameters"]["properties"]["field"]["enum"]
        return clarify(name, question_about(name))
    if script == "support":
        return support(last)
    if last["role"] in ("tool", "function") and "rebooked" in last["content"]:
        return Answer("Done.")
    return {
        "guess": Answer(calls=[GUESS]),
        "stubborn": Answer(calls=[GUESS]),
        "cut": Answer(calls=[GUESS]),
        "cut-late": Answer("One moment.", [GUESS]),
        "preamble": Answer("One moment.", [GUESS]),
        "parallel": Answer(calls=[("lookup_order", '{"order_number": "A-1182"}'), GUESS]),
        "mixed": Answer(calls=[GUESS]) if index else Answer("Gladly."),
        "ask": clarify("new_date", "Which day suits you?"),
        "marker": Answer(
            "---CLARIFICATION---\nquestion: Which new date suits you?\n"
            "schema: rebook_order\n---END CLARIFICATION---"
        ),
        "broken": Answer(calls=[("rebook_order", REBOOKING[:-9])]),
        "broken-late": Answer("One moment.", [("rebook_order", REBOOKING[:-9])]),
        "chat": Answer("Shipping is free. ✓"),
        "json": Answer('{"status": "packed"}'),
    }[script]


def pieces(text):
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def calls_member(calls, legacy):
    functions = [{"name": name, "arguments": arguments} for name, arguments in calls]
    if legacy:
        return {"function_call": functions[0]}
    made = enumerate(functions)
    return {"tool_calls": [{"id": f"call_{i}", "type": "function", "function": f} for i, f in made]}


def finish_reason(said, legacy):
    return ("function_call" if legacy else "tool_calls") if said.calls else "stop"


def whole_choice(index, said, legacy):
    message = {"role": "assistant", "content": said.text or None, "refusal": None}
    message |= calls_member(said.calls, legacy) if said.calls else {}
    reason = finish_reason(said, legacy)
    return {"index": index, "message": message, "logprobs": None, "finish_reason": reason}


def deltas(said, legacy):
    yield {"role": "assistant", "content": ""}
    yield from ({"content": text} for text in pieces(said.text))
    for at, (name, arguments) in enumerate(said.calls):
        opening = {"id": f"call_{at}", "type": "function"}
        parts = [(opening, {"name": name, "arguments": ""})]
        parts += [({}, {"arguments": text}) for text in pieces(arguments)]
        for head, function in parts:
            call = {"index": at, **head, "function": function}
            yield {"function_call": function} if legacy else {"tool_calls": [call]}


def events(request, envelope, answers, legacy):
    chunk = envelope | {"object": "chat.completion.chunk"}
    for index, said in enumerate(answers):
        steps = [(delta, None) for delta in deltas(said, legacy)]
        for delta, reason in [*steps, ({}, finish_reason(said, legacy))]:
            choice = {"index": index, "delta": delta, "finish_reason": reason}
            yield json.dumps(chunk | {"choices": [choice]})
    if request.get("stream_options", {}).get("include_usage"):
        yield json.dumps(chunk | {"choices": [], "usage": USAGE})
    yield "[DONE]"


class Provider(BaseHTTPRequestHandler):
    """Has chat completions only. Its server keeps the requests in `seen`."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        route = self.routes().get(self.path.partition("?")[0])
        if not route:
            return self.send(404, "text/plain", "404 page not found")
        self.server.seen.append(request)
        return route(request)

    def routes(self):
        return {"/v1/chat/completions": self.chat}

    def chat(self, request):
        if request["model"] == "limited":
            error = {"message": "Slow down.", "type": "requests", "param": None, "code": "slow"}
            return self.send(429, "application/json", json.dumps({"error": error}))
        answers = [answer(request, index) for index in range(request.get("n", 1))]
        envelope = {"id": "chatcmpl-1", "created": 1, "model": request["model"]}
        legacy, cuts = "functions" in request, request["model"].startswith("cut")
        if request.get("stream"):
            lines = [f"data: {data}\n\n" for data in events(request, envelope, answers, legacy)]
            # Without its `[DONE]` the text goes out first, however the gateway's reads fall.
            end = -6 if cuts else -1 if request["model"].endswith("-late") else None
            return self.send(200, "text/event-stream", "".join(lines[:end]))
        choices = [whole_choice(index, said, legacy) for index, said in enumerate(answers)]
        whole = envelope | {"object": "chat.completion", "choices": choices, "usage": USAGE}
        return self.send(200, "application/json", json.dumps(whole)[: -120 if cuts else None])

    def send(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("x-ratelimit-remaining-requests", "7")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
