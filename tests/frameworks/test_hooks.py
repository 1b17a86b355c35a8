"""The wheel's hooks, with no proxy: a guess becomes a question or a retry, and never runs."""

import asyncio
import json

import agents
import openai
import pydantic_ai
import pytest
from clarigate import Gate
from clarigate.langchain import ClarigateMiddleware
from clarigate.openai_agents import guard
from clarigate.pydantic_ai import ClarigateCapability
from langchain.agents import create_agent
from langchain.agents.middleware import ModelFallbackMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_openai import ChatOpenAI

import scripted
from scripted import ARGUMENTS, DATE, DONE, RESULT, VAGUE

QUESTION = "What new date should I use?"
WHOLE = f"Rebook order A-1182 for {DATE}."
native_only = pytest.mark.parametrize("provider", ["native"], indirect=True)


@pytest.fixture(autouse=True)
def base_url(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{provider.server_port}/v1")
    provider.seen.clear()


@pytest.fixture
def calls(monkeypatch):
    """The model makes these calls in turn, and the last one again. It says what it is told to."""
    calls = [("rebook_order", ARGUMENTS)]

    def answer(request):
        last = (request.get("messages") or request["input"])[-1]
        said = str(last.get("content") or last.get("output"))
        if RESULT in said:
            return DONE, None
        if "just this: " in said:
            return said.partition("just this: ")[2], None
        name, arguments = calls.pop(0) if len(calls) > 1 else calls[0]
        return None, (name, json.dumps(arguments))

    monkeypatch.setattr(scripted, "answer", answer)
    return calls


# Each of these makes a function from the person's next words to the agent's reply.


def langchain(tools, gate, stream, context, instructions):
    middleware = [ClarigateMiddleware(gate, context=lambda own: own)]
    model, history = ChatOpenAI(model="m", streaming=stream), []
    agent = create_agent(model, tools, system_prompt=instructions, middleware=middleware)

    async def say(words):
        state = {"messages": [*history, {"role": "user", "content": words}]}
        run = agent.ainvoke if stream else agent.invoke
        state = run(state, context=context)
        history[:] = (await state if stream else state)["messages"]
        return history[-1].text

    return say


def pydantic(tools, gate, stream, context, instructions):
    capabilities, history = [ClarigateCapability(gate, context=lambda deps: deps)], []
    agent = pydantic_ai.Agent(
        "openai-chat:m", tools=tools, instructions=instructions, capabilities=capabilities
    )

    async def say(words):
        if stream:
            async with agent.run_stream(words, message_history=history, deps=context) as result:
                output = await result.get_output()
        else:
            result = await agent.run(words, message_history=history, deps=context)
            output = result.output
        history[:] = result.all_messages()
        return output

    return say


def agents_sdk(tools, gate, stream, context, instructions):
    model, history = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI()), []
    tools = [agents.function_tool(tool) for tool in tools]
    agent = agents.Agent("Shop", instructions=instructions, model=model, tools=tools)
    guard(agent, gate, context=lambda own: own)

    async def say(words):
        items = [*history, {"role": "user", "content": words}]
        if stream:
            result = agents.Runner.run_streamed(agent, items, context=context)
            async for _ in result.stream_events():
                pass
        else:
            result = await agents.Runner.run(agent, items, context=context)
        history[:] = result.to_input_list()
        return result.final_output

    return say


@pytest.fixture(params=[langchain, pydantic, agents_sdk], ids=lambda make: make.__name__)
def start(request, rebook_order, stream, calls):
    def find_order(email: str) -> str:
        """Find a customer's order."""
        return '{"order_id": "A-1182"}'

    def start(contracts=None, context=None, instructions="Help."):
        tools = [rebook_order, find_order]
        say = request.param(tools, Gate(contracts), stream, context, instructions)
        return lambda words: runner.run(say(words))

    with asyncio.Runner() as runner:
        yield start


@native_only
def test_a_guess_becomes_a_question(start, ran):
    say = start()
    assert (say(VAGUE), ran) == (QUESTION, [])
    assert (say(DATE), ran) == (DONE, [ARGUMENTS])


