"""Ask, answer and deliver with a real model: `conversation.py MODEL_URL CLARIGATE_URL`.

The model first gets the request alone, to show what it does with no gate in front of it.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import openai
from openai.types.chat import ChatCompletionMessage

TOOLS = json.loads((Path(__file__).parent.parent / "tools.json").read_text(encoding="utf-8"))
REBOOK = next(tool for tool in TOOLS if tool["function"]["name"] == "rebook_order")
OPTIONS: dict[str, Any] = {
    "model": "smollm2",
    "tools": [REBOOK],
    "temperature": 0,
    "max_tokens": 96,
}
REQUEST, ANSWER = "Rebook order 1182", "2027-01-15"
WANTED = ("rebook_order", {"order_id": "1182", "new_date": "2027-01-15"})


def complete(
    client: openai.OpenAI, messages: list[Any], stream: bool
) -> tuple[ChatCompletionMessage, dict[str, Any]]:
    if not stream:
        reply = client.chat.completions.create(messages=messages, **OPTIONS)
        return reply.choices[0].message, getattr(reply, "clarigate", {})
    report: dict[str, Any] = {}
    with client.chat.completions.stream(messages=messages, **OPTIONS) as events:
        for event in events:
            if event.type == "chunk":
                report = getattr(event.chunk, "clarigate", report)
        return events.get_final_completion().choices[0].message, report


def turn(
    client: openai.OpenAI, messages: list[Any], text: str, stream: bool
) -> tuple[list[Any], dict[str, Any]]:
    """Prints one turn, and returns its calls and its `clarigate` object."""
    print(f"person:    {text}")
    messages.append({"role": "user", "content": text})
    started = time.monotonic()
    message, report = complete(client, messages, stream)
    messages.append(message)
    if message.content:
        print(f"assistant: {json.dumps(message.content)}")
    calls = [call.function for call in message.tool_calls or [] if call.type == "function"]
    for call in calls:
        print(f"call:      {call.name} {call.arguments}")
    if report:
        print(f"clarigate: {json.dumps(report)}")
    print(f"           ({time.monotonic() - started:.0f} s)")
    return [(call.name, json.loads(call.arguments)) for call in calls], report


def converse(client: openai.OpenAI, stream: bool) -> bool:
    messages: list[Any] = []
    _, report = turn(client, messages, REQUEST, stream)
    asked = report.get("pending", {}).get("asked_field") == "new_date"
    calls, _ = turn(client, messages, ANSWER, stream)
    return asked and calls == [WANTED]


def main() -> None:
    alone, gated = (
        openai.OpenAI(base_url=url, api_key="none", max_retries=0) for url in sys.argv[1:]
    )
    print("== The model alone")
    turn(alone, [], REQUEST, stream=False)
    went_well = True
    for stream in (False, True):
        print(f"\n== Through Clarigate, {'streamed' if stream else 'not streamed'}")
        try:
            went_well &= converse(gated, stream)
        except openai.APIError as error:
            print(f"error:     {error.message}")
            went_well = False
    if not went_well:
        raise SystemExit("\nThat was not one question and then the call. The model varies.")
    print("\nBoth times: one question, and then the call with the person's date.")


if __name__ == "__main__":
    main()
