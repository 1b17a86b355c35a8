import asyncio
import json
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import anthropic.types
import openai
import pydantic
import pytest
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from clarigate import CheckError, ContractError, Gate

ROOT = Path(__file__).resolve().parents[2]
TOOLS = json.loads((ROOT / "examples/tools.json").read_text())
ARGUMENTS = {"order_id": "A-1182", "new_date": "2031-01-05"}
VAGUE, WHOLE = "Rebook order A-1182.", "Rebook order A-1182 for 5 January 2031."


def user(content):
    return {"role": "user", "content": content}


def calling(name="rebook_order", arguments=ARGUMENTS):
    function = {"name": name, "arguments": json.dumps(arguments)}
    calls = [{"id": "1", "type": "function", "function": function}]
    return {"role": "assistant", "tool_calls": calls}


def completion():
    choice = {"index": 0, "finish_reason": "tool_calls", "message": calling()}
    return ChatCompletion(id="1", created=1, model="m", object="chat.completion", choices=[choice])


def response():
    item = {"type": "function_call", "call_id": "1"} | calling()["tool_calls"][0]["function"]
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    return Response.construct(object="response", output=[thought, item])


def anthropic_message():
    block = {"type": "tool_use", "id": "1", "name": "rebook_order", "input": ARGUMENTS}
    return anthropic.types.Message.construct(role="assistant", content=[block])


REPLIES = {
    "dict": [calling()],
    "message": [completion().choices[0].message],
    "completion": [completion()],
    "response": [response()],
    "items": response().output,
    "anthropic": [anthropic_message()],
    "blocks": [{"role": "assistant", "content": anthropic_message().content}],
}


@pytest.mark.parametrize("form", REPLIES)
def test_the_sdks_own_objects_are_read(form):
    gate = Gate(contracts=ROOT / "config/contracts")
    asked = gate.check([user(VAGUE), *REPLIES[form]], TOOLS)
    assert (asked.outcome, asked.text, asked.calls) == ("ask", "What new date should I use?", [])
    assert not asked and asked.pending["asked_field"] == asked.faults[0]["path"] == "new_date"

    done = gate.check(iter([user(WHOLE), *REPLIES[form]]), tuple(TOOLS))
    assert done and done["outcome"] == "deliver" and not done.text
    assert json.loads(done.calls[0]["arguments"]) == ARGUMENTS
    assert [cited["words"] for cited in done.evidence] == ["A-1182", "5 January 2031"]


def test_it_agrees_with_the_route(served):
    """tests/it/verdict holds the route against the proxy, `eval` and the Rust library."""
    lines = (ROOT / "tests/it/evidence/everyday.jsonl").read_text().splitlines()
    gate, opener = Gate(), build_opener(ProxyHandler({}))
    for case in map(json.loads, lines):
        messages = [*case["messages"], calling(**case["call"])]
        body = json.dumps({"messages": messages, "tools": case["tools"]}).encode()
        routed = json.load(opener.open(f"{served[1]}/clarigate/check", body))
        del routed["id"]
        assert dict(gate.check(messages, case["tools"])) == routed, case["id"]
    assert len(lines) >= 300


def test_contracts_are_files_text_or_dicts(tmp_path):
    text = "task = 'rebook_order'\nconfirm = true\n"
    (tmp_path / "one.toml").write_text(text)
    as_dict = {"task": "rebook_order", "confirm": True}
    for contracts in [tmp_path, str(tmp_path / "one.toml"), text, json.dumps(as_dict), [as_dict]]:
        assert Gate(contracts).check([user(WHOLE), calling()], TOOLS).outcome == "ask"
    for contracts, cause in [
        ([tmp_path, as_dict], "two contracts"),
        (tmp_path / "none", "cannot be read"),
        ({"task": "rebook_order", "confrim": True}, "confirm"),
    ]:
        with pytest.raises(ContractError, match=cause):
            Gate(contracts)


def test_the_wording_and_the_time_can_be_given(tmp_path):
    (tmp_path / "messages.toml").write_text('[en]\nask = "Which {field}, please?"')
    gate = Gate(wording=tmp_path / "messages.toml")
    messages = [user("Rebook order A-1182 for tomorrow."), calling()]
    assert gate.check(messages, TOOLS, now=datetime(2031, 1, 4, 12, tzinfo=timezone.utc))
    assert gate.check([user(VAGUE), calling()], TOOLS).text == "Which new date, please?"


