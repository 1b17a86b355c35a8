"""A scripted provider, the real binary, and each program in front of it, all on loopback."""

import os
import re
import subprocess
import threading
import time
from http.server import ThreadingHTTPServer
from pathlib import Path

import pytest

import programs
import scripted

ROOT = Path(__file__).resolve().parents[2]
REFUND = """
task = "refund_order"

[[record]]
name = "order"
tool = "get_order"
where = "call.args.order_id == args.order_id"

[[rule]]
check = "args.amount <= order.total"
say = "That is more than the order cost."
on_fail = "deny"
"""


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    """No setting of the machine's may send a program anywhere else."""
    for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), scripted.Provider) as server:
        server.steps, server.seen = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def gateway(provider, tmp_path):
    log = tmp_path / "log"
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/refund.toml").write_text(REFUND)
    command = [ROOT / "target/debug/clarigate", "serve", "--contracts", "contracts"]
    command += ["--upstream", f"http://127.0.0.1:{provider.server_port}/v1"]
    command += ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
    with (
        log.open("w") as sink,
        subprocess.Popen(command, cwd=tmp_path, env={}, stderr=sink) as child,
    ):
        try:
            deadline = time.monotonic() + 30
            while not (found := re.search(r"base_url\W+(http://[\d.:]+)/v1", log.read_text())):
                assert child.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield found[1]
        finally:
            child.kill()


@pytest.fixture(params=[programs.ClaudeCode, programs.Codex])
def program(request, gateway, tmp_path):
    return request.param(gateway, tmp_path)
