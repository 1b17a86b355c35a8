"""The official SDK's `responses`, with every reply validated against the SDK's own types."""

import json

import openai
import pytest
from pydantic import BaseModel

from scripted import ARGUMENTS, DATE, DONE, QUESTION, RESULT, VAGUE


class Rebooking(BaseModel):
    order_id: str
    new_date: str


class Note(BaseModel):
    note: str


TOOLS = [
    {
        "type": "function",
        "name": "rebook_order",
        "parameters": Rebooking.model_json_schema(),
        "strict": False,
    }
]
PARSED_TOOLS = [openai.pydantic_function_tool(Rebooking, name="rebook_order")]


@pytest.fixture
def client():
    with openai.OpenAI(max_retries=0, _strict_response_validation=True) as sdk:
        yield sdk


def create(client, stream, **request):
    reply = client.responses.create(model="m", stream=stream, **request)
    return list(reply)[-1].response if stream else reply


def parse(client, stream, **request):
    if not stream:
        return client.responses.parse(model="m", **request)
    with client.responses.stream(model="m", **request) as events:
        return events.get_final_response()


def test_create(client, stream):
    history = [{"role": "user", "content": VAGUE}]
    question = create(client, stream, input=history, tools=TOOLS)
    assert question.output_text == QUESTION
    assert question.clarigate["pending"]["asked_field"] == "new_date"
    assert [tool.name for tool in question.tools] == ["rebook_order"]
    assert DATE not in question.model_dump_json()

    history += [*question.output, {"role": "user", "content": DATE}]
    reply = create(client, stream, input=history, tools=TOOLS)
    assert reply.clarigate["outcome"] == "deliver"
    assert json.loads(reply.output[-1].arguments) == ARGUMENTS


def test_parse_and_the_stream_helper(client, stream):
    question = parse(client, stream, input=VAGUE, tools=PARSED_TOOLS)
    assert (question.output_text, question.clarigate["outcome"]) == (QUESTION, "ask")

    reply = parse(client, stream, input=DATE, tools=PARSED_TOOLS, previous_response_id=question.id)
    call = reply.output[-1]
    assert call.parsed_arguments == Rebooking(**ARGUMENTS)

    result = {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}
    options = {"tools": PARSED_TOOLS, "previous_response_id": reply.id, "text_format": Note}
    assert parse(client, stream, input=[result], **options).output_parsed == Note(note=DONE)


def test_a_client_that_parses_json_gets_the_question_as_an_error(client, stream):
    with pytest.raises(openai.UnprocessableEntityError) as raised:
        parse(client, stream, input=VAGUE, tools=PARSED_TOOLS, text_format=Note)
    assert (raised.value.code, raised.value.body["message"]) == ("clarification_required", QUESTION)


def test_a_pinned_task_is_asked_about_first(client, stream):
    pinned = {"x-clarigate-task": "rebook_order"}
    question = create(client, stream, input="Rebook my order.", tools=TOOLS, extra_headers=pinned)
    assert question.clarigate["pending"]["asked_field"] == "order_id"
    assert question.output_text.endswith("?")


def test_a_request_with_no_task(client, stream):
    assert parse(client, stream, input="Hello", text_format=Note).output_parsed == Note(note=DONE)


def test_a_stored_response_cannot_be_fetched(client):
    question = create(client, False, input=VAGUE, tools=TOOLS)
    with pytest.raises(openai.NotFoundError, match="held back"):
        client.responses.retrieve(question.id)
