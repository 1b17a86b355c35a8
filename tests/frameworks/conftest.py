"""The real binary in front of each kind of scripted provider, all on loopback."""

import os
import re
import shutil
import subprocess
import threading
import time
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

import scripted

ROOT = Path(__file__).resolve().parents[2]

# Before any framework is imported.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    HF_HUB_OFFLINE="1",
    OPENAI_API_KEY="sk-test",
    NO_PROXY="127.0.0.1",
    no_proxy="127.0.0.1",
)

CONFIRMED = """
task = "rebook_freight"
approved_by = "support lead"
confirm = true
"""

ROUTES = {
    "native": {"/v1/responses": scripted.responses, "/v1/chat/completions": scripted.chat},
    "chat-only": {"/v1/chat/completions": scripted.chat},
}


@pytest.fixture(scope="session", params=ROUTES)
def provider(request):
    with ThreadingHTTPServer(("127.0.0.1", 0), scripted.Provider) as server:
        server.routes, server.seen = ROUTES[request.param], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def gateway(provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    log = folder / "log"
    contracts = shutil.copytree(ROOT / "config/contracts", folder / "contracts")
    (contracts / "rebook_freight.toml").write_text(CONFIRMED)
    command = [ROOT / "target/debug/clarigate", "serve", "--contracts", contracts]
    command += ["--upstream", f"http://127.0.0.1:{provider.server_port}/v1"]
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


@pytest.fixture(autouse=True)
def base_url(gateway, provider, monkeypatch):
    """The one thing that a client is told about the gateway."""
    monkeypatch.setenv("OPENAI_BASE_URL", gateway)
    provider.seen.clear()


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param


@pytest.fixture
def ran():
    return []


@pytest.fixture
def rebook_order(ran):
    def rebook_order(order_id: str, new_date: str) -> str:
        """Move an order to another day.

        Args:
            order_id: The order's id.
            new_date: The day, as YYYY-MM-DD.
        """
        ran.append({"order_id": order_id, "new_date": new_date})
        return scripted.RESULT

    return rebook_order
