"""The real binary in front of the scripted provider, both on loopback."""

import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

import openai
import pytest

from messages_provider import MessagesProvider
from provider import Provider
from validity import ROOT, check_reply

BINARY = ROOT / "target/debug/clarigate"


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen = []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def gateway_for(provider, folder):
    """Yields the gateway's base URL."""
    log = folder / "log"
    command = [BINARY, "serve", "--upstream", provider.url]
    command += ["--contracts", ROOT / "config/contracts"]
    command += ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
    with log.open("w") as sink, subprocess.Popen(command, cwd=folder, env={}, stderr=sink) as child:
        try:
            deadline = time.monotonic() + 30
            while not (found := re.search(r"base_url\W+(http://[\d.:]+/v1)", log.read_text())):
                assert child.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield found[1]
        finally:
            child.kill()


@pytest.fixture(scope="session")
def provider():
    with serving(Provider) as server:
        yield server


@pytest.fixture
def seen(provider):
    """The requests that the provider gets during this test."""
    provider.seen.clear()
    return provider.seen


@pytest.fixture(scope="session")
def gateway(provider, tmp_path_factory):
    with gateway_for(provider, tmp_path_factory.mktemp("gateway")) as url:
        yield url


@pytest.fixture(scope="session", params=["native", "translated"])
def messages_api(request, tmp_path_factory):
    """A provider with or without the Messages API. Anthropic's SDKs take its `gateway`."""
    is_native = request.param == "native"
    with (
        serving(MessagesProvider if is_native else Provider) as server,
        gateway_for(server, tmp_path_factory.mktemp("gateway")) as url,
    ):
        server.is_native, server.gateway = is_native, url.removesuffix("/v1")
        yield server


@pytest.fixture
def client(gateway):
    """Every reply that it gets is also checked for validity."""
    replies = []

    def keep(response):
        replies.append((response.headers["content-type"], response.read().decode()))

    http = openai.DefaultHttpxClient(event_hooks={"response": [keep]}, trust_env=False)
    with openai.OpenAI(base_url=gateway, api_key="sk-test", max_retries=0, http_client=http) as sdk:
        yield sdk
    assert replies
    for reply in replies:
        check_reply(*reply)


@pytest.fixture
def run(gateway):
    """Runs a program that talks to the gateway, and returns what it printed."""

    def run(*command, **variables):
        env = {"PATH": os.environ["PATH"], "CLARIGATE_URL": gateway, "OPENAI_API_KEY": "sk-test"}
        ended = subprocess.run(
            command, cwd=ROOT, env=env | variables, capture_output=True, text=True, timeout=90
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    return run
