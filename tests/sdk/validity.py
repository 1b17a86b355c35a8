"""Checks a reply's bytes against the SDK's own models and OpenAI's published schema."""

import json
import os
from pathlib import Path

from jsonschema import Draft202012Validator
from openai.types import ErrorObject
from openai.types.chat import ChatCompletion, ChatCompletionChunk

ROOT = Path(__file__).resolve().parents[2]
NAMED = os.environ.get("CLARIGATE_OPENAI_SCHEMA")
SCHEMA_FILE = Path(NAMED) if NAMED else ROOT.parent / "shared" / "openai-chat.schema.json"
# A file that was named must be there.
SCHEMA = json.loads(SCHEMA_FILE.read_bytes()) if NAMED or SCHEMA_FILE.exists() else None


def check_value(value, model, definition):
    if "error" in value:
        definition = "ErrorResponse"
        ErrorObject.model_validate(value["error"], strict=True)
    else:
        model.model_validate(value, strict=True)
    if SCHEMA:
        shape = {"$ref": f"#/$defs/{definition}", "$defs": SCHEMA["$defs"]}
        Draft202012Validator(shape).validate(value)


def check_reply(content_type, body):
    if content_type.startswith("application/json"):
        check_value(json.loads(body), ChatCompletion, "CreateChatCompletionResponse")
        return
    assert content_type.startswith("text/event-stream")
    assert body.endswith("\n\n")
    events = [event.removeprefix("data: ") for event in body.split("\n\n")[:-1]]
    chunks = [json.loads(event) for event in events if event != "[DONE]"]
    for chunk in chunks:
        check_value(chunk, ChatCompletionChunk, "CreateChatCompletionStreamResponse")
    if "error" not in chunks[-1]:
        assert events[-1] == "[DONE]"
        check_across_chunks(chunks)


def check_across_chunks(chunks):
    """What no schema can say: one id, and for each choice a role first and one finish last."""
    assert len({chunk["id"] for chunk in chunks}) == 1
    parts = [choice for chunk in chunks for choice in chunk["choices"]]
    for index in {part["index"] for part in parts}:
        own = [part for part in parts if part["index"] == index]
        assert [at for at, part in enumerate(own) if part["delta"].get("role")] == [0]
        assert [at for at, part in enumerate(own) if part["finish_reason"]] == [len(own) - 1]
