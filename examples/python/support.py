"""A support conversation with the official SDK. Only the base URL points at Clarigate."""

import json
import os
from pathlib import Path
from typing import Any

from openai import OpenAI

TOOLS = json.loads((Path(__file__).parent.parent / "tools.json").read_text(encoding="utf-8"))
CUSTOMER = ["Where is my order?", "It is order A-1182.", "Please rebook it.", "15 January 2027"]
RESULTS = {"lookup_order": {"status": "packed"}, "rebook_order": {"status": "rebooked"}}
MOST_STEPS = 4


def answer(client: OpenAI, messages: list[Any]) -> None:
    """The usual tool loop: carry out calls until the model has words for the customer."""
    for _ in range(MOST_STEPS):
        reply = client.chat.completions.create(
            model=os.environ["MODEL"], messages=messages, tools=TOOLS
        )
        message = reply.choices[0].message
        messages.append(message)
        if not message.tool_calls:
            print(f"agent: {message.content}")
            # Optional: Clarigate says which field a question is about, and why.
            if pending := getattr(reply, "clarigate", {}).get("pending"):
                print(f"  ({pending['asked_field']}: {pending['why_blocking']})")
            return
        for call in message.tool_calls:
            if call.type == "function":
                print(f"call: {call.function.name} {call.function.arguments}")
                result = json.dumps(RESULTS[call.function.name])
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise SystemExit("the model keeps calling tools")


def main() -> None:
    if "MODEL" not in os.environ:
        raise SystemExit("set MODEL to the model's name")
    client = OpenAI(base_url=os.environ.get("CLARIGATE_URL", "http://127.0.0.1:8787/v1"))
    messages: list[Any] = [{"role": "system", "content": "You are a shop's support agent."}]
    for line in CUSTOMER:
        print(f"customer: {line}")
        messages.append({"role": "user", "content": line})
        answer(client, messages)


if __name__ == "__main__":
    main()
