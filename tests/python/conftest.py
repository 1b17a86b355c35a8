"""The wheel's own `clarigate serve`, and a scripted model for the second look."""

import json
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


@pytest.fixture
def served(tmp_path):
    """The process, and its base URL."""
    log = tmp_path / "log"
    command = [Path(sys.executable).with_name("clarigate"), "serve"]
    command += ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]
    with log.open("w") as sink:
        child = subprocess.Popen(command, cwd=tmp_path, env={}, stderr=sink)
    deadline = time.monotonic() + 30
    while child.poll() is None and time.monotonic() < deadline and "/v1" not in log.read_text():
        time.sleep(0.02)
    try:
        yield child, re.findall(r"http://[\d.:]+/v1", log.read_text())[0]
    finally:
        child.kill()
        child.wait()


class Model(BaseHTTPRequestHandler):
    """Gives its server's `replies` in turn. Each is a status, or the arguments of `cite`."""

    def do_POST(self):
        self.server.seen.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        reply = self.server.replies.pop(0)
        function = {"name": "cite", "arguments": json.dumps(reply)}
        calls = [{"id": "1", "type": "function", "function": function}]
        message = {"role": "assistant", "tool_calls": calls}
        choice = {"index": 0, "finish_reason": "tool_calls", "message": message}
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.seen, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
