"""A tool guardrail for the OpenAI Agents SDK.

agent = guard(Agent("Shop", tools=tools), gate)
"""

from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from agents import Agent, AgentHooks, FunctionTool, ModelResponse, RunContextWrapper
from agents.tool_guardrails import ToolGuardrailFunctionOutput as Output
from agents.tool_guardrails import ToolInputGuardrail, ToolInputGuardrailData

from . import Gate, Verdict

Run = RunContextWrapper[Any]
T = TypeVar("T")


def guard(
    agent: Agent[T], gate: Gate | None = None, context: Callable[[T], Any] | None = None
) -> Agent[T]:
    """Puts the guardrail on the agent's function tools and MCP servers, and returns the agent.

    The model is told to mend a held call, or to pass the gate's words on to the person.
    `context` turns the run's context into the gate's.
    """
    agent.hooks = hooks = _Hooks(gate or Gate(), context, agent.hooks or AgentHooks())
    guardrail: ToolInputGuardrail[T] = ToolInputGuardrail(hooks.guardrail, "clarigate")
    agent.tools = [copy(tool) if isinstance(tool, FunctionTool) else tool for tool in agent.tools]
    holders: list[Any] = [tool for tool in agent.tools if isinstance(tool, FunctionTool)]
    for holder in [*holders, *agent.mcp_servers]:
        holder.tool_input_guardrails = [*(holder.tool_input_guardrails or []), guardrail]
    return agent


class _Hooks(AgentHooks[Any]):
    """A guardrail sees one call and no results, so a reply is judged whole as it arrives."""

    def __init__(self, gate: Gate, context: Callable[[Any], Any] | None, own: Any) -> None:
        self.gate, self.context, self.own = gate, context, own
        self.inputs: WeakKeyDictionary[Run, list[Any]] = WeakKeyDictionary()
        self.verdicts: WeakKeyDictionary[Run, dict[str, Verdict]] = WeakKeyDictionary()
        for name in dir(AgentHooks):
            if name.startswith("on_") and name not in vars(_Hooks):
                setattr(self, name, getattr(own, name))

    async def on_llm_start(
        self, context: Run, agent: Agent[Any], system_prompt: str | None, input_items: list[Any]
    ) -> None:
        self.inputs[context] = [{"role": "system", "content": system_prompt or ""}, *input_items]
        await self.own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Run, agent: Agent[Any], response: ModelResponse) -> None:
        calls = [item for item in response.output if item.type == "function_call"]
        history = self.inputs.pop(context)
        self.verdicts[context] = await self.judge(context, agent, history, calls) if calls else {}
        await self.own.on_llm_end(context, agent, response)

    async def judge(
        self, run: Run, agent: Agent[Any], history: list[Any], calls: list[Any]
    ) -> dict[str, Verdict]:
        tools = {
            t.name: {
                "name": t.name,
                "description": t.description,
                "parameters": t.params_json_schema,
            }
            for t in await agent.get_all_tools(run)
            if isinstance(t, FunctionTool)
        }
        # The others are handoffs.
        members = {"type", "call_id", "name", "arguments"}
        calls = [call.model_dump(include=members) for call in calls if call.name in tools]
        if not calls:
            return {}
        context = self.context(run.context) if self.context else None
        verdict = await self.gate.acheck([*history, *calls], tools.values(), context)
        return {call["call_id"]: verdict for call in calls}

    async def guardrail(self, data: ToolInputGuardrailData) -> Output:
        call = data.context
        # A call's context shares its `usage` with the run's.
        runs = [verdicts for run, verdicts in self.verdicts.items() if run.usage is call.usage]
        verdicts = next((verdicts for verdicts in runs if call.tool_call_id in verdicts), None)
        # A run that was resumed after an approval has only its first input left.
        verdicts = verdicts or await self.judge(call, data.agent, call.turn_input, [call.tool_call])
        verdict = verdicts[call.tool_call_id]
        if verdict.allowed:
            return Output.allow(verdict)
        return Output.reject_content(verdict.tool_result, verdict)
