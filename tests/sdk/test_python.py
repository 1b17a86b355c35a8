"""The official Python SDK, unchanged, through the gateway."""

import asyncio
import json

import openai
import pydantic
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from provider import REBOOKING, tool_names
from validity import ROOT

TOOLS = json.loads((ROOT / "examples/tools.json").read_bytes())
QUESTION = "Which new date is it?"
FORCED = {"type": "function", "function": {"name": "rebook_order"}}


def user(text):
    return {"role": "user", "content": text}


PARTIAL, WHOLE = user("Rebook order A-1182"), user("Rebook order A-1182 for 2027-01-15.")


class Rebooking(pydantic.BaseModel):
    order_id: str
    new_date: str


class Status(pydantic.BaseModel):
    status: str


@pytest.fixture(params=["create", "stream helper"])
def complete(request, client):
    """One turn's completion and its `clarigate` object, streamed or not."""

    def complete(model, messages, **options):
        options |= {"model": model, "messages": messages}
        if "functions" not in options:
            options.setdefault("tools", TOOLS)
        if request.param == "create":
            reply = client.chat.completions.create(**options)
            return reply, reply.clarigate
        usage = {"include_usage": True}
        with client.chat.completions.stream(**options, stream_options=usage) as stream:
            chunks = [event.chunk for event in stream if event.type == "chunk"]
            reports = [chunk.clarigate for chunk in chunks if hasattr(chunk, "clarigate")]
            return stream.get_final_completion(), reports[-1]

    complete.streams = request.param != "create"
    return complete


def assert_asks(choice, question=QUESTION):
    assert (choice.message.content, choice.finish_reason) == (question, "stop")
    assert not choice.message.tool_calls and not choice.message.function_call


@pytest.mark.parametrize("echo", ["as it came", "model_dump", "to_dict"])
def test_ask_answer_deliver_with_the_history_echoed(complete, seen, echo):
    def echoed(reply):
        message = reply.choices[0].message
        return message if echo == "as it came" else getattr(message, echo)()

    messages = [PARTIAL]
    reply, report = complete("guess", messages)
    assert_asks(reply.choices[0])
    assert (report["outcome"], report["pending"]["asked_field"]) == ("ask", "new_date")
    assert report["response_schema"]["format"] == "date"
    assert (len(seen), reply.usage.total_tokens) == (2, 30)

    messages += [echoed(reply), user("2027-01-15")]
    reply, report = complete("guess", messages)
    [call] = reply.choices[0].message.tool_calls
    assert (call.function.arguments, reply.choices[0].finish_reason) == (REBOOKING, "tool_calls")
    assert (report["outcome"], len(seen)) == ("deliver", 3)

    messages += [echoed(reply), {"role": "tool", "tool_call_id": call.id, "content": "rebooked"}]
    reply, report = complete("guess", messages)
    assert (reply.choices[0].message.content, report["outcome"]) == ("Done.", "pass")


@pytest.mark.parametrize("model", ["guess", "preamble", "ask"])
def test_echoed_questions_are_counted_until_a_person_takes_over(complete, model):
    messages, outcomes = [PARTIAL], []
    for nonsense in ["qwzx", "zxqw", "xqzw"]:
        reply, report = complete(model, messages)
        messages += [reply.choices[0].message, user(nonsense)]
        outcomes.append(report["outcome"])
    assert outcomes == ["ask", "ask", "escalate"]


@pytest.mark.parametrize(
    ("model", "question"),
    [
        ("ask", "Which day suits you?"),
        ("marker", "Which new date suits you?"),
        ("stubborn", "What new date should I use?"),
        ("parallel", QUESTION),
    ],
)
def test_every_kind_of_question_is_an_ordinary_message(complete, model, question):
    assert_asks(complete(model, [PARTIAL])[0].choices[0], question)


@pytest.mark.parametrize(
    ("model", "question", "outcome"),
    [("guess", QUESTION, "upheld"), ("stubborn", "What new date should I use?", "failed")],
)
def test_a_second_look_takes_the_place_of_the_forced_question(
    complete, seen, model, question, outcome
):
    reply, report = complete(model, [user("Rebook order A-1182 for 2027-03-02.")])
    assert_asks(reply.choices[0], question)
    assert report["second_look"] == {"outcome": outcome}
    # The person named another date, so the model has a repair before they are asked.
    assert [tool_names(request) == ["cite"] for request in seen] == [False, True, False]
    assert reply.usage.total_tokens == 45


