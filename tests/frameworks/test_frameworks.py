"""Ask, answer, deliver: the tool runs once, and only after the person has given the date."""

import asyncio
import json
import subprocess
from pathlib import Path

import agents
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from scripted import ARGUMENTS, DATE, DONE, QUESTION, RESULT, VAGUE, tool_names


@pytest.fixture(scope="session")
def loop():
    """The Agents SDK keeps one HTTP client, which is bound to its first event loop."""
    with asyncio.Runner() as runner:
        yield runner


def assert_model_saw_the_conversation(provider):
    history = json.dumps(provider.seen[-1])
    assert [history.count(words) for words in (VAGUE, QUESTION, RESULT)] == [1, 1, 1]


@pytest.mark.parametrize("history", ["input list", "session", "previous_response_id"])
def test_agents_sdk(loop, provider, ran, rebook_order, stream, history):
    agent = agents.Agent("Shop", instructions="Help.", tools=[agents.function_tool(rebook_order)])
    session = agents.SQLiteSession("one") if history == "session" else None

    async def run(said, **options):
        if not stream:
            return await agents.Runner.run(agent, said, session=session, **options)
        result = agents.Runner.run_streamed(agent, said, session=session, **options)
        events = [e.data async for e in result.stream_events() if e.type == "raw_response_event"]
        deltas = [e.delta for e in events if e.type == "response.output_text.delta"]
        assert "".join(deltas) == result.final_output
        return result

    async def converse():
        first = await run(VAGUE)
        assert (first.final_output, ran) == (QUESTION, [])
        assert first.context_wrapper.usage.total_tokens == 30
        if history == "input list":
            return await run([*first.to_input_list(), {"role": "user", "content": DATE}])
        return await run(DATE, previous_response_id=None if session else first.last_response_id)

    assert (loop.run(converse()).final_output, ran) == (DONE, [ARGUMENTS])
    assert_model_saw_the_conversation(provider)


@pytest.mark.parametrize(
    "options",
    [{}, {"use_responses_api": True}, {"use_previous_response_id": True}],
    ids=["chat", "responses", "previous_response_id"],
)
def test_langchain(provider, ran, rebook_order, stream, options):
    agent = create_agent(ChatOpenAI(model="m", **options), [rebook_order], system_prompt="Help.")

    def run(messages):
        if not stream:
            return agent.invoke({"messages": messages})["messages"]
        parts = list(agent.stream({"messages": messages}, stream_mode=["messages", "values"]))
        said = [
            part[0].text for mode, part in parts if mode == "messages" and part[0].type != "tool"
        ]
        messages = parts[-1][1]["messages"]
        assert "".join(said) == messages[-1].text
        return messages

    messages = run([{"role": "user", "content": VAGUE}])
    assert (messages[-1].text, ran) == (QUESTION, [])
    messages = run([*messages, {"role": "user", "content": DATE}])
    assert (messages[-1].text, ran) == (DONE, [ARGUMENTS])
    turns = [request for request in provider.seen if tool_names(request) != ["cite"]]
    assert {bool(request.get("stream")) for request in turns} == {stream}
    assert_model_saw_the_conversation(provider)


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-5"], ids=["plain", "reasoning"])
def test_ai_sdk(provider, stream, model):
    program = Path(__file__).with_name("ai-sdk.mjs")
    command = ["node", program, model, "stream" if stream else "whole", VAGUE, DATE]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 0, ended.stderr
    turns = [json.loads(line) for line in ended.stdout.splitlines()]
    assert turns == [{"text": QUESTION, "ran": []}, {"text": DONE, "ran": [ARGUMENTS]}]
    assert_model_saw_the_conversation(provider)
