"""Checks a reply's bytes against the official Python SDKs' own models, in strict mode."""

import json
import re
from pathlib import Path

import anthropic.types
from openai.types import ErrorObject
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from pydantic import TypeAdapter

ROOT = Path(__file__).resolve().parents[2]
MESSAGE_EVENT = TypeAdapter(anthropic.types.RawMessageStreamEvent)


def check_value(value, model):
    """The models take an absent member for null, where the API wants some to be written out."""
    if "error" in value:
        ErrorObject.model_validate(value["error"], strict=True)
        assert value["error"].keys() >= {"param", "code"}
        return
    model.model_validate(value, strict=True)
    for choice in value["choices"]:
        assert "finish_reason" in choice
        if model is ChatCompletion:
            assert "logprobs" in choice and choice["message"].keys() >= {"content", "refusal"}


def check_reply(content_type, body):
    if content_type.startswith("application/json"):
        check_value(json.loads(body), ChatCompletion)
        return
    assert content_type.startswith("text/event-stream")
    assert body.endswith("\n\n")
    events = [event.removeprefix("data: ") for event in body.split("\n\n")[:-1]]
    chunks = [json.loads(event) for event in events if event != "[DONE]"]
    for chunk in chunks:
        check_value(chunk, ChatCompletionChunk)
    if "error" not in chunks[-1]:
        assert events[-1] == "[DONE]"
        check_across_chunks(chunks)


def check_across_chunks(chunks):
    """What no model can say: one id, and for each choice a role first and one finish last."""
    assert len({chunk["id"] for chunk in chunks}) == 1
    parts = [choice for chunk in chunks for choice in chunk["choices"]]
    for index in {part["index"] for part in parts}:
        own = [part for part in parts if part["index"] == index]
        assert [at for at, part in enumerate(own) if part["delta"].get("role")] == [0]
        assert [at for at, part in enumerate(own) if part["finish_reason"]] == [len(own) - 1]


def check_messages_reply(content_type, body):
    if not content_type.startswith("application/json"):
        assert content_type.startswith("text/event-stream")
        check_message_events(body)
        return
    value = json.loads(body)
    models = {"message": anthropic.types.Message, "error": anthropic.types.ErrorResponse}
    models.get(value.get("type"), anthropic.types.MessageTokensCount).model_validate(
        value, strict=True
    )


def check_message_events(body):
    """Each event is named by its type, and blocks open and close one by one, numbered from 0."""
    assert body.endswith("\n\n")
    order, opened = [], 0
    for text in body.split("\n\n")[:-1]:
        name, data = re.fullmatch("event: (.+)\ndata: (.+)", text).groups()
        event = json.loads(data)
        assert event["type"] == name
        order.append(name.removeprefix("content_"))
        if name == "error":
            anthropic.types.ErrorResponse.model_validate(event, strict=True)
            continue
        MESSAGE_EVENT.validate_python(event, strict=True)
        opened += name == "content_block_start"
        assert event.get("index", opened - 1) == opened - 1
    block = "block_start (block_delta )*"
    whole = f"message_start ({block}block_stop )*(message_delta message_stop|({block})?error)"
    assert re.fullmatch(whole, " ".join(order)), order
