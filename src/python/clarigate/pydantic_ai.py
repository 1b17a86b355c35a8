"""A capability for Pydantic AI.

agent = Agent(model, tools=tools, capabilities=[ClarigateCapability(gate)])
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import RunContext, ToolDefinition, ToolFailed
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from . import Gate

RETRY = "clarigate_retry"


@dataclass
class ClarigateCapability(AbstractCapability[Any]):
    """Gives the model its retry, or ends the run with the gate's words as the output.

    So an `output_type` must include `str`. `context` turns the run's `deps` into the gate's.
    """

    gate: Gate = field(default_factory=Gate)
    context: Callable[[Any], Any] | None = None

    async def after_model_request(
        self,
        ctx: RunContext[Any],
        *,
        request_context: ModelRequestContext,
        response: parts.ModelResponse,
    ) -> parts.ModelResponse:
        offered = request_context.model_request_parameters
        tools = [
            {"name": t.name, "description": t.description, "parameters": t.parameters_json_schema}
            for t in offered.function_tools
        ]
        names = {tool.name for tool in offered.function_tools}
        calls = [call for call in response.tool_calls if call.tool_name in names]
        if not calls:
            return response
        messages = [
            *({"role": "system", "content": p.content} for p in offered.instruction_parts or []),
            # In the request's own messages, feedback to the model has become the person's words.
            *(chat for message in ctx.messages for chat in _as_chat(message)),
            _reply("", calls),
        ]
        context = self.context(ctx.deps) if self.context else None
        verdict = await self.gate.acheck(messages, tools, context)
        if verdict.allowed:
            return response
        if verdict.outcome == "retry":
            # An output beside the calls would claim that they were carried out.
            kept = [p for p in response.parts if p in calls or p not in response.tool_calls]
            metadata = {**(response.metadata or {}), RETRY: verdict.text}
            return replace(response, parts=kept, metadata=metadata)
        # With its id, a provider that stores replies would go on from the held call.
        said = [parts.TextPart(verdict.text)]
        return replace(response, parts=said, finish_reason="stop", provider_response_id=None)

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: parts.ToolCallPart, tool_def: ToolDefinition, args: Any
    ) -> Any:
        replies = [message for message in ctx.messages if isinstance(message, parts.ModelResponse)]
        if replies and (feedback := (replies[-1].metadata or {}).get(RETRY)):
            raise ToolFailed(feedback)
        return args


def _reply(text: str | None, calls: Iterable[parts.ToolCallPart]) -> dict[str, Any]:
    listed = [
        {"id": call.tool_call_id, "function": {"name": call.tool_name, "arguments": call.args}}
        for call in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": listed}


def _as_chat(message: parts.ModelMessage) -> Iterator[dict[str, Any]]:
    if isinstance(message, parts.ModelResponse):
        yield _reply(message.text, message.tool_calls)
    for part in message.parts:
        if isinstance(part, parts.SystemPromptPart):
            yield {"role": "system", "content": part.content}
        elif isinstance(part, parts.UserPromptPart):
            items = [part.content] if isinstance(part.content, str) else part.content
            yield {"role": "user", "content": [_as_part(item) for item in items]}
        elif isinstance(part, parts.BaseToolReturnPart):
            result = part.model_response_str()
            yield {"role": "tool", "tool_call_id": part.tool_call_id, "content": result}


def _as_part(item: parts.UserContent) -> dict[str, Any]:
    if isinstance(item, str | parts.TextContent):
        return {"type": "text", "text": item if isinstance(item, str) else item.content}
    if isinstance(item, parts.ImageUrl):
        return {"type": "image_url", "image_url": {"url": item.url}}
    if isinstance(item, parts.BinaryContent) and item.is_image:
        return {"type": "image_url", "image_url": {"url": item.data_uri}}
    # The gate learns that something is attached. A cache marker is nothing.
    return {"type": "text", "text": ""} if isinstance(item, parts.CachePoint) else {"type": "other"}