@pytest.mark.parametrize(
    ("messages", "tools", "context", "cause"),
    [
        (VAGUE, TOOLS, None, "`messages` must be a list, not str"),
        ([user(VAGUE)], TOOLS, None, "no tool call"),
        ([VAGUE, calling()], TOOLS, None, "`messages` cannot be read"),
        ([object(), calling()], TOOLS, None, "holds a object"),
        ([user(VAGUE), calling()], None, None, "`tools` must be a list"),
        ([user(VAGUE), calling()], [print], None, "`tools` cannot be written as JSON"),
        ([user(VAGUE), calling()], TOOLS, "me", "`context` must be an object"),
        ([user(VAGUE), calling()], TOOLS, {"limit": float("nan")}, "`context` cannot be written"),
    ],
)
def test_bad_input_is_named(messages, tools, context, cause):
    with pytest.raises(CheckError, match=re.escape(cause)):
        Gate().check(messages, tools, context=context)


def test_context_is_a_mapping_a_dataclass_or_a_model():
    @dataclass
    class Own:
        credit: Decimal

    class Model(pydantic.BaseModel):
        credit: Decimal

    rule = {"check": "context.credit >= 10", "say": "You lack credit.", "on_fail": "deny"}
    gate, messages = Gate({"task": "rebook_order", "rule": [rule]}), [user(WHOLE), calling()]
    for kind in [dict, Own, Model]:
        assert gate.check(messages, TOOLS, context=kind(credit=Decimal("10.50")))
        denial = gate.check(messages, TOOLS, context=kind(credit=Decimal("9.50")))
        assert (denial.outcome, denial.text) == ("deny", rule["say"])
    assert "context" in gate.check(messages, TOOLS).faults[0]["detail"]


def test_half_a_surrogate_pair_is_no_error():
    assert Gate().check([user(f"\ud83d {WHOLE}"), calling()], TOOLS)


def test_other_threads_run_meanwhile():
    """With no forced switches, this thread goes on only if the check lets go of the GIL."""
    messages = [user("Thank you for order B-7. " * 20_000 + WHOLE), calling()]
    verdicts, interval, gate = [], sys.getswitchinterval(), Gate()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=lambda: verdicts.append(gate.check(messages, TOOLS)))
        thread.start()
        was_running = not verdicts
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert was_running and verdicts


CHECKS = {
    "sync": (openai.OpenAI, lambda gate, *case: gate.check(*case)),
    "async": (openai.AsyncOpenAI, lambda gate, *case: asyncio.run(gate.acheck(*case))),
    "sync client, awaited": (openai.OpenAI, lambda gate, *case: asyncio.run(gate.acheck(*case))),
}
SUM = {"how": "computed", "quotes": ["1 January 2031", "4 days"], "sum": "2031-01-01 + 4 days"}
CITED = {"values": [{"field": "new_date", **SUM}]}


@pytest.mark.parametrize("kind", CHECKS)
@pytest.mark.parametrize(
    ("replies", "look"), [([CITED], "cleared"), ([400, CITED], "cleared"), ([503], "failed")]
)
def test_the_second_look(model, caplog, kind, replies, look):
    client, check = CHECKS[kind]
    client, private = client(base_url=model.url, api_key="k", max_retries=0), {"zdr": True}
    gate = Gate(client=client, model="small", look_settings={"provider": private})
    assert check(gate, [user(WHOLE), calling()], TOOLS) and not model.seen

    model.replies[:] = replies
    text = "Order A-1182 was due on 1 January 2031. Rebook it, we are away for 4 days."
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    verdict = check(gate, [user([{"type": "text", "text": text}, picture]), calling()], TOOLS)
    assert (verdict.allowed, verdict["second_look"]["outcome"]) == (look == "cleared", look)
    assert [request["model"] for request in model.seen] == ["small"] * len(replies)
    assert all(request["provider"] == private for request in model.seen)
    assert ("second look failed" in caplog.text) == (replies != [CITED])


def test_a_client_that_cannot_be_used_is_refused_at_once():
    with pytest.raises(ValueError, match="both"):
        Gate(client=openai.OpenAI(api_key="k"))
    with pytest.raises(TypeError, match="acheck"):
        Gate(client=openai.AsyncOpenAI(api_key="k"), model="m").check([calling()], TOOLS)


def test_the_command_has_its_exit_status_and_stops_on_ctrl_c(served):
    command = [sys.executable, "-m", "clarigate"]
    for arguments, status in [(["--version"], 0), (["check", "none"], 1), (["--bad"], 2)]:
        assert subprocess.run(command + arguments, capture_output=True).returncode == status
    served[0].send_signal(signal.SIGINT)
    assert served[0].wait(30) == 0
