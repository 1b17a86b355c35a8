"""A stop must not look like an outage to the gateway in front."""

import httpx
import pytest

VAGUE, WHOLE, GUESS = "Rebook order A-1182.", "Rebook order A-1182 for 2031-01-05.", "2031-01-05"
TEXT = {"type": "string"}
SCHEMA = {
    "type": "object",
    "properties": {"order_id": TEXT, "new_date": TEXT},
    "required": ["order_id", "new_date"],
}
FUNCTION = {"name": "rebook_order", "parameters": SCHEMA}
PATHS = ["chat/completions", "responses", "messages"]


def send(url, path, model, words, stream=False, more=None, context="{}"):
    """A request that requires a call. Gives the reply's text."""
    said = [{"role": "user", "content": words}]
    body = {"model": f"openai/{model}", "stream": stream, "tool_choice": "required"}
    if path == "responses":
        body |= {"input": said, "tools": [{"type": "function", **FUNCTION}]}
    elif path == "messages":
        body |= {"model": f"anthropic/{model}", "messages": said, "max_tokens": 99}
        body |= {"tools": [{"name": "rebook_order", "input_schema": SCHEMA}]}
        body |= {"tool_choice": {"type": "any"}}
    else:
        body |= {"messages": said, "tools": [{"type": "function", "function": FUNCTION}]}
    if not model:
        body["model"] = "without-header"
    headers = {"authorization": "Bearer sk-only-for-this-test", "x-clarigate-context": context}
    reply = httpx.post(
        f"{url}/v1/{path}", json=body | (more or {}), headers=headers, timeout=60, trust_env=False
    )
    return reply.text


@pytest.fixture(autouse=True)
def forget(provider):
    provider.models.clear()


@pytest.mark.parametrize("path", PATHS)
def test_the_header_is_needed(litellm, provider, path):
    assert GUESS in send(litellm, path, None, VAGUE)
    assert "backup" in provider.models


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("model", ["plain", "chatty"])
@pytest.mark.parametrize("path", PATHS)
def test_a_stop_reaches_the_client(litellm, provider, path, model, stream):
    reply = send(litellm, path, model, VAGUE, stream)
    assert "backup" not in provider.models and GUESS not in reply
    assert "What new date should I use?" in reply


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", PATHS)
def test_so_does_a_call_that_could_not_be_repaired(litellm, provider, path, stream):
    assert "unfinished JSON" in send(litellm, path, "chatty-broken", WHOLE, stream)
    assert "backup" not in provider.models


@pytest.mark.parametrize("path", PATHS)
def test_a_good_call_is_delivered(litellm, provider, path):
    assert GUESS in send(litellm, path, "plain", WHOLE)
    assert "backup" not in provider.models


def test_an_outage_still_falls_back(litellm, provider):
    assert GUESS in send(litellm, PATHS[0], "down", WHOLE)
    assert "backup" in provider.models
