"""Agents that must end in a tool call or in JSON, set up by the recipes in docs/agents.md."""

import asyncio

import openai
import pydantic_ai
import pytest
import smolagents
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from scripted import ARGUMENTS, DATE, DONE, QUESTION, RECEIPT, VAGUE

COMPLETE = f"Rebook order A-1182 for {DATE}."


class Receipt(BaseModel):
    order_id: str
    is_rebooked: bool
    summary: str


# Each of these makes a function from the person's next words to the agent's result or question.


def pydantic_agent(model):
    def make(rebook_order, stream, recipe):
        output_type = [Receipt, str] if recipe else Receipt
        history = []

        async def say(words):
            agent = pydantic_ai.Agent(model, tools=[rebook_order], output_type=output_type)
            async with agent:
                if stream:
                    async with agent.run_stream(words, message_history=history) as result:
                        output = await result.get_output()
                else:
                    result = await agent.run(words, message_history=history)
                    output = result.output
            history[:] = result.all_messages()
            return output

        return lambda words: asyncio.run(say(words))

    return make


@tool(return_direct=True)
def clarify(question: str) -> str:
    """Ask the person one question."""
    return question


def langchain_agent(strategy):
    def make(rebook_order, stream, recipe):
        tools = [rebook_order, clarify] if recipe else [rebook_order]
        model = ChatOpenAI(model="m", streaming=stream)
        agent = create_agent(model, tools, response_format=strategy(Receipt))
        history = []

        def say(words):
            if history and history[-1].name == "clarify":
                history[-1].content = words
            else:
                history.append({"role": "user", "content": words})
            state = agent.invoke({"messages": history})
            history[:] = state["messages"]
            return state.get("structured_response") or history[-1].text

        return say

    return make


def smolagent(rebook_order, stream, recipe):
    tools, model = [smolagents.tool(rebook_order)], smolagents.OpenAIModel("m")
    agent = smolagents.ToolCallingAgent(tools, model, stream_outputs=stream, verbosity_level=-1)
    return lambda words: agent.run(words, reset=False)


AGENTS = {
    "pydantic-ai chat": pydantic_agent("openai-chat:gpt-4o"),
    "pydantic-ai responses": pydantic_agent("openai-responses:gpt-4o"),
    "langchain tool": langchain_agent(ToolStrategy),
    "langchain provider": langchain_agent(ProviderStrategy),
    "smolagents": smolagent,
}


def result_of(name):
    return DONE if name == "smolagents" else Receipt(**RECEIPT)


@pytest.mark.parametrize("name", AGENTS)
def test_a_complete_request_needs_no_setting_and_no_extra_call(provider, ran, rebook_order, name):
    say = AGENTS[name](rebook_order, stream=False, recipe=False)
    assert (say(COMPLETE), ran) == (result_of(name), [ARGUMENTS])
    assert len(provider.seen) == 2


@pytest.mark.parametrize("name", AGENTS)
def test_an_incomplete_request_brings_a_question(provider, ran, rebook_order, stream, name):
    say = AGENTS[name](rebook_order, stream, recipe=True)
    assert (say(VAGUE), ran) == (QUESTION, [])
    assert (say(DATE), ran) == (result_of(name), [ARGUMENTS])
    assert bool(provider.seen[-1].get("stream")) == stream


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "smolagents"])
def test_without_the_setting_the_question_is_a_422(ran, rebook_order, name):
    say = AGENTS[name](rebook_order, stream=False, recipe=False)
    with pytest.raises((openai.APIStatusError, pydantic_ai.ModelHTTPError)) as raised:
        say(VAGUE)
    assert (raised.value.status_code, raised.value.body["message"], ran) == (422, QUESTION, [])


@pytest.mark.parametrize("name", AGENTS)
def test_a_read_back_is_released_by_a_yes(ran, rebook_order, name):
    rebook_order.__name__ = "rebook_freight"
    say = AGENTS[name](rebook_order, stream=False, recipe=True)
    assert (say(COMPLETE).startswith("Please confirm"), ran) == (True, [])
    assert (say("yes"), ran) == (result_of(name), [ARGUMENTS])
