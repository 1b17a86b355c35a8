"""The wheel's guardrail, with no Clarigate process between LiteLLM and the provider."""

import pytest

from conftest import QUESTION
from test_fallback import GUESS, PATHS, VAGUE, WHOLE, send

pytestmark = [
    pytest.mark.parametrize("path", PATHS),
    pytest.mark.parametrize("stream", [False, True]),
]


@pytest.fixture
def reply_to(litellm, path, stream):
    def reply_to(words, habit="plain"):
        guarded = {"model": f"direct/{habit}", "guardrails": ["clarigate"]}
        return send(litellm, path, habit, words, stream, guarded)

    return reply_to


@pytest.mark.parametrize("habit", ["plain", "chatty-slow"])
def test_a_guess_becomes_the_question_of_the_second_look(reply_to, habit):
    reply = reply_to(VAGUE, habit)
    assert QUESTION in reply
    assert GUESS not in reply and "call_1" not in reply


@pytest.mark.parametrize("habit", ["plain", "chatty-slow"])
def test_a_good_call_is_delivered(reply_to, habit):
    reply = reply_to(WHOLE, habit)
    assert "call_1" in reply and "held back" not in reply


def test_a_call_that_needs_a_retry_is_held(reply_to):
    reply = reply_to("Rebook order A-1128 for 2031-01-05.")
    assert "held back" in reply and "call_1" not in reply


def test_a_stream_that_is_cut_off_lets_no_guess_out(reply_to):
    assert GUESS not in reply_to(VAGUE, "chatty-cut")


@pytest.mark.parametrize(
    ("context", "expected"),
    [('{"role": "lead"}', "call_1"), ('{"role": "clerk"}', "Only a lead may."), ("{", "error")],
)
def test_a_rule_sees_the_context_header(litellm, path, stream, context, expected):
    guarded = {"model": "direct/plain", "guardrails": ["ruled"]}
    reply = send(litellm, path, "plain", WHOLE, stream, guarded, context)
    assert expected in reply and ("call_1" in reply) == (expected == "call_1")
