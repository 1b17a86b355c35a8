"""The check, and its second look through the application's own client."""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timezone
from os import PathLike
from typing import Any

from . import _json, _native
from ._verdict import Verdict

Contract = str | PathLike[str] | Mapping[str, Any]

# As in the proxy: its time limit, and the statuses on which a plainer request is worth a try.
LOOK_SECONDS = 15
ABOUT_THE_BODY = {400, 404, 413, 415, 422, 500}

log = logging.getLogger("clarigate")


class Gate:
    """Judges a model's tool calls against the conversation, as the proxy would.

    It holds no conversation, and threads can share it.

    Args:
        contracts: A file or a folder, a contract as a dict or as text, or a list of those. Other
            tools get inferred contracts.
        client: An OpenAI-style client, sync or async, for the second look. Without one, the rules
            decide alone.
        model: The model that takes the second look.
        look_settings: Further members of the second look's request, such as those for zero
            retention. The gate does not see the request that the conversation was sent in.
        wording: A file that rewords the gate's own sentences, like the config's `messages`.

    Raises:
        ContractError: A contract or the wording has a fault.
    """

    def __init__(
        self,
        contracts: Contract | Iterable[Contract] | None = None,
        *,
        client: Any = None,
        model: str | None = None,
        look_settings: Mapping[str, Any] | None = None,
        wording: str | PathLike[str] | None = None,
    ) -> None:
        if isinstance(contracts, str | PathLike | Mapping):
            contracts = [contracts]
        paths, texts = [], []
        for contract in contracts or []:
            if isinstance(contract, Mapping):
                texts.append(_json.dumps("contracts", contract))
            elif isinstance(contract, str) and ("\n" in contract or contract.startswith("{")):
                texts.append(contract)
            else:
                paths.append(contract)
        if (client is None) != (model is None):
            raise ValueError("the second look needs both `client` and `model`")
        self._native = _native.Gate(paths, texts, wording)
        self._model = model
        self._settings = {"extra_body": dict(look_settings)} if look_settings else {}
        self._create: Any = client and client.chat.completions.create
        self._is_async = bool(client) and inspect.iscoroutinefunction(inspect.unwrap(self._create))

    def check(
        self,
        messages: Iterable[Any],
        tools: Iterable[Any],
        context: Any = None,
        *,
        now: datetime | None = None,
    ) -> Verdict:
        """The verdict on the calls of the last message.

        Args:
            messages: The conversation, as dicts or the SDKs' own objects. It may be in the form of
                chat completions, Responses, Anthropic's Messages or LangChain.
            tools: Those that the model was offered.
            context: What the application vouches for, such as who is signed in. It is a mapping, a
                dataclass or a Pydantic model.
            now: When the conversation took place, if not now.

        Raises:
            CheckError: The input cannot be read, or the last message has no call.
        """
        if self._is_async:
            raise TypeError("this gate's client is async, so use `await gate.acheck(...)`")
        judge = self._judge(messages, tools, context, now)
        verdict, requests = judge(None)
        if requests:
            reply = ""
            for request in requests:
                try:
                    reply = _json.dumps("reply", self._send(request))
                except Exception as error:
                    if _is_worth_another_try(error):
                        continue
                break
            verdict, _ = judge(reply)
        return Verdict(json.loads(verdict))

    async def acheck(
        self,
        messages: Iterable[Any],
        tools: Iterable[Any],
        context: Any = None,
        *,
        now: datetime | None = None,
    ) -> Verdict:
        """Like `check`, with a client of either kind, and without blocking the event loop."""
        judge = self._judge(messages, tools, context, now)
        verdict, requests = await asyncio.to_thread(judge, None)
        if requests:
            reply = ""
            for request in requests:
                try:
                    sent = await asyncio.to_thread(self._send, request)
                    reply = _json.dumps("reply", await sent if inspect.isawaitable(sent) else sent)
                except Exception as error:
                    if _is_worth_another_try(error):
                        continue
                break
            verdict, _ = await asyncio.to_thread(judge, reply)
        return Verdict(json.loads(verdict))

    def _judge(
        self, messages: object, tools: object, context: object, now: datetime | None
    ) -> Callable[[str | None], tuple[str, list[str]]]:
        """The case is judged by the rules, and again with the second look's reply if one is due."""
        texts = [
            _json.dumps("messages", list(_json.messages(messages))),
            _json.dumps("tools", list(_json.tools(tools))),
            _json.dumps("context", context),
        ]
        if not isinstance(now, datetime | None):
            raise _native.CheckError(f"`now` must be a datetime, not {type(now).__name__}")
        time = (now or datetime.now(timezone.utc)).astimezone(timezone.utc)
        return lambda reply: self._native.check(texts, time, self._model, reply)

    def _send(self, request: str) -> Any:
        return self._create(**json.loads(request), **self._settings, timeout=LOOK_SECONDS)


def _is_worth_another_try(error: Exception) -> bool:
    status = getattr(error, "status_code", None)
    # The error's own message may quote the conversation.
    log.warning("a second look failed: %s, status %s", type(error).__name__, status)
    return status in ABOUT_THE_BODY
