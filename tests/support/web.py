"""Real servers on loopback that note every request, so that politeness is judged from the site's side."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise

_ADDRESSES = count()


@dataclass
class Answer:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)  # None as a value leaves out a default
    wait: float = 0.0
    raw: Callable | None = None  # writes the whole answer to the socket's file itself; then the server hangs up


@dataclass
class Visit:
    method: str
    path: str
    headers: dict  # lower-case names
    body: bytes
    came: float
    answered: float | None = None  # just before the answer was written


def page(*links, text="", head="", title="A page"):
    anchors = "".join(f'<a href="{escape(link)}">more</a>\n' for link in links)
    return Answer(f"<!doctype html><title>{escape(title)}</title>{head}<body><p>{text}</p>{anchors}")


def moved(location, status=302, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def document(body, content_type="application/pdf", **headers):
    return Answer(body, headers={"Content-Type": content_type, **headers})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        came, site = time.time(), self.server.site
        headers = {name.lower(): value for name, value in self.headers.items()}
        visit = Visit(self.command, self.path, headers, self.rfile.read(int(headers.get("content-length", 0))), came)
        site.visits.append(visit)
        answer = site.answer(visit)
        site.closed.wait(answer.wait)
        visit.answered = time.time()
        if answer.raw:
            self.close_connection = True
            answer.raw(self.wfile)
            return
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        fields = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body), **answer.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
        self.wfile.write(
            f"HTTP/1.1 {answer.status} -\r\n{head}\r\n".encode("latin-1") + body * (self.command != "HEAD")
        )

    do_POST = do_HEAD = do_GET


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):  # without the reverse look-up of its own name
        if self.server_address[1]:  # a fixed port, on which an earlier test's connections may linger
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)

    def handle_error(self, request, client_address):
        pass


def _own_address():
    """Each site gets an address of its own, so that the crawler takes it for another host."""
    block, last = divmod(next(_ADDRESSES), 250)
    return f"127.9.{block % 250}.{last + 1}"


def has_many_addresses():
    try:
        socket.create_server(("127.9.0.1", 0)).close()
    except OSError:
        return False
    return True


class Site:
    """`site[path] = answer`, a list of answers to give in turn (the last one repeats), or a function of the Visit."""

    def __init__(self, robots=None, *, host=None, port=0, tls: ssl.SSLContext | None = None):
        self.host = host or _own_address()
        self.visits: list[Visit] = []
        self.otherwise = Answer("Not found", 404)
        self.closed = threading.Event()
        self._routes = {"/robots.txt": Answer("", 404) if robots is None else document(robots, "text/plain")}
        self._server = _Server((self.host, port), _Handler)
        self._server.site = self
        self._scheme = "https" if tls else "http"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def __setitem__(self, path, answer):
        self._routes[path] = answer

    def __getitem__(self, path):
        return self._routes[path]

    def answer(self, visit):
        answer = self._routes.get(visit.path, self.otherwise)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        return answer(visit) if callable(answer) else answer

    def url(self, path="/"):
        return f"{self._scheme}://{self.host}:{self.port}{path}"

    def fan(self, leaves):
        """A front page that links to /1 ... /leaves."""
        paths = [f"/{number}" for number in range(1, leaves + 1)]
        self["/"] = page(*paths)
        for path in paths:
            self[path] = page(text=path)
        return self

    @property
    def paths(self):
        """What was asked for, in order, without robots.txt."""
        return [visit.path for visit in self.visits if visit.path != "/robots.txt"]

    @property
    def gaps(self):
        """From each answer to the next request, robots.txt included."""
        return [after.came - (before.answered or before.came) for before, after in pairwise(self.visits)]

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()


def prose(topic, sentences=4):
    return " ".join(f"Sentence {number} says something about {topic}, at some length." for number in range(sentences))


def article(topic, *links, head="", aside="", more=""):
    """With its links in a menu, outside the main text."""
    menu = "".join(f'<li><a href="{escape(link)}">Entry</a>' for link in links)
    main = f"<main><h1>On {escape(topic)}</h1><p>{escape(prose(topic))}</p>{more}</main>"
    return Answer(f"<title>On {escape(topic)}</title>{head}<nav><ul>{menu}</ul></nav>{main}<aside>{aside}</aside>")
