"""Runs an application on loopback, behind a server that notes each request."""

import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from benchmarks.crawlers import Missing
from benchmarks.measuring import ENVIRONMENT, CommandFailed

HOST = "127.0.0.1"
_SET_BY_THE_FRONT = ("connection", "content-length", "transfer-encoding")


class Site(NamedTuple):
    port: int  # the application's own
    seed: str  # a path
    useful: list[str]  # for each useful page or file, a pattern for its whole path and query


class Front(ThreadingHTTPServer):
    """It has its port first, as some applications must be told their address."""

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Forwarder)
        self.origin = f"http://{HOST}:{self.server_port}"
        self.behind = 0
        self.log: list[tuple[str, int]] = []  # path and status


class _Forwarder(BaseHTTPRequestHandler):
    server: Front

    def do_GET(self) -> None:
        connection = HTTPConnection(HOST, self.server.behind, timeout=60)
        connection.request("GET", self.path, headers=dict(self.headers))
        answer = connection.getresponse()
        body = answer.read()
        connection.close()
        self.server.log.append((self.path, answer.status))
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in _SET_BY_THE_FRONT:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        with suppress(ConnectionError):  # a crawler may hang up on a file that it does not want
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def front() -> Iterator[Front]:
    with Front() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as free:
        return int(free.getsockname()[1])


@contextmanager
def listening(argv: Sequence[str | Path], port: int, environment: Mapping[str, str] | None = None) -> Iterator[None]:
    env = {**ENVIRONMENT, **(environment or {})}
    with subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 60
            while not _accepts(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise CommandFailed(f"{argv[0]} did not start")
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def installed(path: str, package: str) -> Path:
    if not Path(path).exists():
        raise Missing(f"{path} is missing: install Debian's {package}")
    return Path(path)
