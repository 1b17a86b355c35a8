"""Processes, requests and the one conversation that every deployment must hold."""

import json
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

ROOT = Path(__file__).resolve().parents[2]
BINARY = ROOT / "target/debug/clarigate"
PROVIDER = "127.0.0.1:8790"


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert ended.returncode == 0, f"{command}: {ended.stderr}"
    return ended.stdout.strip()


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def eventually(attempt):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(OSError, AssertionError):
            if result := attempt():
                return result
        time.sleep(0.2)
    result = attempt()
    assert result
    return result


def fetch(port, path, body=None, token=""):
    headers = {"content-type": "application/json", "authorization": f"Bearer {token}"}
    data = body and json.dumps(body).encode()
    request = Request(f"http://127.0.0.1:{port}{path}", data, headers)
    with build_opener(ProxyHandler({})).open(request, timeout=30) as reply:
        return reply.read().decode()


def converse(key=""):
    """A guessed date becomes a question, and the answer becomes a call."""
    tools = json.loads((ROOT / "examples/tools.json").read_text())
    messages = [{"role": "user", "content": "Rebook order A-1182."}]

    def turn():
        body = {"model": "scripted", "messages": messages, "tools": tools}
        reply = json.loads(fetch(8787, "/v1/chat/completions", body, key))
        assert "recorded" not in reply["clarigate"]
        return reply["clarigate"]["outcome"], reply["choices"][0]["message"]

    outcome, question = turn()
    assert outcome == "ask" and not question.get("tool_calls")
    messages += [question, {"role": "user", "content": "2099-01-15"}]
    outcome, answer = turn()
    assert outcome == "deliver"
    assert "2099-01-15" in answer["tool_calls"][0]["function"]["arguments"]