def test_evidence_points_at_the_persons_words_and_the_reply_can_be_rated(complete, gateway):
    _, report = complete("guess", [WHOLE])
    cited = {e["path"]: WHOLE["content"][e["start"] : e["end"]] for e in report["evidence"]}
    assert cited == json.loads(REBOOKING)
    rating = {"id": report["id"], "rating": "up"}
    http = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(base_url=gateway, api_key="sk-test", http_client=http) as sdk:
        assert sdk.post("/clarigate/feedback", cast_to=object, body=rating) == rating


def test_text_before_a_dropped_call_is_seen_only_in_a_stream(complete):
    seen_first = "One moment.\n\n" if complete.streams else ""
    assert_asks(complete("preamble", [PARTIAL])[0].choices[0], seen_first + QUESTION)


def test_parallel_calls_arrive_together(complete):
    calls = complete("parallel", [WHOLE])[0].choices[0].message.tool_calls
    assert [call.function.name for call in calls] == ["lookup_order", "rebook_order"]


def test_raw_chunks_hold_nothing_of_the_guess(client):
    stream = client.chat.completions.create(
        model="guess", messages=[PARTIAL], tools=TOOLS, stream=True
    )
    chunks, state = list(stream), ChatCompletionStreamState()
    for chunk in chunks:
        assert "2027-" not in chunk.to_json() and chunk.choices and not chunk.usage
        state.handle_chunk(chunk)
    assert_asks(state.get_final_completion().choices[0])
    assert chunks[-1].clarigate["outcome"] == "ask"


def test_the_async_client_streams_a_question(gateway):
    async def ask():
        http = openai.DefaultAsyncHttpxClient(trust_env=False)
        async with (
            openai.AsyncOpenAI(base_url=gateway, api_key="sk-test", http_client=http) as sdk,
            sdk.chat.completions.stream(model="guess", messages=[PARTIAL], tools=TOOLS) as stream,
        ):
            return await stream.get_final_completion()

    assert_asks(asyncio.run(ask()).choices[0])


def test_parse_gives_a_question_and_then_typed_arguments(client):
    tools = [openai.pydantic_function_tool(Rebooking, name="rebook_order")]
    reply = client.chat.completions.parse(model="guess", messages=[PARTIAL], tools=tools)
    assert_asks(reply.choices[0])
    messages = [PARTIAL, reply.choices[0].message, user("2027-01-15")]
    reply = client.chat.completions.parse(model="guess", messages=messages, tools=tools)
    [call] = reply.choices[0].message.tool_calls
    assert call.function.parsed_arguments == Rebooking(order_id="A-1182", new_date="2027-01-15")


def test_parse_with_a_response_format_gets_json_or_a_422(client):
    tools = [openai.pydantic_function_tool(Rebooking, name="rebook_order")]
    options = {"messages": [PARTIAL], "tools": tools, "response_format": Status}
    reply = client.chat.completions.parse(model="json", **options)
    assert reply.choices[0].message.parsed == Status(status="packed")
    with pytest.raises(openai.UnprocessableEntityError) as raised:
        client.chat.completions.parse(model="guess", **options)
    assert raised.value.code == "clarification_required"


@pytest.mark.parametrize("choice", [FORCED, "required"])
def test_a_forced_tool_gets_the_question_as_a_422(complete, choice):
    with pytest.raises(openai.UnprocessableEntityError) as raised:
        complete("guess", [PARTIAL], tool_choice=choice)
    error = raised.value
    assert (error.code, error.body["message"]) == ("clarification_required", QUESTION)
    assert error.body["clarigate"]["pending"]["asked_field"] == "new_date"
    asked = {"role": "assistant", "content": error.body["message"]}
    _, report = complete("guess", [PARTIAL, asked, user("2027-01-15")], tool_choice=choice)
    assert report["outcome"] == "deliver"


def test_a_rejection_is_not_retried(client, seen):
    retrying = client.with_options(max_retries=2)
    with pytest.raises(openai.UnprocessableEntityError) as raised:
        retrying.chat.completions.create(model="broken", messages=[WHOLE], tools=TOOLS)
    assert (raised.value.code, len(seen)) == ("contract_violation", 2)


