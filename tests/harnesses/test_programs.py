"""What a person sees with Claude Code or Codex in front of the gateway."""

import json

from programs import ClaudeCode, Codex
from scripted import DONE, Call, tool_names

QUESTION = "What order id should I use?"
DENIAL = "That is more than the order cost."


def own_requests(provider):
    return [one for one in provider.seen if tool_names(one) in (["cite"], ["clarify"])]


def test_claude_code_asks_through_its_own_tool(gateway, provider, tmp_path):
    program = ClaudeCode(gateway, tmp_path)
    program.answers = ["It is KT-90554."]
    calls = [program.call("cancel_order", order_id=order) for order in ("KT-48213", "KT-90554")]
    provider.steps = [*program.opening, *calls]
    assert program.say("Cancel my order.") == DONE
    assert program.asked == [QUESTION]
    assert program.ran() == [("cancel_order", {"order_id": "KT-90554"})]


def test_codex_asks_in_words(gateway, provider, tmp_path):
    program = Codex(gateway, tmp_path)
    provider.steps = [program.call("cancel_order", order_id="KT-48213")]
    assert (program.say("Cancel my order."), program.ran()) == (QUESTION, [])
    provider.steps = [program.call("cancel_order", order_id="KT-90554")]
    assert program.say("It is KT-90554.") == DONE
    assert program.ran() == [("cancel_order", {"order_id": "KT-90554"})]


def test_a_written_contract_holds_on_an_mcp_tool(program, provider):
    order = {"order_id": "KT-48213"}
    too_much = program.call("refund_order", **order, amount=900)
    provider.steps = [*program.opening, program.call("get_order", **order), too_much, too_much]
    assert program.say("Refund 900 euros on order KT-48213.") == DENIAL
    provider.steps = [program.call("refund_order", **order, amount=40)]
    assert program.say("Then refund 40 euros.") == DONE
    assert program.ran() == [("get_order", order), ("refund_order", order | {"amount": 40})]


def test_a_coding_task_needs_no_question_and_no_look(program, provider):
    provider.steps = [
        program.shell("echo 'print(6 * 7)' > answer.py"),
        program.shell("python3 answer.py > out.txt"),
    ]
    if isinstance(program, ClaudeCode):
        path = str(program.work / "answer.py")
        provider.steps[1:1] = [
            Call("Read", {"file_path": path, "offset": 1, "limit": 200}),
            Call("Edit", {"file_path": path, "old_string": "6 * 7", "new_string": "40 + 2"}),
        ]
    assert program.say("Write a small script, and run it.") == DONE
    assert (program.work / "out.txt").read_text() == "42\n"
    assert not own_requests(provider) and "Not carried out" not in json.dumps(provider.seen)


def test_code_cannot_call_a_task_that_has_a_contract(gateway, provider, tmp_path):
    program = Codex(gateway, tmp_path, hides_tools=True)
    code = 'text(await tools.mcp__shop__refund_order({order_id: "KT-48213", amount: 900}))'
    provider.steps = [Call("exec", code, "functions")]
    assert (program.say("Refund 900 euros on order KT-48213."), program.ran()) == (DONE, [])
    assert "call refund_order directly" in json.dumps(provider.seen[-1])


def test_a_subagent_acts_on_its_brief(gateway, provider, tmp_path):
    program = ClaudeCode(gateway, tmp_path)
    brief = {"description": "Cancel", "prompt": "Cancel order KT-48213."}
    brief |= {"subagent_type": "general-purpose", "run_in_background": False}
    cancel = program.call("cancel_order", order_id="KT-48213")
    provider.steps = [Call("Agent", brief), *program.opening, cancel]
    assert program.say("Have a subagent cancel order KT-48213.") == DONE
    assert program.ran() == [("cancel_order", {"order_id": "KT-48213"})]
