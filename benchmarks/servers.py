"""A web on loopback that costs little CPU, with one address in 127.0.0.0/8 for each site.

with Web() as web:
    site = web.site(tree(1000), delay=0.5)
    ...  # crawl site.url()
    assert min(site.gaps()) >= 0.5
"""

import asyncio
import mimetypes
import resource
import socket
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from ipaddress import IPv4Address
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self, cast
from urllib.parse import unquote

import uvloop

_FIRST_ADDRESS = IPv4Address("127.1.0.1")
_ZEROS = bytes(1 << 20)
_PARAGRAPH = "<p>" + "Some words for a reader, of the kind that a page holds. " * 8 + "</p>"


class Reply(NamedTuple):
    body: bytes = b""
    type: str = "text/html; charset=utf-8"
    status: int = 200
    zeros: int = 0  # so many more bytes follow the body, and are never held in memory


class Hit(NamedTuple):
    at: float  # time.monotonic() when the request arrived
    path: str


Content = Callable[[str], Reply]  # from a path, with its query
NOT_FOUND = Reply(b"Not found", "text/plain", 404)


def page(title: str, links: Iterable[str] = ()) -> Reply:
    anchors = "".join(f'<li><a href="{link}">{link}</a></li>' for link in links)
    return Reply(f"<!doctype html><title>{title}</title><body><h1>{title}</h1>{_PARAGRAPH}<ul>{anchors}</ul>".encode())


def path_of(number: int) -> str:
    return f"/node-{number}" if number else "/"


def tree(pages: int, fanout: int = 10) -> Content:
    """So many pages in all, numbered breadth first from the front page."""

    def content(path: str) -> Reply:
        digits = "0" if path == "/" else path.removeprefix("/node-")
        if not digits.isdecimal() or int(digits) >= pages:
            return NOT_FOUND
        first = int(digits) * fanout + 1
        return page(f"Page {digits}", map(path_of, range(first, min(first + fanout, pages))))

    return content


def star(pages: int) -> Content:
    """The front page links to all the others."""
    return tree(pages, fanout=pages)


def chain(pages: int) -> Content:
    """Each page links to the next alone."""
    return tree(pages, fanout=1)


def folder(root: Path) -> Content:
    """The files below `root`, each read once."""

    @cache
    def content(path: str) -> Reply:
        name = unquote(path.partition("?")[0])
        file = root / (name + "index.html" if name.endswith("/") else name).lstrip("/")
        if ".." in file.parts or not file.is_file():
            return NOT_FOUND
        return Reply(file.read_bytes(), mimetypes.guess_type(file)[0] or "application/octet-stream")

    return content


def huge_file(size: int) -> Content:
    """A binary file of `size` bytes, at any path."""
    return lambda path: Reply(b"huge", "application/octet-stream", zeros=size - 4)


@dataclass(eq=False)
class Site:
    host: str
    port: int
    content: Content
    robots: str
    delay: float
    hits: list[Hit] = field(default_factory=list)

    def url(self, path: str = "/") -> str:
        return f"http://{self.host}:{self.port}{path}"

    def paths(self) -> list[str]:
        """What was asked for, apart from robots.txt."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    def gaps(self) -> list[float]:
        """Seconds from each request to the next, robots.txt included."""
        return [later.at - earlier.at for earlier, later in pairwise(self.hits)]

    def answer(self, path: str) -> Reply:
        self.hits.append(Hit(time.monotonic(), path))
        return Reply(self.robots.encode(), "text/plain") if path == "/robots.txt" else self.content(path)


class _Connection(asyncio.Protocol):
    """HTTP/1.1 with keep-alive, for GET requests that come one at a time."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.received = b""
        self.zeros = 0
        self.paused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.received += data
        if not self.received.endswith(b"\r\n\r\n"):
            return
        reply = self.site.answer(self.received.split(b" ", 2)[1].decode("latin-1"))
        head = (
            f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}\r\n"
            f"Content-Type: {reply.type}\r\nContent-Length: {len(reply.body) + reply.zeros}\r\n\r\n"
        )
        self.received, self.zeros = b"", reply.zeros
        self.transport.write(head.encode() + reply.body)
        self._pour()

    def pause_writing(self) -> None:
        self.paused = True

    def resume_writing(self) -> None:
        self.paused = False
        self._pour()

    def _pour(self) -> None:
        while self.zeros and not self.paused and not self.transport.is_closing():
            chunk = _ZEROS[: self.zeros]
            self.zeros -= len(chunk)
            self.transport.write(chunk)


class Web:
    """Serves from a thread of this process, so that none of its CPU counts as the crawler's."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self._servers: list[asyncio.AbstractServer] = []
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # each site has a socket
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        for server in self._servers:
            self._loop.call_soon_threadsafe(server.close)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def site(self, content: Content, delay: float = 0, robots: str = "User-agent: *\nDisallow:\n") -> Site:
        """A new site. `delay` becomes a Crawl-delay line in the last group of `robots`."""
        host = str(_FIRST_ADDRESS + len(self.sites))
        listener = socket.create_server((host, 0))
        robots += f"Crawl-delay: {delay:g}\n" if delay else ""
        site = Site(host, listener.getsockname()[1], content, robots, delay)
        serving = self._loop.create_server(lambda: _Connection(site), sock=listener)
        self._servers.append(asyncio.run_coroutine_threadsafe(serving, self._loop).result())
        self.sites.append(site)
        return site

    def forget(self) -> None:
        """Clear every site's hits, before the next crawler comes."""
        for site in self.sites:
            site.hits.clear()

    def hits(self) -> list[Hit]:
        return sorted(hit for site in self.sites for hit in site.hits)
