"""Sites that misbehave at random, and know what a crawl must end up with."""

import gzip
import random
import socket
import struct
import time

from tests.support.samples import pdf
from tests.support.web import Answer, document, moved, page

DELAY = 0.1
ROBOTS = f"User-agent: *\nDisallow: /private\nCrawl-delay: {DELAY}"
LIMIT = 200_000  # bytes, for pages and files


def _head(content_type, *lines):
    fields = "".join(f"{line}\r\n" for line in (f"Content-Type: {content_type}", "Connection: close", *lines))
    return f"HTTP/1.1 200 OK\r\n{fields}\r\n".encode()


# Each writes, in place of a good answer with this body, one that is not.


def reset(out, body, kind):
    out.write(_head(kind, f"Content-Length: {len(body)}") + body[:20])
    with socket.socket(fileno=socket.dup(out.fileno())) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def hang_up(out, body, kind):
    pass


def cut(out, body, kind):
    out.write(_head(kind, f"Content-Length: {len(body)}") + body[: len(body) // 2])


def cut_chunks(out, body, kind):
    out.write(_head(kind, "Transfer-Encoding: chunked") + b"10\r\n" + body[:16] + b"\r\n")


def bad_gzip(out, body, kind):
    spoilt = gzip.compress(body)[:-30] + bytes(30)
    out.write(_head(kind, "Content-Encoding: gzip", f"Content-Length: {len(spoilt)}") + spoilt)


def junk_headers(out, body, kind):
    out.write(b"HTTP/1.1 200 OK\r\nContent-Length: -x\r\n\0\xff: \0\r\nno colon\r\n\r\n" + body)


def no_http(out, body, kind):
    out.write(b"\0\xfe\xff SSH-2.0\r\n\r\n")


def overloaded(out, body, kind):
    out.write(b"HTTP/1.1 503 Busy\r\nRetry-After: 0\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")


def drip(out, body, kind):
    """Good, but slow."""
    out.write(_head(kind, f"Content-Length: {len(body)}"))
    for start in range(0, len(body), size := len(body) // 6):
        time.sleep(0.25)
        out.write(body[start : start + size])


def without_end(start, kind):
    def write(out):
        out.write(_head(kind) + start)
        while True:
            out.write(b"<p>more</p>" * 1000)

    return Answer(raw=write)


FAULTS = (reset, hang_up, cut, cut_chunks, bad_gzip, junk_headers, no_http, overloaded, drip)


class Hostile:
    """Fills a site with a tree of pages, each with a document. Any of them may first fail once or twice."""

    def __init__(self, site, seed, size):
        self.site = site
        self.pages = {site.url()}
        self.files = {}  # their contents, by URL
        self.never_files = [site.url(path) for path in ("/private/x.pdf", "/lure.pdf", "/endless.pdf", "/half.pdf")]
        self._random = random.Random(seed)
        site["/"] = page("/p0", "/private/x", "/lure", "/endless", *self.never_files)
        site["/lure"], site["/lure.pdf"] = moved("/private/y"), moved("/private/y.pdf")
        site["/endless"] = without_end(b"<!doctype html>", "text/html")
        site["/endless.pdf"] = without_end(b"%PDF-1.7\n", "application/pdf")
        site["/half.pdf"] = document(pdf()[:300])
        for number in range(size):
            below = [f"/p{child}" for child in range(3 * number + 1, min(3 * number + 4, size))]
            body = pdf(f"{site.url()} {number} " * self._random.randint(1, 1000))
            self._serve(
                f"/p{number}", page(*below, f"/d{number}.pdf", "/", text=f"/p{number}").body.encode(), "text/html"
            )
            self._serve(f"/d{number}.pdf", body, "application/pdf")
            self.pages.add(site.url(f"/p{number}"))
            self.files[site.url(f"/d{number}.pdf")] = body

    def _serve(self, path, body, kind):
        faults = self._random.sample(FAULTS, self._random.choice((0, 0, 0, 1, 1, 2)))
        bad = [Answer(raw=lambda out, fault=fault: fault(out, body, kind)) for fault in faults]
        self.site[path] = [*bad, document(body, kind)]