@pytest.mark.parametrize(
    ("model", "code"), [("cut-late", "upstream_error"), ("broken-late", "contract_violation")]
)
def test_a_stream_that_has_begun_raises_and_holds_no_call(client, model, code):
    stream = client.chat.completions.create(model=model, messages=[WHOLE], tools=TOOLS, stream=True)
    deltas = []
    with pytest.raises(openai.APIError) as raised:
        for chunk in stream:
            deltas.append(chunk.choices[0].delta)
    assert raised.value.code == code
    assert "".join(delta.content or "" for delta in deltas) == "One moment."
    assert not any(delta.tool_calls for delta in deltas)


def test_a_reply_cut_before_anything_was_sent_is_a_502(complete):
    with pytest.raises(openai.InternalServerError) as raised:
        complete("cut", [WHOLE])
    assert (raised.value.status_code, raised.value.code) == (502, "upstream_error")


def test_the_providers_own_error_and_headers_arrive(complete):
    with pytest.raises(openai.RateLimitError) as raised:
        complete("limited", [WHOLE])
    assert raised.value.code == "slow" and raised.value.request_id
    assert raised.value.response.headers["x-ratelimit-remaining-requests"] == "7"


def test_a_loose_schema_is_no_reason_to_refuse_a_request(complete):
    loose = {"type": "function", "function": {"name": "f", "parameters": {"type": 7}}}
    assert_asks(complete("guess", [PARTIAL], tools=[*TOOLS, loose])[0].choices[0])


def test_bad_input_raises_the_sdks_usual_errors(client):
    chain = {f"{n}": {"type": "array", "items": {"$ref": f"#/$defs/{n + 1}"}} for n in range(110)}
    too_deep = {"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": chain | {"110": {}}}
    unusable = [{"type": "function", "function": {"name": "f", "parameters": too_deep}}]
    with pytest.raises(openai.BadRequestError) as raised:
        client.chat.completions.create(model="chat", messages=[WHOLE], tools=unusable)
    assert (raised.value.code, raised.value.param) == ("invalid_tool_schema", "tools")
    with pytest.raises(openai.NotFoundError):
        client.post("/nowhere", cast_to=object, body={})


def test_a_clients_own_clarify_tool_is_called_and_its_result_is_the_answer(complete):
    asking = {"type": "object", "properties": {"prompt": {"type": "string"}}}
    tools = [*TOOLS, {"type": "function", "function": {"name": "clarify", "parameters": asking}}]
    message = complete("guess", [PARTIAL], tools=tools)[0].choices[0].message
    [call] = message.tool_calls
    assert call.function.name == "clarify"
    assert json.loads(call.function.arguments) == {"prompt": QUESTION}
    answer = {"role": "tool", "tool_call_id": call.id, "content": "2027-01-15"}
    reply, _ = complete("guess", [PARTIAL, message, answer], tools=tools)
    assert reply.choices[0].message.tool_calls[0].function.arguments == REBOOKING


def test_legacy_functions_are_governed_in_their_own_form(complete):
    functions = [tool["function"] for tool in TOOLS]
    [asked] = complete("guess", [PARTIAL], functions=functions)[0].choices
    assert_asks(asked)
    messages = [PARTIAL, asked.message, user("2027-01-15")]
    [called] = complete("guess", messages, functions=functions)[0].choices
    assert called.message.function_call.arguments == REBOOKING
    assert (called.finish_reason, called.message.tool_calls) == ("function_call", None)


def test_each_of_several_choices_is_judged(complete):
    reply, report = complete("mixed", [PARTIAL], n=3)
    assert (reply.choices[0].message.content, report["outcome"]) == ("Gladly.", "ask")
    assert len(reply.choices) == 3
    for choice in reply.choices[1:]:
        assert_asks(choice, "What new date should I use?")
    reply, _ = complete("guess", [WHOLE], n=2)
    assert [c.message.tool_calls[0].function.arguments for c in reply.choices] == [REBOOKING] * 2


def test_chat_without_tools_is_untouched(client, seen):
    reply = client.chat.completions.create(model="chat", messages=[PARTIAL])
    assert reply.choices[0].message.content == "Shipping is free. ✓"
    assert not hasattr(reply, "clarigate")
    assert seen == [{"model": "chat", "messages": [PARTIAL]}]
