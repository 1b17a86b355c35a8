"""Shows that 2,000 streams run at once: clients -> gateway -> nginx -> a scripted provider.

The provider starts each reply and finishes none until every client has read its first words.
Any cap on concurrency along the way therefore ends in the timeout.

Usage: streams.py CLARIGATE NGINX
"""

import asyncio
import contextlib
import json
import os
import resource
import socket
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

STREAMS = 2000
TIMEOUT_SECONDS = 240
HOST = "127.0.0.1"
FIRST_WORDS = "One moment."
TOOL = {
    "type": "function",
    "function": {
        "name": "lookup_order",
        "parameters": {
            "type": "object",
            "properties": {"order_id": {"type": "string"}},
            "required": ["order_id"],
        },
    },
}
CONFIG = """
listen = "127.0.0.1:{gateway}"
admin_listen = "127.0.0.1:{admin}"

[[provider]]
name = "nginx"
url = "https://127.0.0.1:{nginx}/v1"
ca_file = "cert.pem"
connect_timeout = "10m" # a debug build is slow at TLS handshakes
"""


def event(delta: dict[str, Any], finish_reason: str | None = None) -> bytes:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    chunk = {"id": "c", "object": "chat.completion.chunk", "model": "m", "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


class Run:
    """The provider and the clients, which share their counts."""

    def __init__(self) -> None:
        self.arrived = 0
        self.reading = 0
        self.delivered = 0
        self.all_reading = asyncio.Event()

    async def provide(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Streams a few words, waits, and then calls the tool for the order that was named."""
        with contextlib.closing(writer):
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.split(b"content-length:")[1].split()[0])
            request = json.loads(await reader.readexactly(length))
            order = request["messages"][-1]["content"].split()[-1]
            self.arrived += 1

            writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
            writer.write(event({"role": "assistant", "content": FIRST_WORDS}))
            await self.all_reading.wait()

            function = {"name": "lookup_order", "arguments": json.dumps({"order_id": order})}
            call = {"index": 0, "id": "call_1", "type": "function", "function": function}
            writer.write(event({"tool_calls": [call]}, "tool_calls") + b"data: [DONE]\n\n")
            await writer.drain()

    async def request(self, port: int, order: str) -> None:
        """Reads one stream to its end, and checks that it holds this client's own call."""
        message = {"role": "user", "content": f"Look up order {order}"}
        body = json.dumps({"model": "m", "stream": True, "messages": [message], "tools": [TOOL]})
        reader, writer = await asyncio.open_connection(HOST, port)
        with contextlib.closing(writer):
            # A reply to HTTP/1.0 is not chunked, so it can be read line by line.
            writer.write(
                f"POST /v1/chat/completions HTTP/1.0\r\nHost: {HOST}\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
                f"{body}".encode()
            )
            status = await reader.readline()
            assert b" 200 " in status, status + await reader.read()
            await reader.readuntil(FIRST_WORDS.encode())
            self.reading += 1
            if self.reading == STREAMS:
                self.all_reading.set()
            rest = (await reader.read()).decode()

        *chunks, last = [line[6:] for line in rest.splitlines() if line.startswith("data: ")]
        assert last == "[DONE]", rest
        replies = [json.loads(chunk) for chunk in chunks]
        arguments = "".join(
            call["function"].get("arguments", "")
            for reply in replies
            for choice in reply["choices"]
            for call in choice["delta"].get("tool_calls", [])
        )
        assert json.loads(arguments) == {"order_id": order}, rest
        outcomes = [reply["clarigate"]["outcome"] for reply in replies if "clarigate" in reply]
        assert outcomes == ["deliver"], rest
        self.delivered += 1


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def make_certificate(folder: Path) -> None:
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        f"-subj /CN=nginx -addext subjectAltName=IP:{HOST} "
        "-addext basicConstraints=critical,CA:FALSE -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def running(command: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a server, and shows the end of its log if the test fails."""
    log = folder / f"{Path(command[0]).name}.log"
    # No proxy or gateway setting of the caller's may reach it.
    environment = {"PATH": os.environ["PATH"]}
    with log.open("wb") as out:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=out)
    try:
        yield process
    except BaseException:
        print(f"{log.name}:", *log.read_text().splitlines()[-10:], sep="\n", file=sys.stderr)
        raise
    finally:
        process.kill()
        process.wait()


async def until_listening(process: subprocess.Popen[bytes], port: int) -> None:
    while True:
        assert process.poll() is None, f"{process.args!r} has exited"
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
            return
        await asyncio.sleep(0.05)


def negotiated_protocol(port: int, certificate: Path) -> str | None:
    """The protocol that a client gets when it offers both."""
    context = ssl.create_default_context(cafile=certificate)
    context.set_alpn_protocols(["h2", "http/1.1"])
    with (
        socket.create_connection((HOST, port), TIMEOUT_SECONDS) as plain,
        context.wrap_socket(plain, server_hostname=HOST) as tls,
    ):
        return tls.selected_alpn_protocol()


async def check(clarigate: str, nginx: str, folder: Path) -> None:
    run = Run()
    provider = await asyncio.start_server(run.provide, HOST, 0, backlog=4096)
    provider_port = provider.sockets[0].getsockname()[1]
    nginx_port, gateway_port, admin_port = free_ports(3)

    make_certificate(folder)
    template = Path(__file__).with_name("nginx.conf").read_text()
    (folder / "nginx.conf").write_text(
        template.replace("NGINX_PORT", str(nginx_port)).replace("PROVIDER_PORT", str(provider_port))
    )
    (folder / "clarigate.toml").write_text(
        CONFIG.format(gateway=gateway_port, admin=admin_port, nginx=nginx_port)
    )

    with (
        running([nginx, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], folder) as front,
        running([clarigate, "serve", "--config", "clarigate.toml"], folder) as gateway,
    ):
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await until_listening(front, nginx_port)
                await until_listening(gateway, gateway_port)
                assert negotiated_protocol(nginx_port, folder / "cert.pem") == "h2"
                orders = [f"A-{10000 + number}" for number in range(STREAMS)]
                await asyncio.gather(*(run.request(gateway_port, order) for order in orders))
        finally:
            print(
                f"Of {STREAMS} streams, {run.arrived} reached the provider, "
                f"{run.reading} were open at once and {run.delivered} delivered their call."
            )
    assert run.arrived == STREAMS, "the gateway sent a request twice"


def main() -> None:
    clarigate, nginx = (str(Path(path).resolve()) for path in sys.argv[1:])
    # Each stream takes two descriptors here and two in nginx, which inherits this limit.
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(check(clarigate, nginx, Path(folder)))


if __name__ == "__main__":
    main()
