"""Middleware for LangChain's `create_agent`.

agent = create_agent(model, tools, middleware=[ClarigateMiddleware(gate)])
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables.config import RunnableConfig, merge_configs, var_child_runnable_config
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph.message import push_message

from . import Gate, Verdict

Request = ModelRequest[Any]
Response = ModelResponse[Any]


class ClarigateMiddleware(AgentMiddleware[Any, Any]):
    """Gives the model its retry, or ends the run with the gate's words as the last message.

    Held calls never enter the agent's state or its stream of messages. `context` turns the run's
    context into the gate's.
    """

    def __init__(self, gate: Gate | None = None, context: Callable[[Any], Any] | None = None):
        self.gate, self.context = gate or Gate(), context

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        with _Stream(request).watching() as stream:
            response = handler(request)
        if not (case := self._case(request, response)):
            return stream.release(response)
        verdict = self.gate.check(*case)
        if verdict.outcome == "retry":
            return self.wrap_model_call(_retry(request, response, verdict), handler)
        return stream.release(response) if verdict.allowed else _stop(response, verdict)

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        with _Stream(request).watching() as stream:
            response = await handler(request)
        if not (case := self._case(request, response)):
            return stream.release(response)
        verdict = await self.gate.acheck(*case)
        if verdict.outcome == "retry":
            return await self.awrap_model_call(_retry(request, response, verdict), handler)
        return stream.release(response) if verdict.allowed else _stop(response, verdict)

    def _case(self, request: Request, response: Response) -> tuple[Any, Any, Any] | None:
        tools = [convert_to_openai_tool(tool) for tool in request.tools]
        names = {tool.get("function", tool).get("name") for tool in tools}
        # LangChain runs no other call: it is structured output, or a mistake that it answers.
        calls = [call for call in _reply(response).tool_calls if call["name"] in names]
        if not calls:
            return None
        system = [request.system_message] if request.system_message else []
        context = self.context(request.runtime.context) if self.context else None
        return [*system, *request.messages, AIMessage("", tool_calls=calls)], tools, context


class _Stream(BaseCallbackHandler):
    """Passes a reply's chunks to the stream of messages, but holds them from its first call on."""

    run_inline = True

    def __init__(self, request: Request) -> None:
        # Python 3.10 gives an async node no config, and then the model's chunks reach no stream.
        self.config = var_child_runnable_config.get()
        bound = getattr(request.model, "config", None) or {}
        tags = [*(getattr(request.model, "tags", None) or []), *bound.get("tags", [])]
        tags += (self.config or {}).get("tags", [])
        self.is_needed = bool(self.config and request.tools) and TAG_NOSTREAM not in tags
        self.held: list[Any] = []
        self.metadata: dict[str, Any] = {}

    @contextmanager
    def watching(self) -> Iterator["_Stream"]:
        """Meanwhile, the chunks of whichever model answers come here and not to the stream."""
        with self._configured({"tags": [TAG_NOSTREAM], "callbacks": [self]}):
            yield self

    def on_chat_model_start(self, *_: Any, **run: Any) -> None:
        # Other middleware may try again, and only the last reply is judged.
        self.held.clear()
        tags = [tag for tag in run.get("tags") or [] if tag != TAG_NOSTREAM]
        self.metadata = {**(run.get("metadata") or {}), "tags": tags}

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        if (message := getattr(chunk, "message", None)) is None:
            return
        if self.held or getattr(message, "tool_call_chunks", None):
            self.held.append(message)
        else:
            self._push(message)

    def release(self, response: Response) -> Response:
        for message in self.held:
            self._push(message)
        return response

    def _push(self, message: Any) -> None:
        with self._configured({"metadata": self.metadata}):
            push_message(message, state_key=None)

    @contextmanager
    def _configured(self, more: RunnableConfig) -> Iterator[None]:
        config = merge_configs(self.config, more) if self.is_needed else self.config
        token = var_child_runnable_config.set(config)
        try:
            yield
        finally:
            var_child_runnable_config.reset(token)


def _reply(response: Response) -> AIMessage:
    replies = (message for message in response.result if isinstance(message, AIMessage))
    return next(replies, AIMessage(""))


def _retry(request: Request, response: Response, verdict: Verdict) -> Request:
    reply = _reply(response)
    ids = [call["id"] for call in [*reply.tool_calls, *reply.invalid_tool_calls]]
    results = [ToolMessage(verdict.text, tool_call_id=id, status="error") for id in ids]
    return request.override(messages=[*request.messages, reply, *results])


def _stop(response: Response, verdict: Verdict) -> Response:
    usage, metadata = _reply(response).usage_metadata, {"clarigate": dict(verdict)}
    return ModelResponse(
        [AIMessage(verdict.text, usage_metadata=usage, response_metadata=metadata)]
    )
