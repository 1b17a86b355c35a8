"""A guardrail for LiteLLM's proxy. Its config names `clarigate.litellm.ClarigateGuardrail`."""

import json
from types import SimpleNamespace
from typing import Any, Literal

from litellm.integrations.custom_guardrail import CustomGuardrail
from litellm.types.guardrails import GuardrailEventHooks
from litellm.types.utils import GenericGuardrailAPIInputs

from . import Gate


class ClarigateGuardrail(CustomGuardrail):
    """Replies with the gate's words in the place of a held call."""

    # LiteLLM would otherwise stream a call to the client first, and show it to us afterwards.
    streaming_buffer_until_moderated = True
    streaming_buffer_release_on_scan = True

    def __init__(
        self, contracts: Any = None, second_look_model: str | None = None, **settings: Any
    ) -> None:
        client = SimpleNamespace(
            chat=SimpleNamespace(completions=SimpleNamespace(create=_complete))
        )
        self.gate = Gate(contracts, client=second_look_model and client, model=second_look_model)
        super().__init__(supported_event_hooks=[GuardrailEventHooks.post_call], **settings)

    async def apply_guardrail(
        self,
        inputs: GenericGuardrailAPIInputs,
        request_data: dict[str, Any],
        input_type: Literal["request", "response"],
        logging_obj: Any = None,
    ) -> GenericGuardrailAPIInputs:
        tools = request_data.get("tools")
        if input_type == "request" or not tools or not (calls := inputs.get("tool_calls")):
            return inputs
        header = request_data["proxy_server_request"]["headers"].get("x-clarigate-context")
        context = json.loads(header) if header else None
        history, reply = _conversation(request_data, calls)
        verdict = await self.gate.acheck([*history, *reply], tools, context)
        if verdict.outcome == "retry":
            # A guardrail cannot call the model again, so the model is taken to insist.
            told = {"role": "user", "content": verdict.text}
            verdict = await self.gate.acheck([*history, *reply, told, *reply], tools, context)
        if not verdict.allowed:
            response = request_data.get("response")
            self.raise_passthrough_exception(verdict.text, request_data, original_response=response)
        return inputs


async def _complete(**request: Any) -> Any:
    from litellm.proxy.proxy_server import llm_router

    assert llm_router, "the config has no model_list"
    return await llm_router.acompletion(**request)


def _conversation(request: dict[str, Any], listed: list[Any]) -> tuple[list[Any], list[Any]]:
    """The request's history, and the calls in the same API. LiteLLM gives them in chat's form."""
    listed = [call if isinstance(call, dict) else call.model_dump() for call in listed]
    route = request["proxy_server_request"]["url"].partition("?")[0]
    prompt = request.get("system") or request.get("instructions")
    system = [{"role": "system", "content": prompt}] if prompt else []
    if route.endswith("/responses"):
        said = request["input"]
        said = [{"role": "user", "content": said}] if isinstance(said, str) else said
        items = [{"type": "function_call", "call_id": c["id"], **c["function"]} for c in listed]
        return [*system, *said], items
    reply: dict[str, Any] = {"role": "assistant", "tool_calls": listed}
    if route.endswith("/messages"):
        functions = [(call["id"], call["function"]) for call in listed]
        blocks = [
            {"type": "tool_use", "id": id, "name": f["name"], "input": f["arguments"]}
            for id, f in functions
        ]
        reply = {"role": "assistant", "content": blocks}
    return [*system, *request["messages"]], [reply]
