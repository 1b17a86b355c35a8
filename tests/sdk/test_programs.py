"""The Node suites and the examples, each a program of its own."""

import json
import sys

import pytest

from provider import REBOOKING
from validity import check_messages_reply, check_reply

SUPPORT = f"""\
customer: Where is my order?
agent: Which order number is it?
  (order_number: an order is found by its number or by the buyer's email)
customer: It is order A-1182.
call: lookup_order {{"order_number": "A-1182"}}
agent: Your order is packed.
customer: Please rebook it.
agent: Which new date is it?
  (new_date: a rebooking needs a target date)
customer: 15 January 2027
call: rebook_order {REBOOKING}
agent: Your order is rebooked.
"""


@pytest.fixture
def replies_of(run, tmp_path):
    """Runs a Node suite, and returns every reply that it got."""

    def replies_of(suite, **variables):
        kept = tmp_path / "replies.jsonl"
        run("node", "--test", "--test-reporter=spec", suite, REPLIES=str(kept), **variables)
        return [json.loads(line) for line in kept.read_bytes().splitlines()]

    return replies_of


def test_openais_node_sdk(replies_of):
    replies = replies_of("tests/sdk/node.test.mjs")
    assert len(replies) > 40
    for reply in replies:
        check_reply(*reply)


def test_anthropics_typescript_sdk(replies_of, messages_api):
    replies = replies_of("tests/sdk/anthropic.test.mjs", CLARIGATE_URL=messages_api.gateway)
    assert len(replies) > 12
    for reply in replies:
        check_messages_reply(*reply)


@pytest.mark.parametrize(
    "command",
    [(sys.executable, "examples/python/support.py"), ("node", "examples/node/support.mjs")],
    ids=["python", "node"],
)
def test_the_support_example(run, command):
    assert run(*command, MODEL="support") == SUPPORT


def test_the_library_example(run, provider):
    lines = run("target/debug/examples/support", provider.url, "support").splitlines()
    assert [line for line in lines if " asks: " in line] == [
        "front desk asks: Which order number is it?",
        "dispatch asks: Which new date is it?",
    ]
    assert lines[-1] == "rebooked: A-1182 to 2027-01-15"
