"""LiteLLM, Clarigate and a scripted provider in a row, all on loopback."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
ARGUMENTS = {"order_id": "A-1182", "new_date": "2031-01-05"}
QUESTION = "Which new date would suit you?"


class Provider(BaseHTTPRequestHandler):
    """It has only chat completions, and always makes the same call, whatever was said.

    The model's name adds habits: a preamble, broken arguments, many chunks, no end, or an outage.
    """

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        model = request["model"]
        if self.path != "/v1/chat/completions":
            return self.send(404, "text/plain", "no such route")
        self.server.models.append(model)
        if model == "down":
            return self.send(503, "text/plain", "down")
        arguments = "{" if "broken" in model else json.dumps(ARGUMENTS)
        function = {"name": "rebook_order", "arguments": arguments}
        if model == "looker":
            cited = {"values": [{"field": "new_date", "how": "guessed"}], "question": QUESTION}
            function = {"name": "cite", "arguments": json.dumps(cited)}
        calls = [{"index": 0, "id": "call_1", "type": "function", "function": function}]
        said = {"role": "assistant", "content": "Let me see. " if "chatty" in model else ""}
        head = {"id": "chatcmpl-1", "created": 1, "model": model}
        end = {"index": 0, "finish_reason": "tool_calls"}
        if not request.get("stream"):
            choice = end | {"message": said | {"tool_calls": calls}}
            return self.send(200, "application/json", json.dumps(head | {"choices": [choice]}))
        deltas = [said, {"tool_calls": calls}]
        if "slow" in model:
            opening = calls[0] | {"function": function | {"arguments": ""}}
            parts = re.findall(".{1,5}", arguments)
            pieces = [{"index": 0, "function": {"arguments": part}} for part in parts]
            deltas = [said] * 6 + [{"tool_calls": [part]} for part in [opening, *pieces]]
        choices = [{"index": 0, "delta": delta} for delta in deltas]
        chunks = [head | {"choices": [choice]} for choice in [*choices, end | {"delta": {}}]]
        events = [*map(json.dumps, chunks), "[DONE]"][: -2 if "cut" in model else None]
        return self.send(200, "text/event-stream", *(f"data: {event}\n\n" for event in events))

    def send(self, status, content_type, *pieces):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece.encode())
            time.sleep(0.02)

    def log_message(self, *_):
        pass


@contextmanager
def running(command, folder, env, find_url):
    log = folder / "log"
    with (
        log.open("w") as sink,
        subprocess.Popen(command, cwd=folder, env=env, stdout=sink, stderr=sink) as child,
    ):
        try:
            deadline = time.monotonic() + 180
            while not (url := find_url(log.read_text())):
                assert child.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield url
        finally:
            child.kill()


@pytest.fixture(scope="session")
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.models, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def clarigate(provider, tmp_path_factory):
    command = [ROOT / "target/debug/clarigate", "serve", "--upstream", provider.url]
    command += ["--contracts", ROOT / "config/contracts"]
    command += ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]

    def find_url(log):
        return (found := re.search(r"base_url\W+(http://[\d.:]+)/v1", log)) and found[1]

    with running(command, tmp_path_factory.mktemp("clarigate"), {}, find_url) as url:
        yield url


def documented_headers():
    manual = (ROOT / "docs/providers.md").read_text()
    [block] = re.findall(r"```yaml\n(model_list:.*?)```", manual, re.DOTALL)
    return yaml.safe_load(block)["model_list"][0]["litellm_params"]["extra_headers"]


def documented_guardrails():
    """Only the requests that name it get it, so that one LiteLLM serves all the tests."""
    manual = (ROOT / "docs/library.md").read_text()
    [block] = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    [guardrail] = yaml.safe_load(block)["guardrails"]
    params = guardrail["litellm_params"]
    params |= {"default_on": False, "contracts": str(ROOT / params["contracts"])}
    rule = {"check": "context.role == 'lead'", "say": "Only a lead may.", "on_fail": "deny"}
    ruled = params | {"contracts": [{"task": "rebook_order", "rule": [rule]}]}
    return [guardrail, {"guardrail_name": "ruled", "litellm_params": ruled}]


@pytest.fixture(scope="session")
def litellm(provider, clarigate, tmp_path_factory):
    """Every model goes through Clarigate, and falls back to the provider itself."""

    def model(name, there, url, headers):
        params = {"model": there, "api_base": url, "api_key": "none", "extra_headers": headers}
        return {"model_name": name, "litellm_params": params}

    models = [
        model("openai/*", "openai/*", f"{clarigate}/v1", documented_headers()),
        model("anthropic/*", "anthropic/*", clarigate, documented_headers()),
        model("without-header", "openai/plain", f"{clarigate}/v1", {}),
        model("backup", "custom_openai/backup", provider.url, {}),
        model("direct/*", "custom_openai/*", provider.url, {}),
        model("gpt-5-mini", "custom_openai/looker", provider.url, {}),
    ]
    router = {"default_fallbacks": ["backup"], "num_retries": 0}
    folder = tmp_path_factory.mktemp("litellm")
    config = {
        "model_list": models,
        "router_settings": router,
        "guardrails": documented_guardrails(),
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def find_url(_):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return f"http://127.0.0.1:{port}"

    command = [Path(sys.executable).with_name("litellm"), "--config", "config.yaml"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    # It would otherwise fetch each of these from the internet.
    bundled = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS"]
    bundled += ["BLOG_POSTS", "POLICY_TEMPLATES"]
    env = {f"LITELLM_LOCAL_{name}": "True" for name in bundled}
    env["LITELLM_MASTER_KEY"] = "sk-only-for-this-test"
    with running(command, folder, env, find_url) as url:
        yield url