@native_only
def test_a_slip_becomes_a_retry(start, calls, ran, provider):
    calls.insert(0, ("rebook_order", ARGUMENTS | {"order_id": "A-1128"}))
    assert (start()(WHOLE), ran) == (DONE, [ARGUMENTS])
    assert "Not carried out" in json.dumps(provider.seen[1])


@native_only
def test_a_model_that_insists_gets_one_retry(start, calls, ran):
    calls[:] = [("rebook_order", ARGUMENTS | {"order_id": "A-1128"})]
    assert "held back" in start()(WHOLE) and not ran


@native_only
def test_results_and_instructions_are_evidence(start, calls, ran):
    calls.insert(0, ("find_order", {"email": "jo@shop.test"}))
    say = start(instructions="The customer's email is jo@shop.test.")
    assert (say(f"Rebook my order for {DATE}."), ran) == (DONE, [ARGUMENTS])


@native_only
def test_a_read_back_takes_a_yes(start, ran):
    say = start({"task": "rebook_order", "confirm": True})
    assert "A-1182" in say(WHOLE) and not ran
    assert (say("Yes"), ran) == (DONE, [ARGUMENTS])


@native_only
def test_a_rule_sees_the_runs_context(start, ran):
    rule = {"check": "context.role == 'lead'", "say": "Only a lead may.", "on_fail": "deny"}
    contract = {"task": "rebook_order", "rule": [rule]}
    assert (start(contract, {"role": "clerk"})(WHOLE), ran) == (rule["say"], [])
    assert (start(contract, {"role": "lead"})(WHOLE), ran) == (DONE, [ARGUMENTS])


@native_only
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("responses", [False, True])
def test_langchain_streams_text_and_only_delivered_calls(calls, rebook_order, is_async, responses):
    # A model that other middleware puts in the first one's place is watched too.
    model = ChatOpenAI(model="m", use_responses_api=responses, tags=["shop"])
    swap = ModelFallbackMiddleware(model)
    broken = GenericFakeChatModel(messages=iter([]))
    agent = create_agent(broken, [rebook_order], middleware=[ClarigateMiddleware(), swap])

    def streamed(words):
        state = {"messages": [{"role": "user", "content": words}]}

        async def collect():
            return [part async for part in agent.astream(state, stream_mode="messages")]

        parts = asyncio.run(collect()) if is_async else agent.stream(state, stream_mode="messages")
        parts = [part for part in parts if part[1]["langgraph_node"] == "model"]
        assert all("shop" in about["tags"] for part, about in parts if part.type != "ai")
        return [message for message, _ in parts]

    held = streamed(VAGUE)
    assert "".join(message.text for message in held) == QUESTION
    assert "rebook_order" not in repr([(message.content, message.tool_calls) for message in held])

    chunks = streamed(WHOLE)
    assert "".join(chunk.text for chunk in chunks) == DONE
    pieces = [piece["args"] or "" for chunk in chunks for piece in chunk.tool_call_chunks]
    assert json.loads("".join(pieces)) == ARGUMENTS


@native_only
def test_the_agents_sdk_keeps_its_hooks_and_its_approvals(calls, rebook_order, ran):
    seen = []

    class Own(agents.AgentHooks):
        async def on_llm_end(self, *_):
            seen.append("reply")

        async def on_tool_end(self, *_):
            seen.append("tool")

    async def run(words):
        model = agents.OpenAIResponsesModel("m", openai.AsyncOpenAI())
        tool = agents.function_tool(rebook_order, needs_approval=True)
        agent = guard(agents.Agent("Shop", model=model, tools=[tool], hooks=Own()))
        paused = await agents.Runner.run(agent, words)
        state = await agents.RunState.from_string(agent, paused.to_state().to_string())
        state.approve(state.get_interruptions()[0])
        return (await agents.Runner.run(agent, state)).final_output

    assert (asyncio.run(run(WHOLE)), ran) == (DONE, [ARGUMENTS])
    assert seen == ["reply", "tool", "reply"]
    assert (asyncio.run(run(VAGUE)), ran) == (QUESTION, [ARGUMENTS])
