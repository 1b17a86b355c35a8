"""Anthropic's Python SDK, unchanged, through the gateway to a native and a chat-only provider."""

import json

import anthropic
import pytest

from messages_provider import COUNTED_TOKENS, THOUGHT
from provider import REBOOKING, tool_names
from validity import ROOT, check_messages_reply

TOOLS = [
    {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
    for tool in (t["function"] for t in json.loads((ROOT / "examples/tools.json").read_bytes()))
]
QUESTION = "Which new date is it?"


def user(content):
    return {"role": "user", "content": content}


def echoed(reply):
    return {"role": "assistant", "content": reply.content}


def texts(reply):
    return [block.text for block in reply.content]


PARTIAL, WHOLE = user("Rebook order A-1182"), user("Rebook order A-1182 for 2027-01-15.")


@pytest.fixture
def client(messages_api):
    """Every reply that it gets is also checked for validity."""
    replies = []

    def keep(response):
        replies.append((response.headers["content-type"], response.read().decode()))

    messages_api.seen.clear()
    http = anthropic.DefaultHttpxClient(event_hooks={"response": [keep]}, trust_env=False)
    options = {"api_key": "sk-test", "max_retries": 0, "http_client": http}
    with anthropic.Anthropic(base_url=messages_api.gateway, **options) as sdk:
        yield sdk
    assert replies
    for reply in replies:
        check_messages_reply(*reply)


@pytest.fixture(params=["create", "stream helper"])
def send(request, client):
    """One turn's message and its `clarigate` object, streamed or not."""

    def send(model, messages, **options):
        options |= {"model": model, "messages": messages, "max_tokens": 2048, "tools": TOOLS}
        if request.param == "create":
            reply = client.messages.create(**options)
            return reply, reply.clarigate
        with client.messages.stream(**options) as stream:
            [report] = [event.clarigate for event in stream if event.type == "message_delta"]
            return stream.get_final_message(), report

    send.streams = request.param != "create"
    return send


def test_ask_answer_deliver_with_the_history_echoed(send, messages_api):
    messages = [PARTIAL]
    reply, report = send("guess", messages, system="Help.")
    assert (texts(reply), reply.stop_reason) == ([QUESTION], "end_turn")
    assert (report["outcome"], report["pending"]["asked_field"]) == ("ask", "new_date")
    assert (len(messages_api.seen), reply.usage.input_tokens) == (2, 20)
    assert reply.usage.output_tokens == 10

    messages += [echoed(reply), user("2027-01-15")]
    reply, report = send("guess", messages, system="Help.")
    [call] = reply.content
    assert (call.name, call.input) == ("rebook_order", json.loads(REBOOKING))
    assert (reply.stop_reason, report["outcome"]) == ("tool_use", "deliver")
    assert len(messages_api.seen) == 3

    result = {"type": "tool_result", "tool_use_id": call.id, "content": "rebooked"}
    reply, report = send("guess", [*messages, echoed(reply), user([result])], system="Help.")
    assert (texts(reply), report["outcome"]) == (["Done."], "pass")


def test_the_second_look_brings_the_question(send, messages_api):
    reply, report = send("guess", [user("Rebook order A-1182 for 2027-03-02.")])
    assert (texts(reply), report["second_look"]) == ([QUESTION], {"outcome": "upheld"})
    assert tool_names(messages_api.seen[-2]) == ["cite"]


def test_echoed_questions_are_counted_until_a_person_takes_over(send):
    messages, outcomes = [PARTIAL], []
    for nonsense in ["qwzx", "zxqw", "xqzw"]:
        reply, report = send("preamble", messages)
        messages += [echoed(reply), user(nonsense)]
        outcomes.append(report["outcome"])
    assert outcomes == ["ask", "ask", "escalate"]


def test_text_before_a_dropped_call_is_seen_only_in_a_stream(send):
    seen_first = "One moment.\n\n" if send.streams else ""
    assert "".join(texts(send("preamble", [PARTIAL])[0])) == seen_first + QUESTION


def test_thinking_keeps_its_signature_or_becomes_an_effort(send, messages_api):
    thinking = {"type": "enabled", "budget_tokens": 1024}
    *thoughts, call = send("guess", [WHOLE], thinking=thinking)[0].content
    assert call.input == json.loads(REBOOKING)
    if messages_api.is_native:
        assert [thought.to_dict() for thought in thoughts] == [THOUGHT]
    else:
        assert (thoughts, messages_api.seen[0]["reasoning_effort"]) == ([], "low")


def test_tokens_are_counted_by_the_provider_or_estimated(client, messages_api):
    def count(*messages):
        counted = client.messages.count_tokens(model="guess", messages=messages, tools=TOOLS)
        return counted.input_tokens

    if messages_api.is_native:
        assert count(PARTIAL) == COUNTED_TOKENS
    else:
        assert 50 < count(PARTIAL) < count(user("Rebook order A-1182. " * 40)) < 1000


def test_a_forced_tool_gets_the_question_as_a_422(send):
    with pytest.raises(anthropic.UnprocessableEntityError) as raised:
        send("guess", [PARTIAL], tool_choice={"type": "any"})
    error = raised.value.body["error"]
    assert (error["code"], error["message"]) == ("clarification_required", QUESTION)
    assert error["clarigate"]["pending"]["asked_field"] == "new_date"


def test_the_providers_error_has_anthropics_shape(send):
    with pytest.raises(anthropic.RateLimitError) as raised:
        send("limited", [WHOLE])
    error = raised.value.body["error"]
    assert (error["type"], error["message"]) == ("rate_limit_error", "Slow down.")


def test_the_gateways_error_has_anthropics_shape(send):
    with pytest.raises(anthropic.BadRequestError) as raised:
        send("guess", [WHOLE], extra_headers={"x-clarigate-task": "fly"})
    error = raised.value.body["error"]
    assert (error["type"], error["code"]) == ("invalid_request_error", "unknown_task")
    assert raised.value.response.headers["x-clarigate-request-id"]


def test_a_stream_that_is_cut_raises_and_holds_no_call(client):
    request = {"model": "cut-late", "messages": [WHOLE], "tools": TOOLS, "max_tokens": 64}
    opened = []
    with pytest.raises(anthropic.APIStatusError) as raised:
        for event in client.messages.create(**request, stream=True):
            if event.type == "content_block_start":
                opened.append(event.content_block.type)
    assert (raised.value.body["error"]["code"], opened) == ("upstream_error", ["text"])


def test_a_thread_goes_on_after_a_question(client):
    thread = client.beta.messages.thread(model="guess", max_tokens=500, tools=TOOLS)
    assert texts(thread.send(PARTIAL))[-1] == QUESTION
    assert thread.send(user("2027-01-15")).content[-1].input == json.loads(REBOOKING)
